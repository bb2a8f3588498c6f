"""A job's own tables, and the tools that follow from them.

They are data, and travel with the task. So a saved episode or a container needs none of its author's code, and a write
can no more give something away than one of ours.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from arc_crm.assignments.systems.filters import words
from arc_crm.assignments.systems.lookup import belonging_to, id_in, search_tool, under_prefix
from arc_crm.assignments.systems.tables import SCHEMA
from arc_crm.core.canonical import Record
from arc_crm.core.errors import WorkflowError
from arc_crm.world import schema
from arc_crm.world.arguments import MAX_INTEGER, Argument, minor_units, object_of
from arc_crm.world.blueprint import Domain
from arc_crm.world.seed import Field, Table
from arc_crm.world.shared import SharedSession
from arc_crm.world.tools import Tool, argument_for

SERVER = "apps"
_KINDS = ("id", "integer", "date", "choice", "text")
_PARENTS = ("clients", "deals", "contracts", "staff", "contacts")
_RESERVED = ("limit", "cursor", "query", "reads_left", "session")


def with_tables(domain: Domain, tables: tuple[Table, ...]) -> Domain:
    """The domain with these tables and their tools added. Raises WorkflowError for one that is declared wrongly."""
    for table in tables:
        _check(table, domain.schema)
        columns = (key_of(table), parent_key(table), *(field.name for field in table.fields))
        noun = table.name.removesuffix("s").replace("_", " ")
        added = schema.TableSpec(table.name, noun, table.prefix, columns=columns)
        domain = replace(
            domain, schema=schema.Schema("", (*domain.schema.tables, added)), tools=(*domain.tools, *_tools(table))
        )
    return domain


def key_of(table: Table) -> str:
    """The name of the table's id column."""
    return f"{table.name.removesuffix('s')}_id"


def parent_key(table: Table) -> str:
    """The name of the column that has the id of the record that a row is about, such as `client_id`."""
    if table.per not in _PARENTS:
        raise _declared_wrongly(table, f"`per` is one of {', '.join(_PARENTS)}")
    return SCHEMA.layouts[table.per].key


def row_id(table: Table, parent_id: str) -> str:
    """The id of a record's one row in a table that can be written: the record's number, under the table's prefix."""
    return under_prefix(table.prefix, parent_id)


def tool_names(table: Table) -> list[str]:
    """The names of a user's table's tools: its search, and then any writes."""
    actions = ["search", table.write, "clear"] if table.write else ["search"]
    return [f"{SERVER}.{table.name}.{action}" for action in actions]


def _check(table: Table, existing: schema.Schema) -> None:
    """Raises WorkflowError with the first rule that the table's declaration breaks."""
    names = [field.name for field in table.fields]
    reserved = (parent_key(table), *_RESERVED)
    rules = {
        "its name, its write and its fields must be lower-case words joined by underscores": all(
            re.fullmatch("[a-z]+(_[a-z]+)*", name) for name in (table.name, table.write or "set", *names)
        ),
        "its prefix must be two to five capital letters": re.fullmatch("[A-Z]{2,5}", table.prefix),
        "its name is taken": table.name not in existing.layouts and key_of(table) != parent_key(table),
        f"its prefix {table.prefix} is taken": not existing.table_of(table.prefix),
        "its write can't be named search, get or clear": table.write not in ("search", "get", "clear"),
        "it needs a field, and each once": names and len(set(names)) == len(names),
        f"no field can be named {', '.join(reserved)} or {key_of(table)}": not {*reserved, key_of(table)} & {*names},
        f"a field's kind is one of {', '.join(_KINDS)}": all(field.kind in _KINDS for field in table.fields),
        "a choice needs its choices": all(field.choices for field in table.fields if field.kind == "choice"),
    }
    if broken := next((rule for rule, holds in rules.items() if not holds), None):
        raise _declared_wrongly(table, broken)


def _declared_wrongly(table: Table, rule: str) -> WorkflowError:
    return WorkflowError(f'The table "{table.name}" is declared wrongly: {rule}.')


def _tools(table: Table) -> Iterator[Tool]:
    """The table's search and, if it can be written, the tools that set and clear a record's row."""
    search, *writes = tool_names(table)
    query = words("Words in any field.", " ".join(field.name for field in table.fields))
    yield search_tool(search, table.name, table.description, {"query": query, **belonging_to(table.per)})
    if not writes:
        return
    key, noun = parent_key(table), SCHEMA.layouts[table.per].table.noun

    def put(session: SharedSession, parent_id: str, values: Record | None) -> Record:
        if session.find(table.per, parent_id):
            session.put(table.name, row_id(table, parent_id), values)
        return {key_of(table): row_id(table, parent_id), key: parent_id}

    def write(session: SharedSession, **given: Any) -> Record:
        return put(session, given[key], {name: given.get(name) for name in fields}) | given

    parent = {key: id_in(table.per)}
    fields = parent | {field.name: _argument(field) for field in table.fields}
    optional = dict.fromkeys(field.name for field in table.fields if not field.required)
    description = f"Set a {noun}'s row of {table.name}, in place of any that it has. {table.description}"
    yield Tool(writes[0], "write", description, object_of("", fields, optional), write)
    yield Tool(
        writes[1],
        "write",
        f"Remove a {noun}'s row of {table.name}.",
        object_of("", parent),
        lambda session, **given: put(session, given[key], None),
    )


def _argument(field: Field) -> Argument:
    """The argument that sets a field. A number whose name ends in `_minor` is money."""
    if field.kind == "integer" and field.name.endswith("_minor"):
        return minor_units(field.description, least=-MAX_INTEGER)
    return argument_for(field)
