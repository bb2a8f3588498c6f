"""The `search` and `get` tools, which have one shape for every table.

A call that is `invalid` costs no read, so whether it is must never depend on what the tables hold.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from typing import Any

from arc_crm.assignments.systems.filters import Filter, equal
from arc_crm.assignments.systems.tables import SCHEMA
from arc_crm.core.canonical import Record, digest, excerpt
from arc_crm.core.errors import ToolError
from arc_crm.world.arguments import Argument, identifier, integer, object_of, or_nothing
from arc_crm.world.rows import positions_in
from arc_crm.world.shared import SharedSession
from arc_crm.world.tools import Tool

PAGE_SIZE = 20


def id_in(table: str, description: str = "") -> Argument:
    """An argument that takes the id of a row of this table. One of another kind is refused by its prefix alone."""
    described = SCHEMA.layouts[table].table
    plain = identifier(description or f"{described.prefix}-…")

    def read(value: object, path: str) -> str:
        record_id: str = plain.read(value, path)
        if not re.fullmatch(f"{described.prefix}-[0-9]+", record_id):
            other = SCHEMA.table_of(record_id)
            found = excerpt(record_id)
            if other is not None and other != described:
                found += f", which is the id of a {other.noun}"
            raise ToolError("invalid", f"`{path}` takes an id such as {described.prefix}-12345, not {found}.", path)
        return record_id

    return Argument(plain.schema, read)


def belonging_to(table: str) -> dict[str, Filter]:
    """The filter for the rows that are about one record of this table, under its name, such as `client_id`."""
    key = SCHEMA.layouts[table].key
    return {key: equal(key, id_in(table))}


def under_prefix(prefix: str, record_id: str) -> str:
    """The id with the same number and another prefix."""
    return f"{prefix}-{record_id.partition('-')[2]}"


def show(session: SharedSession, table: str, rows: Sequence[Record], without: Sequence[str] = ()) -> list[Record]:
    """Notes that the rows are shown, and gives copies with their columns in order. What is nested is not copied."""
    columns = [column for column in session.schema.layouts[table].columns if column not in without]
    return session.show(table, [{column: row[column] for column in columns} for row in rows])


def search_tool(name: str, table: str, description: str, filters: Mapping[str, Filter], hidden: str = "") -> Tool:
    """Makes a tool that pages through the rows that pass its filters. `hidden` names the columns only a `get` shows."""

    def search(session: SharedSession, limit: int = PAGE_SIZE, cursor: str | None = None, **given: Any) -> Record:
        if "since" in given and "until" in given and given["since"] > given["until"]:
            message = f"`since` is {given['since']}, which is after `until`, {given['until']}."
            raise ToolError("invalid", message, "since")
        tag = digest([name, given])[:4].upper()
        start, rows = _read_cursor(cursor, tag), session.rows(table)
        found = rows.everything
        for field, value in given.items():
            found &= filters[field].select(session, rows, value)
        # One more than a page, which is where the next begins.
        positions = list(islice(positions_in(found, start), limit + 1))
        page = [rows.rows[position] for position in positions[:limit]]
        return {
            "records": show(session, table, page, hidden.split()),
            "total": found.bit_count(),
            "next_cursor": f"{positions[limit]}-{tag}" if len(positions) > limit else None,
        }

    fields = {field: search_filter.argument for field, search_filter in filters.items()}
    fields["limit"] = or_nothing(integer("Rows.", 1, PAGE_SIZE))
    fields["cursor"] = or_nothing(identifier("A `next_cursor`, with the same filters."))
    if "query" in filters:
        description = f"{description} {PAGE_SIZE} a page. `query` needs each word, whole or not."
    return Tool(name, "read", description, object_of("", fields, defaults=dict.fromkeys(fields)), search)


def _read_cursor(cursor: str | None, tag: str) -> int:
    """The position at which a page starts.

    A cursor holds the position of the next row, and a tag of the search that it belongs to.
    """
    if cursor is None:
        return 0
    if found := re.fullmatch(f"([0-9]{{1,9}})-{tag}", cursor):
        return int(found[1])
    message = f"The cursor {excerpt(cursor)} is not from this search. Send it with the same filters, or leave it out."
    raise ToolError("invalid", message, "cursor")


def get_tool(
    name: str, table: str, description: str, related: Callable[[SharedSession, Record], Record] | None = None
) -> Tool:
    """Makes a tool that gives one row by its id, with any fields that `related` adds."""
    key = SCHEMA.layouts[table].key

    def get(session: SharedSession, **arguments: str) -> Record:
        (record,) = show(session, table, [session.get(table, arguments[key])])
        return record | related(session, record) if related else record

    return Tool(name, "read", description, object_of("", {key: id_in(table)}), get)
