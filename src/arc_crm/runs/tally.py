"""A run's episodes, task by task, with those that it should have and lacks."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from arc_crm.catalog.catalog import Catalog
from arc_crm.catalog.suites import kind_of
from arc_crm.core.errors import InputError
from arc_crm.core.statistics import Tries
from arc_crm.runs.records import EpisodeResult, Settings
from arc_crm.tasks.verdict import WRONG_SIGN_OFF

_BUILT_IN = Catalog()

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

    def tries(self, measure: Measure = strict_pass, *, at_worst: bool = False) -> Tries:
        """Its graded attempts or, `at_worst`, all that it should have, where one without a verdict is a failure.

        For the net, a failure has every case wrong and signed off. At 0, losing a bad episode would lift a run.
        """
        cluster = self.results[0].cluster if self.results else self.workflow
        lost = self.planned - len(self.graded) if at_worst else 0
        failure = WRONG_SIGN_OFF if measure is net else 0
        return Tries(cluster, len(self.graded) + lost, sum(map(measure, self.graded)) + lost * failure)


def graded_tries(tasks: Iterable[Tally], measure: Measure = strict_pass) -> list[Tries]:
    return [task.tries(measure) for task in tasks if task.graded]


def tally(settings: Settings, results: Iterable[EpisodeResult]) -> list[Tally]:
    """Each of a run's tasks, in their order."""
    by_task = defaultdict(list)
    for result in results:
        by_task[result.task_id].append(result)
    return [_tally(task_id, settings, by_task[task_id]) for task_id in settings.tasks]


def _tally(task_id: str, settings: Settings, results: list[EpisodeResult]) -> Tally:
    if results:
        first = results[0]
        return Tally(first.workflow, first.tier, first.twists, first.par is not None, settings.attempts, results)
    name, tier, is_assignment = kind_of(task_id)
    try:
        twists = _BUILT_IN.instance(task_id).twists
    except InputError:
        # It is private, or of a user's file.
        twists = ()
    return Tally(name, tier, twists, is_assignment, settings.attempts)
