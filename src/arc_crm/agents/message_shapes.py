"""An assistant's turn, as trainers and SDKs give it, turned into a message in the OpenAI chat format.

A shape that isn't known is an error. Taken for a reply without calls, it would earn 0 and tell nobody why.
"""

from collections.abc import Mapping
from typing import Any

from arc_crm.core.canonical import Record, excerpt
from arc_crm.core.errors import InputError

_KNOWN = (
    "an assistant message in the OpenAI chat format, with nested or flat tool calls; an Anthropic message or its "
    "content blocks; or a Responses response or its output items"
)
_MESSAGE_FIELDS = ("role", "content", "tool_calls", "function_call")
_WORDS_ONLY_FIELDS = ("refusal", "reasoning", "reasoning_content")
_ARGUMENT_FIELDS = ("arguments", "input", "args", "parameters")
_CALLS = ("tool_use", "function_call", "tool_call")
_TEXTS = ("text", "output_text", "refusal")
_THOUGHTS = ("thinking", "redacted_thinking", "reasoning")


def as_chat_message(turn: Any) -> Record:
    """Turns a model's turn into a message in the OpenAI chat format. Raises InputError for an unknown shape."""
    turn = _plain(turn)
    if isinstance(turn, list):
        return _from_parts(turn)
    if not isinstance(turn, dict):
        raise _unknown(turn)
    if isinstance(turn.get("output"), list):
        return _from_parts(turn["output"])
    if turn.get("type") in _CALLS:
        return _from_parts([turn])
    if turn and not any(field in turn for field in (*_MESSAGE_FIELDS, *_WORDS_ONLY_FIELDS)):
        raise _unknown(turn)
    sent = turn.get("tool_calls") or turn.pop("function_call", None) or []
    calls = [_call(call) for call in (sent if isinstance(sent, list) else [sent])]
    if isinstance(turn.get("content"), list):
        message = _from_parts(turn["content"])
        # LangChain gives each call both as a block and as a tool call.
        return message | {"tool_calls": calls or message["tool_calls"]}
    return turn | {"tool_calls": calls}


def looks_like_a_turn(value: Any) -> bool:
    """Whether parsed JSON is meant as a turn or its parts, and isn't just something that a model wrote."""
    parts = value if isinstance(value, list) else [value]
    marks = {*_MESSAGE_FIELDS, "output", "type"}
    return bool(parts) and all(isinstance(part, dict) and not marks.isdisjoint(part) for part in parts)


def _plain(value: Any) -> Any:
    """A copy of the value, with every SDK object in it as a dict."""
    if hasattr(value, "model_dump"):
        value = value.model_dump(exclude_none=True)
    if isinstance(value, Mapping):
        return {name: _plain(item) for name, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value


def _from_parts(parts: list[Any]) -> Record:
    """Builds one message from Anthropic's content blocks, or from the items of a Responses output."""
    texts, thoughts, calls = [], [], []
    for part in _flattened(parts):
        if part.get("type") in _CALLS:
            calls.append(_call(part))
        elif part.get("type") in _TEXTS:
            texts.append(str(part.get("text") or part.get("refusal") or ""))
        elif part.get("type") in _THOUGHTS:
            summaries = [summary.get("text") for summary in part.get("summary") or () if isinstance(summary, dict)]
            thoughts += [text for text in (part.get("thinking"), *summaries) if isinstance(text, str)]
        else:
            raise _unknown(part)
    return {"content": "\n".join(texts) or None, "reasoning_content": "\n".join(thoughts) or None, "tool_calls": calls}


def _flattened(parts: list[Any]) -> list[Record]:
    """The parts as one list of dicts: bare text becomes a text part, and a nested message gives its own parts."""
    flat: list[Record] = []
    for part in parts:
        if isinstance(part, str):
            flat.append({"type": "text", "text": part})
        elif not isinstance(part, dict):
            raise _unknown(part)
        elif part.get("type") == "message":
            content = part.get("content") or []
            flat += _flattened(content if isinstance(content, list) else [content])
        else:
            flat.append(part)
    return flat


def _call(call: Any) -> Record:
    """A tool call in the nested form, with its name and arguments under `function`."""
    if isinstance(call, dict) and isinstance(call.get("function"), dict):
        return call
    if not (isinstance(call, dict) and "name" in call):
        raise _unknown(call)
    arguments = next((call[field] for field in _ARGUMENT_FIELDS if field in call), None)
    return {"id": call.get("call_id") or call.get("id"), "function": {"name": call["name"], "arguments": arguments}}


def _unknown(part: Any) -> InputError:
    return InputError(f"A step takes {_KNOWN}. It can't read {excerpt(part, 200)}.")
