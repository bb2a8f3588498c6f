"""The one HTTP application that mounts every open surface."""

from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp

from arc_crm.canonical import excerpt
from arc_crm.errors import EpisodeError, ToolError
from arc_crm.surfaces import rest
from arc_crm.surfaces.guard import Guard
from arc_crm.surfaces.site import Site, error_response, json_response, result_response
from arc_crm.surfaces.web.pages import WebApp
from arc_crm.world.machine import machine_fault
from arc_crm.world.result import Result
from arc_crm.world.snapshot import INTERNAL


def build_app(site: Site, allowed_hosts: Iterable[str] = (), extra_routes: Sequence[Route] = ()) -> ASGIApp:
    async def health(request: Request) -> Response:
        if request.path_params:
            site.world(request)
        return json_response({"status": "ok"})

    routes = [*rest.routes(site), *(Route(f"{prefix}/health", health) for prefix in {"", site.prefix}), *extra_routes]
    if "web" in site.surfaces:
        routes += WebApp(site).routes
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

    async def failed(_: Request, error: Exception) -> Response:
        assert isinstance(error, ToolError)
        return result_response(Result.failed(error))

    async def unrouted(request: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        path, headers = excerpt(request.scope["path"]), error.headers or {}
        if error.status_code == 405:
            return error_response(405, "invalid", f"{path} takes {headers['Allow']}, not {request.method}.", headers)
        return error_response(404, "not_found", f"There is no route {path}. Open surfaces: {', '.join(site.surfaces)}.")

    async def spoiled(_: Request, error: Exception) -> Response:
        return error_response(500, INTERNAL, str(error))

    async def crashed(_: Request, error: Exception) -> Response:
        if cause := machine_fault(error):
            return error_response(500, INTERNAL, f"The server failed: {cause}.")
        return error_response(500, INTERNAL, "This is a bug in arc-crm, and the server's log has the details.")

    handlers = {ToolError: failed, HTTPException: unrouted, EpisodeError: spoiled, Exception: crashed}
    return Guard(Starlette(routes=routes, lifespan=lifespan, exception_handlers=handlers), allowed_hosts)
