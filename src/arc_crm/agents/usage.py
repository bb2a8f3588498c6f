"""Tokens and dollars: what a request, an episode or a run has used."""

import math
from collections.abc import Iterable
from dataclasses import astuple, dataclass, fields, replace
from typing import Protocol

from arc_crm.core.canonical import excerpt
from arc_crm.core.errors import InputError

_MOST_REPORTED = 10**15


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

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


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
    """Adds up usage. The cost is unknown if any tokens have no price, since that of the rest would understate it."""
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


def beyond(whole: Usage, counted: Usage) -> Usage:
    """What a running total has that isn't counted yet."""
    *tokens, cost = (
        max(0, (ours or 0) - (theirs or 0)) for ours, theirs in zip(astuple(whole), astuple(counted), strict=True)
    )
    return replace(Usage(*tokens), cost=None if whole.cost is None else round(cost, 10))


def read_usage(reported: object) -> Usage:
    """Reads one report that an agent made of its own usage. Raises InputError if it isn't valid."""
    names = [field.name for field in fields(Usage)]
    if not isinstance(reported, dict):
        raise InputError(f"Usage is an object with any of {', '.join(names)}, not {excerpt(reported)}.")
    given = {name.strip().lower(): value for name, value in reported.items() if value is not None}
    for name, value in given.items():
        if name not in names:
            raise InputError(f"Usage has no field {excerpt(name)}. The fields are: {', '.join(names)}.")
        is_amount = type(value) in (int, float) and 0 <= value <= _MOST_REPORTED
        if not is_amount or (name != "cost" and value != math.floor(value)):
            kind = "dollars" if name == "cost" else "a whole number"
            raise InputError(f"Usage takes {name} as {kind}, 0 or more, not {excerpt(value)}.")
    tokens = {name: int(value) for name, value in given.items() if name != "cost"}
    usage = Usage(**tokens, cost=float(given["cost"]) if "cost" in given else None)
    if usage.cached_tokens > usage.input_tokens or usage.reasoning_tokens > usage.output_tokens:
        raise InputError("Usage counts cached_tokens within input_tokens, and reasoning_tokens within output_tokens.")
    return usage
