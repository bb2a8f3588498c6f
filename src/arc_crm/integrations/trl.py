"""Environments and a dataset of prompts for TRL's `GRPOTrainer`."""

from collections.abc import Callable, Sequence
from os import PathLike
from typing import Any

from datasets import Dataset

from arc_crm.agents.chat import Chat
from arc_crm.agents.toolkits import Functions
from arc_crm.canonical import Record, digest
from arc_crm.errors import InputError
from arc_crm.grading.rewards import known_reward, reward_of
from arc_crm.hosting.episode import Episode
from arc_crm.integrations._tasks import TrainingTasks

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

    The filters are those of `list_tasks`. Tasks that offer the same tools share a factory.
    """
    tasks, reward = TrainingTasks(suite, workflows, **filters), known_reward(reward)
    rows, factories = [], {}
    for task_id in tasks.ids(count):
        with Episode(tasks.load(task_id)) as episode:
            chat = Chat(episode)
        name = digest(chat.tools)[:12]
        if name not in factories:
            factories[name] = _Factory(tasks, reward, chat.tools)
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
        for schema in tools:
            setattr(self, schema["function"]["name"], _Tool(schema, self._run))

    def reset(self, task_id: str, **_: object) -> None:
        """Starts a fresh episode. Takes a row of the dataset, whose prompt is complete already."""
        if self._episode:
            self._episode.close()
        self._episode = Episode(self._tasks.load(task_id))

    def get_reward(self) -> float:
        return reward_of(self._started().grade(), self._reward)

    def _run(self, name: str, arguments: Record) -> str:
        return Functions(self._started()).run(name, arguments)

    def _started(self) -> Episode:
        if self._episode is None:
            raise InputError("Call reset first, with a task_id.")
        return self._episode


class _Factory:
    """Makes environments for the tasks that offer one set of tools."""

    def __init__(self, tasks: TrainingTasks, reward: str, tools: list[Record]) -> None:
        self._arguments = tasks, reward, tools
        # TRL finds the tools' names among the functions of the class, and then takes each from the instance.
        methods = {schema["function"]["name"]: lambda self, **arguments: None for schema in tools}
        self._kind = type("ArcCrm", (_Environment,), methods)

    def __call__(self) -> _Environment:
        environment: _Environment = self._kind(*self._arguments)
        return environment
