"""Opening a connection to an episode on the chosen surface."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from arc_crm.agents.connection import CliConnection, Connection, PythonConnection, RestConnection
from arc_crm.agents.web_connection import WebConnection
from arc_crm.hosting.local import LocalServer
from arc_crm.world.world import World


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
    if surface == "mcp":
        from arc_crm.agents.mcp_connection import McpConnection

        return McpConnection(world, url)
    kinds: dict[str, type[Connection]] = {
        "cli": CliConnection,
        "rest": RestConnection,
        "web": WebConnection,
        "any": RestConnection,
    }
    return kinds[surface](world, url)
