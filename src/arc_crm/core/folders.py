"""Files and folders that the user named. A command replaces or deletes only what it can show that it wrote."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from arc_crm.core.errors import InputError
from arc_crm.core.stored import PARTIAL, staging

_LEFT_BY_SYSTEMS = (".DS_Store", "Thumbs.db", "lost+found")


@dataclass(frozen=True)
class OwnFile:
    """A kind of file that a command writes where the user says, and how to know an earlier one by its content."""

    noun: str
    is_ours: Callable[[BinaryIO], bool]

    def require_replaceable(self, path: Path) -> None:
        """Raises InputError if something is there other than an empty file, or one of this kind that we wrote."""
        if path.is_file():
            with path.open("rb") as file:
                if not file.peek(1) or self.is_ours(file):
                    return
        if path.exists():
            raise InputError(f"{path} exists and is not {self.noun} that arc-crm wrote, so it was left alone.")

    @contextmanager
    def writing(self, path: Path) -> Iterator[Path]:
        """Gives a place to write the file, which appears whole or not at all. A link to it stays a link."""
        self.require_replaceable(path)
        with staging(path.resolve()) as staged:
            yield staged
            # Writing may have taken minutes.
            self.require_replaceable(path)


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
