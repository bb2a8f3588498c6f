"""A run's folder: `run.json`, and a self-contained folder for each episode, which appears whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, replace
from pathlib import Path

from arc_crm.canonical import excerpt
from arc_crm.errors import InputError
from arc_crm.folders import clear_partials, contents, holding
from arc_crm.grading.verdict import GRADER_VERSION
from arc_crm.hosting.folder import open_episode
from arc_crm.runs.records import RESULT, SETTINGS, EpisodeResult, Settings
from arc_crm.stored import write_folder

SETTINGS_FILE = "run.json"
RESULT_FILE = "result.json"


class RunFolder:
    def __init__(self, path: Path) -> None:
        if not (path / SETTINGS_FILE).is_file():
            raise InputError(f"{path} is not a run's folder: it has no {SETTINGS_FILE}.")
        self.path = path
        self.settings = SETTINGS.load(path / SETTINGS_FILE)

    def episode_path(self, task_id: str, attempt: int) -> Path:
        return self.path / "episodes" / task_id / str(attempt)

    def results(self) -> list[EpisodeResult]:
        paths = (
            self.episode_path(task_id, attempt)
            for task_id in self.settings.tasks
            for attempt in range(1, self.settings.attempts + 1)
        )
        return [RESULT.load(path / RESULT_FILE) for path in paths if path.exists()]

    def regrade(self) -> list[EpisodeResult]:
        """With this release's grader. An episode that ended in error stays one, and no file changes."""
        self.settings = replace(self.settings, grader_version=GRADER_VERSION)
        return [self._regraded(result) if result.verdict else result for result in self.results()]

    def _regraded(self, result: EpisodeResult) -> EpisodeResult:
        with open_episode(self.episode_path(result.task_id, result.attempt), read_only=True) as episode:
            return replace(result, verdict=episode.grade())

    def save(self, result: EpisodeResult, files: dict[str, bytes]) -> None:
        """Only an episode that ended in error is ever played again, and so replaced."""
        files = files | {RESULT_FILE: RESULT.dumps(result).encode()}
        write_folder(self.episode_path(result.task_id, result.attempt), files, staging_in=self.path)


def begun_settings(path: Path) -> Settings | None:
    """The settings that bind a run in this folder. One without episodes, as after a mistyped model, has none."""
    return RunFolder(path).settings if (path / SETTINGS_FILE).is_file() and (path / "episodes").exists() else None


@contextmanager
def resume_or_start(path: Path, settings: Settings) -> Iterator[RunFolder]:
    """Holds the folder for one run. Of the settings that it was begun with, only the attempts may change, upwards."""
    with holding(path, wait=False):
        names = contents(path)
        if names and SETTINGS_FILE not in names:
            raise InputError(f"{path} holds something else ({names[0]}). Choose an empty or new folder.")
        stored = RunFolder(path).settings if names else None
        if stored and begun_settings(path):
            _require_resumable(path, stored, settings)
        if stored != settings:
            SETTINGS.save(path / SETTINGS_FILE, settings)
        clear_partials(path)
        yield RunFolder(path)


def _require_resumable(path: Path, stored: Settings, wanted: Settings) -> None:
    if wanted.attempts < stored.attempts:
        raise InputError(
            f"{path} was made with other settings: attempts was {stored.attempts}, and -k can only be raised."
        )
    for field in fields(Settings):
        before, now = getattr(stored, field.name), getattr(wanted, field.name)
        if before != now and field.name != "attempts":
            raise InputError(
                f"{path} was made with other settings: {field.name} was {excerpt(before, 120)}, and is now "
                f"{excerpt(now, 120)}. Choose another folder."
            )
