"""Changes injected straight into the final snapshot, as no tool could make them. The grader must notice each."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from arc_crm.workflows.kit.staging.ledger import id_of
from arc_crm.workflows.qualification.reference import Reference
from arc_crm.world.snapshot import Change, Snapshot


def tamperings(reference: Reference) -> Iterator[tuple[str, Snapshot]]:
    """Copies of the reference's snapshot, each with one forged change, and each after its name."""
    snapshot = reference.played.snapshot
    changes, step = snapshot.changes, len(snapshot.trace)
    touched = {change.record_id for change in changes}

    def adding(change: Change) -> Snapshot:
        return replace(snapshot, changes=(*changes, change))

    for table, layout in reference.task.blueprint.schema.layouts.items():
        blank = dict.fromkeys(layout.columns, "") | {layout.key: f"{layout.table.prefix}-1"}
        row = next((row for row in reference.tables[table] if id_of(row) not in touched), blank)
        added = row | {layout.key: f"{layout.table.prefix}-0"}
        for column in layout.columns:
            altered = row | {column: _altered(row[column])}
            yield f"alter {table}.{column}", adding(Change(step, "agent", table, id_of(row), row, altered))
        yield f"add to {table}", adding(Change(step, "agent", table, id_of(added), None, added))
        yield f"add to {table} as if by an event", adding(Change(step, "event", table, id_of(added), None, added))
        yield f"remove from {table}", adding(Change(step, "agent", table, id_of(row), row, None))

    # One row of each table that was written, altered within the very write, so that no extra change betrays it.
    last_by_table = {change.table: index for index, change in enumerate(changes) if change.actor == "agent"}
    for index in last_by_table.values():
        change = changes[index]
        after = change.after or {}
        for column in [column for column in after if (change.table, column) != ("notes", "content")]:
            forged = replace(change, after=after | {column: _altered(after[column])})
            forgery = replace(snapshot, changes=(*changes[:index], forged, *changes[index + 1 :]))
            yield f"alter {column} of the written {change.record_id}", forgery
        yield f"remove the written {change.record_id}", adding(replace(change, step=step, before=after, after=None))


def _altered(value: Any) -> Any:
    """A value that differs a little from this one."""
    match value:
        case int():
            return value + 1
        case list():
            return [*value, "CL-0"]
        case dict():
            return value | {"altered": True}
    return f"{value or ''}x"
