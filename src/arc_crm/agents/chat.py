"""An episode as a conversation. Evaluation and training both go through this, and so see the same prompts."""

import json
import re
from collections.abc import Mapping, Sequence
from copy import copy, deepcopy
from itertools import chain
from typing import Any, Literal, Self

from arc_crm.agents.limits import Limits
from arc_crm.agents.message_shapes import as_chat_message
from arc_crm.agents.providers.faults import Ruling
from arc_crm.agents.remote_episode import RemoteEpisode
from arc_crm.agents.toolkits import Functions, Toolkit
from arc_crm.core.canonical import Record, excerpt
from arc_crm.core.errors import InputError, ToolError
from arc_crm.hosting.episode import Episode
from arc_crm.world.limits import parse_json
from arc_crm.world.weeks import without_memory

End = Literal["answered", "stopped", "turns", "calls", "tokens", "time", "context", "output_limit", "filtered"]

MEMORIES = ("notebook", "context", "none")
"""What a model keeps between a week's shifts: its notebook and the review, the whole conversation, or neither."""

_SYSTEM = (
    "You work in a CRM through tools, on your own: nobody will answer a message. {guide} "
    "A reply without a tool call ends the episode, so keep calling tools until you have submitted the answer."
)
_UNREADABLE = (
    "Your last tool call was malformed, so nothing was run. Call one of the tools, with its arguments as JSON."
)


def system_prompt(kind: type[Toolkit]) -> str:
    return _SYSTEM.format(guide=kind.guide)


def known_memory(name: str) -> str:
    """A memory's name in its normal form. Raises InputError if there is no such memory."""
    if not isinstance(name, str) or name.strip().lower() not in MEMORIES:
        raise InputError(f"The memory is notebook, context or none, not {excerpt(name)}.")
    return name.strip().lower()


class Conversation:
    """The messages of one episode, in the OpenAI chat format, and how it ended."""

    def __init__(self, toolkit: Toolkit, max_turns: int, prompt: str | None = None, memory: str = "notebook") -> None:
        self._memory, self._shift = known_memory(memory), toolkit.crm.shift
        self._toolkit = toolkit
        self._max_turns = max_turns
        self.tools = toolkit.tools()
        self.messages: list[Record] = [
            {"role": "system", "content": prompt or system_prompt(type(toolkit))},
            self._briefing(),
        ]
        self.earlier_shifts: list[list[Record]] = []
        """The messages of each shift that has ended, and that `messages` no longer has."""
        self.turns = 0
        self._call_ids: set[str] = set()
        self.end: End | None = None

    def _briefing(self) -> Record:
        brief = self._toolkit.crm.brief
        return {"role": "user", "content": without_memory(brief) if self._memory == "none" else brief}

    @property
    def done(self) -> bool:
        return self.end is not None

    @property
    def truncated(self) -> bool:
        """Whether a limit ended it, and not the model."""
        return self.end not in (None, "answered", "stopped")

    @property
    def all_messages(self) -> list[Record]:
        """Those of `earlier_shifts` and then `messages`, in one list."""
        return [*chain(*self.earlier_shifts), *self.messages]

    @property
    def template_messages(self) -> list[Record]:
        """A copy of `messages` as Hugging Face chat templates take them."""
        return for_templates(self.messages)

    def step(self, message: Any) -> list[Record]:
        """Takes an assistant message in the OpenAI chat format, and gives a tool message for each of its calls."""
        if self.done:
            raise InputError(f"The chat has ended ({self.end}), so it takes no more messages.")
        message = _plain(message)
        calls = message.get("tool_calls") or []
        self.turns += 1
        self.messages.append(message)
        replies = []
        for call in calls:
            function = call["function"]
            name, arguments = str(function.get("name") or "unnamed"), function.get("arguments")
            result = self._toolkit.run(name, arguments)
            # Many servers check the history, and would reject every later request over one malformed call.
            valid = {"name": _valid_name(name), "arguments": _well_formed(arguments)}
            call |= {"id": self._new_id(call.get("id")), "type": "function", "function": function | valid}
            replies.append({"role": "tool", "tool_call_id": call["id"], "content": result})
        self.messages += replies
        if self._toolkit.crm.done:
            self.end = "answered" if self._toolkit.crm.answered else "calls"
        elif not calls:
            self.end = "stopped"
        elif self.turns >= self._max_turns:
            self.end = "turns"
        if not self.done and self._memory != "context" and (shift := self._toolkit.crm.shift) != self._shift:
            self.earlier_shifts.append(self.messages)
            self._shift, self.messages = shift, [dict(self.messages[0]), self._briefing()]
        return [dict(reply) for reply in replies]

    def step_as_ruled(self, message: Any, ruling: Ruling | None) -> None:
        """Takes a turn that has been judged. The message is None if the server gave only an error."""
        match ruling:
            case "malformed":
                self._step_unreadable(message)
            case "context" | "output_limit" | "filtered":
                self._cut_short(ruling, message)
            case _:
                self.step(message)

    def _new_id(self, given: object) -> str:
        """An id that no call in the conversation has. The server's own is kept if it can be: some put meaning in it."""
        call_id, number = str(given or ""), len(self._call_ids)
        while call_id in self._call_ids or not re.fullmatch("[!-~]+", call_id):
            number += 1
            # Mistral takes only nine letters and digits, and every other server takes those too.
            call_id = f"call{number:05}"
        self._call_ids.add(call_id)
        return call_id

    def _step_unreadable(self, message: Any) -> None:
        """Takes a turn whose tool call the server couldn't parse. The model is told, and the turn counts."""
        said = _without_calls(message or {})
        self.turns += 1
        # A chat template may refuse its own special tokens in a turn's text.
        text = re.sub(r"<\|\w+\|>", " ", said["content"]) if isinstance(said["content"], str) else ""
        # Many servers refuse an empty turn, and a user's message straight after a tool's.
        content = text if text.strip() else "(a tool call)"
        self.messages += [said | {"content": content}, {"role": "user", "content": _UNREADABLE}]
        if self.turns >= self._max_turns:
            self.end = "turns"

    def _cut_short(self, end: End, message: Any) -> None:
        """Ends the conversation for the server's reason. What the model had said is kept, and not played."""
        if message is not None:
            self.turns += 1
            self.messages.append(_without_calls(message))
        self.end = end


