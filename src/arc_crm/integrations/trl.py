"""Environments and a dataset of prompts for TRL's `GRPOTrainer`."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from os import PathLike
from typing import Any

from datasets import Dataset

from arc_crm.agents.chat import Chat
from arc_crm.agents.toolkits import Functions
from arc_crm.core.canonical import Record, digest
from arc_crm.core.errors import InputError
from arc_crm.hosting.episode import Episode
from arc_crm.integrations._tasks import TrainingTasks
from arc_crm.tasks.verdict import reward_of

__all__ = ["grpo_inputs"]


def grpo_inputs(
    count: int | None = None,
    *,
    reward: str = "strict",
    suite: str | None = None,
    workflows: str | PathLike[str] | None = None,
    **filters: str | Sequence[str],
) -> dict[str, Any]:
    """`train_dataset` and `environment_factory`, as in `GRPOTrainer(model, args=args, **grpo_inputs(tier="easy"))`.

    The filters are those of `list_tasks`. There is a factory for each workflow or job and its set of tools.
    """
    tasks = TrainingTasks(suite, workflows, **filters)
    reward = tasks.known_reward(reward)
    rows, factories = [], {}
    for task_id in tasks.ids(count):
        task = tasks.load(task_id)
        with Episode(task) as episode:
            chat = Chat(episode)
        name = f"{task.workflow}-{digest(chat.tools)[:8]}"
        if name not in factories:
            factories[name] = partial(_environment, name, tasks, reward, chat.tools)
        rows.append({"prompt": chat.messages, "task_id": task_id, "environment": name})
    return {"train_dataset": Dataset.from_list(rows), "environment_factory": factories}


class _Tool(dict[str, Any]):
    """A tool's schema, which can also be called.

    TRL would derive a schema from a method's signature, and lose its limits, formats and nested objects. Chat templates
    take a dict as it is, so the model is shown exactly what `arc-crm run` shows it.
    """

    def __init__(self, schema: Record, run: Callable[[str, Record], str]) -> None:
        super().__init__(schema)
        self.__name__, self._run = schema["function"]["name"], run

    def __call__(self, /, **arguments: Any) -> str:
        return self._run(self.__name__, arguments)


class _Environment:
    """The environment of one rollout at a time.

    TRL makes one for each rollout of a batch, and resets it for the next batch.
    """

    def __init__(self, tasks: TrainingTasks, reward: str, tools: list[Record]) -> None:
        self._tasks, self._reward = tasks, reward
        self._episode: Episode | None = None
        for position, schema in enumerate(tools):
            setattr(self, _attribute(position), _Tool(schema, self._run))

    def reset(self, task_id: str, **_: object) -> None:
        """Starts a fresh episode. Takes a row of the dataset, whose prompt is complete already."""
        if self._episode:
            self._episode.close()
        self._episode = Episode(self._tasks.load(task_id, self._reward))

    def get_reward(self) -> float:
        return reward_of(self._started().grade(), self._reward)

    def _run(self, name: str, arguments: Record) -> str:
        return Functions(self._started()).run(name, arguments)

    def _started(self) -> Episode:
        if self._episode is None:
            raise InputError("Call reset first, with a task_id.")
        return self._episode


def _environment(name: str, tasks: TrainingTasks, reward: str, tools: list[Record]) -> _Environment:
    """Makes an environment. A factory is this function and plain data, since `AsyncGRPOTrainer` pickles it."""
    return _kind(name, len(tools))(tasks, reward, tools)


@cache
def _kind(name: str, count: int) -> type[_Environment]:
    """The class of the environments with this name and so many tools. TRL logs their rewards under its name.

    TRL finds the tools among the functions of the class, and then takes each from the instance.
    """
    return type(name, (_Environment,), {_attribute(position): lambda self: None for position in range(count)})


def _attribute(position: int) -> str:
    """Where an environment keeps a tool. TRL sorts them by this, and so shows them in the order that `run` does."""
    return f"tool_{position:04}"
