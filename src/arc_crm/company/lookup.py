"""The `search` and `get` tools, which have one shape for every table.

A call that is `invalid` costs no read, so whether it is must never depend on what the tables hold.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from arc_crm.canonical import Record, digest, excerpt, fold
from arc_crm.company.tables import SCHEMA
from arc_crm.errors import ToolError
from arc_crm.world.arguments import Argument, choice, day, identifier, integer, line, object_of
from arc_crm.world.shared import Rows, SharedSession
from arc_crm.world.tools import Tool

PAGE_SIZE = 20


def id_in(table: str, description: str = "") -> Argument:
    """The id of a row of this table. One of another kind is refused by its prefix alone."""
    described = SCHEMA.layouts[table].table
    plain = identifier(description or f"{described.prefix}-…")

    def read(value: object, path: str) -> str:
        record_id: str = plain.read(value, path)
        if not re.fullmatch(f"{described.prefix}-[0-9]+", record_id):
            other = SCHEMA.table_of(record_id)
            found = excerpt(record_id) + (
                f", which is the id of a {other.noun}" if other not in (None, described) else ""
            )
            raise ToolError("invalid", f"`{path}` takes an id such as {described.prefix}-12345, not {found}.", path)
        return record_id

    return Argument(plain.schema, read)


@dataclass(frozen=True)
class Filter:
    """One optional argument of a search, and the columns that it tests."""

    argument: Argument
    columns: tuple[str, ...]
    test: Literal["equals", "words", "since", "until"]

    def apply(self, table: Rows, rows: Sequence[Record], value: Any) -> Sequence[Record]:
        column = self.columns[0]
        match self.test:
            case "equals":
                return (
                    table.where(column, value) if rows is table.rows else [row for row in rows if row[column] == value]
                )
            case "since":
                return [row for row in rows if row[column] >= value]
            case "until":
                # The column may have a time after its date.
                return [row for row in rows if row[column][:10] <= value]
            case "words":
                texts, key = table.texts(self.columns), table.key
                for word in set(fold(value).split()):
                    rows = [row for row in rows if word in texts[row[key]]]
                return rows


def words(description: str, columns: str) -> Filter:
    """Every word must occur, in any letter case, also inside a longer word."""
    return Filter(line(description), tuple(columns.split()), "words")


def one_of(column: str, options: Sequence[str]) -> Filter:
    return Filter(choice("Only these.", options), (column,), "equals")


def of_client() -> dict[str, Filter]:
    return {"client_id": Filter(id_in("clients"), ("client_id",), "equals")}


def dated(what: str, first: str, last: str | None = None) -> dict[str, Filter]:
    """`since` and `until`, both inclusive. A row that runs from `first` to `last` matches if they overlap it."""
    return {
        "since": Filter(day(f"{what} on or after."), (last or first,), "since"),
        "until": Filter(day(f"{what} on or before."), (first,), "until"),
    }


def headers(table: str, rows: Sequence[Record], without: Sequence[str] = ()) -> list[Record]:
    """Copies of the rows, with their columns in order. Those that are left in hold nothing nested."""
    columns = [column for column in SCHEMA.layouts[table].columns if column not in without]
    return [{column: row[column] for column in columns} for row in rows]


def search_tool(name: str, table: str, description: str, filters: Mapping[str, Filter], hidden: str = "") -> Tool:
    """`hidden` names the columns that only a `get` shows."""

    def search(session: SharedSession, limit: int = PAGE_SIZE, cursor: str | None = None, **given: Any) -> Record:
        if given.get("since", "") > given.get("until", "9"):
            message = f"`since` is {given['since']}, which is after `until`, {given['until']}."
            raise ToolError("invalid", message, "since")
        tag = digest([name, given])[:4].upper()
        start, rows = _read_cursor(cursor, tag), session.rows(table)
        found = rows.rows
        # An equality goes first, since it has an index.
        for field in sorted(given, key=lambda each: filters[each].test != "equals"):
            found = filters[field].apply(rows, found, given[field])
        rest = [row for row in found if rows.positions[row[rows.key]] >= start] if start else found
        return {
            "records": session.show(table, headers(table, rest[:limit], hidden.split())),
            "total": len(found),
            "next_cursor": f"{rows.positions[rest[limit][rows.key]]}-{tag}" if len(rest) > limit else None,
        }

    fields = {field: each.argument for field, each in filters.items()}
    fields |= {"limit": integer("Rows.", 1, PAGE_SIZE), "cursor": identifier("A `next_cursor`, with the same filters.")}
    return Tool(name, "read", description, object_of("", fields, dict.fromkeys(fields)), search)


def _read_cursor(cursor: str | None, tag: str) -> int:
    """A cursor holds the position of the next row, and a tag of the search that it belongs to."""
    if cursor is None:
        return 0
    if found := re.fullmatch(f"([0-9]{{1,9}})-{tag}", cursor):
        return int(found[1])
    message = f"The cursor {excerpt(cursor)} is not from this search. Send it with the same filters, or leave it out."
    raise ToolError("invalid", message, "cursor")


def get_tool(
    name: str, table: str, description: str, related: Callable[[SharedSession, Record], Record] | None = None
) -> Tool:
    key = SCHEMA.layouts[table].key

    def get(session: SharedSession, **arguments: str) -> Record:
        (record,) = session.show(table, headers(table, [session.get(table, arguments[key])]))
        return record | related(session, record) if related else record

    return Tool(name, "read", description, object_of("", {key: id_in(table)}), get)
