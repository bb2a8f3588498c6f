"""An episode in order: what the agent thought, said and called, with each call matched to its entry in the trace.

The two don't map one to one. A malformed call is not traced, and on the `cli` and `web` surfaces a model has other
tools than the world. Every entry of the trace appears exactly once, so a failed check can always link to its calls.
"""

import json
import re
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any, get_args
from urllib.parse import unquote

from arc_crm.agents.transcript import Incident, Transcript, reasoning_of
from arc_crm.core.canonical import Record
from arc_crm.core.errors import Code
from arc_crm.world.snapshot import Entry
from arc_crm.world.tools import wire_name

_ERROR_LINE = re.compile(rf"^(?:{'|'.join(get_args(Code))}): .*", re.MULTILINE)
"""How a page in text gives a failure: a line with its code and its message."""
_SAVED_DOWNLOAD = {"path", "file_sha256", "file_bytes"}
"""What the `tool` command prints after a download, in place of the result."""


def text_of(message: Record) -> str:
    """A message's content as text, whether it is a string or a list of parts."""
    content = message.get("content") or ""
    parts = content if isinstance(content, list) else [content]
    return "\n".join(map(_part_text, parts))


def _part_text(part: Any) -> str:
    text = part.get("text") if isinstance(part, dict) else part
    return text if isinstance(text, str) else json.dumps(part, ensure_ascii=False)


def split_opening(messages: Sequence[Record]) -> tuple[str, str, Sequence[Record]]:
    """The system prompt, the brief, and the messages after them."""
    start = next((index for index, message in enumerate(messages) if message["role"] == "user"), None)
    if start is None:
        return "", "", messages
    return "\n\n".join(map(text_of, messages[:start])), text_of(messages[start]), messages[start + 1 :]


def timeline(transcript: Transcript, trace: Sequence[Entry]) -> Iterator[Record]:
    """An episode's events in order, as items with a `kind`: reasoning, text, notice, incident or call."""
    _, _, messages = split_opening(transcript.messages)
    matcher, turn = _TraceMatcher(trace), 0
    incidents = deque(sorted(transcript.incidents, key=lambda incident: incident.turn))
    unanswered: deque[Record] = deque()
    for message in messages:
        if message["role"] == "tool" and unanswered:
            # By position, since some servers give every call the same id.
            yield from matcher.items_for(unanswered.popleft(), text_of(message))
            continue
        yield from _never_run(unanswered)
        if message["role"] == "system":
            # A shift that starts afresh repeats the prompt.
            continue
        if message["role"] != "assistant":
            yield {"kind": "notice", "text": text_of(message)}
            continue
        turn += 1
        while incidents and incidents[0].turn <= turn:
            yield _incident(incidents.popleft())
        for kind, text in (("reasoning", reasoning_of(message)), ("text", text_of(message))):
            if text.strip():
                yield {"kind": kind, "text": text}
        unanswered.extend(call["function"] for call in message.get("tool_calls") or ())
    yield from _never_run(unanswered)
    yield from map(_traced, matcher.unmatched)
    yield from map(_incident, incidents)


def _never_run(functions: deque[Record]) -> Iterator[Record]:
    """Empties the queue of calls that got no reply, and gives an item for each."""
    while functions:
        yield _untraced(functions.popleft(), "No result came back.")


def _incident(incident: Incident) -> Record:
    return {"kind": "incident", "text": f"Turn {incident.turn}, {incident.ruling}: {incident.words}"}


def _untraced(function: Record, reply: str) -> Record:
    """The item for a call of the agent's that has no entry in the trace."""
    return {"kind": "call", "tool": function["name"], "arguments": function["arguments"], "result": reply}


def _traced(entry: Entry) -> Record:
    """The item for an entry of the trace."""
    call = {"kind": "call", "step": entry.step, "tool": entry.tool, "code": entry.code, "writes": entry.kind == "write"}
    return call | {"arguments": entry.arguments_json, "result": entry.result_json}


def _object_in(text: str) -> Record:
    """The JSON object that the text holds, or an empty one if it holds anything else."""
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


class _TraceMatcher:
    """Finds the entry of the trace that each of an agent's calls made. It is given the calls in order."""

    def __init__(self, trace: Sequence[Entry]) -> None:
        self.unmatched = deque(trace)
        self._open_tool = ""
        """On the web, the wire name of the tool whose form or result the agent has open."""

    def items_for(self, function: Record, reply: str) -> Iterator[Record]:
        """The item for an agent's call, after those for any traced calls that its messages don't show."""
        name, sent = function["name"], _object_in(function["arguments"])
        position = self._position(name, sent, reply)
        if position is None:
            yield _untraced(function, reply)
            return
        for _ in range(position):
            yield _traced(self.unmatched.popleft())
        entry = self.unmatched.popleft()
        call = _traced(entry) | {"result": reply}
        if wire_name(name) != wire_name(entry.tool) or sent != entry.arguments:
            call["sent"] = f"{name} {function['arguments']}"
        yield call

    def _position(self, name: str, sent: Record, reply: str) -> int | None:
        """Where in `unmatched` the entry for an agent's call is. None if the call has no entry."""
        if not self.unmatched:
            return None
        following, data = self.unmatched[0], _object_in(reply)
        if name == "tool" and data.keys() == _SAVED_DOWNLOAD:
            return 0 if "asset_id" in following.result else None
        if data:
            found = (index for index, entry in enumerate(self.unmatched) if _is_result_of(entry, reply, data))
            return next(found, None)
        if following.surface != "web":
            return None
        if name == "open_page":
            self._open_tool, asks_for_a_call = _opened(str(sent.get("path", "")), following)
        else:
            asks_for_a_call = name == "submit_form" and "_add" not in _fields(sent)
        is_same_call = asks_for_a_call and self._open_tool == wire_name(following.tool)
        return 0 if is_same_call and _shows_outcome_of(following, reply) else None


def _is_result_of(entry: Entry, reply: str, data: Record) -> bool:
    """Whether a reply in JSON is the entry's result. It may have fields that the trace leaves out."""
    return reply == entry.result_json or entry.result.items() <= data.items()


def _opened(address: str, following: Entry) -> tuple[str, bool]:
    """The wire name of the tool whose page an address opens, and whether opening it may run the following read.

    `/app/…` only opens a form. `/view/…` runs a read, and `/view/<id>` is short for the read of that record.
    """
    path = unquote(address.strip().partition("#")[0].partition("?")[0])
    area, _, name = path.strip("/").partition("/")
    is_read = area == "view" and following.kind == "read"
    if is_read and isinstance(following.arguments, dict) and name.upper() in following.arguments.values():
        return wire_name(following.tool), True
    return name.lower().replace("/", "_"), is_read


def _fields(sent: Record) -> Record:
    """The fields of a call to `submit_form`, whether they came as an object or as JSON text."""
    fields = sent.get("fields")
    return fields if isinstance(fields, dict) else _object_in(str(fields))


def _shows_outcome_of(entry: Entry, page: str) -> bool:
    """Whether a page ended as the entry did. One that was refused before any call has an error that the entry lacks.

    A record's own text may have a line that looks like an error, but then the entry's result has that line too.
    """
    result = _letters(entry.result)
    in_the_result = [_letters(line) in result for line in _ERROR_LINE.findall(page)]
    return any(in_the_result) if entry.code else all(in_the_result)


def _letters(value: Any) -> str:
    """The letters and digits of all the values in some JSON. A page may space and quote them differently."""
    if isinstance(value, dict | list):
        return "".join(map(_letters, value.values() if isinstance(value, dict) else value))
    return re.sub(r"\W", "", str(value))
