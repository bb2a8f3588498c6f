"""How each kind of record is read, and which of its fields decide anything."""

from dataclasses import dataclass

from arc_crm.canonical import Record, fold
from arc_crm.crm.domain import DOMAIN
from arc_crm.crm.lookup import PAGE_SIZE
from arc_crm.crm.tables import SCHEMA
from arc_crm.grading.key import Step
from arc_crm.workflows.kit.staging.ledger import Ledger, id_of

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
    "replies": ("body",),
    "companies": ("relationship", "domain"),
    "exchange_rates": ("rate", "valid_from", "valid_until"),
    "quote_prefixes": ("prefix", "purpose", "territory"),
}

_TOOLS = {tool.name.partition(".")[2]: tool.name for tool in DOMAIN.tools}
_TABLES_BY_KEY = {layout.key: table for table, layout in SCHEMA.layouts.items()}


def table_of(record: Record) -> str:
    """By its first field, so that a row still to be created has one too."""
    return _TABLES_BY_KEY[next(iter(record))]


def get_step(record: Record) -> Step:
    key, record_id = next(iter(record.items()))
    return Step(_TOOLS[f"{table_of(record)}.get"], {key: record_id}, "read")


@dataclass(frozen=True)
class Search:
    """It becomes steps only when the story is over, since the number of pages depends on the rows."""

    table: str
    query: str
    rechecks: str | None = None
    """The write whose new row is looked for."""

    def hits(self, ledger: Ledger) -> list[str]:
        layout, text = SCHEMA.layouts[self.table], fold(self.query)
        return sorted(id_of(row) for row in ledger.rows[self.table] if text in layout.folded(row)[0])

    def steps(self, ledger: Ledger) -> list[Step]:
        # A new row comes last, and may start a page of its own.
        ends = self.hits(ledger)[PAGE_SIZE - 1 : None if self.rechecks else -1 : PAGE_SIZE]
        pages = [{"query": self.query, **cursor} for cursor in [{}, *({"cursor": last} for last in ends)]]
        tool = _TOOLS[f"{self.table}.search"]
        return [Step(tool, page, "recheck" if self.rechecks else "read", self.rechecks) for page in pages]
