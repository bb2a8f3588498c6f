"""What comes back from a request on any API, and whose fault a failed turn is.

This is the one place that decides, and it never asks which provider it was.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from random import SystemRandom
from typing import Literal

from arc_crm.agents.providers.unparsed import find_unparsed_call
from arc_crm.core.canonical import Record

Ruling = Literal["malformed", "context", "output_limit", "filtered", "retry", "crowded", "error", "settings"]
"""The first four are the model's, and are graded: after `malformed` it is told and goes on, and the other three end
the episode. The next three are the infrastructure's: `crowded` is a retry at a server whose cache other requests have
filled. `settings` stops the run, as no episode could get past it."""

_LONGEST_WAIT = 300
_LONGEST_BACKOFF = 8
_LONGEST_BACKOFF_FOR_A_QUOTA = 60


def _any_of(*wordings: str) -> re.Pattern[str]:
    return re.compile("|".join(wordings), re.IGNORECASE)


_MALFORMED_CALL = _any_of(
    "tool_use_failed",
    "output_parse_failed",
    "(error parsing|failed to parse) (the )?(tool|function)[ _]call",
    "failed to parse input at pos",
    "malformed_function_call",
    "unexpected_tool_call",
    "too_many_tool_calls",
)
_CROWDED = _any_of("context size has been exceeded")
"""llama.cpp's words when its slots together fill its cache. A request that is too long alone gets others."""
_OVERFLOW = _any_of(
    "context[ _-](length|size|window|limit)",
    "(prompt|input)( is)? too long",
    "too many (input |prompt )?tokens",
    "exceed(s|ed)? (the )?(model'?s? )?(max(imum)?|model) (allowed )?(number of tokens|token|model|input|length)",
    "max(imum)?[ _](model|prompt|input|sequence)[ _]len",
    "input tokens? (count|exceed)",
    "prompt exceeds max",
    "reduce the length of the messages",
    "range of input length",
    r"current length is \d+ while limit is",
    "tokens \\+ `max_new_tokens` must be",
    "model_length",
)
_FILTERED = _any_of(
    "content[ _](management )?(filter|policy)",
    "was flagged",
    "requires moderation",
    "prohibited_content",
    "data_inspection_failed",
    "content exists risk",
)
_AGAINST_POLICY = _any_of(r"\b(misalignment_policy_violation|bio_policy|cyber_policy|invalid_prompt)\b")
"""Codes that mean a filter under any status."""
_NO_ACCESS = _any_of(
    "model_not_found",
    "(unknown|invalid|not a valid) model",
    "api[ _]key[ _](not valid|invalid|expired)",
    "insufficient_quota",
    "exceeded_current_quota",
    "insufficient[ _]balance",
    "billing_(hard_limit|error)",
    "reached your specified .{0,20}usage limit",
    "credit[ _]balance",
    "(spend|usage)_limit_(exceeded|reached)",
    r"quota_?id\W+\w*perday",
)
_CUT_SHORT = _any_of(r"\blength\b", "max_(output_)?tokens")
_REFUSED = _any_of("refusal", "sensitive")
_BROKEN_OFF = _any_of("error", "abort", "failed", "insufficient_system_resource", r"\bother\b")
_CALLED = _any_of(r"\b(tool_calls?|tool_use|function_call)\b")
_STATED_WAIT = re.compile(r"(?:retry_?delay\W+|(?:retry|try again) in )([0-9]+(?:\.[0-9]+)?) ?(ms|s)", re.IGNORECASE)


@dataclass(frozen=True)
class Reply:
    """A turn that the server delivered."""

    message: Record
    """An assistant message in the OpenAI chat format."""
    finish: str
    """Why the server says that the turn ended, in its own words."""
    served_model: str


