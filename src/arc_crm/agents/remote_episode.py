"""An episode that lives on the server of many episodes, with the methods of a local one."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any, NoReturn, Self

from arc_crm.agents.connection import as_json, failed_early, result_of, tool_route
from arc_crm.core.canonical import Record, copy_json, excerpt
from arc_crm.core.errors import ToolError
from arc_crm.tasks.verdict import VERDICT, Verdict
from arc_crm.world.limits import MAX_REQUEST_BYTES, TOO_LARGE, require_within_limits
from arc_crm.world.result import Result
from arc_crm.world.snapshot import NEXT_SHIFT

Send = Callable[[str, str, bytes | None], tuple[int, Record]]
"""Takes the method, the path and the body. Gives the status and the JSON."""
_LOST_ON_THE_WAY = re.compile("[\0\n\ud800-\udfff]|(?<![^/])/")
"""What a route or a command line can't carry. A server takes slashes in a row for one. No tool's name has any."""


class RemoteEpisode:
    """An episode on a server, made by `Client.start`. Closing it frees it on the server."""

    def __init__(self, send: Send, control: Callable[[str, str], Record], server: str, created: Record) -> None:
        self._send, self._control, self._server = send, control, server
        self.id: str = created["id"]
        self._path = f"/episodes/{self.id}"
        self.url = f"{server}{self._path}/"
        """The episode's own address, which is all that an agent needs. It leads to no verdict."""
        described = control("GET", self._path)
        self.last_brief: str = described["brief"]
        """As the server last gave it."""
        self.shifts: int = described["shifts"]
        self._shift = 1
        self.task_id: str = described["task_id"]
        self.budget: int | None = described["budget"]
        self._tools: list[Record] = described["tools"]
        self._reads_left: int | None = self.budget
        """As the server last gave it, for when the episode has been closed."""
        self._is_closed = False

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "A remote episode can't be pickled or copied, since it holds the server's token. "
            "`fork` copies it on the server, and its `url` lets another process play it."
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _state(self, name: str) -> Any:
        # It is asked for each time, since an agent with the `url` may have gone on.
        return self._control("GET", f"{self._path}/state")[name]

    @property
    def brief(self) -> str:
        if self.shifts > 1 and not self._is_closed:
            self.last_brief = self._control("GET", self._path)["brief"]
        return self.last_brief

    @property
    def shift(self) -> int:
        if self.shifts > 1 and not self._is_closed:
            self._shift = self._state("shift")
        return self._shift

    @property
    def done(self) -> bool:
        return self._is_closed or bool(self._state("done"))

    @property
    def answered(self) -> bool:
        return bool(self._state("answered"))

    @property
    def reads_left(self) -> int | None:
        if not self._is_closed:
            left: int | None = self._state("reads_left")
            self._reads_left = left
        return self._reads_left

    def tools(self) -> list[Record]:
        return copy_json(self._tools)

    def call(self, name: str, arguments: Any = None) -> Result:
        """Calls a tool, with arguments as a mapping or JSON text. An agent's mistake is a failed result, not raised."""
        if self._is_closed:
            return failed_early(ToolError("closed", "The episode is over."), self._reads_left)
        try:
            result = call_by_route(self._post, name, arguments)
        except ToolError as error:
            return failed_early(error, self.reads_left)
        self._reads_left, self.last_brief = result.reads_left, result.data.get(NEXT_SHIFT, self.last_brief)
        return result

    def _post(self, name: str, arguments: bytes) -> Record:
        status, body = self._send("POST", self._path + tool_route(name), arguments)
        if status == 404:
            # It raises if it is the episode that is gone, which is not the agent's mistake.
            self._state("done")
        return body

    def grade(self) -> Verdict:
        return VERDICT.from_plain(self._control("GET", f"{self._path}/grade"))

    def fork(self) -> Self:
        """An independent copy of the episode as it stands, on the same server."""
        return type(self)(self._send, self._control, self._server, self._control("POST", f"{self._path}/fork"))

    def close(self) -> None:
        if not self._is_closed:
            self._is_closed = True
            # One that has expired is gone already.
            self._send("DELETE", self._path, None)


def call_by_route(post: Callable[[str, bytes], Record], name: object, arguments: Any) -> Result:
    """Makes a call whose tool is named in a URL, so that it gives what a local call gives.

    `post` takes the name and the body. Raises ToolError if the call is over a limit.
    """
    routed = _LOST_ON_THE_WAY.sub("?", name.strip()[:200] if isinstance(name, str) else excerpt(name))
    reply = post(routed, _body(arguments))
    error = reply.get("error")
    if error and error["code"] == "not_found":
        # The server quotes the name that reached it.
        error["message"] = error["message"].replace(excerpt(routed), excerpt(name), 1)
    return result_of(reply)


def _body(arguments: Any) -> bytes:
    if arguments is None or isinstance(arguments, str):
        body = as_json(arguments)
    elif isinstance(arguments, bytes):
        body = arguments
    else:
        require_within_limits(arguments)
        body = as_json(json.dumps(arguments, ensure_ascii=False, default=_plain))
    if len(body) > MAX_REQUEST_BYTES:
        raise ToolError("limit", TOO_LARGE)
    return body


def _plain(value: object) -> object:
    return dict(value) if isinstance(value, Mapping) else str(value)
