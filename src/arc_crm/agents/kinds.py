"""Every kind of agent that a run can play. Each is plain data, so that it can be sent to a worker."""

import runpy
import sys
from collections.abc import Callable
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
from arc_crm.tasks.task import Task


class Agent(Protocol):
    """Anything that can play an episode of a run."""

    def play(self, task: Task, attempt: int, connection: Connection, meter: Meter) -> None:
        """Plays one episode. Raises InputError if no episode could be played, which stops the run."""


@dataclass(frozen=True)
class Oracle:
    """The baseline that plays the task's reference solution."""

    def play(self, task: Task, attempt: int, connection: Connection, meter: Meter) -> None:
        for call in task.solution:
            connection.call(call.tool, call.arguments)


@dataclass(frozen=True)
class Idle:
    """The baseline that makes no calls."""

    def play(self, task: Task, attempt: int, connection: Connection, meter: Meter) -> None:
        """Does nothing, which must score nothing."""


@dataclass(frozen=True)
class Naive:
    """The baseline for assignments that trusts the CRM's own fields, and reads nothing else."""

    def play(self, task: Task, attempt: int, connection: Connection, meter: Meter) -> None:
        for call in task.naive_calls():
            connection.call(call.tool, call.arguments)


@dataclass(frozen=True)
class Careful:
    """The baseline for assignments that reads as an expert would, and hands back what its budget can't settle."""

    def play(self, task: Task, attempt: int, connection: Connection, meter: Meter) -> None:
        for call in task.careful_calls():
            connection.call(call.tool, call.arguments)


BASELINES: dict[str, Agent] = {"oracle": Oracle(), "idle": Idle(), "naive": Naive(), "careful": Careful()}


@dataclass(frozen=True)
class Model:
    """A language model, played through the tool-calling loop."""

    endpoint: Endpoint
    limits: Limits
    surface: str
    price: Price | None
    prompt: str | None
    """The system prompt, if it isn't this release's."""
    served_as: str | None = None
    """The server's name for the model in the episodes that the run has already."""

    def play(self, task: Task, attempt: int, connection: Connection, meter: Meter) -> None:
        toolkit = toolkit_kind(self.surface)(connection)
        limits = self.limits.fitted(task.id, task.budget)
        endpoint = self.endpoint.for_attempt(attempt)
        converse(endpoint, toolkit, limits, meter, self.price, prompt=self.prompt, served_as=self.served_as)


@dataclass(frozen=True)
class Program:
    """A user's own shell command, run once for each episode."""

    command: str
    limits: Limits

    def play(self, task: Task, attempt: int, connection: Connection, meter: Meter) -> None:
        run_command(self.command, self.limits.fitted(task.id, task.budget).seconds, connection, meter)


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
