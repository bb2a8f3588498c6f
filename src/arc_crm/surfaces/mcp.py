"""MCP through the official SDK: streamable HTTP, and stdio."""

import json
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

import anyio
from anyio.abc import TaskStatus
from starlette.requests import Request
from starlette.routing import Route
from starlette.types import Message, Receive, Scope, Send

from arc_crm._version import __version__
from arc_crm.core.canonical import excerpt
from arc_crm.core.errors import EpisodeError, InputError, ToolError
from arc_crm.surfaces.site import Site, budget_of, call, present_of, read_body
from arc_crm.world.result import Failure, Result
from arc_crm.world.snapshot import INTERNAL
from arc_crm.world.tools import GET_CONTEXT
from arc_crm.world.world import World

try:
    from mcp import types
    from mcp.server.context import ServerRequestContext
    from mcp.server.lowlevel import Server
    from mcp.server.stdio import stdio_server
    from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
except ModuleNotFoundError as missing:
    # Everywhere but on Windows, the SDK imports fcntl.
    raise InputError(f"The MCP surface can't be opened, since this Python has no {missing.name}.") from missing

_SHOWN_INSTRUCTIONS = 2048
"""Some clients, Claude Code among them, show the model only this many characters of a server's instructions."""

_Context = ServerRequestContext[Any, Any]


def _server(only: str | None, world_of: Callable[[_Context], World], instructions: str | None = None) -> Server[Any]:
    """An MCP server for the world's tools or, with `only`, for those of one of its servers."""
    is_cut = len(instructions or "") > _SHOWN_INSTRUCTIONS

    async def list_tools(context: _Context, _: object) -> types.ListToolsResult:
        tools = [
            types.Tool(
                name=tool.wire_name,
                description=tool.description,
                input_schema=tool.arguments.schema,
                annotations=types.ToolAnnotations(
                    read_only_hint=tool.kind == "read",
                    destructive_hint=tool.is_destructive,
                    idempotent_hint=tool.is_idempotent,
                    open_world_hint=False,
                ),
            )
            for tool in world_of(context).blueprint.tools
            if only in (None, tool.server)
        ]
        return types.ListToolsResult(tools=tools)

    async def call_tool(context: _Context, request: types.CallToolRequestParams) -> types.CallToolResult:
        world = world_of(context)
        try:
            result = await call(world, request.name, request.arguments, "mcp", only)
        except EpisodeError as error:
            failure = Failure(INTERNAL, str(error))
            result = Result(failure.body | await budget_of(world), failure)
        data, tool = result.data, world.blueprint.tool(request.name)
        if is_cut and result.ok and tool and tool.name == GET_CONTEXT:
            # Added on the way out, so it is in no trace and no hash.
            data = data | {"brief": (await present_of(world)).brief}
        text = types.TextContent(text=json.dumps(data, ensure_ascii=False))
        return types.CallToolResult(content=[text], structured_content=data, is_error=not result.ok)

    async def list_prompts(_context: _Context, _: object) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=[types.Prompt(name="brief", description="The task to be done.")])

    async def get_prompt(context: _Context, _: object) -> types.GetPromptResult:
        brief = types.TextContent(text=(await present_of(world_of(context))).brief)
        return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=brief)])

    return Server(
        only or "arc-crm",
        version=__version__,
        instructions=instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_prompts=list_prompts,
        on_get_prompt=get_prompt,
    )


class McpRoutes:
    """MCP over HTTP: `/mcp`, and `/mcp/<server>` for each server that the episode's tools are on."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._managers: dict[str | None, StreamableHTTPSessionManager] = {}
        self._starting = anyio.Lock()
        self.routes = [Route(site.prefix + path, self) for path in ("/mcp", "/mcp/{server}")]

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Holds the tasks in which the MCP servers run. Requests can be served only inside it."""
        async with anyio.create_task_group() as self._tasks:
            yield
            self._tasks.cancel_scope.cancel()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Found and measured here, so that an unknown episode or an oversized body gets the error that REST gives.
        request = Request(scope, receive)
        world = scope["arc_crm.world"] = self._site.world(request)
        only = request.path_params.get("server")
        if only is not None and only not in world.blueprint.servers:
            known = ", ".join(world.blueprint.servers)
            raise ToolError("not_found", f"There is no MCP server {excerpt(only)}. The servers are: {known}.")
        unread: list[Message] = [{"type": "http.request", "body": await read_body(request)}]

        async def replay() -> Message:
            """Hands the SDK the body that was already read, and after that the connection's own messages."""
            return unread.pop() if unread else await receive()

        # The servers' names come with the domain, so each is started when it is first asked for.
        async with self._starting:
            if only not in self._managers:
                self._managers[only] = await self._tasks.start(_keep_serving, only)
        await self._managers[only].handle_request(scope, replay, send)


async def _keep_serving(only: str | None, *, task_status: TaskStatus[StreamableHTTPSessionManager]) -> None:
    """Starts an MCP server, hands its manager to the caller, and keeps it running until it is cancelled."""
    server = _server(only, lambda context: context.request.scope["arc_crm.world"])  # type: ignore[union-attr]
    manager = StreamableHTTPSessionManager(server, json_response=True, stateless=True)
    async with manager.run():
        task_status.started(manager)
        await anyio.sleep_forever()


async def serve_stdio(world: World) -> None:
    """Serves the world's tools on standard input and output, with the brief as the server's instructions."""
    server = _server(None, lambda _: world, instructions=world.present.brief)
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())
