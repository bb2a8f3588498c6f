"""An episode in order: what the agent thought, said and called, with the world's trace laid over it.

The two don't map one to one. A malformed call is not traced, and on the `cli` and `web` surfaces a model has other
tools than the world. Every entry of the trace appears exactly once, so a failed check can always link to its calls.
"""

import json
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import unquote

from arc_crm.agents.transcript import Incident, Transcript, reasoning_of
from arc_crm.canonical import Record
from arc_crm.world.snapshot import Entry
from arc_crm.world.tools import wire_name

_REFUSED_PAGE = "# That didn't work"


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
    overlay, turn = _Overlay(trace), 0
    incidents = deque(sorted(transcript.incidents, key=lambda incident: incident.turn))
    unanswered: deque[Record] = deque()
    for message in messages:
        if message["role"] == "tool" and unanswered:
            # By position, since some servers give every call the same id.
            yield from overlay.calls(unanswered.popleft(), text_of(message))
            continue
        yield from _never_run(unanswered)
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
    yield from map(_traced, overlay.remaining)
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


class _Overlay:
    """Walks the trace in step with an agent's own calls."""

    def __init__(self, trace: Sequence[Entry]) -> None:
        self.remaining = deque(trace)
        self._open_form = ""

    def calls(self, function: Record, reply: str) -> Iterator[Record]:
        """The item for an agent's call, after those for any traced calls that its messages don't show."""
        sent = _object_in(function["arguments"])
        position = self._position(function["name"], sent, reply)
        if position is None:
            yield _untraced(function, reply)
            return
        for _ in range(position):
            yield _traced(self.remaining.popleft())
        entry = self.remaining.popleft()
        call = _traced(entry) | {"result": reply}
        if wire_name(function["name"]) != wire_name(entry.tool) or sent != entry.arguments:
            call["sent"] = f"{function['name']} {function['arguments']}"
        yield call

    def _position(self, name: str, sent: Record, reply: str) -> int | None:
        """Where in `remaining` the entry for an agent's call is. None if the call has no entry."""
        if not self.remaining:
            return None
        following, data = self.remaining[0], _object_in(reply)
        if following.surface == "web" and name in ("open_page", "submit_form") and not data:
            return 0 if self._page_calls(following, name, sent) and _REFUSED_PAGE not in reply else None
        if name == "tool" and data.keys() == {"path", "file_sha256", "file_bytes"}:
            # The `tool` command saved a download, and printed where it is in place of the result.
            return 0 if "asset_id" in following.result else None
        if not data:
            return None
        for position, entry in enumerate(self.remaining):
            # A reply may have fields that the trace leaves out.
            if reply == entry.result_json or entry.result.items() <= data.items():
                return position
        return None

    def _page_calls(self, entry: Entry, name: str, sent: Record) -> bool:
        """Whether opening a page or sending a form made this traced call. It also notes which form is open.

        `/view/…` runs a read and `/app/…` opens a form. Sending a form makes its call, unless it only adds a row.
        """
        is_call = "_add" not in _fields(sent)
        if name == "open_page":
            path = unquote(str(sent.get("path", "")).strip().partition("#")[0].partition("?")[0])
            area, _, tool = path.strip("/").partition("/")
            self._open_form = tool.lower().replace("/", "_")
            is_call = area == "view" and entry.kind == "read"
            # `/view/<id>` is short for the `get` of that record.
            if is_call and isinstance(entry.arguments, dict) and tool.strip("/").upper() in entry.arguments.values():
                self._open_form = wire_name(entry.tool)
        return is_call and self._open_form == wire_name(entry.tool)


def _fields(sent: Record) -> Record:
    """The fields of a call to `submit_form`, whether they came as an object or as JSON text."""
    fields = sent.get("fields")
    return fields if isinstance(fields, dict) else _object_in(str(fields))
