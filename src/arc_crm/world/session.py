"""A tool's access to the rows during one call. Every write goes through here, and so into the change log."""

import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from arc_crm.core.canonical import Record, canonical, excerpt
from arc_crm.core.errors import ToolError
from arc_crm.world.journal import Journal
from arc_crm.world.schema import Schema
from arc_crm.world.seed import Brief
from arc_crm.world.snapshot import Actor, Shown

_FIRST_NUMBER = 10_000


class BaseSession(ABC):
    """A tool's access to the rows during one call: the part that every kind of world has."""

    def __init__(self, journal: Journal, schema: Schema, brief: Brief) -> None:
        self.journal = journal
        self.schema = schema
        self.brief = brief
        self.shown: list[Shown] = []
        self.written: list[str] = []

    @abstractmethod
    def find(self, table: str, record_id: str) -> Record | None: ...

    def write(self, actor: Actor, table: str, before: Record | None, after: Record | None) -> None:
        """Adds to the change log. A row that is removed has no `after`."""
        record_id = (after or before or {})[self.schema.layouts[table].key]
        self.written.append(record_id)
        self.journal.changes.append((len(self.journal.trace) + 1, canonical([actor, table, record_id, before, after])))

    def get(self, table: str, record_id: str, field: str | None = None) -> Record:
        """Like `find`, but raises `not_found` for a missing record, blaming the argument `field` or else the key."""
        record = self.find(table, record_id)
        if record is None:
            layout = self.schema.layouts[table]
            raise ToolError("not_found", f"There is no {layout.table.noun} {excerpt(record_id)}.", field or layout.key)
        return record

    def show(self, table: str, records: list[Record]) -> list[Record]:
        """Notes that the agent is shown these records, which all have the same fields."""
        if records:
            key = self.schema.layouts[table].key
            self.shown.append(Shown(table, [record[key] for record in records], list(records[0])))
        return records

    def update(self, table: str, before: Record, actor: Actor = "agent", /, **values: Any) -> Record:
        """Sets these columns of the record `before`, raises any counter by one, and returns the record as changed."""
        record = before | values
        if counter := self.schema.layouts[table].table.counter:
            record[counter] += 1
        self.write(actor, table, before, record)
        return record

    def undo(self) -> None:
        """Takes back this call's writes."""
        if self.written:
            del self.journal.changes[-len(self.written) :]
            self.written.clear()

    def keep(self) -> None:
        """Puts the writes so far beyond the reach of `undo`."""
        self.written.clear()


class Session(BaseSession):
    """The session of a world whose tables are in SQLite."""

    def __init__(
        self, db: sqlite3.Connection, journal: Journal, schema: Schema, brief: Brief, files: Mapping[str, bytes]
    ) -> None:
        super().__init__(journal, schema, brief)
        self._db = db
        self.files = files

    def find(self, table: str, record_id: str) -> Record | None:
        layout = self.schema.layouts[table]
        values = self._db.execute(layout.select_one, (record_id,)).fetchone()
        return layout.record(values) if values else None

    def select(self, table: str, where: str = "1", *parameters: object, limit: int = -1) -> list[Record]:
        """The matching rows, in the order of their ids.

        `where` is the tool's own SQL: an agent's text goes in the parameters.
        """
        layout = self.schema.layouts[table]
        rows = self._db.execute(f"{layout.select} WHERE {where} ORDER BY 1 LIMIT ?", (*parameters, limit))
        return [layout.record(values) for values in rows]

    def columns(self, table: str, columns: Sequence[str], where: str = "1", *parameters: object) -> list[Record]:
        """Like `select`, for a few plain columns of rows too large to load whole. It sorts by the first column."""
        rows = self._db.execute(f"SELECT {', '.join(columns)} FROM {table} WHERE {where} ORDER BY 1", parameters)
        return [dict(zip(columns, values)) for values in rows]  # noqa: B905

    def ids(self, table: str, where: str, *parameters: object) -> list[str]:
        sql = f"SELECT {self.schema.layouts[table].key} FROM {table} WHERE {where} ORDER BY 1"
        return [row[0] for row in self._db.execute(sql, parameters)]

    def count(self, table: str, where: str, *parameters: object) -> int:
        return int(self._db.execute(f"SELECT count(*) FROM {table} WHERE {where}", parameters).fetchone()[0])

    def create(self, table: str, **values: Any) -> Record:
        """Adds a row under the table's next id, and returns it. A column that isn't given is None."""
        layout = self.schema.layouts[table]
        (last,) = self._db.execute(f"SELECT max({layout.key}) FROM {table}").fetchone()
        record = dict.fromkeys(layout.columns) | values | {layout.key: next_id(layout.table.prefix, last)}
        if layout.table.counter:
            record[layout.table.counter] = 1
        self.write("agent", table, None, record)
        return record

    def write(self, actor: Actor, table: str, before: Record | None, after: Record | None) -> None:
        assert after, "No tool removes a row from SQLite."
        if not self.written:
            self._db.execute("SAVEPOINT tool")
        super().write(actor, table, before, after)
        self.schema.layouts[table].put(self._db, after, is_new=before is None)

    def undo(self) -> None:
        if self.written:
            self._db.execute("ROLLBACK TO tool")
        super().undo()


def next_id(prefix: str, last: str | None) -> str:
    """The id that follows `last`, or a table's first id if there is none."""
    number = int(last.partition("-")[2]) + 1 if last else _FIRST_NUMBER
    return f"{prefix}-{number}"
