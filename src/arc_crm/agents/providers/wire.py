"""The HTTP client under all four APIs' libraries, which does what must hold on every one of them."""

import asyncio
from collections.abc import Awaitable
from typing import Any, TypeVar
from urllib.parse import urlsplit

import httpx2

from arc_crm.agents.providers.bills import Bill, read_bill
from arc_crm.agents.providers.certificates import authorities_for
from arc_crm.agents.providers.endpoint import Endpoint
from arc_crm.agents.providers.proxies import proxy_for
from arc_crm.agents.providers.replies import RequestFailed
from arc_crm.core.errors import InputError

Answer = TypeVar("Answer")


class Wire(httpx2.AsyncClient):
    """One conversation's HTTP client. It adds the base URL's query, bounds each request's time, and reads its bill.

    The bill is read from the bytes that arrive, since a library gives no usage with an error or a broken stream.
    """

    def __init__(self, endpoint: Endpoint) -> None:
        """Raises InputError if the environment's proxy or certificates are unusable."""
        proxy = proxy_for(endpoint.url)
        try:
            super().__init__(
                trust_env=False,
                proxy=proxy.url if proxy else None,
                verify=authorities_for(endpoint.url),
                timeout=endpoint.request_timeout,
                follow_redirects=True,
            )
        except ImportError as error:
            raise InputError(f"Can't use {proxy}: SOCKS needs `pip install socksio`. Or unset it.") from error
        except ValueError as error:
            raise InputError(f"Can't use {proxy}: it is not an http, https or socks5 address.") from error
        self._endpoint = endpoint
        # A loop of its own, since each episode is played in a thread of its own.
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._has_run = False
        self.has_sent = False
        self.bills: list[Bill] = []
        """One for each response that reported any usage, until the caller has counted and cleared them."""

    def run(self, request: Awaitable[Answer]) -> Answer:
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
