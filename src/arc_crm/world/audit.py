"""Comparing a world's rows with its seed, without believing its change log."""

from arc_crm.world.blueprint import Blueprint
from arc_crm.world.shared import Overlay, seed_rows
from arc_crm.world.snapshot import NetChanges
from arc_crm.world.store import Store


def full_diff(blueprint: Blueprint, store: Store) -> NetChanges:
    """Each row that differs from the seed, found by comparing the rows themselves.

    In a shared world the log is the state, so only what the log says of the seed can be found wrong.
    """
    found: NetChanges = {}
    schema, seed, overlay = blueprint.schema, blueprint.scenario.seed, Overlay()
    if schema.is_shared:
        overlay.catch_up(store.journal.changes)
    for table, layout in schema.layouts.items():
        if schema.is_shared:
            current = overlay.tables.get(table, {})
            seeded = {record_id: seed_rows(schema, seed, table).find(record_id) for record_id in current}
        else:
            seeded = {record[layout.key]: record for record in seed.rows[table]}
            current = {values[0]: layout.record(values) for values in store.db.execute(layout.select)}
        for record_id in seeded.keys() | current.keys():
            if seeded.get(record_id) != current.get(record_id):
                found[table, record_id] = (seeded.get(record_id), current.get(record_id))
    return found
