"""The web app's pages.

`/app/…` is a tool's form, and runs no call until it is posted. `/view/…` runs one read and shows its result.
`/done/…` shows the reply to a write that was already made.
"""

import secrets
from functools import cache
from typing import Any

import jinja2
from markdown_it import MarkdownIt
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from arc_crm.canonical import Record, digest, excerpt
from arc_crm.errors import ToolError
from arc_crm.surfaces.site import NO_STORE, call, off_the_loop, read_body, status_of
from arc_crm.surfaces.web import display, forms
from arc_crm.surfaces.web.labels import operation_of, resource_of
from arc_crm.surfaces.web.links import Links
from arc_crm.world.result import Failure, Result
from arc_crm.world.tools import Tool
from arc_crm.world.world import World

_POLICY = (
    "default-src 'none'; style-src 'self'; img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
HEADERS = {**NO_STORE, "Content-Security-Policy": _POLICY, "Referrer-Policy": "same-origin"}


@cache
def templates(*packages: str) -> jinja2.Environment:
    """The web app's templates. One in any of these packages takes the place of ours by the same name."""
    loader = jinja2.ChoiceLoader([jinja2.PackageLoader(each) for each in (*packages, "arc_crm.surfaces.web")])
    return jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )


class Visit:
    """One request to one episode's pages. What takes longer with the agent's input is done off the loop."""

    def __init__(self, request: Request, world: World, base: str) -> None:
        self.request = request
        self.world = world
        self.links = Links(base, world.blueprint)

    def page(self, template: str, title: str, failure: Failure | None = None, **values: Any) -> Response:
        """Renders a template as the response, with the status of the failure if there is one."""
        url = self.request.scope["path"]
        values |= {"title": title, "failure": failure, "links": self.links, "here": url, "brief": self.world.brief}
        html = templates().get_template(f"{template}.html").render(values)
        response = Response(html.encode(errors="backslashreplace"), status_of(failure), HEADERS, "text/html")
        # Chromium keeps even a no-store page for its Back button, unless a cookie has changed since.
        response.set_cookie(
            "visit", secrets.token_hex(4), path=self.links.base or "/", httponly=True, samesite="strict"
        )
        return response

    def tool(self) -> Tool:
        """The tool that the address names. Raises ToolError if there is none."""
        name = self.request.path_params["name"].strip("/").replace("/", ".")
        if tool := self.world.blueprint.tool(name):
            return tool
        raise ToolError("not_found", f"There is no tool {excerpt(name)}.")

    def query(self, tool: Tool) -> Record:
        """The tool's arguments, as the query string gives them."""
        return forms.gather(tool.arguments.schema, forms.read_pairs(self.request.scope["query_string"]))

    def form_page(
        self, tool: Tool, typed: Record, failure: Failure | None = None, add_row_to: str | None = None
    ) -> Response:
        """The tool's form, filled in with what was typed. A failure is shown at its field, if the form has that."""
        controls = forms.controls(tool.arguments.schema, typed, add_row_to)
        placed = failure is not None and any(failure.field in control.names for control in controls)
        values = {"tool": tool, "controls": controls, "placed": placed, "token": secrets.token_urlsafe(12)}
        return self.page("form", self.links.title(tool), failure, **values)

    async def problem(self, failure: Failure) -> Response:
        """The page that says why a request failed."""
        return await off_the_loop(self.world, self.page, "problem", "That didn't work", failure)

    async def home(self) -> Response:
        """The first page, which shows the brief."""
        markdown = MarkdownIt("commonmark", {"html": False}).disable(["link", "image", "autolink"])
        return self.page("home", self.world.brief.title, text=Markup(markdown.render(self.world.brief.text)))

    async def index(self) -> Response:
        """The page that lists every tool's form."""
        return self.page("index", "All forms", tools=[(tool, self.links.title(tool)) for tool in self.links.tools])

    async def form(self) -> Response:
        tool = self.tool()
        return await off_the_loop(self.world, lambda: self.form_page(tool, self.query(tool)))

    async def submit(self) -> Response:
        """Answers a posted form: adds a row to it, shows a read's result, or makes a write and redirects to `/done`."""
        tool, body = self.tool(), await read_body(self.request)
        if self.request.headers.get("content-type", "").startswith(("multipart/", "application/json")):
            raise ToolError("invalid", "A form is sent as application/x-www-form-urlencoded.")
        pairs = await off_the_loop(self.world, forms.read_pairs, body)
        typed = await off_the_loop(self.world, forms.gather, tool.arguments.schema, pairs)
        posted = dict(pairs)
        if "_add" in posted:
            return await off_the_loop(self.world, lambda: self.form_page(tool, typed, add_row_to=posted["_add"]))
        arguments = forms.without_blank_rows(tool.arguments.schema, typed)
        if tool.kind == "read":
            return await self.show(tool, arguments)
        # The same filled-in form is one write, however often it is sent.
        receipt = digest([posted.get("_token") or secrets.token_hex(), tool.name, pairs])[:32]
        result = await call(self.world, tool.name, arguments, "web", receipt=receipt)
        if result.error:
            return await off_the_loop(self.world, self.form_page, tool, arguments, result.error)
        return RedirectResponse(f"{self.links.base}/done/{receipt}", 303, NO_STORE)

    async def done(self) -> Response:
        return await off_the_loop(self.world, self.done_page)

    def confirmed(self) -> tuple[Tool, str, Record]:
        """The write that the address names, its page's title, and its reply."""
        found = self.world.receipted(self.request.path_params["receipt"])
        tool = self.world.blueprint.tool(found[0]) if found else None
        if not (found and tool and found[1].ok):
            raise ToolError("not_found", "There is no such confirmation.")
        title = "Answer submitted" if tool.kind == "answer" else f"{self.links.title(tool)}: done"
        return tool, title, found[1].data

    def done_page(self) -> Response:
        """The page that confirms a write, and shows its reply."""
        tool, title, reply = self.confirmed()
        record = display.card(display.in_column_order(reply, self.links.schema), self.links)
        return self.page("done", title, tool=tool, record=record)

    async def view(self) -> Response:
        """Runs the read that the address names, with the arguments in its query string, and shows the result."""
        tool = self.tool()
        if tool.kind != "read":
            raise ToolError("invalid", f"{tool.name} is not a read. Post its form instead.")
        typed = await off_the_loop(self.world, self.query, tool)
        return await self.show(tool, forms.without_blank_rows(tool.arguments.schema, typed))

    async def show(self, tool: Tool, arguments: Record) -> Response:
        """Runs a read, and shows its result."""
        result = await call(self.world, tool.name, arguments, "web")
        return await off_the_loop(self.world, self.result_page, tool, arguments, result)

    def result_page(self, tool: Tool, arguments: Record, result: Result) -> Response:
        """A read's result as a list of matches or as one record. If the read failed, its form is shown again."""
        if result.error:
            return self.form_page(tool, arguments, result.error)
        data, table, links = result.data, resource_of(tool), self.links
        if operation_of(tool) == "search":
            cursor = data["next_cursor"]
            return self.page(
                "search",
                self.links.title(tool),
                tool=tool,
                query=arguments.get("query", ""),
                total=data["total"],
                notice=data.get("notice"),
                cards=[display.card(record, links) for record in data["records"]],
                next_page=cursor and links.view(tool, **arguments | {"cursor": cursor}),
                actions=links.list_actions(tool),
            )
        is_record = operation_of(tool) == "get" and table in links.schema.layouts
        return self.page(
            "record",
            display.heading(data, links.schema) if is_record else self.links.title(tool),
            kind=links.schema.layouts[table].table.noun if is_record else None,
            fields=display.fields(data, links),
            actions=links.actions(table, data) if is_record else [],
            related=links.related(table, data) if is_record else [],
            download=links.download(data["asset_id"]) if table == "files" else None,
            again=links.form(tool, **arguments) if arguments and not is_record else None,
        )
