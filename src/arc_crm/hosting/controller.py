"""The server of many episodes. The controller's routes need the token, and an agent's need only its episode's id."""

import re
import secrets
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from weakref import WeakValueDictionary

from anyio import CapacityLimiter, to_thread
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from arc_crm.catalog.catalog import Catalog
from arc_crm.catalog.suites import FILTERS, Filters, default_suite, select
from arc_crm.core.canonical import Record, excerpt
from arc_crm.core.errors import ArcCrmError, EpisodeError, InputError, ToolError
from arc_crm.hosting.controller_openapi import controller_openapi
from arc_crm.hosting.episode import Episode
from arc_crm.hosting.pool import EpisodePool
from arc_crm.surfaces.app import build_app
from arc_crm.surfaces.site import Site, error_response, json_response, read_body, rows_in
from arc_crm.tasks.task import Task
from arc_crm.world.limits import parse_json
from arc_crm.world.machine import machine_fault
from arc_crm.world.snapshot import INTERNAL

_PREFIX = "/episodes/{episode}"
_UNDER_AN_EPISODE = re.compile("/+episodes/+(?P<episode>[^/]+)/*(?P<rest>.*)", re.DOTALL)
_ALWAYS_SERVED = ("", "fork", "grade", "state", "health")
"""The routes under an episode that make no call, among them all of the controller's."""
_MOST_LOADING = 4
_MOST_LISTED = 10_000
_IDLE_TASKS_KEPT = 32
_IDLE_ROWS_KEPT = 40_000
"""About two large companies. Each takes 20 MB, and lengthens the pause of every full garbage collection."""
Handler = Callable[[Request], Awaitable[Response]]


def _unavailable(cause: str) -> Response:
    return error_response(503, "unavailable", f"The server can't do that now: {cause}. Nothing was changed.")


def _refusal(error: Exception) -> Response | None:
    """The 503 reply to an error that the machine caused. None for any other error."""
    cause = machine_fault(error)
    return _unavailable(cause) if cause else None


async def _description(request: Request) -> Response:
    return json_response(controller_openapi())


def _listed(catalog: Catalog, query: QueryParams) -> list[Record]:
    """Describes the tasks that a query of `/tasks` selects."""
    if unknown := [name for name in query if name not in ("suite", "count", *FILTERS)]:
        raise InputError(f"There is no filter {excerpt(unknown[0])}. There are: suite, count, {', '.join(FILTERS)}.")
    count = query.get("count", "").strip()
    if count and not (re.fullmatch("[0-9]{1,9}", count) and int(count) <= _MOST_LISTED):
        raise InputError(f"The count is a whole number up to {_MOST_LISTED:,}, not {excerpt(count)}.")
    filters = Filters(*map(query.getlist, FILTERS))
    suite = query.get("suite") or default_suite(catalog, filters)
    task_ids = select(catalog, suite, int(count) if count else None, filters)
    return [catalog.instance(task_id).described for task_id in task_ids]


