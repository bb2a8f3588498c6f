"""Checks `Host` and `Origin` on every route, so that a web page elsewhere can't reach a server on this machine."""

from collections.abc import Iterable

from starlette.types import ASGIApp, Receive, Scope, Send

from arc_crm.core.canonical import excerpt
from arc_crm.surfaces.site import error_response

_LOOPBACK = ("127.0.0.1", "localhost", "[::1]")


class Guard:
    """Middleware that answers 403 to a request for a host that isn't allowed, or from another origin.

    The loopback names are always allowed.
    """

    def __init__(self, app: ASGIApp, allowed_hosts: Iterable[str]) -> None:
        self._app = app
        self._allowed = {*_LOOPBACK, *(host.strip().lower() for host in allowed_hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (objection := self._objection(dict(scope["headers"]))):
            await error_response(403, "refused", objection)(scope, receive, send)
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
