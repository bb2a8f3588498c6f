"""How each kind of record is read, and which of its fields decide anything."""

from dataclasses import dataclass

from arc_crm.core.canonical import Record, fold
from arc_crm.workflows.crm.domain import DOMAIN
from arc_crm.workflows.crm.lookup import PAGE_SIZE
from arc_crm.workflows.crm.tables import SCHEMA
from arc_crm.workflows.hubscore.key import Step
from arc_crm.workflows.kit.staging.ledger import Ledger, id_of, table_of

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
"""The fields that must have been shown for a record to count as read, by table."""

_TOOLS = {tool.name.partition(".")[2]: tool.name for tool in DOMAIN.tools}
"""Each tool's full name, by its name without the server, such as `quotes.get`."""


def get_step(record: Record) -> Step:
    """The call that reads a record."""
    return get_by_id(table_of(record), id_of(record))


def get_by_id(table: str, record_id: str) -> Step:
    return Step(_TOOLS[f"{table}.get"], {SCHEMA.layouts[table].key: record_id}, "read")


@dataclass(frozen=True)
class Search:
    """A planned search. It becomes steps only when the story is over, since its pages depend on the rows."""

    table: str
    query: str
    rechecks: str | None = None
    """The write whose new row is looked for."""

    def hits(self, ledger: Ledger) -> list[str]:
        """The ids of the staged rows that the search finds, in order."""
        layout, text = SCHEMA.layouts[self.table], fold(self.query)
        return sorted(id_of(row) for row in ledger.rows[self.table] if text in layout.folded(row)[0])

    def steps(self, ledger: Ledger) -> list[Step]:
        """A call for each page. A page's cursor is the last id of the page before it."""
        hits = self.hits(ledger)
        # A full last page has none after it, unless a new row is looked for: that comes last, and may start one.
        followed = hits if self.rechecks else hits[:-1]
        cursors = followed[PAGE_SIZE - 1 :: PAGE_SIZE]
        pages = [{"query": self.query}, *({"query": self.query, "cursor": cursor} for cursor in cursors)]
        tool = _TOOLS[f"{self.table}.search"]
        return [Step(tool, page, "recheck" if self.rechecks else "read", self.rechecks) for page in pages]
