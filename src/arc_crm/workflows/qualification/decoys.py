"""A wrong but well-formed value for any argument or fact."""

from datetime import date, timedelta
from typing import Any

from arc_crm.canonical import Record
from arc_crm.crm.tables import SCHEMA
from arc_crm.workflows.kit.ledger import id_of
from arc_crm.workflows.qualification.reference import Reference


def decoy(reference: Reference, value: Any, schema: Record) -> Any:
    value = reference.real(value)
    if options := schema.get("enum"):
        return next(option for option in options if option != value)
    if schema.get("format") == "date":
        return (date.fromisoformat(value) + timedelta(days=1)).isoformat()
    match value:
        case int():
            return value - 1 if value == schema.get("maximum") else value + 1
        case [first, *rest]:
            return [decoy(reference, first, schema["items"]), *rest]
        case dict():
            last = list(value)[-1]
            return value | {last: decoy(reference, value[last], schema["properties"][last])}
    return other_record(reference, value) or f"x{value}"


def other_record(reference: Reference, record_id: str) -> str | None:
    """Of the same kind, and from the same matter if there is one."""
    table = SCHEMA.table_of(record_id)
    others = [id_of(row) for row in reference.tables[table.name] if id_of(row) != record_id] if table else []
    relevant = set(reference.key.handoff.relevant)
    return max(others, key=relevant.__contains__, default=None)