class Chat(Conversation):
    """An episode as a conversation, for a caller that asks the model itself.

    Send `messages` and `tools` to a model, and pass its reply to `step`, until `done`. Then grade the episode.
    """

    def __init__(
        self, episode: Episode | RemoteEpisode, *, max_turns: int | None = None, memory: str = "notebook"
    ) -> None:
        """Starts the conversation. `max_turns` is by default the limit that `arc-crm run` gives the task.

        In a week, `messages` starts afresh at each shift, unless `memory` is "context".
        """
        if not isinstance(episode, Episode | RemoteEpisode):
            raise TypeError(f"Chat takes an arc_crm.Episode, not {type(episode).__name__}.")
        fitting = Limits.given().fitted(episode.task_id, episode.budget, episode.shifts).turns
        super().__init__(Functions(episode), fitting if max_turns is None else max_turns, memory=memory)
        self.episode = episode

    def step(self, message: Any) -> list[Record]:
        """Takes the model's turn, in any shape that docs/training.md lists, and gives a tool message for each call."""
        return super().step(as_chat_message(message))

    def fork(self) -> Self:
        """An independent copy of the conversation and its episode."""
        twin = copy(self)
        twin.episode = self.episode.fork()
        twin.messages, twin.earlier_shifts = deepcopy((self.messages, self.earlier_shifts))
        twin._toolkit, twin._call_ids = Functions(twin.episode), set(self._call_ids)
        return twin


def for_templates(messages: Sequence[Record]) -> list[Record]:
    """A copy of the messages as Hugging Face chat templates take them.

    Arguments are objects, no content is `""`, and a tool's message has the name of its function.
    """
    copies, names = deepcopy(list(messages)), {}
    for message in copies:
        message["content"] = message.get("content") or ""
        for call in message.get("tool_calls", ()):
            call["function"]["arguments"] = json.loads(call["function"]["arguments"])
            names[call["id"]] = call["function"]["name"]
        if message["role"] == "tool":
            message["name"] = names[message["tool_call_id"]]
    return copies


def _plain(message: Any) -> Record:
    """A copy of an assistant message that any JSON reader takes, with a provider's extra fields intact."""
    if hasattr(message, "model_dump"):
        message = message.model_dump(exclude_none=True)
    if not isinstance(message, Mapping):
        raise InputError(f"A step takes an assistant message, not {excerpt(message)}.")
    text = json.dumps(dict(message), ensure_ascii=False, default=str).encode(errors="replace")
    plain = {name: value for name, value in json.loads(text, parse_constant=str).items() if value is not None}
    # A server would want an answer to this second spelling of a call.
    plain.pop("function_call", None)
    if not isinstance(plain.get("content", ""), str | list):
        plain["content"] = json.dumps(plain["content"], ensure_ascii=False)
    sent = plain.pop("tool_calls", None) or []
    if not isinstance(sent, list):
        sent = [sent]
    calls = [call if isinstance(call, dict) else {} for call in sent]
    for call in calls:
        call["function"] = call["function"] if isinstance(call.get("function"), dict) else {}
    if calls:
        return {"content": None, **plain, "role": "assistant", "tool_calls": calls}
    return {"content": "", **plain, "role": "assistant"}


def _without_calls(message: Any) -> Record:
    plain = _plain(message)
    plain.pop("tool_calls", None)
    return plain | {"content": plain["content"] or ""}


def _valid_name(name: str) -> str:
    """A function's name as every API takes it: a letter or `_`, and then up to 63 of those, digits and hyphens."""
    valid = re.sub("[^A-Za-z0-9_-]", "_", name.strip())
    return (valid if re.match("[A-Za-z_]", valid) else f"_{valid}")[:64]


def _well_formed(arguments: Any) -> str:
    """The arguments as the text of a JSON object: those that ran or, if none could, a wrapper round what was sent."""
    if arguments is None:
        arguments = {}
    sent = arguments if isinstance(arguments, str) else json.dumps(arguments)
    try:
        text, parsed = sent, parse_json(sent)
        if isinstance(parsed, str) and parsed.lstrip().startswith("{"):
            # They were encoded twice, which the world reads.
            text, parsed = parsed, parse_json(parsed)
        if isinstance(parsed, dict):
            # This raises ValueError for NaN or an infinity, which strict JSON doesn't have.
            json.dumps(parsed, allow_nan=False)
            return text.removeprefix("\ufeff").strip() or "{}"
    except (ValueError, ToolError):
        pass
    return json.dumps({"malformed_arguments": sent})
