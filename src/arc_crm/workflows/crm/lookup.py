"""The `search`, `list` and `get` tools, which have one shape for every resource."""

from collections.abc import Callable
from typing import Annotated

from arc_crm.core.canonical import Record, excerpt, fold
from arc_crm.core.errors import ToolError
from arc_crm.workflows.crm.tables import SCHEMA
from arc_crm.world.arguments import identifier, integer, line, object_of
from arc_crm.world.session import Session
from arc_crm.world.tools import Tool, tool

PAGE_SIZE = 20

Related = Callable[[Session, Record], Record]


def search_tool(server: str, table: str, hidden: tuple[str, ...] = ()) -> Tool:
    """Makes a table's `search` tool, which finds literal text a page at a time. It leaves out the `hidden` fields."""
    layout = SCHEMA.layouts[table]
    searched = ", ".join(layout.table.folded["_search"]).replace("+", " ")
    shows = f"every field but {', '.join(hidden)}" if hidden else "whole records"
    description = (
        f"Search {table} for literal text, in any letter case, within one of: {searched}. "
        f"Returns `records` ({shows}, in the order of their ids), `total` and `next_cursor`."
    )

    @tool(f"{server}.{table}.search", "read", description)
    def search(
        session: Session,
        query: Annotated[str | None, line("The text to find. Leave it out to list everything.")] = None,
        limit: Annotated[int, integer("The most records to return.", 1, 50)] = PAGE_SIZE,
        cursor: Annotated[str | None, identifier("The `next_cursor` of the page before.")] = None,
    ) -> Record:
        if cursor and session.find(table, cursor) is None:
            raise ToolError("invalid", f"`cursor` takes this search's `next_cursor`, not {excerpt(cursor)}.", "cursor")
        text = fold(query or "")
        found = session.select(table, f"instr(_search, ?) AND {layout.key} > ?", text, cursor or "", limit=limit + 1)
        records, more = found[:limit], len(found) > limit
        for record in records:
            for field in hidden:
                del record[field]
        return {
            "records": session.show(table, records),
            "total": session.count(table, "instr(_search, ?)", text) if more or cursor else len(records),
            "next_cursor": records[-1][layout.key] if more else None,
        }

    return search


def list_tool(server: str, table: str, description: str) -> Tool:
    """Makes a table's `list` tool, which gives all of its rows at once."""

    def list_all(session: Session) -> Record:
        return {"records": session.show(table, session.select(table))}

    return tool(f"{server}.{table}.list", "read", description)(list_all)


def get_tool(server: str, table: str, description: str = "", related: Related | None = None) -> Tool:
    """Makes a table's `get` tool, which gives one record by its id, with any fields that `related` adds."""
    layout = SCHEMA.layouts[table]
    noun = layout.table.noun

    def get(session: Session, **arguments: str) -> Record:
        (record,) = session.show(table, [session.get(table, arguments[layout.key])])
        return record | related(session, record) if related else record

    arguments = object_of("", {layout.key: identifier(f"The {noun}'s id, which starts with {layout.table.prefix}-.")})
    return Tool(f"{server}.{table}.get", "read", f"Get one {noun}. {description}".strip(), arguments, get)
