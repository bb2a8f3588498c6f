"""A job's own tables, and the tools that follow from them.

They are data, and travel with the task. So a saved episode or a container needs none of its author's code, and a write
can no more give something away than one of ours.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from arc_crm.assignments.systems.lookup import id_in, of_client, search_tool, under_prefix, words
from arc_crm.core.canonical import Record
from arc_crm.core.errors import WorkflowError
from arc_crm.world import schema
from arc_crm.world.arguments import object_of
from arc_crm.world.blueprint import Domain
from arc_crm.world.seed import Table
from arc_crm.world.shared import SharedSession
from arc_crm.world.tools import Tool, argument_for

SERVER = "apps"
_KINDS = ("id", "integer", "date", "choice", "text")
_RESERVED = ("client_id", "limit", "cursor", "query", "reads_left", "session")


def with_tables(domain: Domain, tables: tuple[Table, ...]) -> Domain:
    """The domain with these tables and their tools added. Raises WorkflowError for one that is declared wrongly."""
    for table in tables:
        _check(table, domain.schema)
        columns = (key_of(table), "client_id", *(field.name for field in table.fields))
        noun = table.name.removesuffix("s").replace("_", " ")
        added = schema.TableSpec(table.name, noun, table.prefix, columns=columns)
        domain = replace(
            domain, schema=schema.Schema("", (*domain.schema.tables, added)), tools=(*domain.tools, *_tools(table))
        )
    return domain


def key_of(table: Table) -> str:
    """The name of the table's id column."""
    return f"{table.name.removesuffix('s')}_id"


def row_id(table: Table, client_id: str) -> str:
    """The id of a client's one row in a table that can be written: the client's number, under the table's prefix."""
    return under_prefix(table.prefix, client_id)


def tool_names(table: Table) -> list[str]:
    """The names of a user's table's tools: its search, and then any writes."""
    actions = ["search", table.write, "clear"] if table.write else ["search"]
    return [f"{SERVER}.{table.name}.{action}" for action in actions]


def _check(table: Table, existing: schema.Schema) -> None:
    """Raises WorkflowError with the first rule that the table's declaration breaks."""
    names = [field.name for field in table.fields]
    rules = {
        "its name, its write and its fields must be lower-case words joined by underscores": all(
            re.fullmatch("[a-z]+(_[a-z]+)*", name) for name in (table.name, table.write or "set", *names)
        ),
        "its prefix must be two to five capital letters": re.fullmatch("[A-Z]{2,5}", table.prefix),
        "its name is taken": table.name not in existing.layouts,
        f"its prefix {table.prefix} is taken": not existing.table_of(table.prefix),
        "its write can't be named search, get or clear": table.write not in ("search", "get", "clear"),
        "it needs a field, and each once": names and len(set(names)) == len(names),
        f"no field can be named {', '.join(_RESERVED)} or {key_of(table)}": not {*_RESERVED, key_of(table)} & {*names},
        f"a field's kind is one of {', '.join(_KINDS)}": all(field.kind in _KINDS for field in table.fields),
        "a choice needs its choices": all(field.choices for field in table.fields if field.kind == "choice"),
    }
    if broken := next((rule for rule, holds in rules.items() if not holds), None):
        raise WorkflowError(f'The table "{table.name}" is declared wrongly: {broken}.')


def _tools(table: Table) -> Iterator[Tool]:
    """The table's search and, if it can be written, the tools that set and clear a client's row."""
    search, *writes = tool_names(table)
    filters = {"query": words("Words in any field.", " ".join(field.name for field in table.fields)), **of_client()}
    yield search_tool(search, table.name, table.description, filters)
    if not writes:
        return

    def put(session: SharedSession, client_id: str, values: Record | None) -> Record:
        if session.find("clients", client_id):
            session.put(table.name, row_id(table, client_id), values)
        return {key_of(table): row_id(table, client_id), "client_id": client_id}

    def write(session: SharedSession, client_id: str, **given: Any) -> Record:
        values = {field.name: given.get(field.name) for field in table.fields}
        return put(session, client_id, values | {"client_id": client_id}) | given

    client = {"client_id": id_in("clients")}
    fields = client | {field.name: argument_for(field) for field in table.fields}
    optional = dict.fromkeys(field.name for field in table.fields if not field.required)
    description = f"Set a client's row of {table.name}, in place of any that it has. {table.description}"
    yield Tool(writes[0], "write", description, object_of("", fields, optional), write)
    yield Tool(
        writes[1],
        "write",
        f"Remove a client's row of {table.name}.",
        object_of("", client),
        lambda session, client_id: put(session, client_id, None),
    )
