"""Tools and calls as they are on the wire, where Inspect's providers would alter them."""

import json
import re
from copy import copy
from typing import Any

from inspect_ai.model import Model
from inspect_ai.tool import ToolCall, ToolInfo

from arc_crm.canonical import Record

_SENT = re.compile(r"Error parsing the following tool call arguments:\n\n(.*)\n\nError details: ", re.DOTALL)


def offering(model: Model, tools: list[Record], dotted_names: list[str]) -> Model:
    """The model, made to send these very tools if its provider is an OpenAI-compatible one.

    Those strip a schema's bounds and add `strict: true`, under which a server refuses optional fields or fills them in.
    """
    api: Any = copy(model.api)
    if not hasattr(api, "tools_to_openai"):
        return model
    if "strict_tools" not in model.model_args:
        api.tools_to_openai = lambda _: tools
    # Inspect drops arguments that aren't an object, unless it knows the tool by the name that was called.
    aliases = [
        ToolInfo.model_validate(each["function"] | {"name": name})
        for each, name in zip(tools, dotted_names, strict=True)
    ]
    read = api.chat_choices_from_completion
    api.chat_choices_from_completion = lambda completion, known: read(completion, [*known, *aliases])
    altered = copy(model)
    altered.api = api
    return altered


def as_sent(call: ToolCall) -> Record:
    """A call in the OpenAI chat format, with the arguments that the model wrote."""
    return {"id": call.id, "function": {"name": call.function, "arguments": _arguments(call)}}


def _arguments(call: ToolCall) -> Any:
    if call.parse_error:
        found = _SENT.match(call.parse_error)
        return found[1] if found else call.parse_error
    # Inspect takes arguments that were encoded twice for the value of the tool's first field, and none for a null.
    match list(call.arguments.values()):
        case [str(text)] if _is_an_object(text):
            return text
        case [None]:
            return {}
    return call.arguments


def _is_an_object(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except (ValueError, RecursionError):
        return False
