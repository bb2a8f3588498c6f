"""Telling a fault of the machine, such as a full disk, from a bug and from a damaged file."""

import errno
import os
import sqlite3

DISK_FULL = "the disk is full"
_NO_MEMORY = "memory ran out"

_BY_ERRNO = {
    errno.ENOSPC: DISK_FULL,
    errno.EDQUOT: "the disk quota is used up",
    errno.EFBIG: "a file reached the limit on its size",
    errno.EIO: "the disk failed",
    errno.EROFS: "the disk is read-only",
    errno.EMFILE: "the process has too many files open",
    errno.ENFILE: "the system has too many files open",
    errno.ENOMEM: _NO_MEMORY,
}
# SQLite doesn't pass the system's error on, so some of its codes leave a choice of causes.
_BY_SQLITE_CODE = {
    sqlite3.SQLITE_FULL: DISK_FULL,
    sqlite3.SQLITE_IOERR: "the disk is full or failing, or a file reached the limit on its size",
    sqlite3.SQLITE_CANTOPEN: "a file can't be opened, for lack of descriptors, room or permission",
    sqlite3.SQLITE_READONLY: "the episode's file is read-only",
    sqlite3.SQLITE_BUSY: "another process keeps the episode's file locked",
}


def machine_fault(error: BaseException | None) -> str | None:
    """What went wrong with the machine, as a clause that names no path.

    None unless the machine caused this error, or one that it was raised from.
    """
    if error is None:
        return None
    if isinstance(error, MemoryError):
        return _NO_MEMORY
    if isinstance(error, OSError):
        return _BY_ERRNO.get(error.errno or 0)
    if isinstance(error, sqlite3.Error):
        # The low byte is the primary code.
        return _BY_SQLITE_CODE.get(getattr(error, "sqlite_errorcode", 0) & 0xFF)
    return machine_fault(error.__cause__)


def require_spare_descriptors(count: int) -> None:
    """Raises OSError unless the process could open so many more files."""
    opened: list[int] = []
    try:
        while len(opened) < count:
            opened.append(os.open(os.devnull, os.O_RDONLY))
    finally:
        for descriptor in opened:
            os.close(descriptor)
