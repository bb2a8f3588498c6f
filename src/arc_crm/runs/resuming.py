"""Starting a run in a folder, or taking up one that this release or an earlier one began."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields, replace
from pathlib import Path

from arc_crm.agents.transcript import TRANSCRIPT
from arc_crm.core.canonical import excerpt, sha256
from arc_crm.core.errors import InputError, NewerFormatError
from arc_crm.core.folders import clear_partials, contents, holding
from arc_crm.core.stored import read_bytes, write_atomically
from arc_crm.runs.folder import EPISODES_FOLDER, RESULT_FILE, SETTINGS_FILE, TRANSCRIPT_FILE, RunFolder
from arc_crm.runs.records import RESULT, SETTINGS, EpisodeResult, Settings
from arc_crm.runs.spending import Spending

_CHECKED_APART = ("attempts", "grader_version", "agent_files_sha256", "label", "run_id")
_LAST_COMMITS = {"assignments-2": "b7cfbd5"}
"""For a version of the tasks that is no longer generated, the last commit that generates it."""


def require_same_tasks(path: Path, stored: str, current: str) -> None:
    """Raises InputError if the run's tasks are of a version that a later one has replaced, so its ids mean others."""
    replaced = set(stored.split("+")) - set(current.split("+"))
    newer = {version.rpartition("-")[0]: version for version in current.split("+")}
    for version in sorted(replaced):
        if (family := version.rpartition("-")[0]) and family in newer:
            maker = (
                f"commit {_LAST_COMMITS[version]} of arc-crm"
                if version in _LAST_COMMITS
                else "the release that began it"
            )
            raise InputError(
                f"{path} has tasks of {version}, and their ids now mean those of {newer[family]}. To finish it or play "
                f"them again, use {maker}. This release still grades, reports and exports it."
            )


def begun_run(path: Path) -> RunFolder | None:
    """The run in this folder, if its settings bind. One without episodes, as after a mistyped model, binds nothing."""
    return RunFolder(path) if (path / SETTINGS_FILE).is_file() and (path / EPISODES_FOLDER).exists() else None


def stored_prompt(folder: RunFolder) -> str | None:
    """The system prompt that the run was begun with. Its settings have only the hash, and each transcript the text."""
    for path in folder.path.glob(f"{EPISODES_FOLDER}/*/*/{TRANSCRIPT_FILE}"):
        try:
            opening = TRANSCRIPT.load(path).messages[:1]
        except InputError:
            continue
        if opening and sha256(prompt := str(opening[0].get("content"))) == folder.settings.prompt_sha256:
            return prompt
    return None


@contextmanager
def resume_or_start(
    path: Path, settings: Settings, tell: Callable[[str], None]
) -> Iterator[tuple[RunFolder, list[EpisodeResult]]]:
    """Holds the folder for one run, and gives the results that it has. `tell` is told of all that is changed in it."""
    with holding(path, wait=False):
        names = contents(path)
        if names and SETTINGS_FILE not in names:
            raise InputError(f"{path} holds something else ({names[0]}). Choose an empty or new folder.")
        stored = RunFolder(path).settings if names else None
        begun, results = begun_run(path), []
        if begun:
            _require_resumable(path, begun.settings, settings)
            settings = _with_the_same_agent(begun, settings)
            settings = replace(settings, run_id=begun.settings.run_id, label=settings.label or begun.settings.label)
            results = _take_up(begun, settings, tell)
        # Saved last, so that a regrading that was interrupted is done again.
        if stored != settings:
            SETTINGS.save(path / SETTINGS_FILE, settings)
        clear_partials(path)
        yield RunFolder(path), results


def _require_resumable(path: Path, stored: Settings, wanted: Settings) -> None:
    """Raises unless a run that was begun with the `stored` settings may go on with the `wanted` ones."""
    require_same_tasks(path, stored.tasks_version, wanted.tasks_version)
    if int(stored.grader_version) > int(wanted.grader_version):
        raise NewerFormatError(f"{path} was graded by the newer grader {stored.grader_version}. Upgrade arc-crm.")
    if wanted.attempts < stored.attempts:
        raise InputError(
            f"{path} was made with other settings: attempts was {stored.attempts}, and -k can only be raised."
        )
    for field in fields(Settings):
        before, now = getattr(stored, field.name), getattr(wanted, field.name)
        if before != now and field.name not in _CHECKED_APART:
            raise InputError(
                f"{path} was made with other settings: {field.name} was {excerpt(before, 120)}, and is now "
                f"{excerpt(now, 120)}. Choose another folder."
            )


def _with_the_same_agent(begun: RunFolder, wanted: Settings) -> Settings:
    """The wanted settings, with the agent's files as the run was begun with. Raises if one of those has changed.

    A file that has appeared since is the agent's own output. An agent that has earned no verdict yet may be mended.
    """
    before = begun.settings.agent_files_sha256
    if before is None:
        return wanted
    if not (changed := set(before) - set(wanted.agent_files_sha256 or ())):
        return replace(wanted, agent_files_sha256=before)
    if any(result.verdict for result in begun.results()):
        raise InputError(
            f"{begun.path} was made with another agent: its file {min(changed)[0]} has changed. Choose another folder."
        )
    return wanted


def _take_up(folder: RunFolder, settings: Settings, tell: Callable[[str], None]) -> list[EpisodeResult]:
    """Gives a begun run's results, and sets its damaged episodes aside to be played again.

    It brings the finished episodes to this release's grader, so that one rate never mixes two.
    """
    older = folder.settings.grader_version
    if older == settings.grader_version:
        results = folder.results()
    else:
        results = folder.regrade()
        graded = [result for result in results if result.verdict]
        changed = sum(_replace_verdict(folder, result, older) for result in graded)
        tell(
            f"{folder.path} was begun by an earlier release, and keeps its stored limits and prompt. Its "
            f"{len(graded):,} finished episodes were regraded from grader {older} to {settings.grader_version}: "
            f"{changed:,} changed between pass and fail."
        )
    Spending(folder.path).catch_up([*results, *_results_of_the_damaged(folder)])
    for job, why in folder.damaged.items():
        tell(f"{why} The episode was set aside in {folder.set_aside(*job)}, and is played again.")
    return results


def _results_of_the_damaged(folder: RunFolder) -> Iterator[EpisodeResult]:
    """What can still be read of the run's own damaged episodes, which were paid for."""
    for job in folder.damaged:
        with suppress(InputError):
            yield folder.require_own(job, RESULT.load(folder.episode_path(*job) / RESULT_FILE))


def _replace_verdict(folder: RunFolder, result: EpisodeResult, older: str) -> bool:
    """Saves a regraded result, and keeps the earlier one beside it. Gives whether their outcomes differ."""
    path = folder.episode_path(result.task_id, result.attempt) / RESULT_FILE
    earlier = path.with_name(f"result.grader-{older}.json")
    if not earlier.exists():
        write_atomically(earlier, read_bytes(path))
    RESULT.save(path, result)
    return RESULT.load(earlier).outcome != result.outcome
