"""A run as a report takes it: its folder, its results and their figures."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from arc_crm.agents.transcript import TRANSCRIPT, Transcript
from arc_crm.families import metric_named
from arc_crm.hosting.folder import KEY_FILE, WORLD_FILE
from arc_crm.runs.folder import TRANSCRIPT_FILE, RunFolder
from arc_crm.runs.records import EpisodeResult
from arc_crm.runs.spending import Spending
from arc_crm.runs.summary import Comparison, Summary, compare, summarize
from arc_crm.runs.tally import Tally, tally
from arc_crm.tasks.metric import TrapTaken, load_grader
from arc_crm.world.durable import read_snapshot
from arc_crm.world.snapshot import Snapshot


@dataclass(eq=False)
class Run:
    """A run's folder and results, and what a report works out from them."""

    folder: RunFolder
    results: list[EpisodeResult]

    def __post_init__(self) -> None:
        self._traps: dict[tuple[str, int], list[TrapTaken]] = {}

    @cached_property
    def summary(self) -> Summary:
        return summarize(self.folder.settings, self.results, len(self.folder.damaged), Spending(self.folder.path))

    @cached_property
    def tasks(self) -> list[Tally]:
        return tally(self.folder.settings, self.results)

    @property
    def name(self) -> str:
        return self.folder.path.resolve().name

    @property
    def cost_per_episode(self) -> float | None:
        return None if self.summary.cost is None else self.summary.cost / self.summary.episodes

    def snapshot(self, result: EpisodeResult) -> Snapshot:
        return read_snapshot(self._path(result) / WORLD_FILE, result.scenario_sha256)

    def transcript(self, result: EpisodeResult) -> Transcript:
        return TRANSCRIPT.load(self._path(result) / TRANSCRIPT_FILE)

    def traps(self, result: EpisodeResult) -> list[TrapTaken]:
        """The known traps that the episode fell into."""
        if result.verdict is None or result.verdict.strict_pass or not metric_named(result.verdict.metric).has_traps:
            return []
        episode = (result.task_id, result.attempt)
        if episode not in self._traps:
            grader = load_grader(self._path(result) / KEY_FILE)
            self._traps[episode] = grader.metric.traps(grader.key, self.snapshot(result), result.verdict)
        return self._traps[episode]

    def _path(self, result: EpisodeResult) -> Path:
        return self.folder.episode_path(result.task_id, result.attempt)


def comparisons(runs: Sequence[Run]) -> list[tuple[Run, Comparison | None]]:
    """Each run after the first, with how it compares with the first. None where they share no graded task."""
    return [(run, compare(runs[0].tasks, run.tasks)) for run in runs[1:]]
