"""A server in a thread of this process, through which a run's agents reach their episodes."""

import secrets
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

from arc_crm.core.errors import ToolError
from arc_crm.world.world import World


class LocalServer:
    """Serves worlds over HTTP from a thread, each under a URL of its own.

    Starts on first use, so that a run in Python alone opens no port. It ends with the process.
    """

    def __init__(self, surfaces: tuple[str, ...]) -> None:
        self._surfaces = surfaces
        self._worlds: dict[str, World] = {}
        self._url: str | None = None
        self._lock = threading.Lock()
        self._running = ExitStack()

    def _find(self, parameters: Mapping[str, Any]) -> World:
        if world := self._worlds.get(parameters["episode"]):
            return world
        raise ToolError("not_found", "There is no episode at this address.")

    @contextmanager
    def hosting(self, world: World) -> Iterator[str]:
        """Serves the world for the length of the block, and gives its URL."""
        from arc_crm.surfaces.app import build_app
        from arc_crm.surfaces.serving import serving_in_thread
        from arc_crm.surfaces.site import Site

        with self._lock:
            if self._url is None:
                app = build_app(Site(self._find, "/episodes/{episode}", self._surfaces))
                self._url = self._running.enter_context(serving_in_thread(app))
        episode = secrets.token_urlsafe(18)
        self._worlds[episode] = world
        try:
            yield f"{self._url}/episodes/{episode}"
        finally:
            del self._worlds[episode]
