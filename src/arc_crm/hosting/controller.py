"""The server of many episodes. The controller's routes need the token, and an agent's need only its episode's id."""

import re
import secrets
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Any, get_type_hints
from weakref import WeakValueDictionary

from anyio import CapacityLimiter, to_thread
from pydantic import BaseModel, TypeAdapter, ValidationError, computed_field
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from arc_crm._version import __version__
from arc_crm.catalog.catalog import Catalog
from arc_crm.catalog.suites import FILTERS, Filters, default_suite, select
from arc_crm.core.canonical import Record, excerpt
from arc_crm.core.errors import ArcCrmError, EpisodeError, InputError, ToolError
from arc_crm.hosting.episode import Episode
from arc_crm.hosting.pool import EpisodePool
from arc_crm.surfaces.app import build_app, failure_reply
from arc_crm.surfaces.openapi import FAILURE, as_json_content
from arc_crm.surfaces.site import Site, error_response, json_response, present_of, read_body, rows_in
from arc_crm.tasks.task import Task
from arc_crm.tasks.verdict import Verdict
from arc_crm.world.limits import parse_json
from arc_crm.world.machine import machine_fault
from arc_crm.world.result import Failure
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
_QUERY: dict[str, Any] = {"suite": str, "count": int, **dict.fromkeys(FILTERS, list[str])}
"""The parameters of `/tasks`."""


class StartRequest(BaseModel, extra="forbid"):
    task_id: str


class StartedEpisode(BaseModel):
    id: str
    task_id: str
    url: str


class ListedTask(BaseModel):
    task_id: str
    workflow: str
    tier: str
    twists: list[str]


class TaskList(BaseModel):
    tasks: list[ListedTask]


class EpisodeCounts(BaseModel):
    live: int
    max_episodes: int
    on_disk: int
    memory_mib: float
    max_memory_mib: int


class EpisodeTask(BaseModel):
    task_id: str
    brief: str
    budget: int | None
    shifts: int
    tools: list[Record]


class EpisodeState(BaseModel):
    done: bool
    answered: bool
    reads_left: int | None
    shift: int


@dataclass(frozen=True)
class FullVerdict(Verdict):
    """How an episode is judged. A workflow's has `milestones`, and an assignment's has `items`, `cases` and `net`."""

    progress = computed_field(vars(Verdict)["progress"])
    shaped_reward = computed_field(vars(Verdict)["shaped_reward"])
    cases_right = computed_field(vars(Verdict)["cases_right"])
    signed_off = computed_field(vars(Verdict)["signed_off"])
    net_by_shift = computed_field(vars(Verdict)["net_by_shift"])


class _Operation:
    """One of the controller's routes. Its handler's return type is the model of its reply, here and in OpenAPI."""

    def __init__(
        self, method: str, path: str, handler: Callable[[Request], Awaitable[Any]], status: int, description: str
    ) -> None:
        self.method, self.path, self.handler, self.status, self.description = method, path, handler, status, description
        self.reply: TypeAdapter[Any] = TypeAdapter(get_type_hints(handler)["return"])

    async def respond(self, request: Request) -> Response:
        reply = await self.handler(request)
        if reply is None:
            return Response(status_code=self.status)
        headers = {"Location": reply.url} if isinstance(reply, StartedEpisode) else None
        return json_response(self.reply.dump_python(reply), self.status, headers)


