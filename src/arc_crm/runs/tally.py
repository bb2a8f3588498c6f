"""A run's episodes, task by task, with those that it should have and lacks."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from arc_crm.catalog.suites import described_by_id, is_of_assignments
from arc_crm.core.statistics import Tries
from arc_crm.runs.records import EpisodeResult, Settings
from arc_crm.tasks.verdict import WRONG_SIGN_OFF

Measure = Callable[[EpisodeResult], float]
"""How right a graded episode is: from 0 to 1, save for its net."""


def strict_pass(result: EpisodeResult) -> float:
    return result.outcome == "pass"


def items_right(result: EpisodeResult) -> float:
    return result.verdict.items_right if result.verdict else 0


def net(result: EpisodeResult) -> float:
    return (result.verdict and result.verdict.net) or 0


def cases_right(result: EpisodeResult) -> float:
    return (result.verdict and result.verdict.cases_right) or 0


def signed_off(result: EpisodeResult) -> float:
    return (result.verdict and result.verdict.signed_off) or 0


@dataclass(frozen=True)
class Tally:
    """One task of a run: what kind it is, how many attempts it should have, and the results that it has."""

    task_id: str
    workflow: str
    tier: str
    twists: tuple[str, ...]
    is_assignment: bool
    planned: int
    results: Sequence[EpisodeResult] = ()

    @property
    def graded(self) -> list[EpisodeResult]:
        return [result for result in self.results if result.verdict]

    @property
    def has_net(self) -> bool:
        """Whether it has a verdict with cases."""
        return any(result.verdict and result.verdict.cases for result in self.results)

    @property
    def identity(self) -> tuple[str, str | None] | None:
        """Equal for the same task in another run, but not for one that has changed. None if it has no result."""
        return (self.results[0].scenario_sha256, self.results[0].key_sha256) if self.results else None

    def values(self, measure: Measure, *, at_worst: bool = False) -> list[float]:
        """Those of its graded attempts or, `at_worst`, of all that it should have, where one without a verdict fails.

        For the net, a failure has every case wrong and signed off. At 0, losing a bad episode would lift a run.
        """
        lost = self.planned - len(self.graded) if at_worst else 0
        return [*map(measure, self.graded), *[WRONG_SIGN_OFF if measure is net else 0] * lost]

    def tries(self, measure: Measure = strict_pass, *, at_worst: bool = False) -> Tries:
        cluster = self.results[0].cluster if self.results else self.workflow
        values = self.values(measure, at_worst=at_worst)
        cases = max([1, *(len(result.verdict.cases) for result in self.results if result.verdict)])
        return Tries(cluster, len(values), sum(values), cases)


def graded_tries(tasks: Iterable[Tally], measure: Measure = strict_pass) -> list[Tries]:
    return [task.tries(measure) for task in tasks if task.graded]


def tally(
    settings: Settings, results: Iterable[EpisodeResult], planned: Mapping[str, int] | None = None
) -> list[Tally]:
    """Each of a run's tasks, in their order. `planned` has each one's attempts, where they aren't all the same."""
    by_task = defaultdict(list)
    for result in results:
        by_task[result.task_id].append(result)
    return [
        _tally(task_id, planned[task_id] if planned else settings.attempts, by_task[task_id])
        for task_id in settings.tasks
    ]


def _tally(task_id: str, planned: int, results: list[EpisodeResult]) -> Tally:
    name, tier, twists = (
        (results[0].workflow, results[0].tier, results[0].twists) if results else described_by_id(task_id)[:3]
    )
    return Tally(task_id, name, tier, twists, is_of_assignments(tier), planned, results)
