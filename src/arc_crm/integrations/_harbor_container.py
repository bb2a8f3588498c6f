"""The CRM of a Harbor trial, as the `tool` client in the agent's container shows it."""

import asyncio
import base64
import json
import re
import shlex
from typing import TYPE_CHECKING, Any

from arc_crm.agents.remote_episode import call_by_route
from arc_crm.core.canonical import Record
from arc_crm.core.errors import EpisodeError, ToolError
from arc_crm.core.redaction import redact
from arc_crm.world.result import Result
from arc_crm.world.snapshot import NEXT_SHIFT
from arc_crm.world.tools import SUBMIT_ANSWER

if TYPE_CHECKING:
    from harbor.environments.base import BaseEnvironment

_MOST_BYTES = 90_000
"""The largest call. Encoded, it fits in one argument of a command, and it is more than any tool accepts."""
_WAYS_IN = re.compile(r"\n## Reaching the CRM\n.*?\n`/opt/task` has [^\n]*\n?", re.DOTALL)
"""The part of a package's instruction that is for an agent with a shell."""
_ASK_IF_OVER = f"tool {SUBMIT_ANSWER} '{{'"
"""The world checks whether the episode is over before it reads the arguments, and traces no call that isn't JSON."""


class Container:
    """One trial's CRM. It is made in Harbor's loop, and used from a thread beside it."""

    def __init__(self, environment: "BaseEnvironment", instruction: str) -> None:
        self._environment = environment
        self._loop = asyncio.get_running_loop()
        self.task_name: str = environment.environment_name
        self.brief = _WAYS_IN.sub("", instruction, count=1)
        """The task's brief, and whatever the user had Harbor add to it."""
        self._added = "".join(_WAYS_IN.split(instruction, maxsplit=1)[1:])
        self.shift = 1
        self._shown = [instruction]
        self.abandoned = False
        self.answered = False
        self.done = False

    def _replies(self, *commands: str) -> list[Record]:
        """Runs commands in the container, and gives the JSON object that each prints."""
        if self.abandoned:
            raise EpisodeError("Harbor has ended the trial.")
        running = self._environment.exec("; echo ,; ".join(commands), timeout_sec=130)
        finished = asyncio.run_coroutine_threadsafe(running, self._loop).result()
        try:
            replies: list[Record] = json.loads(f"[{finished.stdout or ''}]")
        except ValueError:
            replies = []
        if len(replies) != len(commands):
            raise EpisodeError(f"The tool client failed: {finished.stdout} {finished.stderr}")
        self._shown.append(finished.stdout)
        return replies

    def _has_shown(self, text: str) -> bool:
        """Whether these are the task's own words. They are no secret, and hiding one would change the grade."""
        return any(text in shown for shown in self._shown)

    @property
    def reads_left(self) -> int | None:
        return self._replies("tool brief --json")[0].get("reads_left")

    def budget_and_shifts(self) -> tuple[int | None, int]:
        """The reads of the whole task, and its number of shifts. Ask before anything has been read."""
        (described,) = self._replies("tool brief --json")
        return described.get("budget", described.get("reads_left")), described.get("shifts", 1)

    def tools(self) -> list[Record]:
        tools: list[Record] = self._replies("cat /opt/task/tools.json")[0]["tools"]
        return tools

    def call(self, name: str, arguments: Any = None) -> Result:
        # The world's snapshot is saved, and in its container it knows none of the host's secrets.
        return call_by_route(self._post, *redact([name, arguments], unless=self._has_shown))

    def _post(self, name: str, arguments: bytes) -> Record:
        if len(arguments) > _MOST_BYTES:
            raise ToolError("limit", f"A call may be {_MOST_BYTES:,} bytes at most.")
        # After a space, which the client strips, a name such as `list` or `--url` is a tool's like any other.
        call = f"echo {base64.b64encode(arguments).decode()} | base64 -d | tool {shlex.quote(f' {name}')} -"
        reply, asked = self._replies(call, _ASK_IF_OVER)
        self.answered = asked["error"]["code"] == "closed"
        self.done = self.answered or asked["error"]["code"] == "limit"
        if NEXT_SHIFT in reply:
            self.shift, self.brief = self.shift + 1, reply[NEXT_SHIFT] + self._added
        return reply
