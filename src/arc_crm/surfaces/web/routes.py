"""The web app's routes, and which pages a world gets."""

from collections.abc import Awaitable, Callable
from importlib.resources import files

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arc_crm.errors import ToolError
from arc_crm.surfaces.rest import only_get
from arc_crm.surfaces.site import Site
from arc_crm.surfaces.web.pages import Visit
from arc_crm.surfaces.web.screens.visit import ScreenVisit
from arc_crm.world.result import Failure
from arc_crm.world.world import World


def _visit(request: Request, world: World, base: str) -> Visit:
    """The visit that makes this world's pages: a `ScreenVisit` if its schema is shared, as an assignment's is."""
    kind = ScreenVisit if world.blueprint.schema.is_shared else Visit
    return kind(request, world, base)


async def problem_page(request: Request, world: World, base: str, failure: Failure) -> Response:
    return await _visit(request, world, base).problem(failure)


def web_routes(site: Site) -> list[Route]:
    def route(path: str, page: Callable[[Visit], Awaitable[Response]], method: str = "GET") -> Route:
        async def endpoint(request: Request) -> Response:
            visit = _visit(request, site.world(request), site.base(request))
            try:
                return await page(visit)
            except ToolError as error:
                return await visit.problem(Failure(error.code, error.message, error.field))

        return Route(site.prefix + path, endpoint, methods=[method])

    def stylesheet(package: str, name: str) -> Route:
        async def endpoint(_: Request) -> Response:
            return Response((files(package) / name).read_bytes(), media_type="text/css")

        return Route(f"{site.prefix}/{name}", endpoint)

    return [
        route("/", lambda visit: visit.home()),
        route("/app", lambda visit: visit.index()),
        route("/app/{name:path}", lambda visit: visit.form()),
        route("/app/{name:path}", lambda visit: visit.submit(), "POST"),
        only_get(route("/view/{name:path}", lambda visit: visit.view())),
        route("/done/{receipt}", lambda visit: visit.done()),
        stylesheet("arc_crm.surfaces.web", "style.css"),
        stylesheet("arc_crm.surfaces.web.screens", "screens.css"),
    ]
