"""A run's folder: `run.json`, and a self-contained folder for each episode, which appears whole or not at all."""

import itertools
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from arc_crm.agents.transcript import TRANSCRIPT, Transcript
from arc_crm.core.errors import InputError, NewerFormatError
from arc_crm.core.folders import contents
from arc_crm.core.stored import require_intact, write_folder
from arc_crm.hosting.folder import KEY_FILE, WORLD_FILE, open_episode
from arc_crm.runs.records import RESULT, SETTINGS, EpisodeResult
from arc_crm.tasks.metric import Grader, load_grader
from arc_crm.tasks.verdict import GRADER_VERSION
from arc_crm.world.durable import read_snapshot
from arc_crm.world.snapshot import Snapshot

SETTINGS_FILE = "run.json"
RESULT_FILE = "result.json"
TRANSCRIPT_FILE = "transcript.json"
EPISODES_FOLDER = "episodes"
_SMALLEST_PAGE = 512


class RunFolder:
    """Reads and writes the folder of a run that has been begun."""

    def __init__(self, path: Path) -> None:
        if not (path / SETTINGS_FILE).is_file():
            raise InputError(f"{path} is not a run's folder: it has no {SETTINGS_FILE}.")
        self.path = path
        self.settings = SETTINGS.load(path / SETTINGS_FILE)
        self.damaged: dict[tuple[str, int], str] = {}
        """By task and attempt, what is wrong with each episode that the last reading had to leave out."""

    def episode_path(self, task_id: str, attempt: int) -> Path:
        return self.path / EPISODES_FOLDER / task_id / str(attempt)

    def snapshot(self, result: EpisodeResult) -> Snapshot:
        return read_snapshot(self.episode_path(result.task_id, result.attempt) / WORLD_FILE, result.scenario_sha256)

    def transcript(self, result: EpisodeResult) -> Transcript:
        return TRANSCRIPT.load(self.episode_path(result.task_id, result.attempt) / TRANSCRIPT_FILE)

    def grader(self, result: EpisodeResult) -> Grader:
        return load_grader(self.episode_path(result.task_id, result.attempt) / KEY_FILE)

    def results(self) -> list[EpisodeResult]:
        """The results of the episodes that are whole, in the order of the tasks. The others are noted in `damaged`."""
        return self._read(_whole_result)

    def regrade(self) -> list[EpisodeResult]:
        """Like `results`, but graded again by this release. An episode in error stays one, and no file changes."""
        self.settings = replace(self.settings, grader_version=GRADER_VERSION)
        return self._read(_regraded_result)

    def _read(self, read: Callable[[Path], EpisodeResult]) -> list[EpisodeResult]:
        results, self.damaged = [], {}
        for job in itertools.product(self.settings.tasks, range(1, self.settings.attempts + 1)):
            if self.episode_path(*job).exists():
                try:
                    results.append(self.require_own(job, read(self.episode_path(*job))))
                except NewerFormatError:
                    raise
                except InputError as error:
                    self.damaged[job] = str(error)
        return results

    def require_own(self, job: tuple[str, int], result: EpisodeResult) -> EpisodeResult:
        """The result, unless it was copied here from another run or another attempt."""
        if result.run_id != self.settings.run_id:
            raise InputError(f"{self.episode_path(*job)} was played in another run.")
        if (result.task_id, result.attempt) != job:
            raise InputError(f"{self.episode_path(*job)} is a copy of attempt {result.attempt} at {result.task_id}.")
        return result

    def save(self, result: EpisodeResult, files: dict[str, bytes]) -> None:
        """Writes an episode's folder. Only an episode without a verdict is ever played again, and so replaced."""
        path = self.episode_path(result.task_id, result.attempt)
        files = files | {RESULT_FILE: RESULT.dumps(result).encode()}
        if path.exists() and not files.keys() >= set(contents(path)):
            # Somebody has put a file of their own in it.
            self.set_aside(result.task_id, result.attempt)
        write_folder(path, files, staging_in=self.path)

    def set_aside(self, task_id: str, attempt: int) -> Path:
        """Moves an episode out of the run, so that it is played again. Gives its new place."""
        places = (self.path / "damaged" / f"{task_id}-{attempt}-{number}" for number in itertools.count(1))
        place = next(place for place in places if not place.exists())
        place.parent.mkdir(exist_ok=True)
        return self.episode_path(task_id, attempt).rename(place)


def _whole_result(episode: Path) -> EpisodeResult:
    """Loads an episode's result. Raises InputError if the episode is damaged.

    It also checks each file that a report reads, or a run would look complete and not be.
    """
    result = RESULT.load(episode / RESULT_FILE)
    for name in (KEY_FILE, TRANSCRIPT_FILE):
        require_intact(episode / name)
    # SQLite notices a missing page, and reads a short last one as if it ended in zeros.
    if (world := episode / WORLD_FILE).is_file() and world.stat().st_size % _SMALLEST_PAGE:
        raise InputError(f"{world} is damaged: it is cut short.")
    read_snapshot(episode / WORLD_FILE, result.scenario_sha256)
    return result


def _regraded_result(episode: Path) -> EpisodeResult:
    result = _whole_result(episode)
    if result.verdict is None:
        return result
    with open_episode(episode, read_only=True) as opened:
        return replace(result, verdict=opened.grade())
