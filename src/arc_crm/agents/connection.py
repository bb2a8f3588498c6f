"""An agent's end of a surface. All of them look alike, and none leads to the key or a verdict."""

import json
import os
import subprocess
import sys
from abc import ABC, abstractmethod
from typing import Any
from urllib.parse import quote

from arc_crm.agents.browser import fetch
from arc_crm.agents.meter import Meter
from arc_crm.agents.transcript import Transcript
from arc_crm.agents.usage import read_usage
from arc_crm.client import tool
from arc_crm.core.canonical import Record
from arc_crm.core.errors import EpisodeError, ToolError
from arc_crm.world.result import Failure, Result
from arc_crm.world.snapshot import INTERNAL
from arc_crm.world.world import World


class Connection(ABC):
    """What an agent is handed: `brief`, `tools()`, `call()`, `done`, `reads_left` and `report_usage()`.

    On a network it also has a `url`.
    """

    def __init__(self, world: World, url: str = "") -> None:
        self._world = world
        self.url = url
        self.brief = world.brief.text
        self._meter = Meter(Transcript())

    @property
    def done(self) -> bool:
        """Whether the episode is over, as it is after the answer or at the world's limit on calls."""
        return self._world.done

    @property
    def answered(self) -> bool:
        """Whether the agent has submitted its answer."""
        return self._world.answered

    @property
    def reads_left(self) -> int | None:
        """How many reads the budget still allows, or None where reads aren't counted. Asking is free."""
        return self._world.reads_left

    def tools(self) -> list[Record]:
        """The name, description and input schema of each tool on offer."""
        return [each.describe() for each in self._world.blueprint.tools]

    @abstractmethod
    def call(self, name: str, arguments: Any = None) -> Result:
        """Calls a tool, with arguments as a mapping or as JSON text. An agent's mistake is a failed result."""

    def report_usage(self, **usage: float | None) -> None:
        """Adds to what the episode has used: any of `input_tokens`, `cached_tokens`, `output_tokens`,
        `reasoning_tokens` and `cost`. At the run's cap on cost, it ends the episode by raising."""
        self._meter.count(read_usage(usage))
        if not self.done:
            self._meter.between_own_turns()

    @property
    def _has_called(self) -> bool:
        """Whether any call has reached the world."""
        with self._world.viewing() as store:
            return bool(store.journal.trace)

    def close(self) -> None:  # noqa: B027
        """Frees what the connection holds open. Most hold nothing."""


def failed_early(error: ToolError, reads_left: int | None) -> Result:
    """The result of a call that never reached the world. Like any other, it says how many reads are left."""
    result = Result.failed(error)
    return result if reads_left is None else Result(result.data | {"reads_left": reads_left}, result.error)


def result_of(body: Record) -> Result:
    """The result that a server's JSON reply stands for. Raises EpisodeError if it reports an internal error."""
    error = body.get("error")
    if error and error["code"] == INTERNAL:
        raise EpisodeError(error["message"])
    return Result(body, Failure(error["code"], error["message"]) if error else None)


def as_json(arguments: Any) -> bytes:
    """A call's arguments as the body of a request. Text is taken to be JSON already, and None is `{}`."""
    if arguments is None:
        arguments = {}
    text = arguments if isinstance(arguments, str) else json.dumps(arguments, default=str)
    return text.encode(errors="backslashreplace")


def tool_route(name: str) -> str:
    """The path of a tool's REST route. A dot is escaped too, or a name such as ".." would lead to another route."""
    return "/api/v1/tools/" + quote(name, safe="", errors="backslashreplace").replace(".", "%2E")


class PythonConnection(Connection):
    """Calls the world directly, in this process."""

    def call(self, name: str, arguments: Any = None) -> Result:
        return self._world.call(name, arguments, "python")


class RestConnection(Connection):
    """Posts each call to the episode's REST API."""

    def call(self, name: str, arguments: Any = None) -> Result:
        return result_of(fetch(self.url + tool_route(name[:200]), as_json(arguments), "application/json").json())


class CliConnection(Connection):
    """Makes each call by running the `tool` command."""

    def call(self, name: str, arguments: Any = None) -> Result:
        finished = self.run_client([name, "-"], as_json(arguments))
        if finished.returncode not in (0, 1):
            raise EpisodeError(f"The tool client failed: {finished.stderr.decode(errors='replace').strip()}")
        return result_of(json.loads(finished.stdout))

    def run_client(
        self, arguments: list[str], stdin: bytes = b"", cwd: str | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        """Runs the `tool` command against this episode, from the very file that the agent's container ships."""
        command = [sys.executable, "-I", "-S", tool.__file__, *arguments]
        environment = {**os.environ, "ARC_URL": self.url}
        return subprocess.run(command, input=stdin, capture_output=True, env=environment, cwd=cwd, check=False)
