"""Checking a freeze against its own record."""

import json
from collections.abc import Iterator
from pathlib import Path

from arc_crm.core.canonical import sha256
from arc_crm.core.errors import EvidenceError, GateError, InputError, NewerFormatError
from arc_crm.evidence.readback import require_same_text
from arc_crm.release.records import RELEASE, RELEASE_FILE, TASKS_FOLDER, FrozenTask, Release
from arc_crm.release.trees import harbor_digest
from arc_crm.world.seed import SCENARIO, Arrival

_FAILED = "The freeze is not as it was built."


def verify(folder: Path, *, texts: bool = True) -> Release:
    """Checks every file of a freeze against its record, and gives that record.

    With `texts`, it also reads each evidence file back. Raises GateError, which names all that differs.
    """
    release = _read_release(folder)
    problems = list(_file_problems(folder, release))
    if problems:
        raise GateError(_FAILED, problems)
    for task in release.tasks:
        package = folder / TASKS_FOLDER / task.task_id
        files = {
            path.relative_to(package).as_posix(): path.read_bytes() for path in package.rglob("*") if path.is_file()
        }
        if harbor_digest(files) != task.digest:
            problems.append(f"{task.task_id} doesn't have its Harbor digest.")
        if texts:
            problems += _text_problems(folder, task)
    if problems:
        raise GateError(_FAILED, problems)
    return release


def _read_release(folder: Path) -> Release:
    """Reads `release.json`. Raises GateError if any byte of it was changed."""
    path = folder / RELEASE_FILE
    if not path.exists() and not (folder / TASKS_FOLDER).is_dir():
        raise InputError(f"{folder} is not a freeze: it has no {RELEASE_FILE}.")
    try:
        release = RELEASE.load(path)
    except NewerFormatError:
        raise
    except InputError as error:
        raise GateError(_FAILED, [str(error)]) from error
    # The checksum covers what the file says, and this covers how it is spaced.
    content = path.read_bytes()
    if content != (json.dumps(json.loads(content), indent=1, ensure_ascii=False) + "\n").encode():
        raise GateError(_FAILED, [f"{RELEASE_FILE} was changed."])
    return release


def _file_problems(folder: Path, release: Release) -> Iterator[str]:
    """Names each file that is missing, was added or was changed."""
    paths = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    found = {path.relative_to(folder).as_posix(): path for path in paths}
    for name in sorted((found.keys() | release.files.keys()) - {RELEASE_FILE}):
        if name not in found:
            yield f"{name} is missing."
        elif name not in release.files:
            yield f"{name} was added."
        elif (
            found[name].is_symlink()
            or not found[name].is_file()
            or sha256(found[name].read_bytes()) != release.files[name]
        ):
            yield f"{name} was changed."


def _text_problems(folder: Path, task: FrozenTask) -> Iterator[str]:
    """Names each of the task's evidence files that doesn't say what `vault.files.get` returns.

    Both copies are checked, the world's and the agent's.
    """
    seed = SCENARIO.load(folder / task.scenario).seed
    late = [row for event in seed.events if isinstance(event, Arrival) for table, row in event.rows if table == "files"]
    for file in [*seed.rows.get("files", ()), *late]:
        native = (folder / task.scenario).with_name("files") / file["asset_id"]
        copies = (folder / TASKS_FOLDER / task.task_id).glob(f"environment/main-*/evidence/{file['asset_id']}-*")
        # Copies with the same bytes are read back only once.
        by_content = {path.read_bytes(): path for path in (*copies, native)}
        for content, path in by_content.items():
            try:
                require_same_text(file["media_type"], content, file["content"])
            except EvidenceError as error:
                yield f"{path.relative_to(folder)} doesn't say what its text says. {error}"
