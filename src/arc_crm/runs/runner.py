"""Playing each attempt at each task that a run still lacks."""

from collections.abc import Iterator
from dataclasses import replace

from arc_crm.parallel import Compute
from arc_crm.runs.folder import RunFolder
from arc_crm.runs.player import Player
from arc_crm.runs.records import EpisodeResult, Settings


class Runner:
    """A run in progress. What its folder has graded already is not played again."""

    def __init__(
        self,
        settings: Settings,
        player: Player,
        folder: RunFolder | None,
        kept: list[EpisodeResult],
        max_cost: float | None,
    ) -> None:
        self._player = player
        self._folder = folder
        self._max_cost = max_cost
        self._jobs = [(task_id, attempt) for task_id in settings.tasks for attempt in range(1, settings.attempts + 1)]
        self._results = {(each.task_id, each.attempt): each for each in kept}
        self.spent = sum((each.cost or 0) + each.discarded_cost for each in self._results.values())
        """Dollars so far, over every sitting of the run, as far as they are known."""

    @property
    def results(self) -> list[EpisodeResult]:
        """The results so far, in the order of the tasks."""
        return [self._results[job] for job in self._jobs if job in self._results]

    def play(self, compute: Compute) -> Iterator[EpisodeResult]:
        """Plays what the run lacks, and gives every episode's result, until all are known or the money is spent.

        Those that were graded already come first, and then each of the others as it is known.
        """
        graded = {job: result for job, result in self._results.items() if result.verdict}
        yield from graded.values()
        jobs = [job for job in self._jobs if job not in graded]
        for result, files in compute.each(self._player, jobs, None if self._max_cost is None else self.has_money):
            job = (result.task_id, result.attempt)
            if failed := self._results.get(job):
                result = replace(result, discarded_cost=round(failed.discarded_cost + (failed.cost or 0), 10))
            if self._folder:
                self._folder.save(result, files)
            self._results[job] = result
            self.spent += result.cost or 0
            yield result

    def has_money(self) -> bool:
        return self._max_cost is None or round(self.spent, 10) < self._max_cost
