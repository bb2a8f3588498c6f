"""An agent's connection to its episode, on each surface. All look alike, and none leads to the key or a verdict."""

import json
import os
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any
from urllib.parse import quote

from arc_crm.agents.browser import Browser, Page, fetch, form_values
from arc_crm.agents.meter import Meter
from arc_crm.agents.transcript import Transcript
from arc_crm.agents.usage import read_usage
from arc_crm.client import tool
from arc_crm.core.canonical import Record
from arc_crm.core.errors import EpisodeError, ToolError
from arc_crm.hosting.local import LocalServer
from arc_crm.world.limits import MAX_REQUEST_BYTES, parse_json
from arc_crm.world.result import Failure, Result
from arc_crm.world.snapshot import INTERNAL
from arc_crm.world.tools import wire_name
from arc_crm.world.world import World

OUTAGE_STATUS = 75
"""EX_TEMPFAIL: the exit status by which a program says that its infrastructure failed, and not its work."""
_MCP_ENVELOPE_BYTES = 4096


class Connection(ABC):
    """What an agent is handed: `brief`, `tools()`, `call()`, `done`, `shift`, `reads_left` and `report_usage()`.

    It has a `name` and, on a network, a `url`.
    """

    def __init__(self, world: World, url: str = "") -> None:
        self._world = world
        self.url = url
        self.name = ""
        """A name for the episode, for the agent's own logs. It tells nothing of the task."""
        self._meter = Meter(Transcript())

    @property
    def brief(self) -> str:
        """What the agent is told. In a week, it is the present shift's brief."""
        return self._world.present.brief

    @property
    def shift(self) -> int:
        """The present shift, counted from 1. Any task but a week has just the one."""
        return self._world.present.shift

    @property
    def done(self) -> bool:
        """Whether the episode is over, as it is after the answer or at the world's limit on calls."""
        return self._world.done

    @property
    def answered(self) -> bool:
        """Whether the agent has submitted its answer."""
        return self._world.answered

    @property
    def reads_left(self) -> int | None:
        """How many reads the budget still allows, or None where reads aren't counted. Asking is free."""
        return self._world.reads_left

    def tools(self) -> list[Record]:
        """The name, description and input schema of each tool on offer."""
        return [offered.describe() for offered in self._world.blueprint.tools]

    @abstractmethod
    def call(self, name: str, arguments: Any = None) -> Result:
        """Calls a tool, with arguments as a mapping or as JSON text. An agent's mistake is a failed result."""

    def report_to(self, meter: Meter) -> None:
        """Has `report_usage` count on the run's meter."""
        self._meter = meter

    def report_usage(self, **usage: float | None) -> None:
        """Adds to what the episode has used: any of `input_tokens`, `cached_tokens`, `output_tokens`,
        `reasoning_tokens` and `cost`. At the run's cap on cost, it ends the episode by raising."""
        self._meter.count(read_usage(usage))
        if not self.done:
            self._meter.between_own_turns()

    @property
    def has_called(self) -> bool:
        """Whether any call has reached the world."""
        with self._world.viewing() as store:
            return bool(store.journal.trace)

    def close(self) -> None:  # noqa: B027
        """Frees what the connection holds open. Most hold nothing."""


def failed_early(error: ToolError, reads_left: int | None) -> Result:
    """The result of a call that never reached the world. Like any other, it says how many reads are left."""
    result = Result.failed(error)
    return result if reads_left is None else Result(result.data | {"reads_left": reads_left}, result.error)


def result_of(body: Record) -> Result:
    """The result that a server's JSON reply stands for. Raises EpisodeError if it reports an internal error."""
    error = body.get("error")
    if error and error["code"] == INTERNAL:
        raise EpisodeError(error["message"])
    return Result(body, Failure(error["code"], error["message"]) if error else None)


def as_json(arguments: Any) -> bytes:
    """A call's arguments as the body of a request. Text is taken to be JSON already, and None is `{}`."""
    if arguments is None:
        arguments = {}
    text = arguments if isinstance(arguments, str) else json.dumps(arguments, default=str)
    return text.encode(errors="backslashreplace")


def tool_route(name: str) -> str:
    """The path of a tool's REST route. A dot is escaped too, or a name such as ".." would lead to another route."""
    return "/api/v1/tools/" + quote(name, safe="", errors="backslashreplace").replace(".", "%2E")


class PythonConnection(Connection):
    """Calls the world directly, in this process."""

    def call(self, name: str, arguments: Any = None) -> Result:
        return self._world.call(name, arguments, "python")


class RestConnection(Connection):
    """Posts each call to the episode's REST API."""

    def call(self, name: str, arguments: Any = None) -> Result:
        return result_of(fetch(self.url + tool_route(name[:200]), as_json(arguments), "application/json").json())


