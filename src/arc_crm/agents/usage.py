"""Tokens and dollars: what a request, an episode or a run has used."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Usage:
    """What one request used, or several together."""

    input_tokens: int = 0
    cached_tokens: int = 0
    """The part of the input that was read from the prompt cache."""
    output_tokens: int = 0
    reasoning_tokens: int = 0
    """The part of the output that was reasoning."""
    cost: float | None = None
    """In US dollars. None if it isn't known."""


class Used(Protocol):
    """Anything with the fields of a `Usage`, such as an episode's result."""

    @property
    def input_tokens(self) -> int: ...
    @property
    def cached_tokens(self) -> int: ...
    @property
    def output_tokens(self) -> int: ...
    @property
    def reasoning_tokens(self) -> int: ...
    @property
    def cost(self) -> float | None: ...


def total(parts: Iterable[Used]) -> Usage:
    """The sum. Its cost is unknown if any tokens have no price, since the cost of the rest would understate it."""
    parts = list(parts)
    costs = [part.cost for part in parts if part.cost is not None]
    unpriced = any(part.cost is None and part.input_tokens + part.output_tokens for part in parts)
    return Usage(
        input_tokens=sum(part.input_tokens for part in parts),
        cached_tokens=sum(part.cached_tokens for part in parts),
        output_tokens=sum(part.output_tokens for part in parts),
        reasoning_tokens=sum(part.reasoning_tokens for part in parts),
        cost=round(math.fsum(costs), 10) if costs and not unpriced else None,
    )
