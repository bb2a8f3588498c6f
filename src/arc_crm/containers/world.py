"""The world's container. `serve` runs it, and `collect` saves its snapshot once the agent has been stopped."""

import http.client
import secrets
import shutil
import sys
from contextlib import closing
from pathlib import Path

PAYLOAD = Path("/opt/world")
SNAPSHOT = Path("/snapshot/snapshot.json")
_ACCESS = Path("/run/arc/access")


def serve() -> None:
    """Serves the payload's world to the agent, and its snapshot to whoever can read the access file."""
    from starlette.applications import Starlette
    from starlette.requests import Request
    from starlette.responses import Response, StreamingResponse
    from starlette.routing import Route

    from arc_crm.families import domain_named
    from arc_crm.surfaces import serving
    from arc_crm.surfaces.app import build_app
    from arc_crm.surfaces.site import Site
    from arc_crm.world.blueprint import Blueprint
    from arc_crm.world.durable import export
    from arc_crm.world.seed import SCENARIO
    from arc_crm.world.world import World

    files = {path.name: path.read_bytes() for path in PAYLOAD.glob("files/*")}
    scenario = SCENARIO.load(PAYLOAD / "scenario.json")
    world = World(Blueprint(domain_named(scenario.domain), scenario, files))
    credential = secrets.token_urlsafe(32)

    def snapshot(request: Request) -> Response:
        if not secrets.compare_digest(request.headers.get("authorization", "").encode(), credential.encode()):
            return Response(status_code=403)
        return StreamingResponse(export(world, "The world").pieces())

    app = build_app(Site(lambda _: world), ["world"])
    # The snapshot has a listener of its own on the loopback address, which no other container can reach at all.
    with (
        serving.listen("0.0.0.0", 8765) as listener,
        serving.serving_in_thread(Starlette(routes=[Route("/", snapshot)])) as url,
    ):
        _ACCESS.write_text(f"{url.removeprefix('http://')} {credential}")
        serving.serve(app, listener)


def collect() -> None:
    """Fetches the snapshot from the running `serve`, and saves it for the verifier."""
    address, credential = _ACCESS.read_text().split()
    with closing(http.client.HTTPConnection(address, timeout=35)) as connection:
        connection.request("GET", "/", headers={"Authorization": credential})
        response = connection.getresponse()
        if response.status != 200:
            sys.exit(f"The world gave no snapshot: HTTP {response.status}.")
        with SNAPSHOT.open("wb") as file:
            shutil.copyfileobj(response, file)


if __name__ == "__main__":
    {"serve": serve, "collect": collect}[sys.argv[1]]()
