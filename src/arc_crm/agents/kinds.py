"""Every kind of agent that a run can play. Each is plain data, so that it can be sent to a worker."""

import runpy
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Protocol

from arc_crm.agents.connection import Connection
from arc_crm.agents.limits import Limits
from arc_crm.agents.meter import Meter
from arc_crm.agents.model import converse
from arc_crm.agents.own_agents import run_command, run_function
from arc_crm.agents.providers.endpoint import Endpoint
from arc_crm.agents.providers.prices import Price
from arc_crm.agents.toolkits import toolkit_kind
from arc_crm.core.canonical import excerpt
from arc_crm.core.errors import InputError
from arc_crm.tasks.task import Call, Task


class Agent(Protocol):
    """Anything that can play an episode of a run."""

    def play(self, task: Task, attempt: int, connection: Connection, meter: Meter) -> None:
        """Plays one episode. Raises InputError if no episode could be played, which stops the run."""


_SCRIPTS: dict[str, Callable[[Task], Sequence[Call]]] = {
    "oracle": lambda task: task.solution,
    "idle": lambda task: (),
    "naive": lambda task: task.naive_calls(),
    "careful": lambda task: task.careful_calls(),
    "apprentice": lambda task: task.apprentice_calls(),
}


@dataclass(frozen=True)
class Baseline:
    """A scripted agent, whose calls the task works out."""

    name: str

    def play(self, task: Task, attempt: int, connection: Connection, meter: Meter) -> None:
        for call in _SCRIPTS[self.name](task):
            connection.call(call.tool, call.arguments)


BASELINES: dict[str, Agent] = {name: Baseline(name) for name in _SCRIPTS}


@dataclass(frozen=True)
class Model:
    """A language model, played through the tool-calling loop."""

    endpoint: Endpoint
    limits: Limits
    surface: str
    price: Price | None
    prompt: str | None
    """The system prompt, if it isn't this release's."""
    memory: str
    served_as: str | None = None
    """The server's name for the model in the episodes that the run has already."""

    def play(self, task: Task, attempt: int, connection: Connection, meter: Meter) -> None:
        toolkit = toolkit_kind(self.surface)(connection)
        limits = self.limits.fitted(task.id, task.budget, task.shifts)
        endpoint = self.endpoint.for_attempt(attempt)
        converse(
            endpoint,
            toolkit,
            limits,
            meter,
            self.price,
            prompt=self.prompt,
            served_as=self.served_as,
            memory=self.memory,
        )


@dataclass(frozen=True)
class Program:
    """A user's own shell command, run once for each episode."""

    command: str
    limits: Limits

    def play(self, task: Task, attempt: int, connection: Connection, meter: Meter) -> None:
        run_command(self.command, self.limits.fitted(task.id, task.budget, task.shifts).seconds, connection, meter)


@dataclass(frozen=True)
class Function:
    """A user's own Python function, plain or async, which is called with the connection."""

    name: str

    def play(self, task: Task, attempt: int, connection: Connection, meter: Meter) -> None:
        run_function(find_function(self.name), self.name, connection, meter)


@cache
def find_function(name: str) -> Callable[[Connection], object]:
    """Loads a user's agent: `module:callable`, looked for in the working folder too, or `file.py:callable`."""
    where, _, attribute = name.rpartition(":")
    if not where:
        raise InputError(f"--agent takes {', '.join(BASELINES)} or module:callable, not {excerpt(name)}.")
    sys.path.append(str(Path.cwd()))
    try:
        found = runpy.run_path(where)[attribute] if where.endswith(".py") else resolve_name(name)
    except (Exception, SystemExit) as error:
        raise InputError(f"Can't load the agent {name}: {type(error).__name__}: {error}") from error
    if not callable(found):
        raise InputError(f"The agent {name} must be a function.")
    function: Callable[[Connection], object] = found
    return function
