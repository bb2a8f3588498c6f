"""Tool calls that a server left as text, in the spellings of the common open models."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from arc_crm.agents.transcript import reasoning_of
from arc_crm.core.canonical import Record

_NAME = r"[\w.-]{1,128}"
_MARKED = re.compile(
    "|".join(
        # Each mark needs the start of a call after it, so that prose which only mentions one is left alone.
        (
            # Hermes, Qwen, GLM, Granite, Nemotron, Phi and Gemma
            rf"<\|?(\w+:)?(start_)?(tool|function)_?calls?\|?>\s*(?=[\[{{]|call:|{_NAME}\s*(<arg_key>|</tool|[({{]))",
            # Llama, and the XML of Qwen, MiniMax and DeepSeek
            rf"<function={_NAME}|<(｜DSML｜)?invoke name=\"|<\|python_tag\|>\s*(?=[\[{{]|{_NAME}\()",
            # Mistral
            rf"\[TOOL_CALLS\]\s*(?=[\[{{]|{_NAME}[\[{{])",
            # Harmony, with or without its special tokens
            rf"(commentary|analysis|assistant) ?to=functions\.{_NAME}",
            # DeepSeek and Kimi
            r"<[｜|]tool[▁_]call[▁_]begin[｜|]>\s*\w",
        )
    ),
    re.IGNORECASE,
)
_JSON_ON_A_NEW_LINE = re.compile(r'^[ \t]*(?:```\w* *|<\w+>)?(?=\[?\s*\{\s*")', re.MULTILINE)
_PYTHON_CALL = re.compile(rf"\s*(?:```\w*\s*)?\[?(?:print\()?(?:default_api\.)?({_NAME})\(.*\)\]?\s*(?:```)?\s*", re.S)
_NAME_AND_JSON = re.compile(rf"\s*({_NAME})(?:\[ARGS\])?\s*\{{.*\}}\s*", re.S)
_END_OF_THOUGHT = re.compile(r"</think>|\[/THINK\]")


@dataclass(frozen=True)
class UnparsedCall:
    """A call in a reply's text."""

    text: str
    """From the start of the call to the end of the reply."""
    is_in_reasoning: bool

    @property
    def is_readable(self) -> bool:
        """Whether its JSON parses, if it is written in JSON. If not, no parser would have read it."""
        start = re.search(r"\{\s*[\"']", self.text)
        return start is None or _json_at(self.text, start.start()) is not None

    @property
    def is_closed(self) -> bool:
        """Whether the mark that ends a call follows."""
        return bool(re.search(r"</(\w+:)?(tool_?call|function)|<\|call\|>|call[▁_]end", self.text, re.IGNORECASE))


def find_unparsed_call(message: Record, tools: Collection[str]) -> UnparsedCall | None:
    """Looks for a call in a message that has no `tool_calls`. `tools` has the names that were offered.

    The reasoning is searched only if nothing was said after it, since a model may draft a call and then think better.
    """
    content = message.get("content")
    if isinstance(content, list):
        content = "\n".join(str(part.get("text") or "") for part in content if isinstance(part, dict))
    *thoughts, said = _END_OF_THOUGHT.split(content if isinstance(content, str) else "")
    if said.lstrip().startswith(("<think>", "[THINK]")):
        thoughts, said = [*thoughts, said], ""
    is_in_reasoning = not said.strip()
    call = _call_in("\n".join([reasoning_of(message), *thoughts]) if is_in_reasoning else said, tools)
    return UnparsedCall(call, is_in_reasoning) if call else None


def _call_in(text: str, tools: Collection[str]) -> str | None:
    """The text from its first call onwards. A call with no mark counts only if it names an offered tool."""
    if marked := _MARKED.search(text):
        return text[marked.start() :]
    for start in _JSON_ON_A_NEW_LINE.finditer(text):
        if _is_offered(_name_in(_json_at(text, start.end())), tools):
            return text[start.end() :]
    whole = _PYTHON_CALL.fullmatch(text.strip()) or _NAME_AND_JSON.fullmatch(text.strip())
    return text if whole and _is_offered(whole[1], tools) else None


def _json_at(text: str, position: int) -> Any:
    """The JSON value that starts at this position, or None."""
    try:
        return json.JSONDecoder().raw_decode(text, position)[0]
    except (ValueError, RecursionError):
        return None


def _name_in(call: Any) -> Any:
    """The function that some JSON calls, where that is one call, a list of them or a whole message."""
    while isinstance(call, list | dict) and call:
        if isinstance(call, list):
            call = call[0]
        else:
            call = next((call[key] for key in ("name", "function", "tool", "tool_calls") if key in call), None)
    return call


def _is_offered(name: Any, tools: Collection[str]) -> bool:
    return isinstance(name, str) and name.removeprefix("functions.").replace(".", "_") in tools
