"""A connection through the MCP SDK's own client."""

import json
from contextlib import ExitStack
from typing import Any

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp.client.client import Client
from mcp.client.streamable_http import streamable_http_client

from arc_crm.agents.connection import Connection, as_json, failed_early, result_of
from arc_crm.core.errors import EpisodeError, ToolError
from arc_crm.world.limits import MAX_REQUEST_BYTES, parse_json
from arc_crm.world.result import Result
from arc_crm.world.tools import wire_name
from arc_crm.world.world import World

_ENVELOPE_BYTES = 4096


class McpConnection(Connection):
    """Makes each call over MCP. The SDK's client is asynchronous, so it runs in a thread of its own."""

    def __init__(self, world: World, url: str) -> None:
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
    return isinstance(arguments, dict) and size + len(name) < MAX_REQUEST_BYTES - _ENVELOPE_BYTES
