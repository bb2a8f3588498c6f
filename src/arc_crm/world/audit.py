"""Comparing a world's rows with its starting rows, without believing its change log."""

from arc_crm.world.blueprint import Blueprint
from arc_crm.world.shared import Overlay, start_rows
from arc_crm.world.snapshot import NetChanges
from arc_crm.world.store import Store


def full_diff(blueprint: Blueprint, store: Store) -> NetChanges:
    """Each row that differs from how it started, found by comparing the rows themselves.

    In a shared world the log is the state, so only what the log says of the starting rows can be found wrong.
    """
    found: NetChanges = {}
    schema, start, overlay = blueprint.schema, blueprint.scenario.seed, Overlay()
    if schema.is_shared:
        overlay.catch_up(store.journal.changes)
    for table, layout in schema.layouts.items():
        if schema.is_shared:
            current = overlay.tables.get(table, {})
            original = {record_id: start_rows(schema, start, table).find(record_id) for record_id in current}
        else:
            original = {record[layout.key]: record for record in start.rows[table]}
            current = {values[0]: layout.record(values) for values in store.db.execute(layout.select)}
        for record_id in original.keys() | current.keys():
            if original.get(record_id) != current.get(record_id):
                found[table, record_id] = (original.get(record_id), current.get(record_id))
    return found
