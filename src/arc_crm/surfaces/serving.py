"""Running the application under uvicorn, in the foreground or in a thread."""

import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp

from arc_crm.core.errors import EpisodeError, InputError


def listen(host: str, port: int) -> socket.socket:
    """Opens a listening socket. Call it before anything else is made, so that a busy port changes nothing."""
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.socket(family, kind, protocol)
    except (OSError, UnicodeError) as error:
        raise InputError(f"Can't listen on {host}: {error}.") from error
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
        listener.listen(2048)
    except OSError as error:
        listener.close()
        raise InputError(f"Can't listen on {host} port {port}: {error.strerror}.") from error
    return listener


def url_of(listener: socket.socket) -> str:
    """The URL at which this machine reaches the listener. A wildcard address is given as the loopback one."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _server(app: ASGIApp) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        ws="none",
        # Longer than a model thinks, so that a connection is rarely closed just as it is reused.
        timeout_keep_alive=600,
        timeout_graceful_shutdown=3,
    )
    return uvicorn.Server(config)


def serve(app: ASGIApp, listener: socket.socket) -> None:
    _server(app).run([listener])


@contextmanager
def serving_in_thread(app: ASGIApp) -> Iterator[str]:
    """Serves the application from a thread, on a free port of the loopback address. Gives the URL."""
    server = _server(app)
    with listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            while not server.started:
                if not thread.is_alive():
                    raise EpisodeError("The local server failed to start.")
                time.sleep(0.005)
            yield url_of(listener)
        finally:
            server.should_exit = True
            thread.join()
