"""Where a page can lead. Only the task's own tools are linked, and working a link out reads no record."""

import re
from typing import NamedTuple

from arc_crm.canonical import Record
from arc_crm.surfaces.web.labels import field_label
from arc_crm.surfaces.web.links import Link, Links
from arc_crm.world.blueprint import Blueprint
from arc_crm.world.schema import Layout
from arc_crm.world.tools import GET_CONTEXT, Tool

ID = re.compile(r"[A-Z][A-Z0-9]*-[0-9]+")


class Related(NamedTuple):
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


class ScreenLinks(Links):
    """The addresses and the menu of an episode whose schema is shared. The domain's `Screens` may give the words."""

    def __init__(self, base: str, blueprint: Blueprint) -> None:
        super().__init__(base, blueprint)
        self.screens = blueprint.domain.screens
        self.start = blueprint.tool(GET_CONTEXT)
        self._getters = {name: self._getter(layout) for name, layout in self.schema.layouts.items()}

    def _getter(self, layout: Layout) -> Tool | None:
        """The `get` that takes this table's key, and is named for no other table."""
        for tool in self.tools:
            if tool.kind == "read" and tool.arguments.schema["required"] == [layout.key]:
                resource, operation = _resource_and_operation(tool)
                if operation == "get" and self.schema.layouts.get(resource, layout) is layout:
                    return tool
        return None

    def title(self, tool: Tool) -> str:
        resource, operation = _resource_and_operation(tool)
        if tool.name in self.screens.titles:
            return self.screens.titles[tool.name]
        if operation in ("search", "list"):
            return field_label(resource)
        if "_" in operation or resource == tool.server:
            return field_label(operation)
        noun = self.schema.layouts[resource].table.noun if resource in self.schema.layouts else resource
        return field_label(f"{'open' if operation == 'get' else operation}_{noun}")

    def costs_a_read(self, href: str) -> bool:
        return href.startswith((f"{self.base}/view/", f"{self.base}/files/"))

    def opener(self, record_id: str) -> Tool | None:
        """The tool that gets the record with this id, or None if the task has no such tool."""
        table = self.schema.table_of(record_id) if ID.fullmatch(record_id) else None
        return self._getters[table.name] if table else None

    def record(self, record_id: str) -> str | None:
        return f"{self.base}/view/{record_id}" if self.opener(record_id) else None

    def navigation(self) -> dict[str, list[Link]]:
        """The menu: its links, by the heading of their section. A search opens on its filters, which is free.

        A `get` is left out where another read lists its records.
        """
        sections = {"Work": [Link("Brief", f"{self.base}/")]}
        reads = [tool for tool in self.tools if tool.kind == "read"]
        listed = {tool.name.rpartition(".")[0] for tool in reads if not tool.arguments.schema["required"]}
        for tool in reads:
            if tool in self._getters.values() and tool.name.rpartition(".")[0] in listed:
                continue
            href = self.form(tool) if tool.arguments.schema["properties"] else self.view(tool)
            heading = self.screens.sections.get(tool.server) or field_label(tool.server)
            sections.setdefault(heading, []).append(Link(self.title(tool), href))
        sections["Work"].append(Link("All forms", f"{self.base}/app"))
        changes = [Link(self.title(tool), self.form(tool)) for tool in self.tools if tool.kind != "read"]
        sections.setdefault("Changes", []).extend(changes)
        return sections

    def searches(self, table: str, record: Record) -> list[Related]:
        """The searches that filter by the record's id, except those for what came with the record itself."""
        key = self.schema.layouts[table].key
        return [
            Related(self.title(tool), self.view(tool, **{key: record[key]}), self.form(tool, **{key: record[key]}))
            for tool in self.tools
            if tool.kind == "read" and tool not in self._getters.values()
            if key in tool.arguments.schema["properties"] and set(tool.arguments.schema["required"]) <= {key}
            if _resource_and_operation(tool)[0] not in (table, *record)
        ]

    def actions(self, table: str, record: Record) -> list[Link]:
        """A file's download, and the writes whose first argument is the record's id. Only ids are filled in."""
        key = self.schema.layouts[table].key
        links = [Link("Download", self.download(record[key]))] if table == "files" else []
        for tool in self.tools:
            fields = list(tool.arguments.schema["properties"])
            if tool.kind == "write" and fields[:1] == [key]:
                ids = {name: record[name] for name in fields if ID.fullmatch(str(record.get(name)))}
                links.append(Link(self.title(tool), self.form(tool, **ids | {key: record[key]})))
        return links
