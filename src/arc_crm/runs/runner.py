"""Playing each attempt at each task that a run still lacks, while its money lasts."""

import itertools
import threading
from collections.abc import Iterator
from dataclasses import replace

from arc_crm.agents.kinds import BASELINES
from arc_crm.agents.usage import Usage
from arc_crm.core.money import spell_dollars
from arc_crm.core.parallel import Compute
from arc_crm.runs.folder import RunFolder
from arc_crm.runs.player import Files, Player
from arc_crm.runs.records import EpisodeResult, Settings
from arc_crm.runs.spending import Charge, Spending


class Runner:
    """A run in progress. What its folder has graded already is not played again.

    It supervises its episodes, wherever they are played: each tells it of every charge, and asks before every turn.
    """

    def __init__(
        self,
        settings: Settings,
        player: Player,
        folder: RunFolder | None,
        kept: list[EpisodeResult],
        max_cost: float | None,
    ) -> None:
        self._settings = settings
        self._player = player
        self._folder = folder
        self._max_cost = max_cost
        self._jobs = list(itertools.product(settings.tasks, range(1, settings.attempts + 1)))
        self._results = {(result.task_id, result.attempt): result for result in kept}
        self._lock = threading.Lock()
        self._is_stopped = False
        self._unpriced: str | None = None
        """Why the cap can't be kept, once some cost isn't known."""
        self._unsaved: OSError | None = None
        self.spending = Spending(folder.path if folder else None)
        self.spent = sum(result.cost or 0 for result in kept) + (self.spending.discarded(kept).cost or 0)
        """Dollars so far, over every sitting of the run, as far as they are known."""
        self.played = 0
        self.reused = sum(1 for result in kept if result.verdict)

    @property
    def results(self) -> list[EpisodeResult]:
        """The results so far, in the order of the tasks."""
        return [self._results[job] for job in self._jobs if job in self._results]

    @property
    def why_out_of_money(self) -> str | None:
        """Why --max-cost allows nothing more, or None if it does."""
        if self._max_cost is None:
            return None
        if self._unpriced:
            return f"Stopped, since --max-cost can't be kept: {self._unpriced}"
        if round(self.spent, 10) >= self._max_cost:
            return f"Stopped at {spell_dollars(self.spent)} by --max-cost."
        return None

    def play(self, compute: Compute) -> Iterator[EpisodeResult]:
        """Plays what the run lacks, and gives every episode's result, until all are known or the money is spent.

        Those that were graded already come first, and then each of the others as it is known.
        """
        graded = {job: result for job, result in self._results.items() if result.verdict}
        yield from graded.values()
        jobs = [job for job in self._jobs if job not in graded]
        supervisor = None if self._settings.agent in BASELINES else self
        try:
            for result, files in filter(None, compute.supervised(self._player, jobs, supervisor)):
                if result.end == "cost" and self._is_stopped:
                    # It was cut short because the whole run is stopping. Its charges are on record.
                    continue
                # A model's turns are all heard of. If its episode has no cost even so, every request was refused.
                is_silent = result.verdict and result.cost is None and not self._settings.model
                if supervisor and is_silent and not self._unpriced:
                    self._unpriced = f"the agent reported no usage on {result.task_id}."
                yield self._keep(result, files)
        finally:
            self.stop()
        if self._unsaved:
            raise self._unsaved

    def _keep(self, result: EpisodeResult, files: Files) -> EpisodeResult:
        job = (result.task_id, result.attempt)
        with self._lock:
            discarded = self.spending.discarded_beside(result).cost or 0.0
        result = replace(result, discarded_cost=discarded, run_id=self._settings.run_id)
        if self._folder:
            self._folder.save(result, files)
        self._results[job] = result
        self.played += 1
        return result

    def hear(self, charge: Charge | None) -> bool:
        """Records an episode's charge, if it has one. Gives whether episodes may start or go on."""
        with self._lock:
            if charge:
                self.spent += charge.usage.cost or 0
                if charge.usage.cost is None and not self._unpriced:
                    self._unpriced = _why_unpriced(charge.task_id, charge.usage)
                try:
                    self.spending.record(charge)
                except OSError as error:
                    # Raised here, it would be taken for the agent's own failure.
                    self._unsaved, self._is_stopped = error, True
            return not (self._is_stopped or self.why_out_of_money)

    def stop(self) -> None:
        self._is_stopped = True


def _why_unpriced(task_id: str, usage: Usage) -> str:
    if usage.tokens:
        return f"the tokens on {task_id} have no price. Give --price IN,CACHED,OUT."
    return f"a turn on {task_id} came with no usage that could be read."
