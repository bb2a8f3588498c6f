"""The HTTP client under all four APIs' libraries, and how any of our clients reaches another machine."""

import asyncio
import ipaddress
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import httpx2

from arc_crm.agents.providers.bills import Bill, read_bill
from arc_crm.agents.providers.endpoint import Endpoint, shown
from arc_crm.agents.providers.faults import RequestFailed
from arc_crm.core.errors import InputError

T = TypeVar("T")


def open_http(make: Callable[..., T], url: str) -> T:
    """Makes an httpx client that takes its proxy and its certificates from the environment, as `url` needs them.

    Raises InputError if one that it needs can't be used.
    """
    try:
        make = partial(make, verify=httpx2.create_ssl_context(trust_env=url.lower().startswith("https:")))
    except OSError as error:
        file = os.environ.get("SSL_CERT_FILE")
        raise InputError(f"Can't read certificates from SSL_CERT_FILE, {file}: {error.strerror}.") from error
    proxy, named = _proxy_for(url)
    with suppress(ImportError, ValueError, httpx2.InvalidURL):
        return make(trust_env=bool(proxy))
    try:
        # httpx fails on any proxy that it can't use, also on a SOCKS one in ALL_PROXY that HTTPS_PROXY overrides.
        return make(trust_env=False, proxy=proxy)
    except ImportError as error:
        raise InputError(f"Can't use {named}: SOCKS needs `pip install socksio`. Or unset it.") from error
    except (ValueError, httpx2.InvalidURL) as error:
        raise InputError(f"Can't use {named}: it is not an http, https or socks5 address.") from error


def _proxy_for(url: str) -> tuple[str | None, str]:
    """The proxy that the environment sets for an address, if any, and its name in a message. httpx doesn't tell."""
    parts, proxies = urlsplit(url), getproxies()
    if not (_is_this_machine(parts.hostname or "") or proxy_bypass(parts.netloc.rpartition("@")[2])):
        for scheme in (parts.scheme, "all"):
            if found := proxies.get(scheme):
                proxy = found if "://" in found else f"http://{found}"
                return proxy, f"the proxy {shown(proxy)} in {scheme.upper()}_PROXY"
    return None, ""


def _is_this_machine(host: str) -> bool:
    """Whether no proxy could reach the host. httpx would ask one all the same."""
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


class Wire(httpx2.AsyncClient):
    """One conversation's HTTP client. It adds the base URL's query, bounds each request's time, and reads its bill.

    The bill is read from the bytes that arrive, since a library gives no usage with an error or a broken stream.
    """

    def __init__(self, endpoint: Endpoint) -> None:
        """Raises InputError if the environment's proxy or certificates are unusable."""
        open_http(partial(super().__init__, timeout=endpoint.request_timeout, follow_redirects=True), endpoint.url)
        self._endpoint = endpoint
        # A loop of its own, since each episode is played in a thread of its own.
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._has_run = False
        self.has_sent = False
        self.bills: list[Bill] = []
        """One for each response that reported any usage, until the caller has counted and cleared them."""

    @property
    def route(self) -> str:
        """The endpoint's address and any proxy for it, for a message about a failure, which may be the proxy's."""
        proxy, named = _proxy_for(self._endpoint.url)
        return f"{self._endpoint.address} (with {named})" if proxy else self._endpoint.address

    def run(self, request: Awaitable[T]) -> T:
        """Waits for a library's request. Raises RequestFailed if the whole of it outlasts the timeout.

        httpx's own timeout is for each read, so it never fires while a server sends blank lines.
        """
        self._has_run = True
        try:
            return self._runner.run(asyncio.wait_for(request, self._endpoint.request_timeout))
        except TimeoutError:
            raise self.timed_out() from None

    def timed_out(self) -> RequestFailed:
        return RequestFailed(f"no reply in {self._endpoint.request_timeout:g} s")

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        """Sends a library's request, and gives it the response once all of that has arrived."""
        if query := urlsplit(self._endpoint.url).query:
            request.url = httpx2.URL(f"{request.url}{'&' if request.url.query else '?'}{query}")
        self.has_sent = True
        options["stream"] = True
        response = await super().send(request, **options)
        received = bytearray()
        try:
            async for chunk in response.aiter_bytes():
                received += chunk
        finally:
            if bill := read_bill(self._endpoint, received.decode(errors="replace"), response.headers):
                self.bills.append(bill)
            await response.aclose()
        # What was received has been decoded already.
        response.headers.pop("content-encoding", None)
        return httpx2.Response(response.status_code, headers=response.headers, content=bytes(received), request=request)

    def close(self) -> None:
        # An unused client holds nothing, and may be in a thread whose own loop is running.
        if self._has_run:
            self._runner.run(self.aclose())
            self._runner.close()
