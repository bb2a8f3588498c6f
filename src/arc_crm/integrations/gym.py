"""A Gymnasium environment over `train` or `assignments-train`. Actions and observations are chat messages, as JSON."""

import json
import shutil
import string
import tempfile
import weakref
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import gymnasium
from gymnasium.spaces import Text
from gymnasium.vector import utils

from arc_crm.agents.chat import Chat
from arc_crm.agents.message_shapes import looks_like_a_turn
from arc_crm.core.canonical import Record
from arc_crm.core.errors import InputError
from arc_crm.hosting.episode import Episode
from arc_crm.integrations._tasks import TrainingTasks
from arc_crm.tasks.verdict import reward_of

__all__ = ["ArcCrmGymEnv"]


class ArcCrmGymEnv(gymnasium.Env[str, str]):
    """An environment in which each step is one of the model's turns.

    The reward comes with the last step. `info["tools"]`, after a reset, is what to offer the model.
    """

    def __init__(
        self,
        reward: str = "strict",
        *,
        max_turns: int | None = None,
        workflow: str | Sequence[str] = (),
        without_workflow: str | Sequence[str] = (),
        tier: str | Sequence[str] = (),
        twist: str | Sequence[str] = (),
        workflows: str | PathLike[str] | None = None,
        suite: str | None = None,
    ) -> None:
        self.observation_space, self.action_space = AnyText(), AnyText()
        self._max_turns = max_turns
        filters = {"workflow": workflow, "without_workflow": without_workflow, "tier": tier, "twist": twist}
        self._tasks = TrainingTasks(suite, workflows, **filters)
        self._reward = self._tasks.known_reward(reward)
        self._chat: Chat | None = None

    def reset(self, *, seed: int | None = None, options: Record | None = None) -> tuple[str, Record]:
        """Starts an episode of a random task. `options={"task_id": ...}` picks the task, as for a group of rollouts."""
        super().reset(seed=seed)
        self.close()
        task_id = (options or {}).get("task_id") or self._tasks.draw(self.np_random.random)
        self._chat = Chat(Episode(self._tasks.load(task_id, self._reward)), max_turns=self._max_turns, memory="context")
        return json.dumps(self._chat.messages, ensure_ascii=False), {"task_id": task_id, "tools": self._chat.tools}

    def step(self, action: str | Record) -> tuple[str, float, bool, bool, Record]:
        """Plays a turn, and gives the replies to its calls. The last step's `info` has the end and the verdict."""
        if self._chat is None:
            raise InputError("Call reset before step.")
        chat = self._chat
        observation = json.dumps(chat.step(_as_message(action)), ensure_ascii=False)
        if not chat.done:
            return observation, 0.0, False, False, {}
        verdict = chat.episode.grade()
        reward = reward_of(verdict, self._reward)
        return observation, reward, not chat.truncated, chat.truncated, {"end": chat.end, "verdict": verdict.to_dict()}

    def close(self) -> None:
        if self._chat:
            self._chat.episode.close()
            self._chat = None


def _as_message(action: Any) -> Any:
    """The turn that an action stands for. Text that is neither a message nor calls in JSON is a plain reply."""
    try:
        parsed = json.loads(action) if isinstance(action, str) else action
    except (ValueError, RecursionError):
        parsed = None
    parts = parsed if isinstance(parsed, list) else [parsed]
    if parts and all(map(_is_bare_call, parts)):
        return {"tool_calls": parts}
    return parsed if looks_like_a_turn(parsed) or not isinstance(action, str) else {"content": action}


def _is_bare_call(part: object) -> bool:
    """Whether it is a tool call, flat or nested, with no message around it."""
    call = part.get("function", part) if isinstance(part, dict) else None
    return isinstance(call, dict) and "name" in call and not looks_like_a_turn(call)


class AnyText(Text):
    """A space that holds any text. The stock one holds only listed characters, up to a set length."""

    def __init__(self) -> None:
        super().__init__(200, min_length=0, charset=string.printable)

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)


class _SharedTexts(Sequence[str]):
    """Each environment's latest observation. It is kept in a file, since shared memory has a fixed size."""

    def __init__(self, count: int) -> None:
        self._count = count
        self._folder = Path(tempfile.mkdtemp(prefix="arc-crm-gym-"))
        weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        return tuple(self)[index] if isinstance(index, slice) else self._file(index).read_bytes().decode()

    def __setitem__(self, index: int, text: str) -> None:
        self._file(index).write_bytes(text.encode(errors="replace"))

    def __deepcopy__(self, memo: object) -> tuple[str, ...]:
        """The texts as a tuple. A vector environment hands out a deep copy, which should be as a synchronous one's."""
        return tuple(self)

    def _file(self, index: int) -> Path:
        # The range resolves a negative index, and raises the IndexError that ends an iteration.
        return self._folder / str(range(self._count)[index])


@utils.create_shared_memory.register(AnyText)
def _create(space: AnyText, n: int = 1, ctx: object = None) -> _SharedTexts:
    return _SharedTexts(n)


@utils.read_from_shared_memory.register(AnyText)
def _read(space: AnyText, shared_memory: _SharedTexts, n: int = 1) -> _SharedTexts:
    return shared_memory


@utils.write_to_shared_memory.register(AnyText)
def _write(space: AnyText, index: int, value: str, shared_memory: _SharedTexts) -> None:
    shared_memory[index] = value


gymnasium.register("ArcCrm-v0", f"{__name__}:ArcCrmGymEnv")
