"""arc-crm: a benchmark and RL environment for agents that do sales-operations work.

The names here are the whole public API. Every submodule is private, save for `authoring` and `integrations`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from arc_crm._version import __version__

if TYPE_CHECKING:
    from arc_crm.agents.chat import Chat
    from arc_crm.agents.clients import AsyncClient, Client
    from arc_crm.catalog.catalog import load_task
    from arc_crm.catalog.suites import list_tasks
    from arc_crm.core.errors import ArcCrmError, EpisodeError, InputError
    from arc_crm.hosting.episode import Episode
    from arc_crm.tasks.task import Call, Task
    from arc_crm.tasks.verdict import Verdict
    from arc_crm.world.result import Result

__all__ = [
    "ArcCrmError",
    "AsyncClient",
    "Call",
    "Chat",
    "Client",
    "Episode",
    "EpisodeError",
    "InputError",
    "Result",
    "Task",
    "Verdict",
    "__version__",
    "list_tasks",
    "load_task",
]

# Loaded on first use: the command line starts faster, and a container image can leave whole layers out.
_HOMES = {
    "agents.chat": ("Chat",),
    "agents.clients": ("AsyncClient", "Client"),
    "core.errors": ("ArcCrmError", "EpisodeError", "InputError"),
    "tasks.verdict": ("Verdict",),
    "hosting.episode": ("Episode",),
    "catalog.catalog": ("load_task",),
    "catalog.suites": ("list_tasks",),
    "tasks.task": ("Call", "Task"),
    "world.result": ("Result",),
}


def __getattr__(name: str) -> object:
    for home, names in _HOMES.items():
        if name in names:
            globals()[name] = value = getattr(import_module(f"{__name__}.{home}"), name)
            return value
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
