"""What a response says that it used, read from its body on any API: whole or streamed, a reply or an error."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from arc_crm.agents.providers.endpoint import Endpoint
from arc_crm.agents.usage import Usage
from arc_crm.core.canonical import Record

_LARGEST_AMOUNT = 10**15


@dataclass(frozen=True)
class Bill:
    """One response's usage, and all else that its price depends on."""

    usage: Usage
    """It has a cost only if the response states one."""
    cache_write_tokens: int = 0
    """The part of the input that was written to the prompt cache, for which some providers charge more."""
    hour_write_tokens: int = 0
    """The part of those that is kept for an hour, which costs more again."""
    terms: Mapping[str, str] = field(default_factory=dict)
    """Its `service_tier` and `speed`, where they are known."""


def read_bill(endpoint: Endpoint, body: str, headers: Mapping[str, str]) -> Bill | None:
    """Reads the bill in as much of a response as arrived. None if it reports neither tokens nor a cost."""
    used: Record = {}
    # A provider may serve another tier than was asked for, so its word overrides ours.
    asked = endpoint.arguments.get("service_tier") or endpoint.arguments.get("serviceTier")
    tier = headers.get("x-gemini-service-tier") or asked
    for part in _parts(body):
        reported = part.get("usage") or part.get("usageMetadata")
        if isinstance(reported, dict):
            # A stream's counts are running totals, and a later event may leave some out.
            used |= {name: value for name, value in reported.items() if value is not None}
        tier = part.get("service_tier") or used.get("service_tier") or used.get("serviceTier") or tier
    sent, cached, received, reasoning, written = map(int, _READERS[endpoint.api](used))
    cached, cost = min(cached, sent), _stated_cost(used)
    if not (sent or received or cost):
        return None
    for_an_hour = int(_amount(used, "cache_creation.ephemeral_1h_input_tokens"))
    stated = {"service_tier": tier, "speed": used.get("speed")}
    terms = {name: value.lower() for name, value in stated.items() if isinstance(value, str)}
    return Bill(Usage(sent, cached, received, min(reasoning, received), cost), written, for_an_hour, terms)


def _parts(body: str) -> Iterator[Record]:
    """The objects that may hold usage: the body or each of its events, and the message or error within one."""
    events = [line.removeprefix("data:") for line in body.split("\n") if line.startswith("data:")]
    for text in events or [body]:
        with suppress(ValueError, RecursionError):
            parsed = json.loads(text.removeprefix("\ufeff"))
            for outer in parsed if isinstance(parsed, list) else [parsed]:
                if isinstance(outer, dict):
                    within = (outer.get("message"), outer.get("response"), outer.get("error"), outer)
                    yield from (part for part in within if isinstance(part, dict))


def _stated(used: Any, path: str) -> float | None:
    """The amount at a dotted path, as a number or in quotes. None if there is no such amount."""
    try:
        for name in path.split("."):
            used = used[name]
        return float(used) if 0 <= float(used) <= _LARGEST_AMOUNT else None
    except (LookupError, TypeError, ValueError, OverflowError):
        return None


def _amount(used: Record, *paths: str) -> float:
    """The first amount above 0 at any of these paths, or else 0."""
    return next((amount for path in paths if (amount := _stated(used, path))), 0)


def _stated_cost(used: Record) -> float | None:
    """The dollars that a gateway says it charged."""
    cost = _stated(used, "cost.total_cost" if isinstance(used.get("cost"), dict) else "cost")
    if cost is not None and used.get("is_byok"):
        # With the user's own key, OpenRouter's cost is only its fee, and the provider charges the rest.
        return round(cost + _amount(used, "cost_details.upstream_inference_cost"), 10)
    return cost


Counts = tuple[float, float, float, float, float]
"""Input, the part read from the cache, output, the part that is reasoning, and the input written to the cache."""


def _chat(used: Record) -> Counts:
    sent = _amount(used, "prompt_tokens")
    # Some servers leave reasoning out of `completion_tokens`, though it is in the total and on the bill.
    rest = _amount(used, "total_tokens") - sent if sent else 0
    return (
        sent,
        _amount(used, "prompt_tokens_details.cached_tokens", "prompt_cache_hit_tokens", "cached_tokens"),
        max(_amount(used, "completion_tokens"), rest),
        _amount(used, "completion_tokens_details.reasoning_tokens", "reasoning_tokens"),
        _amount(used, "prompt_tokens_details.cache_write_tokens", "cache_creation_input_tokens"),
    )


def _responses(used: Record) -> Counts:
    return (
        _amount(used, "input_tokens"),
        _amount(used, "input_tokens_details.cached_tokens"),
        _amount(used, "output_tokens"),
        _amount(used, "output_tokens_details.reasoning_tokens"),
        _amount(used, "input_tokens_details.cache_write_tokens"),
    )


def _anthropic(used: Record) -> Counts:
    read, written = _amount(used, "cache_read_input_tokens"), _amount(used, "cache_creation_input_tokens")
    thinking = _amount(used, "output_tokens_details.thinking_tokens")
    return _amount(used, "input_tokens") + read + written, read, _amount(used, "output_tokens"), thinking, written


def _gemini(used: Record) -> Counts:
    sent = _amount(used, "promptTokenCount") + _amount(used, "toolUsePromptTokenCount")
    thoughts = _amount(used, "thoughtsTokenCount")
    return sent, _amount(used, "cachedContentTokenCount"), _amount(used, "candidatesTokenCount") + thoughts, thoughts, 0


_READERS: dict[str, Callable[[Record], Counts]] = {
    "chat": _chat,
    "responses": _responses,
    "anthropic": _anthropic,
    "gemini": _gemini,
}
