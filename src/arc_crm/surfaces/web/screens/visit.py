"""The pages themselves. A page that shows records is one read, and every page says how many are left."""

from typing import Any

from starlette.requests import Request
from starlette.responses import Response

from arc_crm.canonical import Record, excerpt
from arc_crm.errors import ToolError
from arc_crm.surfaces.site import off_the_loop, status_of
from arc_crm.surfaces.web import forms
from arc_crm.surfaces.web.pages import HEADERS, Visit, templates
from arc_crm.surfaces.web.screens.blocks import Arranger, render_markdown
from arc_crm.surfaces.web.screens.links import ID, ScreenLinks
from arc_crm.world.result import Failure, Result
from arc_crm.world.tools import Tool
from arc_crm.world.world import World

_KEPT_FOR_GOING_BACK = {"Cache-Control": "private, no-cache"}
"""On the other surfaces an agent keeps what it has read, so the Back button is free. A link or a reload reads again."""


def _has_filters(tool: Tool) -> bool:
    """Whether it is a read whose arguments fit in an address."""
    fields = tool.arguments.schema["properties"].values()
    return tool.kind == "read" and all(each["type"] != "array" for each in fields)


def _filters(tool: Tool, typed: Record) -> list[forms.Control]:
    """The controls of a read's filters, filled in with what was typed."""
    # A cursor belongs to the filters that it came with, so it must not be sent with new ones.
    return [control for control in forms.controls(tool.arguments.schema, typed) if control.name != "cursor"]


class ScreenVisit(Visit):
    """One request to the pages of an episode whose schema is shared.

    Counting the reads may wait for the disk, so every page is made off the loop.
    """

    links: ScreenLinks

    def __init__(self, request: Request, world: World, base: str) -> None:
        self.request = request
        self.world = world
        self.links = ScreenLinks(base, world.blueprint)

    def page(self, template: str, title: str, failure: Failure | None = None, **values: Any) -> Response:
        tool = values.get("tool")
        values |= {"title": title, "failure": failure, "links": self.links, "reads_left": self.world.reads_left}
        values["here"] = (self.links.form(tool), self.links.view(tool)) if tool else (self.request.scope["path"],)
        html = templates(__package__).get_template(f"{template}.html").render(values)
        headers = HEADERS | _KEPT_FOR_GOING_BACK if template == "result" else HEADERS
        return Response(html.encode(errors="backslashreplace"), status_of(failure), headers, "text/html")

    async def home(self) -> Response:
        brief = self.world.brief
        return await off_the_loop(self.world, lambda: self.page("home", brief.title, text=render_markdown(brief.text)))

    async def index(self) -> Response:
        return await off_the_loop(self.world, self.page, "index", "All forms")

    def form_page(
        self, tool: Tool, typed: Record, failure: Failure | None = None, add_row_to: str | None = None
    ) -> Response:
        if not _has_filters(tool):
            return super().form_page(tool, typed, failure, add_row_to)
        return self.page("filters", self.links.title(tool), failure, tool=tool, controls=_filters(tool, typed))

    def done_page(self) -> Response:
        tool, title, reply = self.confirmed()
        in_order = {name: reply[name] for name in tool.arguments.schema["properties"] if name in reply} | reply
        blocks = Arranger(self.links, self.world.brief.currency, {}).blocks(in_order)
        return self.page("done", title, tool=tool, blocks=blocks)

    async def view(self) -> Response:
        """Runs the read that the address names, and shows it. `/view/<id>` is short for the `get` of that record."""
        record_id = self.request.path_params["name"].strip("/").upper()
        if not ID.fullmatch(record_id):
            return await super().view()
        if tool := self.links.opener(record_id):
            return await self.show(tool, {tool.arguments.schema["required"][0]: record_id})
        raise ToolError("not_found", f"Records such as {excerpt(record_id)} have no page of their own here.")

    def result_page(self, tool: Tool, arguments: Record, result: Result) -> Response:
        if result.error:
            return self.form_page(tool, arguments, result.error)
        links, data = self.links, {name: value for name, value in result.data.items() if name != "reads_left"}
        paging = None
        if isinstance(data.get("records"), list) and "total" in data:
            given = {name: value for name, value in arguments.items() if value != ""}
            cursor = data.pop("next_cursor", None)
            following = links.view(tool, **given | {"cursor": cursor}) if cursor else None
            paging = {"shown": len(data["records"]), "total": data.pop("total"), "next": following}
            if not data["records"]:
                del data["records"]
        arranger = Arranger(links, self.world.brief.currency, data)
        table = arranger.table
        return self.page(
            "result",
            arranger.heading() if table else links.title(tool),
            tool=tool,
            noun=links.schema.layouts[table].table.noun if table else None,
            controls=_filters(tool, arguments) if _has_filters(tool) and not table else [],
            paging=paging,
            blocks=arranger.page(),
            actions=links.actions(table, data) if table else [],
            searches=links.searches(table, data) if table else [],
        )
