"""An OpenEnv environment. Serve it with `uvicorn --factory arc_crm.integrations.openenv:create_app`."""

import random
import uuid
from collections.abc import Sequence
from os import PathLike
from typing import Any

from openenv.core.env_server import Action, Environment, Observation, State, create_fastapi_app
from pydantic import Field
from starlette.applications import Starlette

from arc_crm.agents.chat import Chat
from arc_crm.core.canonical import Record
from arc_crm.core.errors import InputError
from arc_crm.hosting.episode import Episode
from arc_crm.integrations._tasks import TrainingTasks
from arc_crm.tasks.verdict import reward_of

__all__ = ["ArcCrmAction", "ArcCrmEnvironment", "ArcCrmObservation", "create_app"]


class ArcCrmAction(Action):
    message: Record | list[Record] = Field(description="The model's turn, in any shape that arc_crm.Chat.step takes.")


class ArcCrmObservation(Observation):
    messages: list[Record] = Field(description="The new messages: the prompt, or a reply to each tool call.")
    tools: list[Record] = Field(default_factory=list, description="After a reset, the tools to offer the model.")
    end: str | None = Field(default=None, description="How the episode ended, once it has.")


class ArcCrmEnvironment(Environment):
    """A conversation, whose reward comes with its last step. A turn without a tool call ends it."""

    SUPPORTS_CONCURRENT_SESSIONS = True

    def __init__(
        self, tasks: TrainingTasks | None = None, reward: str = "strict", max_turns: int | None = None
    ) -> None:
        super().__init__()
        self._tasks = tasks or TrainingTasks()
        self._reward, self._max_turns = self._tasks.known_reward(reward), max_turns
        self._random = random.Random()
        self._chat: Chat | None = None
        self._episode_id: str | None = None

    def reset(
        self, seed: int | None = None, episode_id: str | None = None, task_id: str | None = None, **_: Any
    ) -> ArcCrmObservation:
        """Starts the task that is named or, failing that, one that the seed picks."""
        self.close()
        if seed is not None:
            self._random.seed(seed)
        task = self._tasks.load(task_id or self._tasks.draw(self._random.random), self._reward)
        self._chat = Chat(Episode(task), max_turns=self._max_turns, memory="context")
        self._episode_id = episode_id or uuid.uuid4().hex
        return ArcCrmObservation(messages=self._chat.messages, tools=self._chat.tools)

    def step(self, action: ArcCrmAction, timeout_s: float | None = None, **_: Any) -> ArcCrmObservation:
        if (chat := self._chat) is None:
            raise InputError("Call reset before step, over one WebSocket session. Plain HTTP keeps no episode.")
        replies = chat.step(action.message)
        reward = reward_of(chat.episode.grade(), self._reward) if chat.done else 0.0
        return ArcCrmObservation(messages=replies, end=chat.end, done=chat.done, reward=reward)

    @property
    def state(self) -> State:
        return State(episode_id=self._episode_id, step_count=self._chat.turns if self._chat else 0)

    def close(self) -> None:
        if self._chat:
            self._chat.episode.close()
            self._chat = None


def create_app(
    reward: str = "strict",
    *,
    max_sessions: int = 256,
    max_turns: int | None = None,
    suite: str | None = None,
    workflows: str | PathLike[str] | None = None,
    **filters: str | Sequence[str],
) -> Starlette:
    """OpenEnv's own server, with an environment for each session. The filters are those of `list_tasks`."""
    tasks = TrainingTasks(suite, workflows, **filters)
    reward = tasks.known_reward(reward)

    class Configured(ArcCrmEnvironment):
        """The environment with these settings built in, since the server makes it without arguments."""

        def __init__(self) -> None:
            super().__init__(tasks, reward, max_turns)

    app: Starlette = create_fastapi_app(Configured, ArcCrmAction, ArcCrmObservation, max_concurrent_envs=max_sessions)
    return app