class CliConnection(Connection):
    """Makes each call by running the `tool` command."""

    def call(self, name: str, arguments: Any = None) -> Result:
        finished = self.run_client([name, "-"], as_json(arguments))
        if finished.returncode == 2:
            raise _client_failed(finished)
        return result_of(json.loads(finished.stdout))

    def run_client(
        self, arguments: list[str], stdin: bytes = b"", cwd: str | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        """Runs the `tool` command against this episode, from the very file that the agent's container ships.

        Raises EpisodeError if it fails through no fault of the arguments.
        """
        command = [sys.executable, "-I", "-S", tool.__file__, *arguments]
        environment = {**os.environ, "ARC_URL": self.url, tool.OUTAGE_VARIABLE: str(OUTAGE_STATUS)}
        finished = subprocess.run(command, input=stdin, capture_output=True, env=environment, cwd=cwd, check=False)
        # A crash exits with 1 as a failed call does, but prints no result.
        if finished.returncode not in (0, 1, 2) or (finished.returncode == 1 and not finished.stdout):
            raise _client_failed(finished)
        return finished


def _client_failed(finished: subprocess.CompletedProcess[bytes]) -> EpisodeError:
    return EpisodeError(f"The tool client failed: {finished.stderr.decode(errors='replace').strip()}")


class McpConnection(Connection):
    """Makes each call over MCP. The SDK's client is asynchronous, so it runs in a thread of its own."""

    def __init__(self, world: World, url: str) -> None:
        # They are slow to import, and no other surface needs them.
        import httpx2
        from anyio.from_thread import start_blocking_portal
        from mcp.client.client import Client
        from mcp.client.streamable_http import streamable_http_client

        super().__init__(world, url)
        with ExitStack() as stack:
            self._portal = portal = stack.enter_context(start_blocking_portal())
            # The server is on loopback, so a proxy from the environment must not be used.
            http = stack.enter_context(
                portal.wrap_async_context_manager(httpx2.AsyncClient(trust_env=False, timeout=120))
            )
            client = Client(streamable_http_client(f"{url}/mcp", http_client=http))
            self._client = stack.enter_context(portal.wrap_async_context_manager(client))
            self._open = stack.pop_all()

    def call(self, name: str, arguments: Any = None) -> Result:
        sent = as_json(arguments)
        try:
            parsed = parse_json(sent)
        except ToolError as error:
            return failed_early(error, self.reads_left)
        if not _fits_mcp(name, parsed, len(sent)):
            # The SDK would raise before sending, and a malformed call must still go back to the agent as a result.
            return self._world.call(name, parsed, "mcp")
        try:
            reply = self._portal.call(self._client.call_tool, wire_name(name), parsed)
        except Exception as error:
            raise EpisodeError(f"The episode's MCP server didn't answer: {error}") from error
        return result_of(reply.structured_content)

    def close(self) -> None:
        self._open.close()


def _fits_mcp(name: str, arguments: object, size: int) -> bool:
    """Whether MCP can carry this call: strict JSON, an object for its arguments, and within the size limit."""
    try:
        json.dumps([name, arguments], ensure_ascii=False, allow_nan=False).encode()
    except ValueError:
        return False
    return isinstance(arguments, dict) and size + len(name) < MAX_REQUEST_BYTES - _MCP_ENVELOPE_BYTES


class WebConnection(Connection):
    """Makes each call through the web app, by filling in and submitting the tool's form.

    A result's data is `{"page": text}`: what a person would see. With a budget, it also has `reads_left`.
    """

    def __init__(self, world: World, url: str) -> None:
        super().__init__(world, url)
        self.browser = Browser(url)

    def call(self, name: str, arguments: Any = None) -> Result:
        try:
            values = dict(form_values(parse_json(as_json(arguments))))
            page = self.browser.open(f"/app/{name.replace('.', '/')}")
            if page.forms:
                self._add_rows(page, values)
                page = self.browser.submit(values)
        except ToolError as error:
            return failed_early(error, self.reads_left)
        if page.error_code:
            return result_of({"error": {"code": page.error_code, "message": page.error_message}} | page.budget)
        return Result({"page": page.text} | page.budget)

    def _add_rows(self, page: Page, values: dict[str, str]) -> None:
        """Asks the form for another row whenever a value belongs to a row of a list that it doesn't have yet."""
        for path in values:
            if "[" in path and path not in page.forms[0].values:
                page = self.browser.submit({"_add": path.partition("[")[0]})


@contextmanager
def connect(surface: str, world: World, server: LocalServer) -> Iterator[Connection]:
    """Opens a connection to a world. On any surface but `python`, the server hosts the world meanwhile."""
    if surface == "python":
        yield PythonConnection(world)
        return
    with server.hosting(world) as url, closing(connect_to(surface, world, url)) as connection:
        yield connection


def connect_to(surface: str, world: World, url: str) -> Connection:
    """A connection to a world that is already served at `url`. The surface `any` is reached through REST."""
    kinds: dict[str, type[Connection]] = {
        "cli": CliConnection,
        "rest": RestConnection,
        "mcp": McpConnection,
        "web": WebConnection,
        "any": RestConnection,
    }
    return kinds[surface](world, url)
