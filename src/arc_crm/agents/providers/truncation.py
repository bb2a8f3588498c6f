"""Noticing a server that silently drops what doesn't fit its context, by the input tokens that it reports."""

_SMALLEST_CONTEXT = 1024
"""A lower count is a placeholder, or of the uncached part alone."""
_MOST_STALLS = 3


class TruncationWatch:
    """Follows one conversation's input tokens.

    The history only grows, so the count should too. One fall proves nothing: some servers drop earlier reasoning.
    """

    def __init__(self) -> None:
        self.peak = 0
        self._last = 0
        self._stalls = 0

    def is_cut(self, input_tokens: int) -> bool:
        """Whether the server seems to be cutting the conversation. Takes each turn's input tokens, in order."""
        if input_tokens > self.peak:
            self.peak, self._stalls = input_tokens, 0
        elif max(_SMALLEST_CONTEXT, self.peak // 2) <= input_tokens <= self._last:
            self._stalls += 1
        self._last = input_tokens
        return self._stalls >= _MOST_STALLS


def is_a_contexts_size(input_tokens: int) -> bool:
    """Whether a count is a power of two or one less, as it is where a server has cut the input to fit."""
    return input_tokens + 1 >= _SMALLEST_CONTEXT and 1 in (input_tokens.bit_count(), (input_tokens + 1).bit_count())
