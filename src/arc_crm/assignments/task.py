"""An assignment as a task, and a job as a generator of them."""

from collections.abc import Callable
from dataclasses import dataclass

from arc_crm.assignments.careful import careful_calls
from arc_crm.assignments.design import FINISH, Design, design
from arc_crm.assignments.job import Job
from arc_crm.assignments.jobs import THE_SEVEN
from arc_crm.assignments.keys import key_of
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
        self.key = key_of(task_id, made, blueprint)
        self.cases = tuple(case.id for case in self.key.cases)
        super().__init__(task_id, made.job.name, tier, (), blueprint, Grader(self.key))
        self.is_solution_findable = len(made.reader.calls) <= self.budget
        reads = made.reader.calls if self.is_solution_findable else _only_what_decides(made)[: self.budget]
        self._solution = (*reads, *made.writes, FINISH)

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
        report.problems += [*unreachable(self, made), *not_deciding(self, made, self.key), *too_obvious(self, made)]
        report.problems += [*without_twins(made), *problems_of(made.job)]
        report.trials += trials(self, made)

    def try_grader(self, sibling: Task, report: TaskReport) -> None:
        made = self.design
        Plays(self, made, self.key, report).try_all(sibling)
        # A user's job need have no house rules and no statements.
        if made.job in THE_SEVEN and made.company.history.size is LARGE:
            report.problems += settled_unopened(made)
            report.sample = Sample.of(made)


def _only_what_decides(made: Design) -> list[Call]:
    """Those of the reader's calls that showed an item's deciding record. No agent could know which they are."""
    reader = made.reader
    needed = {
        reader.call_that_showed(source) for answer in made.answers if answer.right for source in made.sources(answer)
    }
    return [call for position, call in enumerate(reader.calls) if position in needed]


@dataclass(frozen=True)
class JobGenerator:
    """Generates a job's assignments, one for each tier and seed."""

    job: Job
    tiers: tuple[str, ...] = tuple(TIERS)
    family: str = "assignments"
    version: str = "assignments-3"

    @property
    def name(self) -> str:
        return self.job.name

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

    def task(self, task_id: str, tier: str, seed: str) -> Assignment:
        is_held_out = _number(seed) < FIRST_TRAIN_SEED
        return Assignment(task_id, tier, design(self.job, TIERS[tier], seed, "held_out" if is_held_out else "train"))


def _number(seed: str) -> int:
    """The number at the start of a seed, which is the part that is no secret."""
    return int(seed.partition("-")[0])


JOBS = {job.name: JobGenerator(job) for job in THE_SEVEN}
