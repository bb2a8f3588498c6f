"""Rows that every episode of a task shares, for a world too large to copy.

The starting rows are never changed. An episode's state is those rows, with its own change log laid over them.
"""

import json

from arc_crm.core.canonical import Record
from arc_crm.world.journal import Journal
from arc_crm.world.rows import Rows
from arc_crm.world.schema import Schema
from arc_crm.world.seed import Brief, StartingState
from arc_crm.world.session import BaseSession


def start_rows(schema: Schema, start: StartingState, table: str) -> Rows:
    """A table's starting rows. They are cached on `start`, so that the tasks which share it share its indexes too."""
    if table not in start.indexes:
        start.indexes[table] = Rows(schema.layouts[table].key, start.rows[table])
    rows: Rows = start.indexes[table]
    return rows


class Overlay:
    """The rows that an episode has written, as they now are. It follows the change log."""

    def __init__(self) -> None:
        self.tables: dict[str, dict[str, Record | None]] = {}
        self._applied: list[tuple[int, str]] = []

    def catch_up(self, changes: list[tuple[int, str]]) -> None:
        """Applies the changes that it hasn't seen yet, and starts afresh if any that it has seen were taken back."""
        done = len(self._applied)
        if done > len(changes) or (done and changes[done - 1] is not self._applied[-1]):
            # A call was rolled back.
            self.tables, self._applied, done = {}, [], 0
        for change in changes[done:]:
            _, table, record_id, _, after = json.loads(change[1])
            self.tables.setdefault(table, {})[record_id] = after
            self._applied.append(change)


class SharedSession(BaseSession):
    """The session of a world whose starting rows are shared."""

    def __init__(self, overlay: Overlay, journal: Journal, schema: Schema, brief: Brief, start: StartingState) -> None:
        super().__init__(journal, schema, brief)
        self._overlay = overlay
        self._start = start

    def _changed(self, table: str) -> dict[str, Record | None]:
        """The table's rows that this episode has written, by id. A removed row is None."""
        self._overlay.catch_up(self.journal.changes)
        return self._overlay.tables.get(table, {})

    def rows(self, table: str) -> Rows:
        """The table as it now is: the starting rows, with this episode's changes."""
        original, changed = start_rows(self.schema, self._start, table), self._changed(table)
        return original.with_changes(changed) if changed else original

    def find(self, table: str, record_id: str) -> Record | None:
        original, changed = start_rows(self.schema, self._start, table), self._changed(table)
        row = changed[record_id] if record_id in changed else original.find(record_id)
        # A copy, since the agent may edit what it is given.
        return None if row is None else dict(json.loads(json.dumps(row)))

    def put(self, table: str, record_id: str, values: Record | None) -> None:
        """Sets these columns of a row, which is added if it is new. None removes the row."""
        layout, before = self.schema.layouts[table], self.find(table, record_id)
        after: Record | None = None
        if values is not None:
            after = (before or dict.fromkeys(layout.columns)) | values | {layout.key: record_id}
        if after != before:
            self.write("agent", table, before, after)
