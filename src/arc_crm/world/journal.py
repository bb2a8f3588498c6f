"""The engine's own tables: the trace, the change log, receipts, and the events that have fired."""

import json
import sqlite3
import zlib

from arc_crm.canonical import canonical
from arc_crm.errors import InputError
from arc_crm.world.snapshot import Change, Entry

SQL = """
CREATE TABLE _trace (
    step INTEGER PRIMARY KEY, surface TEXT NOT NULL, tool TEXT NOT NULL, kind TEXT NOT NULL, code TEXT,
    arguments TEXT NOT NULL, result TEXT NOT NULL, shown TEXT NOT NULL, crc INTEGER NOT NULL
) STRICT;
CREATE TABLE _changes (
    position INTEGER PRIMARY KEY, step INTEGER NOT NULL, change TEXT NOT NULL, crc INTEGER NOT NULL
) STRICT;
CREATE TABLE _receipts (receipt TEXT PRIMARY KEY, step INTEGER NOT NULL, field TEXT) STRICT, WITHOUT ROWID;
CREATE TABLE _fired (event INTEGER PRIMARY KEY, step INTEGER NOT NULL) STRICT;
"""


def progress(db: sqlite3.Connection) -> tuple[int, bool]:
    """How many calls have been made, and whether the last was the answer."""
    last = db.execute("SELECT step, kind = 'answer' AND code IS NULL FROM _trace ORDER BY step DESC LIMIT 1").fetchone()
    return (last[0], bool(last[1])) if last else (0, False)


def record_call(db: sqlite3.Connection, entry: Entry) -> None:
    db.execute("INSERT INTO _trace VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", (*entry, _crc(entry)))


def record_change(db: sqlite3.Connection, change: Change) -> None:
    text = canonical([change.actor, change.table, change.record_id, change.before, change.after])
    db.execute("INSERT INTO _changes VALUES (NULL, ?, ?, ?)", (change.step, text, _crc((change.step, text))))


def record_receipt(db: sqlite3.Connection, receipt: str, field: str | None) -> None:
    """For the last call. `field` is the argument that it failed on."""
    db.execute("INSERT INTO _receipts SELECT ?, max(step), ? FROM _trace", (receipt, field))


def receipted(db: sqlite3.Connection, receipt: str) -> tuple[Entry, str | None] | None:
    sql = "SELECT _trace.*, field FROM _receipts JOIN _trace USING (step) WHERE receipt = ?"
    row = db.execute(sql, (receipt,)).fetchone()
    return (Entry(*row[:-2]), row[-1]) if row else None


def has_fired(db: sqlite3.Connection, event: int) -> bool:
    return db.execute("SELECT 1 FROM _fired WHERE event = ?", (event,)).fetchone() is not None


def record_firing(db: sqlite3.Connection, event: int, step: int) -> None:
    db.execute("INSERT INTO _fired VALUES (?, ?)", (event, step))


def trace(db: sqlite3.Connection) -> tuple[Entry, ...]:
    return tuple([Entry(*row[:-1]) for row in db.execute("SELECT * FROM _trace ORDER BY step")])


def changes(db: sqlite3.Connection) -> tuple[Change, ...]:
    rows = db.execute("SELECT step, change FROM _changes ORDER BY position")
    return tuple([Change(step, *json.loads(text)) for step, text in rows])


def verify(db: sqlite3.Connection, source: object) -> None:
    """SQLite checks its structure but not its content, so each of these rows carries a checksum."""
    for expected, (*entry, crc) in enumerate(db.execute("SELECT * FROM _trace ORDER BY step"), start=1):
        if entry[0] != expected or _crc(tuple(entry)) != crc:
            raise InputError(f"{source} is damaged: call {expected} of its trace is missing or altered.")
    for position, step, text, crc in db.execute("SELECT * FROM _changes"):
        if _crc((step, text)) != crc:
            raise InputError(f"{source} is damaged: entry {position} of its change log is altered.")


def _crc(values: tuple[object, ...]) -> int:
    return zlib.crc32("\n".join(map(str, values)).encode())