class _Controller:
    """The routes that list tasks, and that start, inspect, fork, grade and delete episodes."""

    def __init__(self, pool: EpisodePool, catalog: Catalog, token: str) -> None:
        self._pool = pool
        self._catalog = catalog
        self._token = token.encode()
        self._tasks: WeakValueDictionary[str, Task] = WeakValueDictionary()
        self._recent: deque[Task] = deque(maxlen=_IDLE_TASKS_KEPT)
        # Python runs one thread at a time, so a second generator would only take turns from the live episodes.
        self._generator = CapacityLimiter(1)
        self.routes = [
            Route("/openapi.json", _description),
            Route("/tasks", self._guarded(self._list)),
            Route("/episodes", self._guarded(self._create), methods=["POST"]),
            Route("/episodes", self._guarded(self._count), methods=["GET"]),
            Route(f"{_PREFIX}/fork", self._guarded(self._fork), methods=["POST"]),
            Route(f"{_PREFIX}/grade", self._guarded(self._grade), methods=["GET", "POST"]),
            Route(f"{_PREFIX}/state", self._guarded(self._state)),
            Route(_PREFIX, self._guarded(self._describe)),
            Route(_PREFIX, self._guarded(self._delete), methods=["DELETE"]),
        ]

    def _guarded(self, handler: Handler) -> Handler:
        """Wraps a handler so that it needs the token, and bad input or a fault of the machine gets an error reply."""

        async def guarded(request: Request) -> Response:
            scheme, _, token = request.headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not secrets.compare_digest(token.strip().encode("latin-1"), self._token):
                message = "This route is the controller's, and needs its bearer token."
                return error_response(401, "refused", message, {"WWW-Authenticate": "Bearer"})
            try:
                return await handler(request)
            except InputError as error:
                return _refusal(error) or error_response(400, "invalid", str(error))
            except (OSError, MemoryError) as error:
                return _refusal(error) or _unavailable(str(error))

        return guarded

    def _load(self, task_id: str) -> Task:
        """The task, generated if it isn't in memory. The latest few are kept even while they have no episode."""
        if (task := self._tasks.get(task_id)) is None:
            task = self._tasks[task_id] = self._catalog.load(task_id)
            # This loads the seed into SQLite now, and leaves a copy of it idle for the first episode.
            Episode(task).close()
            self._recent.append(task)
            while len(self._recent) > 1 and sum(rows_in(each.blueprint) for each in self._recent) > _IDLE_ROWS_KEPT:
                self._recent.popleft()
        return task

    async def _added(self, request: Request, make: Callable[[], Episode], task_id: str) -> Response:
        """Adds the episode that `make` gives to the pool, and replies with its id and URL. A full pool gives 429."""
        try:
            episode_id = await to_thread.run_sync(self._pool.add, make)
        except ToolError as error:
            return error_response(429, error.code, error.message)
        url = f"{request.base_url}episodes/{episode_id}/"
        return json_response({"id": episode_id, "task_id": task_id, "url": url}, 201, {"Location": url})

    def _requested_task_id(self, content: bytes) -> str:
        body = parse_json(content)
        if not (isinstance(body, dict) and list(body) == ["task_id"] and isinstance(body["task_id"], str)):
            raise InputError('The body takes one field, as in {"task_id": "arc-crm-001"}.')
        return self._catalog.instance(body["task_id"]).task_id

    async def _create(self, request: Request) -> Response:
        task_id = await to_thread.run_sync(self._requested_task_id, await read_body(request))
        task = self._tasks.get(task_id) or await to_thread.run_sync(self._load, task_id, limiter=self._generator)
        return await self._added(request, lambda: Episode(task), task_id)

    async def _count(self, request: Request) -> Response:
        pool = self._pool
        await to_thread.run_sync(pool.unload_idle)
        on_disk = 0 if pool.shelf is None else len(pool.shelf.ids)
        counts = {"live": len(pool), "max_episodes": pool.most, "on_disk": on_disk}
        return json_response(counts | {"memory_mib": round(pool.mib, 1), "max_memory_mib": pool.most_mib})

    async def _list(self, request: Request) -> Response:
        return json_response({"tasks": await to_thread.run_sync(_listed, self._catalog, request.query_params)})

    async def _describe(self, request: Request) -> Response:
        episode = self._pool.get(request.path_params["episode"])
        task = {"task_id": episode.task_id, "brief": episode.brief, "budget": episode.budget}
        return json_response(task | {"tools": episode.tools()})

    async def _state(self, request: Request) -> Response:
        episode = self._pool.get(request.path_params["episode"])

        def state() -> Record:
            return {"done": episode.done, "answered": episode.answered, "reads_left": episode.reads_left}

        return json_response(await to_thread.run_sync(state))

    async def _fork(self, request: Request) -> Response:
        episode = self._pool.get(request.path_params["episode"])
        return await self._added(request, episode.fork, episode.task_id)

    async def _grade(self, request: Request) -> Response:
        episode_id = request.path_params["episode"]
        episode = self._pool.get(episode_id)
        if self._pool.is_cut_off(episode_id) and not await to_thread.run_sync(lambda: episode.done):
            raise EpisodeError("The agent's last request was refused for want of memory, so there is no verdict yet.")
        return json_response((await to_thread.run_sync(episode.grade)).to_dict())

    async def _delete(self, request: Request) -> Response:
        await to_thread.run_sync(self._pool.delete, request.path_params["episode"])
        return Response(status_code=204)


def build_host(
    pool: EpisodePool, catalog: Catalog, token: str, surfaces: tuple[str, ...], allowed_hosts: Iterable[str]
) -> ASGIApp:
    """The server's app: the controller's routes, and each episode's surfaces under `/episodes/{episode}`."""
    site = Site(lambda parameters: pool.get(parameters["episode"]).world, _PREFIX, surfaces)
    app = build_app(site, allowed_hosts, _Controller(pool, catalog, token).routes)
    # Loading takes memory before it can be counted.
    loading = CapacityLimiter(_MOST_LOADING)

    async def obstacle(episode_id: str, is_agents: bool) -> Response | None:
        """Makes the episode ready, off the event loop. Gives the reply if the request can't go on."""
        try:
            if not pool.is_ready(episode_id):
                await to_thread.run_sync(pool.make_ready, episode_id, limiter=loading)
        except ToolError:
            # The route says that there is no such episode, after it has checked any token.
            return None
        except (ArcCrmError, OSError) as error:
            message = "This episode's files are damaged. `arc-crm grade` on its folder says how."
            return _refusal(error) or error_response(500, INTERNAL, message)
        if is_agents and not pool.may_grow(episode_id):
            # With this code our clients raise an error, and don't show the model a failed call.
            message = "The server's memory is at its cap. Nothing was changed. Try again once episodes are deleted."
            return error_response(429, INTERNAL, message)
        return None

    async def serving(scope: Scope, receive: Receive, send: Send) -> None:
        """Serves a request, and keeps any episode that it is for in memory meanwhile."""
        found = _UNDER_AN_EPISODE.fullmatch(scope.get("path", ""))
        if found is None or (scope.get("method") == "DELETE" and not found["rest"]):
            return await app(scope, receive, send)
        is_agents = found["rest"] not in _ALWAYS_SERVED
        with pool.serving(found["episode"]):
            return await (await obstacle(found["episode"], is_agents) or app)(scope, receive, send)

    return serving