def _openapi(operations: list[_Operation]) -> Record:
    """The OpenAPI document of the controller's routes. Each episode describes its own tools, under its `url`."""
    models: dict[object, TypeAdapter[Any]] = {operation: operation.reply for operation in operations}
    models["body"] = TypeAdapter(StartRequest)
    schemas, shared = TypeAdapter.json_schemas(
        [(key, "serialization", model) for key, model in models.items()], ref_template="#/components/schemas/{model}"
    )
    content = {key: as_json_content(schema) for (key, _), schema in schemas.items()}
    paths: Record = {}
    for operation in operations:
        success = {"description": "Done."} | ({} if operation.status == 204 else {"content": content[operation]})
        failure = {"description": "A failure.", "content": as_json_content(FAILURE)}
        item = paths.setdefault(operation.path.replace("{episode}", "{id}"), {})
        item[operation.method.lower()] = {
            "operationId": operation.handler.__name__,
            "description": operation.description,
            "responses": {str(operation.status): success, "default": failure},
        }
        if operation.path.startswith(_PREFIX):
            item["parameters"] = [{"name": "id", "in": "path", "required": True, "schema": {"type": "string"}}]
    paths["/episodes"]["post"]["requestBody"] = {"required": True, "content": content["body"]}
    paths["/tasks"]["get"]["parameters"] = [
        {"name": name, "in": "query", "schema": TypeAdapter(kind).json_schema()} for name, kind in _QUERY.items()
    ]
    return {
        "openapi": "3.1.0",
        "info": {"title": "arc-crm: the controller", "version": __version__},
        "security": [{"token": []}],
        "paths": paths,
        "components": {"schemas": shared["$defs"], "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


def _unavailable(cause: str) -> Response:
    return error_response(503, "unavailable", f"The server can't do that now: {cause}. Nothing was changed.")


def _refusal(error: Exception) -> Response | None:
    """The 503 reply to an error that the machine caused. None for any other error."""
    cause = machine_fault(error)
    return _unavailable(cause) if cause else None


def _listed(catalog: Catalog, query: QueryParams) -> TaskList:
    """Describes the tasks that a query of `/tasks` selects."""
    if unknown := [name for name in query if name not in _QUERY]:
        raise InputError(f"There is no filter {excerpt(unknown[0])}. There are: {', '.join(_QUERY)}.")
    count = query.get("count", "").strip()
    if count and not (re.fullmatch("[0-9]{1,9}", count) and int(count) <= _MOST_LISTED):
        raise InputError(f"The count is a whole number up to {_MOST_LISTED:,}, not {excerpt(count)}.")
    filters = Filters(*map(query.getlist, FILTERS))
    suite = query.get("suite") or default_suite(catalog, filters)
    task_ids = select(catalog, suite, int(count) if count else None, filters)
    return TaskList(tasks=[ListedTask(**catalog.instance(task_id).described) for task_id in task_ids])


class _Full(Exception):
    """The pool has no room for another episode."""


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
        operations = [
            _Operation("GET", "/tasks", self.tasks, 200, "The tasks of a suite."),
            _Operation("POST", "/episodes", self.start, 201, "Starts an episode. Give an agent its `url`."),
            _Operation("GET", "/episodes", self.count, 200, "The episodes in memory and on disk, and the caps."),
            _Operation("POST", f"{_PREFIX}/fork", self.fork, 201, "Copies the episode at this step."),
            _Operation("GET", f"{_PREFIX}/grade", self.grade, 200, "The verdict so far."),
            _Operation("GET", f"{_PREFIX}/state", self.state, 200, "Whether the episode is over."),
            _Operation("GET", _PREFIX, self.describe, 200, "The episode's task, brief, budget and tools."),
            _Operation("DELETE", _PREFIX, self.delete, 204, "Deletes the episode, from disk too."),
        ]
        description = Route("/openapi.json", lambda _: json_response(_openapi(operations)))
        self.routes = [description, *map(self._guarded, operations)]

    def _guarded(self, operation: _Operation) -> Route:
        """An operation's route. It needs the token, and bad input or a fault of the machine gets an error reply."""

        async def guarded(request: Request) -> Response:
            scheme, _, token = request.headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer" or not secrets.compare_digest(token.strip().encode("latin-1"), self._token):
                message = "This route is the controller's, and needs its bearer token."
                return error_response(401, "refused", message, {"WWW-Authenticate": "Bearer"})
            try:
                return await operation.respond(request)
            except InputError as error:
                return _refusal(error) or error_response(400, "invalid", str(error))
            except _Full as error:
                return error_response(429, "limit", str(error))
            except (OSError, MemoryError) as error:
                return _refusal(error) or _unavailable(str(error))

        # A trainer may ask for a verdict with either method.
        also = ["POST"] if operation.handler == self.grade else []
        return Route(operation.path, guarded, methods=[operation.method, *also])

    def _load(self, task_id: str) -> Task:
        """The task, generated if it isn't in memory. The latest few are kept even while they have no episode."""
        if (task := self._tasks.get(task_id)) is None:
            task = self._tasks[task_id] = self._catalog.load(task_id)
            # This loads the seed into SQLite now, and leaves a copy of it idle for the first episode.
            Episode(task).close()
            self._recent.append(task)
            while len(self._recent) > 1 and sum(rows_in(kept.blueprint) for kept in self._recent) > _IDLE_ROWS_KEPT:
                self._recent.popleft()
        return task

    async def _added(self, request: Request, make: Callable[[], Episode], task_id: str) -> StartedEpisode:
        """Adds the episode that `make` gives to the pool."""
        try:
            episode_id = await to_thread.run_sync(self._pool.add, make)
        except ToolError as error:
            raise _Full(error.message) from error
        return StartedEpisode(id=episode_id, task_id=task_id, url=f"{request.base_url}episodes/{episode_id}/")

    def _requested_task_id(self, content: bytes) -> str:
        try:
            body = StartRequest.model_validate(parse_json(content))
        except ValidationError:
            raise InputError('The body takes one field, as in {"task_id": "arc-crm-001"}.') from None
        return self._catalog.instance(body.task_id).task_id

    async def start(self, request: Request) -> StartedEpisode:
        task_id = await to_thread.run_sync(self._requested_task_id, await read_body(request))
        task = self._tasks.get(task_id) or await to_thread.run_sync(self._load, task_id, limiter=self._generator)
        return await self._added(request, lambda: Episode(task), task_id)

    async def count(self, request: Request) -> EpisodeCounts:
        pool = self._pool
        await to_thread.run_sync(pool.unload_idle)
        on_disk, mib = 0 if pool.shelf is None else len(pool.shelf.ids), round(pool.mib, 1)
        return EpisodeCounts(
            live=len(pool), max_episodes=pool.most, on_disk=on_disk, memory_mib=mib, max_memory_mib=pool.most_mib
        )

    async def tasks(self, request: Request) -> TaskList:
        return await to_thread.run_sync(_listed, self._catalog, request.query_params)

    async def describe(self, request: Request) -> EpisodeTask:
        episode = self._pool.get(request.path_params["episode"])
        brief = (await present_of(episode.world)).brief
        return EpisodeTask(
            task_id=episode.task_id, brief=brief, budget=episode.budget, shifts=episode.shifts, tools=episode.tools()
        )

    async def state(self, request: Request) -> EpisodeState:
        episode = self._pool.get(request.path_params["episode"])
        return await to_thread.run_sync(lambda: EpisodeState.model_validate(episode, from_attributes=True))

    async def fork(self, request: Request) -> StartedEpisode:
        episode = self._pool.get(request.path_params["episode"])
        return await self._added(request, episode.fork, episode.task_id)

    async def grade(self, request: Request) -> FullVerdict:
        episode_id = request.path_params["episode"]
        episode = self._pool.get(episode_id)
        if self._pool.is_cut_off(episode_id) and not await to_thread.run_sync(lambda: episode.done):
            raise EpisodeError("The agent's last request was refused for want of memory, so there is no verdict yet.")
        return FullVerdict(**vars(await to_thread.run_sync(episode.grade)))

    async def delete(self, request: Request) -> None:
        await to_thread.run_sync(self._pool.delete, request.path_params["episode"])


def build_host(
    pool: EpisodePool, catalog: Catalog, token: str, surfaces: tuple[str, ...], allowed_hosts: Iterable[str]
) -> ASGIApp:
    """The server's app: the controller's routes, and each episode's surfaces under `/episodes/{episode}`."""
    site = Site(lambda parameters: pool.get(parameters["episode"]).world, _PREFIX, surfaces)
    app = build_app(site, allowed_hosts, _Controller(pool, catalog, token).routes)
    # Loading takes memory before it can be counted.
    loading = CapacityLimiter(_MOST_LOADING)

    async def obstacle(request: Request, episode_id: str, is_agents: bool) -> Response | None:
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
            return await failure_reply(site, request, 429, Failure(INTERNAL, message))
        return None

    async def serving(scope: Scope, receive: Receive, send: Send) -> None:
        """Serves a request, and keeps any episode that it is for in memory meanwhile."""
        found = _UNDER_AN_EPISODE.fullmatch(scope.get("path", ""))
        if found is None or (scope.get("method") == "DELETE" and not found["rest"]):
            return await app(scope, receive, send)
        is_agents = found["rest"] not in _ALWAYS_SERVED
        with pool.serving(found["episode"]):
            return await (await obstacle(Request(scope), found["episode"], is_agents) or app)(scope, receive, send)

    return serving
