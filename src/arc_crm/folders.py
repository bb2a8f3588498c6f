"""Taking charge of a folder that the user named."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from arc_crm.errors import InputError
from arc_crm.stored import PARTIAL

_LEFT_BY_SYSTEMS = (".DS_Store", "Thumbs.db", "lost+found")


@contextmanager
def holding(folder: Path, *, wait: bool = True) -> Iterator[None]:
    """Makes the folder if need be, and locks it against other processes. The lock dies with its holder."""
    try:
        import fcntl
    except ImportError as error:
        raise InputError(
            f"Using the folder {folder} needs file locks, and this Python has no fcntl. "
            "Use Linux, macOS or WSL, or keep the episodes in memory."
        ) from error
    try:
        folder.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY)
    except FileExistsError as error:
        raise InputError(f"{folder} is a file, not a folder.") from error
    except OSError as error:
        raise InputError(f"Can't use the folder {folder}: {error.strerror}.") from error
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError as error:
            raise InputError(f"{folder} is in use by another arc-crm process.") from error
        yield
    finally:
        os.close(descriptor)


def contents(folder: Path) -> list[str]:
    """The sorted names in the folder, without unfinished writes and what operating systems leave there."""
    names = (path.name for path in folder.iterdir())
    return sorted(name for name in names if not name.startswith(".partial-") and name not in _LEFT_BY_SYSTEMS)


def clear_partials(folder: Path) -> None:
    """Deletes what unfinished writes left. Call it only while holding the folder, when nobody can be writing them."""
    for partial in folder.glob(f"{PARTIAL}*"):
        shutil.rmtree(partial)


def remove_own(folder: Path, names: Iterable[str]) -> None:
    """Deletes these files of ours from a folder, and then the folder, unless somebody else has put something in it."""
    for name in names:
        (folder / name).unlink(missing_ok=True)
    with suppress(OSError):
        folder.rmdir()
