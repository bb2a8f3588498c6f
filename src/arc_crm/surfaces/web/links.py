"""Where a page can lead. Only the task's own tools are linked, and working a link out reads no record."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import quote, urlencode

from arc_crm.core.canonical import Record
from arc_crm.surfaces.web.forms import field_label
from arc_crm.world.blueprint import Blueprint, ToolLink
from arc_crm.world.schema import Layout
from arc_crm.world.tools import GET_CONTEXT, Tool

ID = re.compile(r"[A-Z][A-Z0-9]*-[0-9]+")


class Link(NamedTuple):
    """A link's text and its address."""

    text: str
    href: str


class RelatedSearch(NamedTuple):
    """A search for what belongs to a record."""

    text: str
    results: str
    """The address that runs the search."""
    filters: str
    """The address of its filters, filled in."""


def _resource_and_operation(tool: Tool) -> tuple[str, str]:
    """The last two parts of a tool's name. The resource is empty if the name has only one."""
    *_, resource, operation = ["", *tool.name.split(".")]
    return resource, operation


class Links:
    """The addresses and the menu of one episode's pages, which are under the prefix `base`."""

    def __init__(self, base: str, blueprint: Blueprint) -> None:
        self.base = base
        self.tools = blueprint.tools
        self.schema = blueprint.schema
        self.screens = blueprint.domain.screens
        self.start = blueprint.tool(GET_CONTEXT)
        self._blueprint = blueprint
        self._getters = {name: self._getter(layout) for name, layout in self.schema.layouts.items()}
        self._keys = {layout.key for layout in self.schema.layouts.values()}

    def _getter(self, layout: Layout) -> Tool | None:
        """The `get` that takes this table's key, and is named for no other table."""
        for tool in self.tools:
            if tool.kind == "read" and tool.arguments.schema["required"] == [layout.key]:
                resource, operation = _resource_and_operation(tool)
                if operation == "get" and self.schema.layouts.get(resource, layout) is layout:
                    return tool
        return None

    def title(self, tool: Tool) -> str:
        """What pages call a tool, such as "Quotes" for a search and "Create quote" for a write."""
        resource, operation = _resource_and_operation(tool)
        if tool.name in self.screens.titles:
            return self.screens.titles[tool.name]
        if operation in ("search", "list"):
            return field_label(resource)
        if "_" in operation or resource == tool.server:
            return field_label(operation)
        noun = self.schema.layouts[resource].table.noun if resource in self.schema.layouts else resource
        return field_label(f"{'open' if operation == 'get' else operation}_{noun}")

    def _href(self, section: str, tool: Tool, arguments: Record) -> str:
        query = f"?{urlencode(arguments, doseq=True)}" if arguments else ""
        return f"{self.base}/{section}/{tool.name.replace('.', '/')}{query}"

    def form(self, tool: Tool, /, **arguments: object) -> str:
        """The address of the tool's form, filled in with these arguments. Opening it runs no call."""
        return self._href("app", tool, arguments)

    def view(self, tool: Tool, /, **arguments: object) -> str:
        """The address that runs this read and shows its result."""
        return self._href("view", tool, arguments)

    def is_read(self, href: str) -> bool:
        """Whether opening the address makes a call."""
        return href.startswith((f"{self.base}/view/", f"{self.base}/files/"))

    def read_of(self, record_id: str) -> tuple[Tool, Record] | None:
        """The read that opens the record with this id, and its arguments. None if the task has no such tool."""
        if not ID.fullmatch(record_id):
            return None
        if table := self.schema.table_of(record_id):
            tool, argument = self._getters[table.name], self.schema.layouts[table.name].key
        else:
            tool, argument = self._blueprint.tool(self.screens.searched_ids.get(record_id.partition("-")[0])), "query"
        return (tool, {argument: record_id}) if tool else None

    def record(self, record_id: str) -> str | None:
        """The address of the record's page, if it has one."""
        return f"{self.base}/view/{record_id}" if self.read_of(record_id) else None

    def menu(self) -> dict[str, list[Link]]:
        """The menu's links, by their section's heading. A `get` is left out where another read lists its records."""
        sections = {"Work": [Link("Brief", f"{self.base}/")]}
        reads = [tool for tool in self.tools if tool.kind == "read"]
        listed = {tool.name.rpartition(".")[0] for tool in reads if not tool.arguments.schema["required"]}
        for tool in reads:
            if tool in self._getters.values() and tool.name.rpartition(".")[0] in listed:
                continue
            href, bookmarks = self._from_the_menu(tool), self.screens.bookmarks.get(tool.name, {})
            section = sections.setdefault(self.screens.sections.get(tool.server) or field_label(tool.server), [])
            section.append(Link(self.title(tool), href))
            section += [Link(title, f"{href}#{name}") for name, title in bookmarks.items()]
        sections["Work"].append(Link("All forms", f"{self.base}/app"))
        changes = [Link(self.title(tool), self.form(tool)) for tool in self.tools if tool.kind != "read"]
        sections.setdefault("Changes", []).extend(changes)
        return sections

    def _from_the_menu(self, read: Tool) -> str:
        """Where the menu leads for a read: to its result if it can, unless a budget makes it worth filtering first."""
        brief, schema = self._blueprint.scenario.brief, read.arguments.schema
        if schema["required"] not in ([], ["currency"]) or (schema["properties"] and brief.budget is not None):
            return self.form(read)
        return self.view(read, **dict.fromkeys(schema["required"], brief.currency))

    def actions(self, table: str, record: Record) -> list[Link]:
        """A file's download, and the writes whose first argument is the record's id.

        Only ids and the record's revision are filled in, so the form of a page that has gone stale is refused.
        """
        key, counter = self.schema.layouts[table].key, self.schema.layouts[table].table.counter
        known = {name: value for name, value in record.items() if name in self._keys and value}
        if counter:
            if counter not in record:
                return []
            known[f"expected_{counter}"] = record[counter]
        links = [Link("Download", f"{self.base}/files/{quote(record[key], safe='')}?web")] if table == "files" else []
        for tool in self.tools:
            fields = list(tool.arguments.schema["properties"])
            if tool.kind == "write" and fields[:1] == [key]:
                filled = {name: known[name] for name in fields if name in known}
                links.append(Link(self.title(tool), self.form(tool, **filled)))
        return links

    def buttons(self, read: Tool, table: str | None, result: Record) -> list[Link]:
        """The buttons of a read's page: its record's actions, and then those that the domain declares."""
        declared = self._offered(self.screens.buttons.get(read.name, ()), result)
        own = self.actions(table, result) if table else []
        return own + [Link(title, self.form(tool, **arguments)) for title, tool, arguments in declared]

    def searches(self, read: Tool, table: str, record: Record) -> list[RelatedSearch]:
        """The searches that filter by the record's id, less what came with it, and those that the domain declares."""
        key = self.schema.layouts[table].key
        found = [
            (self.title(tool), tool, {key: record[key]})
            for tool in self.tools
            if tool.kind == "read" and tool not in self._getters.values()
            if key in tool.arguments.schema["properties"] and set(tool.arguments.schema["required"]) <= {key}
            if _resource_and_operation(tool)[0] not in (table, *record)
        ]
        found += self._offered(self.screens.searches.get(read.name, ()), record)
        return [
            RelatedSearch(title, self.view(tool, **arguments), self.form(tool, **arguments))
            for title, tool, arguments in found
        ]

    def _offered(self, declared: Sequence[ToolLink], result: Record) -> Iterator[tuple[str, Tool, Record]]:
        """The title, the tool and the filled-in arguments of each of these links whose tool the task offers."""
        for link in declared:
            if tool := self._blueprint.tool(link.tool):
                arguments = {name: pattern.format_map(result) for name, pattern in link.arguments.items()}
                yield link.title or self.title(tool), tool, arguments
