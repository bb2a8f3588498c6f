"""Where a page can lead. Links are worked out from the tools and the values on the page, and run no call."""

from typing import NamedTuple
from urllib.parse import quote, urlencode

from arc_crm.canonical import Record
from arc_crm.surfaces.web.labels import operation_of, resource_of, tool_title
from arc_crm.world.blueprint import Blueprint
from arc_crm.world.tools import Tool

_SECTIONS = {"hubbench": "Work", "desk": "Desk", "arccrm": "Records"}
_FILLED_FROM_A_RECORD = ("client_id", "contact_id", "opportunity_id", "quote_id", "document_url", "file_name")


class Link(NamedTuple):
    """A link's text and its address."""

    text: str
    href: str


class Links:
    """Makes the addresses and the menu of one episode's pages, which are under the prefix `base`."""

    def __init__(self, base: str, blueprint: Blueprint) -> None:
        self.base = base
        self.tools = blueprint.tools
        self.schema = blueprint.schema
        self._entity_tables = blueprint.domain.entity_tables
        self._currency = blueprint.scenario.brief.currency
        self._by_operation = {(resource_of(tool), operation_of(tool)): tool for tool in self.tools}

    def title(self, tool: Tool) -> str:
        return tool_title(tool, self.schema)

    def _href(self, section: str, tool: Tool, arguments: Record) -> str:
        query = f"?{urlencode(arguments, doseq=True)}" if arguments else ""
        return f"{self.base}/{section}/{tool.name.replace('.', '/')}{query}"

    def form(self, tool: Tool, /, **arguments: object) -> str:
        """The address of the tool's form, filled in with these arguments. Opening it runs no call."""
        return self._href("app", tool, arguments)

    def view(self, tool: Tool, /, **arguments: object) -> str:
        """The address that runs this read and shows its result."""
        return self._href("view", tool, arguments)

    def download(self, asset_id: str) -> str:
        return f"{self.base}/files/{quote(asset_id, safe='')}?web"

    def record(self, record_id: str) -> str | None:
        """The address of the record's page, or None if no tool gets it. A thread's page is a search of the inbox."""
        if record_id.startswith("THR-"):
            return self.view(self._by_operation["requests", "search"], query=record_id)
        table = self.schema.table_of(record_id)
        getter = self._by_operation.get((table.name, "get")) if table else None
        return self.view(getter, **{getter.arguments.schema["required"][0]: record_id}) if getter else None

    def navigation(self) -> dict[str, list[Link]]:
        """The menu: its links, by the heading of their section."""
        sections: dict[str, list[Link]] = {name: [] for name in _SECTIONS.values()}
        sections["Work"].append(Link("Brief", f"{self.base}/"))
        for tool in self.tools:
            required = tool.arguments.schema["required"]
            if tool.kind == "answer" or operation_of(tool) == "ask":
                sections["Work"].append(Link(self.title(tool), self.form(tool)))
            elif tool.kind == "read" and required in ([], ["currency"]):
                href = self.view(tool, **dict.fromkeys(required, self._currency))
                sections[_SECTIONS.get(tool.server, "Records")].append(Link(self.title(tool), href))
        sections["Work"].append(Link("All forms", f"{self.base}/app"))
        today = self.view(self._by_operation["context", "get"])
        sections["Desk"] += [Link("Policies", f"{today}#policies"), Link("Evidence", f"{today}#evidence_index")]
        return sections

    def list_actions(self, searched: Tool) -> list[Link]:
        """The forms that are offered beside a search's results: to create, compare or attach such records."""
        return [
            Link(self.title(tool), self.form(tool))
            for tool in self.tools
            if resource_of(tool) == resource_of(searched) and operation_of(tool) in ("create", "compare", "attach")
        ]

    def related(self, table: str, record: Record) -> list[Link]:
        """Searches for the record's id, in each other table whose search covers a column that could hold it."""
        key = self.schema.layouts[table].key
        columns = {key, "entity_id"} if table in self._entity_tables else {key}
        return [
            Link(f"Its {resource}", self.view(tool, query=record[key]))
            for (resource, operation), tool in self._by_operation.items()
            if operation == "search" and resource != table
            if columns.intersection(self.schema.layouts[resource].table.folded["_search"])
        ]

    def actions(self, table: str, record: Record) -> list[Link]:
        """Forms that act on the record, with its ids and its revision filled in."""
        layout = self.schema.layouts[table]
        own: Record = {layout.key: record[layout.key]}
        if table in self._entity_tables:
            own |= {"entity_type": layout.table.noun, "entity_id": record[layout.key]}
        if table == "quotes":
            own |= {"predecessor_id": record["quote_id"], "quote_ids": record["quote_id"]}
        if table == "documents":
            own["document_url"] = record["document_url"]
        known = {name: record[name] for name in _FILLED_FROM_A_RECORD if name in record} | own
        if counter := layout.table.counter:
            known[f"expected_{counter}"] = record[counter]
        links = []
        for tool in self.tools:
            fields = tool.arguments.schema["properties"]
            naming_the_record = own.keys() & fields.keys()
            if (tool.kind == "write" or operation_of(tool) == "compare") and naming_the_record:
                text = "Create successor" if naming_the_record == {"predecessor_id"} else self.title(tool)
                links.append(Link(text, self.form(tool, **{name: known[name] for name in fields if name in known})))
        return links
