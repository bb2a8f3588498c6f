"""A run as a report takes it: its folder, its results and their figures."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from arc_crm.core.errors import InputError
from arc_crm.families import metric_named
from arc_crm.hosting.folder import WORLD_FILE
from arc_crm.report.sources import Gathered, harbor_job, served_episodes
from arc_crm.runs.folder import SETTINGS_FILE, RunFolder
from arc_crm.runs.records import EpisodeResult
from arc_crm.runs.spending import Spending
from arc_crm.runs.summary import Comparison, Summary, compare, summarize
from arc_crm.runs.tally import Tally, tally
from arc_crm.tasks.metric import TrapTaken


@dataclass(eq=False)
class Run:
    """A run's folder and results, and what a report works out from them."""

    folder: RunFolder | Gathered
    results: list[EpisodeResult]

    def __post_init__(self) -> None:
        self._traps: dict[tuple[str, int], list[TrapTaken]] = {}
        self._planned = self.folder.planned if isinstance(self.folder, Gathered) else None

    @cached_property
    def summary(self) -> Summary:
        spending = Spending(None if self._planned else self.folder.path)
        return summarize(self.folder.settings, self.results, len(self.folder.damaged), spending, self._planned)

    @cached_property
    def tasks(self) -> list[Tally]:
        return tally(self.folder.settings, self.results, self._planned)

    @property
    def name(self) -> str:
        return self.folder.path.resolve().name

    @property
    def cost_per_episode(self) -> float | None:
        return None if self.summary.cost is None else self.summary.cost / self.summary.episodes

    def traps(self, result: EpisodeResult) -> list[TrapTaken]:
        """The known traps that the episode fell into. A Harbor job has no key, which lists them."""
        if result.verdict is None or result.verdict.strict_pass or not metric_named(result.verdict.metric).has_traps:
            return []
        episode = (result.task_id, result.attempt)
        if episode not in self._traps:
            grader = self.folder.grader(result)
            found = grader.metric.traps(grader.key, self.folder.snapshot(result), result.verdict) if grader else []
            self._traps[episode] = found
        return self._traps[episode]


def open_run(path: Path, regrade: bool = False) -> Run:
    """The run in a folder: a run's own, a served episode's, a server's of many, or a Harbor job's."""
    if (path / SETTINGS_FILE).is_file():
        folder = RunFolder(path)
        return Run(folder, folder.regrade() if regrade else folder.results())
    if not path.is_dir():
        raise InputError(f"There is no folder {path}.")
    if (gathered := harbor_job(path) or served_episodes(path)) is None:
        others = "an episode's, a server's or one Harbor job's"
        raise InputError(f"{path} is not a run's folder: it has no {SETTINGS_FILE}. Nor is it {others}.")
    if regrade and gathered.settings.isolated:
        raise InputError(f"{path} is a Harbor job, which holds no keys, so it can't be graded again.")
    return Run(gathered, gathered.results())


def default_page(path: Path) -> Path:
    """Where the report on this folder goes. A server's folder may hold nothing but episodes, so its goes beside it."""
    is_a_servers = not any((path / name).exists() for name in (SETTINGS_FILE, "config.json", WORLD_FILE))
    return path.resolve().with_name(f"{path.resolve().name}-report.html") if is_a_servers else path / "report.html"


def comparisons(runs: Sequence[Run]) -> list[tuple[Run, Comparison | None]]:
    """Each run after the first, with how it compares with the first. None where they share no graded task."""
    return [(run, compare(runs[0].tasks, run.tasks)) for run in runs[1:]]