class RequestFailed(Exception):
    """A request that gave no turn. `status` is None if no HTTP status tells why."""

    def __init__(self, words: str, status: int | None = None, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(f"HTTP {status}: {words}" if status else words)
        self.words = words
        self.status = status
        self.headers = {name.lower(): value for name, value in (headers or {}).items()}


def judge_failure(failure: RequestFailed, is_opening: bool) -> Ruling:
    """Decides whose fault a failed request is, from its status and the server's words.

    `is_opening` marks a request with nothing of the model's in it. If that is refused, so would every other be.
    """
    status, words = failure.status, failure.words
    if _MALFORMED_CALL.search(words):
        return "malformed"
    if _AGAINST_POLICY.search(words):
        return "filtered"
    if status == 402 and failure.headers.keys() & {"retry-after", "retry-after-ms"}:
        return "retry"
    if status in (401, 402, 404, 407) or _NO_ACCESS.search(words):
        return "settings"
    # A quota's message may speak of too many tokens as well.
    if status == 429:
        return "retry"
    if _CROWDED.search(words):
        return "crowded"
    if _OVERFLOW.search(words) and "rate_limit" not in words:
        return "settings" if is_opening else "context"
    if (status or 0) < 500 and _FILTERED.search(words):
        return "filtered"
    if status is None or status in (408, 409, 425) or status >= 500:
        return "retry"
    return "settings" if is_opening or status == 403 else "error"


def broke_off(reply: Reply) -> bool:
    """Whether the server failed in the middle of a reply, through no fault of the model's."""
    return bool(_BROKEN_OFF.search(reply.finish)) and _caught(reply) is None


def _caught(reply: Reply) -> Ruling | None:
    """What the server caught the model in, by the reason that the reply finished."""
    if _MALFORMED_CALL.search(reply.finish):
        return "malformed"
    return (
        "filtered" if any(wording.search(reply.finish) for wording in (_FILTERED, _AGAINST_POLICY, _REFUSED)) else None
    )


def judge_reply(reply: Reply, tools: Collection[str], is_opening: bool) -> tuple[Ruling | None, str]:
    """Judges a reply that didn't break off, and says why. None for a turn that is to be played as it stands.

    A sound call in the text of the opening reply shows a server that parses none. Later, it is the model's slip.
    """
    finish = f"finish reason: {reply.finish}"
    if ruling := _caught(reply):
        return ruling, finish
    if reply.message.get("tool_calls"):
        # A call that was cut off comes back to the model as malformed, like any other.
        return None, finish
    if _OVERFLOW.search(reply.finish):
        return "context", finish
    is_cut_short, call = _CUT_SHORT.search(reply.finish), find_unparsed_call(reply.message, tools)
    if call and not call.is_in_reasoning:
        # A parser that works leaves the start of a call as text too, if the tokens run out before its end.
        is_unparsed = call.is_readable and (call.is_closed or not is_cut_short)
        return "settings" if is_opening and is_unparsed else "malformed", f"a tool call left as text: {call.text}"
    if is_cut_short:
        return "output_limit", finish
    if call:
        return "malformed", f"a tool call within the reasoning: {call.text}"
    return "malformed" if _CALLED.search(reply.finish) and not reply.message.get("content") else None, finish


def seconds_to_wait(failure: RequestFailed, failures_before: int) -> float:
    """The wait before a retry: as long as the server asks, or else twice as long each time. Both are capped."""
    stated = _stated_wait(failure)
    if stated is not None:
        return min(stated, _LONGEST_WAIT)
    if _CROWDED.search(failure.words):
        # Other processes' requests failed at the same moment, and must not all come back at the same moment too.
        return SystemRandom().uniform(0.5, 1) * min(2.0**failures_before, _LONGEST_BACKOFF_FOR_A_QUOTA)
    longest = _LONGEST_BACKOFF_FOR_A_QUOTA if failure.status == 429 else _LONGEST_BACKOFF
    return min(0.5 * 2.0**failures_before, longest)


def _stated_wait(failure: RequestFailed) -> float | None:
    """The seconds that the server asks us to wait, in a header or in its message. None if it doesn't say."""
    for header, in_a_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", number := failure.headers.get(header, "").strip()):
            return float(number) / in_a_second
    retry_after = failure.headers.get("retry-after", "").strip()
    try:
        return max(0.0, (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds())
    except (ValueError, TypeError):
        # Gemini states it twice, once rounded down.
        stated = _STATED_WAIT.findall(failure.words)
        waits = [float(number) / (1000 if unit.lower() == "ms" else 1) for number, unit in stated]
        return max(waits, default=None)
