"""Noticing a server that silently drops what doesn't fit its context, by the input tokens that it reports."""

import json

from arc_crm.canonical import Record

_SMALLEST_CONTEXT = 1024
"""A lower count is a placeholder, or of the uncached part alone."""
_MOST_STALLS = 3
_MOST_CHARACTERS_A_TOKEN = 5


class TruncationWatch:
    """Follows one conversation's input tokens.

    The history only grows, so the count should too. One fall proves nothing: some servers drop earlier reasoning.
    """

    def __init__(self) -> None:
        self.peak = 0
        self._last = 0
        self._stalls = 0

    def is_cut(self, input_tokens: int, messages: list[Record], tools: list[Record]) -> bool:
        """Whether the server seems to be cutting the conversation. Takes each turn's count and request, in order."""
        if input_tokens > self.peak:
            self.peak, self._stalls = input_tokens, 0
        elif max(_SMALLEST_CONTEXT, self.peak // 2) <= input_tokens <= self._last:
            self._stalls += 1
        self._last = input_tokens
        return self._stalls >= _MOST_STALLS or _is_cut_to_fit(input_tokens, messages, tools)


def _is_cut_to_fit(input_tokens: int, messages: list[Record], tools: list[Record]) -> bool:
    """Whether the count is just the size of a context, and too few for the text.

    This shows in a single turn, which may be all that a model takes once its brief has been cut away.
    """
    if input_tokens < _SMALLEST_CONTEXT or 1 not in (input_tokens.bit_count(), (input_tokens + 1).bit_count()):
        return False
    characters = len(json.dumps(tools)) + sum(len(str(message.get("content") or "")) for message in messages)
    return characters > input_tokens * _MOST_CHARACTERS_A_TOKEN
