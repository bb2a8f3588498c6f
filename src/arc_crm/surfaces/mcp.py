"""MCP through the official SDK: streamable HTTP, and stdio."""

import json
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.requests import Request
from starlette.routing import Route
from starlette.types import Message, Receive, Scope, Send

from arc_crm._version import __version__
from arc_crm.surfaces.site import Site, call, read_body
from arc_crm.world.tools import GET_CONTEXT
from arc_crm.world.world import World

SERVERS = ("arccrm", "desk", "vault", "hubbench")

_SHOWN_INSTRUCTIONS = 2048
"""Some clients, Claude Code among them, show the model only this many characters of a server's instructions."""

_Context = ServerRequestContext[Any, Any]


def _server(only: str | None, world_of: Callable[[_Context], World], instructions: str | None = None) -> Server[Any]:
    is_cut = len(instructions or "") > _SHOWN_INSTRUCTIONS

    async def list_tools(context: _Context, _: object) -> types.ListToolsResult:
        tools = [
            types.Tool(
                name=tool.wire_name,
                description=tool.description,
                input_schema=tool.arguments.schema,
                annotations=types.ToolAnnotations(read_only_hint=tool.kind == "read", open_world_hint=False),
            )
            for tool in world_of(context).blueprint.tools
            if only in (None, tool.server)
        ]
        return types.ListToolsResult(tools=tools)

    async def call_tool(context: _Context, request: types.CallToolRequestParams) -> types.CallToolResult:
        world = world_of(context)
        result = await call(world, request.name, request.arguments, "mcp", only)
        data, tool = result.data, world.blueprint.tool(request.name)
        if is_cut and result.ok and tool and tool.name == GET_CONTEXT:
            # Added on the way out, so it is in no trace and no hash.
            data = data | {"brief": instructions}
        text = types.TextContent(text=json.dumps(data, ensure_ascii=False))
        return types.CallToolResult(content=[text], structured_content=data, is_error=not result.ok)

    async def list_prompts(_context: _Context, _: object) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=[types.Prompt(name="brief", description="The task to be done.")])

    async def get_prompt(context: _Context, _: object) -> types.GetPromptResult:
        brief = types.TextContent(text=world_of(context).brief.text)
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


class _Endpoint:
    def __init__(self, site: Site, only: str | None) -> None:
        self._site = site
        server = _server(only, lambda context: context.request.scope["arc_crm.world"])  # type: ignore[union-attr]
        self.manager = StreamableHTTPSessionManager(server, json_response=True, stateless=True)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # Found and measured here, so that an unknown episode or an oversized body gets the error that REST gives.
        request = Request(scope, receive)
        scope["arc_crm.world"] = self._site.world(request)
        unread: list[Message] = [{"type": "http.request", "body": await read_body(request)}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await self.manager.handle_request(scope, replay, send)


class McpRoutes:
    def __init__(self, site: Site) -> None:
        self._endpoints = {"/mcp": _Endpoint(site, None)} | {f"/mcp/{name}": _Endpoint(site, name) for name in SERVERS}
        self.routes = [Route(site.prefix + path, endpoint) for path, endpoint in self._endpoints.items()]

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for endpoint in self._endpoints.values():
                await stack.enter_async_context(endpoint.manager.run())
            yield


async def serve_stdio(world: World) -> None:
    server = _server(None, lambda _: world, instructions=world.brief.text)
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())
