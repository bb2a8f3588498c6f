"""What every surface is given: a way to find the episode, a URL prefix, and the one door."""

import asyncio
import json
import sqlite3
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from arc_crm.core.canonical import Record
from arc_crm.core.errors import ArcCrmError, ToolError
from arc_crm.surfaces import SURFACES
from arc_crm.world.blueprint import Blueprint
from arc_crm.world.limits import MAX_REQUEST_BYTES, TOO_LARGE, require_within_limits
from arc_crm.world.result import Failure, Result
from arc_crm.world.weeks import Present
from arc_crm.world.world import World

T = TypeVar("T")

_STATUSES = {
    "invalid": 400,
    "not_found": 404,
    "refused": 409,
    "closed": 410,
    "limit": 413,
    "unavailable": 503,
    "outcome_unknown": 504,
}
_MOST_DRAINED_BYTES = 64 * MAX_REQUEST_BYTES
_MOST_QUICK_BYTES = 8 * 1024
_MOST_QUICK_ROWS = 5000
_turns: WeakValueDictionary[World, asyncio.Lock] = WeakValueDictionary()
"""The lock at which each world's requests queue. It lasts only while some request holds it or waits for it."""

NO_STORE = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


@dataclass(frozen=True)
class Site:
    """What a server offers: how a request finds its world, the prefix of the routes, and the open surfaces."""

    find: Callable[[Mapping[str, Any]], World]
    """From a request's path parameters to its world. Raises ToolError if there is none."""
    prefix: str = ""
    """A route pattern, such as `/episodes/{episode}`."""
    surfaces: tuple[str, ...] = SURFACES
    grade_command: str = ""
    """How whoever has the server's files sees the verdict. The web app says so once the episode is over."""

    def world(self, request: Request) -> World:
        return self.find(request.path_params)

    def base(self, request: Request) -> str:
        """The prefix with the request's own values filled in."""
        return self.prefix.format(**request.path_params)


async def call(world: World, name: str, arguments: object, surface: str, server: str | None = None) -> Result:
    """Makes a `World.call` from the event loop: at once if it is sure to be quick, and otherwise in a thread."""
    # Any call that could be slow goes to a thread, so that other requests don't wait with it.
    may_be_quick = _is_small(arguments) and not _is_long_search(world.blueprint, name)
    quick = world.call_if_quick(name, arguments, surface, server) if may_be_quick else None
    return quick or await off_the_loop(world, world.call, name, arguments, surface, server)


def rows_in(blueprint: Blueprint) -> int:
    """How many rows the seed has, in all its tables."""
    return sum(map(len, blueprint.scenario.seed.rows.values()))


def _is_long_search(blueprint: Blueprint, name: str) -> bool:
    """Whether the tool is a search of a large seed.

    That may be slow, since the first search of a large table's words builds their index.
    """
    tool = blueprint.tool(name)
    is_search = tool is not None and "cursor" in tool.arguments.schema["properties"]
    return is_search and rows_in(blueprint) > _MOST_QUICK_ROWS


def _is_small(arguments: object) -> bool:
    """Whether the arguments, as a body or already parsed, are small enough to be read on the event loop."""
    if isinstance(arguments, bytes):
        return len(arguments) <= _MOST_QUICK_BYTES
    try:
        require_within_limits(arguments, _MOST_QUICK_BYTES)
    except ToolError:
        return False
    return True


async def off_the_loop(world: World, work: Callable[..., T], *arguments: object) -> T:
    """Does an episode's work in a thread. Its requests take turns, so that it can't take up all of the threads."""
    async with _turns.setdefault(world, asyncio.Lock()):
        return await run_in_threadpool(work, *arguments)


async def present_of(world: World) -> Present:
    """The shift that the episode is in. Only a week has to look at its journal for that."""
    return await off_the_loop(world, lambda: world.present) if world.blueprint.scenario.week else world.present


async def budget_of(world: World) -> Record:
    """What to add to a reply that no call made: `reads_left`, or nothing where reads aren't counted."""
    if world.brief.budget is None:
        return {}
    try:
        return {"reads_left": await off_the_loop(world, lambda: world.reads_left)}
    except (ArcCrmError, OSError, sqlite3.Error):
        # The reply may be about this very fault, and must still be sent.
        return {}


async def read_body(request: Request) -> bytes:
    """The request's body. Raises ToolError if it is too large, or was cut short."""
    chunks, size = [], 0
    try:
        async for chunk in request.stream():
            size += len(chunk)
            if size <= MAX_REQUEST_BYTES:
                chunks.append(chunk)
            elif size > _MOST_DRAINED_BYTES:
                # Up to here the rest is read and dropped, since a client that is cut off never sees the reply.
                break
    except ClientDisconnect:
        raise ToolError("invalid", "The request ended before its body did.") from None
    if size > MAX_REQUEST_BYTES:
        raise ToolError("limit", TOO_LARGE)
    return b"".join(chunks)


def status_of(failure: Failure | None) -> int:
    """The HTTP status for a call's failure, or 200 if there is none."""
    if failure is None:
        return 200
    return 429 if failure.is_spent else _STATUSES[failure.code]


def json_response(body: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    content = json.dumps(body, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")
    return Response(content, status, {**NO_STORE, **(headers or {})}, "application/json")


def result_response(result: Result) -> Response:
    return json_response(result.data, status_of(result.error))


def error_response(status: int, code: str, message: str, headers: Mapping[str, str] | None = None) -> Response:
    return json_response({"error": {"code": code, "message": message}}, status, headers)
