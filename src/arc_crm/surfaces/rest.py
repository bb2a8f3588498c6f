"""The REST routes, which the `tool` client uses too, and the download of native files."""

from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from arc_crm.core.errors import ToolError
from arc_crm.surfaces.openapi import openapi
from arc_crm.surfaces.site import NO_STORE, Site, budget_of, call, json_response, present_of, read_body, result_response


def routes(site: Site) -> list[Route]:
    def surface_of(request: Request, also_web: bool = False) -> str:
        """The surface that the request counts as. Raises ToolError if that surface is closed.

        With `also_web`, it counts as the open web app's if it has `?web`, or if its own surface is closed.
        """
        surface = "cli" if request.headers.get("x-arc-surface") == "cli" else "rest"
        if also_web and "web" in site.surfaces and (surface not in site.surfaces or "web" in request.query_params):
            return "web"
        if surface not in site.surfaces:
            raise ToolError("not_found", f"The {surface} surface is closed. Open: {', '.join(site.surfaces)}.")
        return surface

    async def task(request: Request) -> Response:
        surface_of(request)
        world = site.world(request)
        present, scenario = await present_of(world), world.blueprint.scenario
        week = {"shift": present.shift, "shifts": scenario.shifts, "budget": scenario.budget} if scenario.week else {}
        return json_response({"title": world.brief.title, "brief": present.brief} | week | await budget_of(world))

    async def tools(request: Request) -> Response:
        surface_of(request)
        world = site.world(request)
        return json_response({"tools": [tool.describe() for tool in world.blueprint.tools]} | await budget_of(world))

    async def description(request: Request) -> Response:
        surface_of(request)
        return json_response(openapi(site.world(request).blueprint, site.base(request)))

    async def call_tool(request: Request) -> Response:
        surface, world = surface_of(request), site.world(request)
        return result_response(await call(world, request.path_params["name"], await read_body(request), surface))

    async def download(request: Request) -> Response:
        """Sends a native file, which is traced as a call of the task's file tool."""
        surface, world = surface_of(request, also_web=True), site.world(request)
        if (file_tool := world.blueprint.file_tool) is None:
            raise ToolError("not_found", "This task has no files to download. Its records are read with its tools.")
        result = await call(world, file_tool, {"asset_id": request.path_params["asset_id"]}, surface)
        if not result.ok:
            return result_response(result)
        file = result.data
        name = quote(file["file_name"], safe="")
        headers = {**NO_STORE, "Content-Disposition": f'attachment; filename="{name}"'}
        return Response(world.blueprint.files[file["asset_id"]], headers=headers, media_type=file["media_type"])

    return [
        Route(f"{site.prefix}/api/v1/tools/{{name:path}}", call_tool, methods=["POST"]),
        Route(f"{site.prefix}/api/v1/task", task),
        Route(f"{site.prefix}/api/v1/tools", tools),
        Route(f"{site.prefix}/openapi.json", description),
        only_get(Route(f"{site.prefix}/files/{{asset_id}}", download)),
    ]


def only_get(route: Route) -> Route:
    """Makes the route answer only GET. Starlette would answer HEAD too, and so trace a read that showed nothing."""
    route.methods = {"GET"}
    return route
