"""The durable store. A call is one transaction with its trace entry, and other processes may share the file."""

import json
import sqlite3
import zlib
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from arc_crm.core.canonical import canonical
from arc_crm.core.errors import InputError
from arc_crm.world.journal import Journal
from arc_crm.world.machine import DISK_FULL
from arc_crm.world.snapshot import Entry, Shown
from arc_crm.world.store import Purpose, Store

SQL = """
CREATE TABLE _trace (
    step INTEGER PRIMARY KEY, surface TEXT NOT NULL, tool TEXT NOT NULL, kind TEXT NOT NULL, code TEXT,
    arguments TEXT NOT NULL, result TEXT NOT NULL, shown TEXT NOT NULL, crc INTEGER NOT NULL
) STRICT;
CREATE TABLE _changes (
    position INTEGER PRIMARY KEY, step INTEGER NOT NULL, change TEXT NOT NULL, crc INTEGER NOT NULL
) STRICT;
CREATE TABLE _fired (position INTEGER PRIMARY KEY, event INTEGER NOT NULL, crc INTEGER NOT NULL) STRICT;
CREATE TABLE _receipts (
    position INTEGER PRIMARY KEY, receipt TEXT NOT NULL, step INTEGER NOT NULL, field TEXT, crc INTEGER NOT NULL
) STRICT;
"""
_TABLES = ("_trace", "_changes", "_fired", "_receipts")
"""In the order of `Journal.lengths`."""
SPOILED_SUFFIX = "-spoiled"


def _crc(values: list[object]) -> int:
    """The checksum that a journal's row carries, since SQLite checks its structure but not its content."""
    return zlib.crc32("\n".join(map(str, values)).encode())


def write_journal(db: sqlite3.Connection, journal: Journal, since: list[int]) -> None:
    """Inserts the journal's unsaved entries. `since` says how many each of the four tables has already."""
    calls, changes, fired, nonces = since
    unsaved: tuple[Sequence[tuple[object, ...]], ...] = (
        # An entry's first field, its step, is its position. Its last, `shown`, is stored as JSON.
        [(*entry[1:-1], canonical(entry.shown)) for entry in journal.trace[calls:]],
        journal.changes[changes:],
        [(event,) for event in journal.fired[fired:]],
        [(nonce, *call) for nonce, call in islice(journal.nonces.items(), nonces, None)],
    )
    for table, saved, rows in zip(_TABLES, since, unsaved, strict=True):
        for position, row in enumerate(rows, start=saved + 1):
            values: list[object] = [position, *row]
            db.execute(f"INSERT INTO {table} VALUES ({'?, ' * len(values)}?)", (*values, _crc(values)))


def read_journal(db: sqlite3.Connection, journal: Journal, source: object) -> None:
    """Adds to the journal the entries that the file has and it lacks. Raises InputError for a damaged one."""
    for table, known in zip(_TABLES, journal.lengths(), strict=True):
        rows = db.execute(f"SELECT * FROM {table} WHERE rowid > ? ORDER BY rowid", (known,))
        for position, (*values, crc) in enumerate(rows, start=known + 1):
            if values[0] != position or _crc(values) != crc:
                raise InputError(f"{source} is damaged: entry {position} of its {table[1:]} is missing or altered.")
            match table:
                case "_trace":
                    shown = [Shown(*stored) for stored in json.loads(values[-1])]
                    journal.trace.append(Entry._make([*values[:-1], shown]))
                case "_changes":
                    journal.changes.append((values[1], values[2]))
                case "_fired":
                    journal.fired.append(values[1])
                case _:
                    journal.nonces[values[1]] = (values[2], values[3])


class FileStore(Store):
    """A store in an SQLite file. Each call first catches up with what other processes have added to it."""

    may_block = True

    def __init__(self, db: sqlite3.Connection, path: Path) -> None:
        self.db = db
        self.journal = Journal()
        self._source = path
        self._marker = path.with_name(path.name + SPOILED_SUFFIX).absolute()

    def keep_unsaved_fault(self, cause: str) -> None:
        """Keeps why a call was lost, both in memory and in a marker file beside the world's.

        A full disk still takes an empty file, which stands for that cause.
        """
        super().keep_unsaved_fault(cause)
        with suppress(OSError), self._marker.open("x", encoding="utf-8", errors="backslashreplace") as marker:
            marker.write(cause)

    def unsaved_fault(self) -> str | None:
        if self._unsaved_fault or not self._marker.exists():
            return self._unsaved_fault
        return self._marker.read_text(encoding="utf-8", errors="replace") or DISK_FULL

    def begin(self, purpose: Purpose) -> None:
        # Even a read adds to the trace, so every call takes the file's write lock.
        self.db.execute("BEGIN" if purpose == "view" else "BEGIN IMMEDIATE")
        read_journal(self.db, self.journal, self._source)
        self._saved = self.journal.lengths()

    def commit(self) -> None:
        write_journal(self.db, self.journal, self._saved)
        self.db.execute("COMMIT")

    def rollback(self) -> None:
        # It is read afresh from the file, which has only what was committed.
        self.journal = Journal()
        self.end_view()

    def end_view(self) -> None:
        if self.db.in_transaction:
            self.db.execute("ROLLBACK")

    def close(self) -> None:
        self.db.close()
        if self._unsaved_fault:
            # If the marker couldn't be made then, it may be now.
            self.keep_unsaved_fault(self._unsaved_fault)
