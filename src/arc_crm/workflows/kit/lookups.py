"""How each kind of record is read, and which of its fields decide anything."""

from arc_crm.canonical import Record
from arc_crm.crm.domain import CRM
from arc_crm.crm.lookup import PAGE_SIZE
from arc_crm.crm.tables import SCHEMA
from arc_crm.grading.key import Step

DECIDING_FIELDS = {
    "files": ("content",),
    "requests": ("body", "sender"),
    "policies": ("text",),
    "approvals": ("max_discount_bps", "valid_from", "valid_until"),
    "prices": ("unit_price_minor", "valid_from", "valid_until"),
    "permissions": ("action", "territory", "valid_until"),
    "clients": ("name", "domain", "status"),
    "contacts": ("email", "first_name", "last_name"),
    "opportunities": ("stage", "name"),
    "quotes": ("amount_minor", "status", "lines", "valid_until"),
    "contracts": ("value_minor", "status"),
    "documents": ("status", "document_url", "file_name"),
    "attachments": ("document_id", "entity_id"),
    "notes": ("content",),
}

_TOOLS = {tool.name.partition(".")[2]: tool.name for tool in CRM.tools}
_TABLES_BY_KEY = {layout.key: table for table, layout in SCHEMA.layouts.items()}


def table_of(record: Record) -> str:
    """By its first field, so that a row still to be created has one too."""
    return _TABLES_BY_KEY[next(iter(record))]


def get_step(record: Record) -> Step:
    key, record_id = next(iter(record.items()))
    return Step(_TOOLS[f"{table_of(record)}.get"], {key: record_id}, "read")


def search_steps(table: str, query: str, hits: list[str]) -> list[Step]:
    cursors = [{}, *({"cursor": last} for last in hits[PAGE_SIZE - 1 : -1 : PAGE_SIZE])]
    return [Step(_TOOLS[f"{table}.search"], {"query": query, **cursor}, "read") for cursor in cursors]
