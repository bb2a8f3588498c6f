"""An assignment as a task, and a job as a generator of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from arc_crm.assignments.careful import careful_calls
from arc_crm.assignments.design import FINISH, Design, design
from arc_crm.assignments.history.history import Pool
from arc_crm.assignments.itemscore.key import ItemKey
from arc_crm.assignments.job import Job
from arc_crm.assignments.jobs import THE_SEVEN
from arc_crm.assignments.keys import parts_of_key
from arc_crm.assignments.qualification.fairness import (
    not_deciding,
    settled_unopened,
    too_obvious,
    unreachable,
    without_twins,
)
from arc_crm.assignments.qualification.opponents import Sample
from arc_crm.assignments.qualification.plays import Plays
from arc_crm.assignments.qualification.tells import trials
from arc_crm.assignments.qualification.wordings import problems_of
from arc_crm.assignments.reader import Reader
from arc_crm.assignments.tiers import LARGE, TIERS, par_for
from arc_crm.tasks.metric import Grader
from arc_crm.tasks.qualification import TaskReport
from arc_crm.tasks.task import FIRST_TRAIN_SEED, Call, Task


class Assignment(Task):
    """One task of a job: a design, with its tier's budget, its key and its reference solution."""

    def __init__(self, task_id: str, tier: str, made: Design) -> None:
        self.design = made
        self.par = par_for(len(made.reader.calls))
        self.budget = TIERS[tier].budget(self.par)
        blueprint = made.blueprint(self.budget)
        self.key = ItemKey(task_id, blueprint.scenario.sha256, *parts_of_key([[made]], blueprint))
        self.cases = tuple(case.id for case in self.key.cases)
        super().__init__(task_id, made.job.name, tier, (), blueprint, Grader(self.key))
        self.is_solution_findable = len(made.reader.calls) <= self.budget
        self._solution = (*reads_within(self.budget, made.reader, [made]), *made.writes, FINISH)

    @property
    def solution(self) -> tuple[Call, ...]:
        return self._solution

    def naive_calls(self) -> tuple[Call, ...]:
        """The calls of the naive agent, which trusts the CRM's fields and reads nothing."""
        return (*(call for answer in self.design.answers for call in answer.naive), FINISH)

    def careful_calls(self) -> tuple[Call, ...]:
        return careful_calls(self.design, self.budget or 0)

    def check_fairness(self, report: TaskReport) -> None:
        made = self.design
        report.problems += [*unreachable(self, made), *not_deciding(self, [made], self.key), *too_obvious(self, made)]
        report.problems += [*without_twins(made), *problems_of(made.job)]
        report.trials += trials(self, made)

    def try_grader(self, sibling: Task, report: TaskReport) -> None:
        made = self.design
        Plays(self, made, self.key, report).try_all(sibling)
        # A user's job need have no house rules and no statements.
        if made.job in THE_SEVEN and made.company.history.size is LARGE:
            report.problems += settled_unopened(made)
            report.sample = Sample.of(made)


def reads_within(budget: int, reader: Reader, requests: Sequence[Design]) -> list[Call]:
    """The reader's calls or, if they are too many, those that showed a deciding record, which no agent could know."""
    if len(reader.calls) <= budget:
        return reader.calls
    sources = (made.sources(answer) for made in requests for answer in made.answers if answer.right)
    needed = {reader.call_that_showed(source) for found in sources for source in found}
    return [call for position, call in enumerate(reader.calls) if position in needed][:budget]


class CompanyGenerator:
    """What the generators of this family share: a seed stands for a company."""

    tiers = tuple(TIERS)
    family = "assignments"
    version = "assignments-3"

    def cluster_of(self, tier: str, seed: str) -> str:
        """Names a task's company by its size and number, which the tasks of every job and tier of that size share."""
        return f"{TIERS[tier].size.name}-company-{_number(seed)}"

    def possible_twists(self, tier: str) -> tuple[str, ...]:
        return ()

    def twists_of(self, tier: str, seed: str) -> tuple[str, ...]:
        return ()

    def secret_seed(self, tier: str, number: int, sign: Callable[[str], str]) -> str:
        """Derives a seed from a secret: the number, which picks the wordings, and then a signature.

        What is signed is the company's name, so that jobs and tiers share a company under a secret too.
        """
        return f"{number}-{sign(f'company-{TIERS[tier].size.name}-p{number}')}"


@dataclass(frozen=True)
class JobGenerator(CompanyGenerator):
    """Generates a job's assignments, one for each tier and seed."""

    job: Job

    @property
    def name(self) -> str:
        return self.job.name

    def task(self, task_id: str, tier: str, seed: str) -> Assignment:
        return Assignment(task_id, tier, design(self.job, TIERS[tier], seed, pool_of(seed)))


def pool_of(seed: str) -> Pool:
    return "held_out" if _number(seed) < FIRST_TRAIN_SEED else "train"


def _number(seed: str) -> int:
    """The number at the start of a seed, which is the part that is no secret."""
    return int(seed.partition("-")[0])


JOBS = {job.name: JobGenerator(job) for job in THE_SEVEN}
