"""Whose fault a failed turn is. This is the one place that decides, and it never asks which provider it was."""

import re
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Literal

from arc_crm.agents.providers.replies import Reply, RequestFailed

Ruling = Literal["malformed", "context", "output_limit", "filtered", "retry", "error", "settings"]
"""The first four are the model's, and are graded: after `malformed` it is told and goes on, and the other three end
the episode. `retry` and `error` are the infrastructure's. `settings` stops the run, as no episode could get past it."""

_LONGEST_WAIT = 300
_LONGEST_BACKOFF = 8
_LONGEST_BACKOFF_FOR_A_QUOTA = 60


def _any_of(*wordings: str) -> re.Pattern[str]:
    return re.compile("|".join(wordings), re.IGNORECASE)


_MALFORMED_CALL = _any_of(
    "tool_use_failed",
    "output_parse_failed",
    "(error parsing|failed to parse) (the )?(tool|function)[ _]call",
    "malformed_function_call",
    "unexpected_tool_call",
    "too_many_tool_calls",
)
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
_NO_ACCESS = _any_of(
    "model_not_found",
    "(unknown|invalid|not a valid) model",
    "api[ _]key[ _](not valid|invalid|expired)",
    "insufficient_quota",
    "billing_hard_limit",
    "credit[ _]balance",
    "(spend|usage)_limit_(exceeded|reached)",
    r"quota_?id\W+\w*perday",
)
_CUT_SHORT = _any_of(r"\blength\b", "max_(output_)?tokens")
_REFUSED = _any_of("refusal", "sensitive")
_BROKEN_OFF = _any_of("error", "abort", "failed", "insufficient_system_resource", r"\bother\b")
_STATED_WAIT = re.compile(r"(?:retry_?delay\W+|(?:retry|try again) in )([0-9]+(?:\.[0-9]+)?) ?(ms|s)", re.IGNORECASE)


def judge_failure(failure: RequestFailed, is_opening: bool) -> Ruling:
    """Decides whose fault a failed request is, from its status and the server's words.

    `is_opening` marks a request with nothing of the model's in it. If that is refused, so would every other be.
    """
    status, words = failure.status, failure.words
    if _MALFORMED_CALL.search(words):
        return "malformed"
    if status == 402 and "retry-after" in failure.headers:
        return "retry"
    if status in (401, 402, 404, 407) or _NO_ACCESS.search(words):
        return "settings"
    # A quota's message may speak of too many tokens as well.
    if status == 429:
        return "retry"
    if _OVERFLOW.search(words) and "rate_limit" not in words:
        return "settings" if is_opening else "context"
    if (status or 0) < 500 and _FILTERED.search(words):
        return "filtered"
    if status is None or status in (408, 409, 425) or status >= 500:
        return "retry"
    return "settings" if is_opening or status == 403 else "error"


def judge_reply(reply: Reply) -> Ruling | None:
    """Judges a reply by the reason that it finished. None for a turn that is to be played as it stands."""
    if _MALFORMED_CALL.search(reply.finish):
        return "malformed"
    if _FILTERED.search(reply.finish) or _REFUSED.search(reply.finish):
        return "filtered"
    if _BROKEN_OFF.search(reply.finish):
        return "retry"
    if reply.message.get("tool_calls"):
        # A call that was cut off comes back to the model as malformed, like any other.
        return None
    if _OVERFLOW.search(reply.finish):
        return "context"
    return "output_limit" if _CUT_SHORT.search(reply.finish) else None


def seconds_to_wait(failure: RequestFailed, failures_before: int) -> float:
    """The wait before a retry: as long as the server asks, or else twice as long each time. Both are capped."""
    stated = _stated_wait(failure)
    if stated is not None:
        return min(stated, _LONGEST_WAIT)
    longest = _LONGEST_BACKOFF_FOR_A_QUOTA if failure.status == 429 else _LONGEST_BACKOFF
    return min(0.5 * 2.0**failures_before, longest)


def _stated_wait(failure: RequestFailed) -> float | None:
    """The seconds that the server asks us to wait, in `Retry-After` or in its message. None if it doesn't say."""
    retry_after = failure.headers.get("retry-after", "").strip()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after):
        return float(retry_after)
    try:
        return max(0.0, (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds())
    except (ValueError, TypeError):
        # Gemini states it twice, once rounded down.
        stated = _STATED_WAIT.findall(failure.words)
        waits = [float(number) / (1000 if unit.lower() == "ms" else 1) for number, unit in stated]
        return max(waits, default=None)


class TruncationWatch:
    """Notices a server that silently drops what doesn't fit its context, by the input tokens that it reports.

    The history only grows, so the count should too. One fall proves nothing: some servers drop earlier reasoning.
    """

    _SMALLEST_CONTEXT = 1024
    """A lower count is a placeholder, or of the uncached part alone."""
    _MOST_STALLS = 3

    def __init__(self) -> None:
        self.peak = 0
        self._last = 0
        self._stalls = 0

    def is_cut(self, input_tokens: int) -> bool:
        """Whether the server seems to be cutting the conversation. Takes each turn's input tokens, in order."""
        if input_tokens > self.peak:
            self.peak, self._stalls = input_tokens, 0
        elif max(self._SMALLEST_CONTEXT, self.peak // 2) <= input_tokens <= self._last:
            self._stalls += 1
        self._last = input_tokens
        return self._stalls >= self._MOST_STALLS
