"""A week as a task, and the two generators of them."""

from dataclasses import dataclass
from functools import lru_cache

from arc_crm.assignments.history.history import Pool, Size
from arc_crm.assignments.itemscore.key import ItemKey
from arc_crm.assignments.task import CompanyGenerator, pool_of, reads_within
from arc_crm.assignments.tiers import TIERS, par_for
from arc_crm.assignments.weeks.apprentice import apprentice_calls
from arc_crm.assignments.weeks.plan import Plan, end_of, writes_of
from arc_crm.assignments.weeks.qualification import WeekPlays, unfair
from arc_crm.assignments.weeks.roster import roster_of
from arc_crm.tasks.metric import Grader
from arc_crm.tasks.qualification import TaskReport
from arc_crm.tasks.task import Call, Task

_PLANS_KEPT = 2


class WeekTask(Task):
    """One week: a plan, with its tier's budgets, its handbook, its key and its reference solution."""

    def __init__(self, task_id: str, generator: "WeekGenerator", tier: str, plan: Plan) -> None:
        self.plan, self.is_briefed = plan, generator.is_briefed
        self.pars = [par_for(len(reader.calls)) for reader in plan.readers]
        budgets = [TIERS[tier].budget(par) for par in self.pars]
        self.par, self.budget = sum(self.pars), sum(budgets)
        blueprint = plan.blueprint(budgets, self.is_briefed)
        self.key = ItemKey(task_id, blueprint.scenario.sha256, *plan.parts_of_key)
        self.cases = tuple(case.id for case in self.key.cases)
        super().__init__(task_id, generator.name, tier, (), blueprint, Grader(self.key))
        self.is_solution_findable = self.is_briefed and self.budget >= self.par
        self._solution = self._apprentice = tuple[Call, ...]()
        for number, (requests, reader, budget) in enumerate(zip(plan.roster, plan.readers, budgets, strict=True), 1):
            self._solution += (*reads_within(budget, reader, requests), *writes_of(requests), end_of(number))

    @property
    def solution(self) -> tuple[Call, ...]:
        return self._solution

    def calls_to_learn_from(self) -> tuple[Call, ...] | None:
        return super().calls_to_learn_from() if self.is_briefed else self.apprentice_calls()

    def naive_calls(self) -> tuple[Call, ...]:
        return tuple(
            call
            for number, requests in enumerate(self.plan.roster, start=1)
            for call in (*(call for made in requests for case in made.answers for call in case.naive), end_of(number))
        )

    def careful_calls(self) -> tuple[Call, ...]:
        return apprentice_calls(self.plan, self.blueprint, knows_the_rules=True)

    def apprentice_calls(self) -> tuple[Call, ...]:
        self._apprentice = self._apprentice or apprentice_calls(self.plan, self.blueprint)
        return self._apprentice

    def check_fairness(self, report: TaskReport) -> None:
        report.problems += unfair(self, self.plan, self.key, self.pars)

    def try_grader(self, sibling: Task, report: TaskReport) -> None:
        WeekPlays(self, self.plan, report).try_all(sibling)


@lru_cache(maxsize=_PLANS_KEPT)
def _plan(size: Size, seed: str, pool: Pool) -> Plan:
    return Plan(roster_of(size, seed, pool))


@dataclass(frozen=True)
class WeekGenerator(CompanyGenerator):
    """Generates weeks, one for each tier and seed. The two kinds differ only in their handbook."""

    name: str
    is_briefed: bool

    def task(self, task_id: str, tier: str, seed: str) -> WeekTask:
        return WeekTask(task_id, self, tier, _plan(TIERS[tier].size, seed, pool_of(seed)))


WEEKS = {week.name: week for week in (WeekGenerator("first-week", False), WeekGenerator("briefed-week", True))}
