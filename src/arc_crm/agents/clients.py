"""Clients of the server of many episodes, for trainers that speak HTTP."""

import json
import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NoReturn, Self, TypeVar
from urllib.parse import urlencode, urlsplit

import httpx2
from anyio import CancelScope, CapacityLimiter, to_thread

from arc_crm.agents.chat import Chat, known_memory
from arc_crm.agents.providers.wire import open_http
from arc_crm.agents.remote_episode import RemoteEpisode
from arc_crm.core.canonical import Record, excerpt
from arc_crm.core.errors import EpisodeError, InputError
from arc_crm.tasks.verdict import Verdict
from arc_crm.world.result import Result

T = TypeVar("T")

_MOST_REQUESTS_AT_ONCE = 64
_REFUSALS = (400, 401, 403)


class Client:
    """A client of a server that `arc-crm serve` started without a task. Any thread may use it.

    It raises InputError for a request that is refused, and EpisodeError if the server or an episode can't be reached.
    """

    def __init__(self, url: str, token: str | None = None, *, timeout: float = 120) -> None:
        """Takes the server's address and its token, which is by default that of `ARC_TOKEN`."""
        self._url = url.strip().rstrip("/")
        token = (token or os.environ.get("ARC_TOKEN", "")).strip()
        if urlsplit(self._url).scheme not in ("http", "https"):
            raise InputError(f"The server's address begins with http:// or https://, and {excerpt(url)} doesn't.")
        if not (token and token.isascii() and token.isprintable()):
            raise InputError("The client needs the server's token, in plain ASCII: pass `token`, or set ARC_TOKEN.")
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        limits = httpx2.Limits(max_keepalive_connections=_MOST_REQUESTS_AT_ONCE)
        self._http = open_http(partial(httpx2.Client, headers=headers, timeout=timeout, limits=limits), self._url)

    def __reduce__(self) -> NoReturn:
        raise TypeError("A client can't be pickled, since it holds the server's token. Make one in each process.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def tasks(self, suite: str | None = None, *, count: int | None = None, **filters: str | Sequence[str]) -> list[str]:
        """The ids of a suite's tasks, with the filters of `list_tasks`. The server's own jobs and secret apply."""
        given = {name: value for name, value in {"suite": suite, "count": count}.items() if value is not None}
        query = urlencode(given | filters, doseq=True)
        return [task["task_id"] for task in self._control("GET", f"/tasks?{query}")["tasks"]]

    def start(self, task_id: str) -> RemoteEpisode:
        """Starts a fresh episode of a task. `arc_crm.Chat` takes it as it takes a local one."""
        created = self._control("POST", "/episodes", json.dumps({"task_id": task_id}).encode())
        return RemoteEpisode(self._send, self._control, self._url, created)

    def close(self) -> None:
        """Closes the connections. Episodes that are still open stay on the server."""
        self._http.close()

    def _send(self, method: str, path: str, body: bytes | None) -> tuple[int, Record]:
        """Sends a request, and gives its status and JSON, whether or not it succeeded."""
        try:
            response = self._http.request(method, self._url + path, content=body)
            return response.status_code, response.json() if response.content else {}
        except httpx2.HTTPError as error:
            raise EpisodeError(f"The server at {self._url} didn't answer: {error}") from error
        except ValueError as error:
            raise EpisodeError(f"{self._url} is no server of arc-crm: its answer isn't JSON.") from error

    def _control(self, method: str, path: str, body: bytes | None = None) -> Record:
        """Sends a request that must succeed, and gives its JSON. Raises InputError or EpisodeError if it fails."""
        status, reply = self._send(method, path, body)
        if status < 300:
            return reply
        failure = reply.get("error") if isinstance(reply, dict) else None
        message = failure["message"] if isinstance(failure, dict) else f"The server answered with HTTP {status}."
        if status in _REFUSALS:
            raise InputError(message)
        raise EpisodeError(message)


class _InThread:
    """A way to await blocking functions, which a client shares with its episodes so that one limit holds for all."""

    def __init__(self) -> None:
        self._limiter = CapacityLimiter(_MOST_REQUESTS_AT_ONCE)

    async def __call__(self, function: Callable[..., T], /, *arguments: Any, **options: Any) -> T:
        return await to_thread.run_sync(partial(function, *arguments, **options), limiter=self._limiter)


class AsyncClient:
    """`Client`, for asyncio or Trio. Up to 64 requests are under way at once, and the others wait their turn."""

    def __init__(self, url: str, token: str | None = None, *, timeout: float = 120) -> None:
        self._client = Client(url, token, timeout=timeout)
        self._run = _InThread()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def tasks(
        self, suite: str | None = None, *, count: int | None = None, **filters: str | Sequence[str]
    ) -> list[str]:
        return await self._run(self._client.tasks, suite, count=count, **filters)

    async def start(self, task_id: str, *, max_turns: int | None = None, memory: str = "notebook") -> "AsyncEpisode":
        memory = known_memory(memory)
        chat = await self._run(lambda: Chat(self._client.start(task_id), max_turns=max_turns, memory=memory))
        return AsyncEpisode(self._run, chat)

    async def close(self) -> None:
        self._client.close()


class AsyncEpisode:
    """A remote episode with its conversation, made by `AsyncClient.start`.

    Read the conversation from `chat`, and play a turn with `step`.
    """

    def __init__(self, run: _InThread, chat: Chat) -> None:
        assert isinstance(chat.episode, RemoteEpisode)
        self._run, self._episode = run, chat.episode
        self.chat = chat
        self.id, self.url = chat.episode.id, chat.episode.url

    @property
    def brief(self) -> str:
        return self._episode.last_brief

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def step(self, message: Any) -> list[Record]:
        return await self._run(self.chat.step, message)

    async def call(self, name: str, arguments: Any = None) -> Result:
        return await self._run(self._episode.call, name, arguments)

    async def grade(self) -> Verdict:
        return await self._run(self._episode.grade)

    async def fork(self) -> Self:
        return type(self)(self._run, await self._run(self.chat.fork))

    async def close(self) -> None:
        # A rollout that is cancelled must still free its episode.
        with CancelScope(shield=True):
            await self._run(self._episode.close)
