"""A tool's result, arranged for a page. Every value in it is shown, since the trace says that it was."""

import re
from dataclasses import dataclass, field
from typing import Any

from arc_crm.canonical import Record
from arc_crm.money import CURRENCIES, spell_bps, spell_money
from arc_crm.surfaces.web.labels import PROSE_FIELDS, field_label
from arc_crm.surfaces.web.links import Links
from arc_crm.world.schema import Schema

_ID = re.compile(r"[A-Z]+-[0-9]+")
_MOST_TABLE_COLUMNS = 8


@dataclass(frozen=True)
class Field:
    """One labelled value on a page. A list, a group, a table or a set of cards has further fields as its `parts`."""

    name: str
    label: str
    kind: str
    """How the template draws it: text, empty, badge, link, prose, list, group, table or cards."""
    text: str = ""
    aside: str = ""
    href: str | None = None
    parts: list["Field"] = field(default_factory=list)

    @property
    def is_section(self) -> bool:
        """Whether it takes the page's whole width, below the short fields."""
        return self.kind in ("prose", "group", "table", "cards")


def _own_id(record: Record) -> str:
    """A record's id. A tool returns a row's columns in their order, and the key is the first."""
    return str(next(iter(record.values())))


def heading(record: Record, schema: Schema) -> str:
    """What to call a record: its name, subject or title, or else its id, after its table's noun if it has one."""
    if "first_name" in record:
        return f"{record['first_name']} {record['last_name']}"
    record_id = _own_id(record)
    table = schema.table_of(record_id)
    named = record.get("name") or record.get("subject") or record.get("title")
    return str(named or (f"{table.noun.capitalize()} {record_id}" if table else record_id))


def fields(record: Record, links: Links, currency: str | None = None) -> list[Field]:
    """A field for each of the record's values. `currency` is for the amounts of a record that names none itself."""
    currency = record.get("currency", currency)
    return [_field(name, value, links, currency) for name, value in record.items()]


def _field(name: str, value: Any, links: Links, currency: str | None) -> Field:
    label = field_label(name.removesuffix("_minor").removesuffix("_bps"))
    if value is None or value in ([], {}):
        return Field(name, label, "empty")
    if isinstance(value, dict):
        return Field(name, label, "group", parts=fields(value, links, currency))
    if isinstance(value, list) and isinstance(value[0], dict):
        kind = "table" if len(value[0]) <= _MOST_TABLE_COLUMNS else "cards"
        return Field(name, label, kind, parts=[card(each, links, currency) for each in value])
    if isinstance(value, list):
        return Field(
            name, label, "list", parts=[_field(name.removesuffix("s"), each, links, currency) for each in value]
        )
    if isinstance(value, bool):
        return Field(name, label, "text", "yes" if value else "no")
    if name.endswith("_minor") and currency in CURRENCIES:
        return Field(name, label, "text", spell_money(value, currency), f"{value} minor units")
    if name.endswith("_bps"):
        return Field(name, label, "text", spell_bps(value), f"{value} basis points")
    if name.endswith(("_id", "_from")) and _ID.fullmatch(str(value)) and (href := links.record(value)):
        return Field(name, label, "link", value, href=href)
    if name in PROSE_FIELDS:
        kind = "prose"
    elif name in ("status", "stage"):
        kind = "badge"
    else:
        kind = "text"
    return Field(name, field_label(name), kind, str(value))


def card(record: Record, links: Links, currency: str | None = None) -> Field:
    """A record as a group of fields under its heading, with a link to its page if it has one."""
    href = links.record(_own_id(record))
    return Field("", "", "group", heading(record, links.schema), href=href, parts=fields(record, links, currency))


def in_column_order(record: Record, schema: Schema) -> Record:
    """The record with its table's columns first, in their order.

    The trace keeps a result's fields sorted by name, and a page wants the record's id first.
    """
    columns = next((each.columns for each in schema.layouts.values() if record.keys() >= set(each.columns)), ())
    return {column: record[column] for column in columns} | record
