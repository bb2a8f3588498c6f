"""The one HTTP application that mounts every open surface, and its guard against requests from other sites."""

import re
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route, compile_path
from starlette.types import ASGIApp, Receive, Scope, Send

from arc_crm.core.canonical import excerpt
from arc_crm.core.errors import ArcCrmError, EpisodeError, ToolError
from arc_crm.surfaces import rest
from arc_crm.surfaces.site import Site, budget_of, json_response, status_of
from arc_crm.surfaces.web.pages import problem_page, web_routes
from arc_crm.world.machine import machine_fault
from arc_crm.world.result import Failure
from arc_crm.world.snapshot import INTERNAL
from arc_crm.world.world import World


def build_app(site: Site, allowed_hosts: Iterable[str] = (), extra_routes: Sequence[Route] = ()) -> ASGIApp:
    """The application that serves the site's open surfaces, a health check and any extra routes, behind a `Guard`."""

    async def health(request: Request) -> Response:
        """Says that the server is up. Under an episode's prefix, it fails if there is no such episode."""
        if request.path_params:
            site.world(request)
        return json_response({"status": "ok"})

    routes = [*rest.routes(site), *(Route(f"{prefix}/health", health) for prefix in {"", site.prefix}), *extra_routes]
    if "web" in site.surfaces:
        routes += web_routes(site)
    mcp = None
    if "mcp" in site.surfaces:
        # The SDK takes a second to import.
        from arc_crm.surfaces.mcp import McpRoutes

        mcp = McpRoutes(site)
        routes += mcp.routes

    @asynccontextmanager
    async def lifespan(_: Starlette) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            if mcp:
                await stack.enter_async_context(mcp.running())
            yield

    async def failed(request: Request, error: Exception) -> Response:
        """Answers a request that raised ToolError outside a call."""
        assert isinstance(error, ToolError)
        failure = Failure.of(error)
        return await failure_reply(site, request, status_of(failure), failure)

    async def unrouted(request: Request, error: Exception) -> Response:
        """Answers a request whose path or method has no route."""
        assert isinstance(error, HTTPException)
        path, headers = excerpt(request.scope["path"]), error.headers or {}
        if error.status_code == 405:
            failure = Failure("invalid", f"{path} takes {headers['Allow']}, not {request.method}.")
            return await failure_reply(site, request, 405, failure, headers)
        failure = Failure("not_found", f"There is no route {path}. Open surfaces: {', '.join(site.surfaces)}.")
        return await failure_reply(site, request, 404, failure)

    async def spoiled(request: Request, error: Exception) -> Response:
        return await failure_reply(site, request, 500, Failure(INTERNAL, str(error)))

    async def crashed(request: Request, error: Exception) -> Response:
        """Answers an unexpected exception. It tells a fault of the machine from a bug."""
        message = "This is a bug in arc-crm, and the server's log has the details."
        if cause := machine_fault(error):
            message = f"The server failed: {cause}."
        return await failure_reply(site, request, 500, Failure(INTERNAL, message))

    handlers = {ToolError: failed, HTTPException: unrouted, EpisodeError: spoiled, Exception: crashed}
    app = Starlette(routes=routes, lifespan=lifespan, exception_handlers=handlers)
    return Guard(_with_single_slashes(app), site, allowed_hosts)


def _with_single_slashes(app: ASGIApp) -> ASGIApp:
    """Wraps the application so that repeated slashes in a path count as one.

    An episode's `url` ends in a slash, and people add "/api/v1/…" to it.
    """

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        if "//" in scope.get("path", ""):
            scope = {**scope, "path": re.sub("/{2,}", "/", scope["path"])}
        await app(scope, receive, send)

    return serve


async def failure_reply(
    site: Site, request: Request, status: int, failure: Failure, headers: Mapping[str, str] | None = None
) -> Response:
    """The reply to a request that failed outside a call. It too says how many reads are left."""
    body = failure.body
    found = await run_in_threadpool(_addressed_episode, site, request.scope["path"])
    if found is None:
        return json_response(body, status, headers)
    world, base = found
    is_from_a_browser = "web" in site.surfaces and "text/html" in request.headers.get("accept", "")
    if is_from_a_browser and status == 404:
        return await problem_page(request, world, base, failure)
    return json_response(body | await budget_of(world), status, headers)


def _addressed_episode(site: Site, path: str) -> tuple[World, str] | None:
    """The world and the prefix that a path is under, whether or not it is a route."""
    pattern, _, _ = compile_path(site.prefix + "/{rest:path}")
    under = pattern.match(re.sub("/{2,}", "/", path))
    if under is None:
        return None
    try:
        return site.find(under.groupdict()), site.prefix.format(**under.groupdict())
    except (ArcCrmError, OSError):
        # The failure at hand is the one to report.
        return None


_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")


class Guard:
    """Middleware that answers 403 to a request for a host that isn't allowed, or from another origin.

    The loopback names are always allowed.
    """

    def __init__(self, app: ASGIApp, site: Site, allowed_hosts: Iterable[str]) -> None:
        self._app = app
        self._site = site
        self._allowed = {*_LOOPBACK, *(host.strip().lower() for host in allowed_hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (objection := self._objection(dict(scope["headers"]))):
            refusal = await failure_reply(self._site, Request(scope), 403, Failure("refused", objection))
            await refusal(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    def _objection(self, headers: dict[bytes, bytes]) -> str | None:
        """Why a request with these headers is refused, or None if it may go on."""
        host = headers.get(b"host", b"").decode("latin-1").lower()
        name, _, port = host.rpartition(":")
        if host not in self._allowed and not (port.isdigit() and name in self._allowed):
            return f"The host {excerpt(host)} is not allowed. Start the server with --allow-host to add it."
        origin = headers.get(b"origin", b"").decode("latin-1").lower()
        if origin and origin not in (f"http://{host}", f"https://{host}"):
            return f"A request from another origin, {excerpt(origin)}, is not allowed."
        # A page elsewhere can also make a browser fetch an image from here, with no Origin, and reads are traced.
        if (
            headers.get(b"sec-fetch-site") in (b"cross-site", b"same-site")
            and headers.get(b"sec-fetch-dest") != b"document"
        ):
            return "A request from another origin is not allowed."
        return None
