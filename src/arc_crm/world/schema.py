"""A domain's tables, and how their rows pass in and out of SQLite."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from arc_crm.core.canonical import Record, canonical, fold


@dataclass(frozen=True)
class TableSpec:
    """The declaration of one of a domain's tables: all that the engine must know beyond its SQL."""

    name: str
    noun: str
    prefix: str
    """Its ids are this, a hyphen and a number."""
    json_columns: tuple[str, ...] = ()
    folded: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Hidden columns, named with a leading underscore, that hold the folded text of others. `a+b` joins two."""
    counter: str | None = None
    """The column that every update raises by one."""
    columns: tuple[str, ...] = ()
    """Only in a schema without SQL."""


class Layout:
    """A table with the columns that its SQL gives it. The first is its key."""

    def __init__(self, table: TableSpec, columns: Sequence[str]) -> None:
        self.table = table
        self.columns = tuple(column for column in columns if column not in table.folded)
        self.key = self.columns[0]
        self._folded = [[source.split("+") for source in sources] for sources in table.folded.values()]
        self.select = f"SELECT {', '.join(self.columns)} FROM {table.name}"
        self.select_one = f"{self.select} WHERE {self.key} = ?"
        stored = [*self.columns, *table.folded]
        self.insert = f"INSERT INTO {table.name} ({', '.join(stored)}) VALUES ({', '.join('?' * len(stored))})"
        self.update = f"UPDATE {table.name} SET {' = ?, '.join(stored[1:])} = ? WHERE {self.key} = ?"

    def record(self, values: Sequence[Any]) -> Record:
        """A row as a record, from the values that `select` gives."""
        # The columns are those that were selected, and naming `strict` would make this a quarter slower.
        record = dict(zip(self.columns, values))  # noqa: B905
        for column in self.table.json_columns:
            record[column] = json.loads(record[column])
        return record

    def values(self, record: Record) -> list[Any]:
        """A record as the values that `insert` takes: its columns, and then its folded ones."""
        as_json = self.table.json_columns
        values = [canonical(record[column]) if column in as_json else record[column] for column in self.columns]
        return values + self.folded(record)

    def put(self, db: sqlite3.Connection, record: Record, is_new: bool) -> None:
        """Inserts the record if it is new, and else updates its row."""
        record_id, *rest = values = self.values(record)
        if is_new:
            db.execute(self.insert, values)
        else:
            db.execute(self.update, (*rest, record_id))

    def folded(self, record: Record) -> list[str]:
        """The text of each of the record's hidden columns. See `TableSpec.folded`."""
        # A query is a single line, so it can't match across two columns.
        return [
            "\n".join([fold(" ".join([record[column] or "" for column in phrase])) for phrase in phrases])
            for phrases in self._folded
        ]


@dataclass(frozen=True)
class Schema:
    """A domain's tables. With SQL, each episode gets a copy of them in SQLite. Without, episodes share the rows."""

    sql: str
    tables: tuple[TableSpec, ...]

    @property
    def is_shared(self) -> bool:
        """Whether episodes share the starting rows, and have no copy in SQLite."""
        return not self.sql

    @cached_property
    def layouts(self) -> dict[str, Layout]:
        if self.is_shared:
            return {table.name: Layout(table, table.columns) for table in self.tables}
        with closing(sqlite3.connect(":memory:")) as blank:
            blank.executescript(self.sql)
            return {
                table.name: Layout(table, [row[1] for row in blank.execute(f"PRAGMA table_info({table.name})")])
                for table in self.tables
            }

    def as_in(self, rows: Mapping[str, Sequence[Record]]) -> "Schema":
        """This schema with only the tables of these rows and, if they are shared, only the columns that they have."""
        tables = tuple(
            replace(table, columns=tuple(name for name in table.columns if name in rows[table.name][0]))
            if rows[table.name]
            else table
            for table in self.tables
            if table.name in rows
        )
        if tables == self.tables:
            return self
        narrower = Schema(self.sql, tables)
        if self.sql:
            # This fills in the cached property, so that the SQL isn't run again.
            vars(narrower)["layouts"] = {table.name: self.layouts[table.name] for table in tables}
        return narrower

    @cached_property
    def _by_prefix(self) -> dict[str, TableSpec]:
        return {table.prefix: table for table in self.tables}

    def table_of(self, record_id: str) -> TableSpec | None:
        """The table that the id's prefix names, if any. The record need not exist."""
        return self._by_prefix.get(record_id.partition("-")[0])
