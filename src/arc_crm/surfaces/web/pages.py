"""The web app's routes and pages.

`/app/…` is a tool's form, and runs no call until it is sent. `/view/…` runs one read and shows its result.
`/done/…` shows the reply to a write that was already made.
"""

import secrets
from collections.abc import Callable
from importlib.resources import files
from typing import Any

import jinja2
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from arc_crm.core.canonical import Record, digest, excerpt
from arc_crm.core.errors import ToolError
from arc_crm.surfaces.rest import only_get
from arc_crm.surfaces.site import NO_STORE, Site, off_the_loop, read_body, status_of
from arc_crm.surfaces.web import forms
from arc_crm.surfaces.web.blocks import Arranger, render_markdown
from arc_crm.surfaces.web.links import ID, Link, Links
from arc_crm.world.result import Failure
from arc_crm.world.snapshot import NEXT_SHIFT, NOTEBOOK, price_of
from arc_crm.world.tools import Tool
from arc_crm.world.world import World

_POLICY = (
    "default-src 'none'; style-src 'self'; img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = {**NO_STORE, "Content-Security-Policy": _POLICY, "Referrer-Policy": "same-origin"}
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


class Visit:
    """One request to one episode's pages. A page may wait for the disk, so each is made off the event loop."""

    def __init__(self, request: Request, world: World, base: str, body: bytes = b"", grade_command: str = "") -> None:
        self._grade_command = grade_command
        self._request = request
        self._world = world
        self._body = body
        self._links = Links(base, world.blueprint)

    def home(self) -> Response:
        """The first page, which shows the brief."""
        return self.page("home", self._world.brief.title, text=render_markdown(self._world.present.brief), is_new=False)

    def index(self) -> Response:
        """The page that lists every tool's form."""
        return self.page("index", "All forms")

    def form(self) -> Response:
        """The form of the tool that the address names, filled in from the query string."""
        tool = self._tool()
        present, is_in_a_week = self._world.present, tool.kind == "answer" and self._world.blueprint.scenario.week
        # A form that was opened in one shift can't end the next.
        known: Record = {"shift": present.shift, NOTEBOOK: present.notebook} if is_in_a_week else {}
        return self._form_page(tool, known | self._query(tool))

    def submit(self) -> Response:
        """Answers a posted form: adds a row to it, shows a read's result, or makes a write and redirects to `/done`."""
        tool = self._tool()
        if self._request.headers.get("content-type", "").startswith(("multipart/", "application/json")):
            raise ToolError("invalid", "A form is sent as application/x-www-form-urlencoded.")
        pairs = forms.read_pairs(self._body)
        typed, posted = forms.gather(tool.arguments.schema, pairs), dict(pairs)
        if "_add" in posted:
            return self._form_page(tool, typed, add_row_to=posted["_add"])
        arguments = forms.without_blank_rows(tool.arguments.schema, typed)
        if tool.kind == "read":
            return self._read(tool, arguments)
        # The same filled-in form is one write, however often it is sent.
        nonce = digest([posted.get("_token") or secrets.token_hex(), tool.name, pairs])[:32]
        result = self._world.call(tool.name, arguments, "web", nonce=nonce)
        if result.error:
            return self._form_page(tool, arguments, result.error)
        return RedirectResponse(f"{self._links.base}/done/{nonce}", 303, NO_STORE)

    def view(self) -> Response:
        """Runs the read that the address names, and shows it. `/view/<id>` is short for the read of that record."""
        record_id = self._request.path_params["name"].strip("/").upper()
        if read := self._links.read_of(record_id):
            return self._read(*read)
        if ID.fullmatch(record_id):
            raise ToolError("not_found", f"Records such as {excerpt(record_id)} have no page of their own here.")
        tool = self._tool()
        if tool.kind != "read":
            raise ToolError("invalid", f"{tool.name} is not a read. Post its form instead.")
        return self._read(tool, forms.without_blank_rows(tool.arguments.schema, self._query(tool)))

    def done(self) -> Response:
        """The page that confirms a write, and shows its reply."""
        found = self._world.call_with_nonce(self._request.path_params["nonce"])
        tool = self._world.blueprint.tool(found[0]) if found else None
        if not (found and tool and found[1].ok):
            raise ToolError("not_found", "There is no such confirmation.")
        links, reply = self._links, found[1].data
        if NEXT_SHIFT in reply:
            return self.page("home", self._world.brief.title, text=render_markdown(reply[NEXT_SHIFT]), is_new=True)
        # The trace sorts a reply's fields by name. A whole row reads better by its columns, and the rest by the form.
        row = next((layout for layout in links.schema.layouts.values() if reply.keys() >= set(layout.columns)), None)
        order = row.columns if row else tool.arguments.schema["properties"]
        in_order = {name: reply[name] for name in order if name in reply} | reply
        # Where reads are counted, a write's reply is the same whether or not its record exists.
        is_blind = self._world.brief.budget is not None
        return self.page(
            "done",
            "Answer submitted" if tool.kind == "answer" else f"{links.title(tool)}: {'sent' if is_blind else 'done'}",
            tool=tool,
            is_blind=is_blind,
            grade_command=self._grade_command,
            record=links.record(reply[row.key]) if row and not is_blind else None,
            blocks=Arranger(links, {}).blocks(in_order, self._world.brief.currency),
        )

    def page(self, template: str, title: str, failure: Failure | None = None, **values: Any) -> Response:
        """Renders a template as the response, with the status of the failure if there is one."""
        links, tool, reads_left = self._links, values.get("tool"), self._world.reads_left
        here = (links.form(tool), links.view(tool)) if tool else (self._request.scope["path"],)
        values |= {"title": title, "failure": failure, "links": links, "here": here, "reads_left": reads_left}
        html = _TEMPLATES.get_template(f"{template}.html").render(values)
        response = Response(html.encode(errors="backslashreplace"), status_of(failure), _HEADERS, "text/html")
        if reads_left is None:
            # Going back must read again, and Chromium keeps even a no-store page unless a cookie has changed since.
            response.set_cookie("visit", secrets.token_hex(4), path=links.base or "/", httponly=True, samesite="strict")
        elif template == "result":
            # On the other surfaces an agent keeps what it has paid for, so going back is free. A reload reads again.
            response.headers["Cache-Control"] = "private, no-cache"
        return response

    def _tool(self) -> Tool:
        """The tool that the address names. Raises ToolError if there is none."""
        name = self._request.path_params["name"].strip("/").replace("/", ".")
        if tool := self._world.blueprint.tool(name):
            return tool
        raise ToolError("not_found", f"There is no tool {excerpt(name)}.")

    def _query(self, tool: Tool) -> Record:
        """The tool's arguments, as the query string gives them."""
        return forms.gather(tool.arguments.schema, forms.read_pairs(self._request.scope["query_string"]))

    def _form_page(
        self, tool: Tool, typed: Record, failure: Failure | None = None, add_row_to: str | None = None
    ) -> Response:
        """The tool's form, filled in with what was typed. A failure is shown at its field, if the form has that."""
        cases = self._world.present.cases if tool.kind == "answer" else None
        controls, is_filters = forms.controls(tool.arguments.schema, typed, add_row_to, cases), _has_filters(tool)
        placed = not is_filters and failure and any(failure.field in control.names for control in controls)
        values = {"controls": controls, "is_filters": is_filters, "placed": placed, "token": secrets.token_urlsafe(12)}
        values["price"] = price_of(tool.name)
        return self.page("form", self._links.title(tool), failure, tool=tool, **values)

    def _read(self, tool: Tool, arguments: Record) -> Response:
        """Runs a read, and shows all of its result. If the read failed, its form is shown again."""
        result = self._world.call(tool.name, arguments, "web")
        if result.error:
            return self._form_page(tool, arguments, result.error)
        links, data = self._links, {name: value for name, value in result.data.items() if name != "reads_left"}
        notice, paging = data.pop("notice", None), self._take_paging(tool, arguments, data)
        arranger = Arranger(links, data)
        table = arranger.table
        buttons, controls = links.buttons(tool, table, data), []
        if not _has_filters(tool):
            buttons.append(Link("Change what is shown", links.form(tool, **arguments)))
        elif not table:
            # A cursor belongs to the filters that it came with, so it must not be sent with new ones.
            controls = forms.controls(tool.arguments.schema, arguments | {"cursor": ""})
        return self.page(
            "result",
            arranger.heading() if table else links.title(tool),
            tool=tool,
            noun=links.schema.layouts[table].table.noun if table else None,
            notice=notice,
            buttons=buttons,
            searches=links.searches(tool, table, data) if table else [],
            controls=controls,
            paging=paging,
            blocks=arranger.page(self._world.brief.currency),
        )

    def _take_paging(self, tool: Tool, arguments: Record, data: Record) -> Record | None:
        """Takes the count and the cursor out of a search's result, and gives what the page shows in their place."""
        if not (isinstance(data.get("records"), list) and "total" in data):
            return None
        given = {name: value for name, value in arguments.items() if value != ""}
        cursor, shown = data.pop("next_cursor", None), len(data["records"])
        if not shown:
            del data["records"]
        following = self._links.view(tool, **given | {"cursor": cursor}) if cursor else None
        return {"shown": shown, "total": data.pop("total"), "next": following}


def _has_filters(tool: Tool) -> bool:
    """Whether it is a read whose arguments fit in an address."""
    fields = tool.arguments.schema["properties"].values()
    return tool.kind == "read" and all(field["type"] != "array" for field in fields)


def web_routes(site: Site) -> list[Route]:
    """The routes of the web app's pages, and of its stylesheet."""

    def route(path: str, page: Callable[[Visit], Response], method: str = "GET") -> Route:
        async def endpoint(request: Request) -> Response:
            world, base = site.world(request), site.base(request)
            try:
                body = await read_body(request) if method == "POST" else b""
                return await off_the_loop(world, page, Visit(request, world, base, body, site.grade_command))
            except ToolError as error:
                return await problem_page(request, world, base, Failure.of(error))

        return Route(site.prefix + path, endpoint, methods=[method])

    async def stylesheet(_: Request) -> Response:
        return Response((files(__package__) / "style.css").read_bytes(), media_type="text/css")

    return [
        route("/", Visit.home),
        route("/app", Visit.index),
        route("/app/{name:path}", Visit.form),
        route("/app/{name:path}", Visit.submit, "POST"),
        only_get(route("/view/{name:path}", Visit.view)),
        route("/done/{nonce}", Visit.done),
        Route(f"{site.prefix}/style.css", stylesheet),
    ]


async def problem_page(request: Request, world: World, base: str, failure: Failure) -> Response:
    """The page that says why a request failed."""
    return await off_the_loop(world, Visit(request, world, base).page, "problem", "That didn't work", failure)
