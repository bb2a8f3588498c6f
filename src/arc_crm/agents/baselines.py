"""The two ends of the scale. They are ordinary agents, and go through the same surfaces as any other."""

from collections.abc import Callable

from arc_crm.agents.connection import Connection
from arc_crm.workflows.task import Task

Agent = Callable[[Task, Connection], None]


def oracle(task: Task, connection: Connection) -> None:
    for call in task.solution:
        connection.call(call.tool, call.arguments)


def idle(task: Task, connection: Connection) -> None:
    """Does nothing, which must score nothing."""


BASELINES: dict[str, Agent] = {"oracle": oracle, "idle": idle}
