"""What a run would use, worked out from the reference calls without asking a model."""

import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from arc_crm.agents.chat import Chat
from arc_crm.agents.providers.prices import Price
from arc_crm.agents.usage import Usage
from arc_crm.catalog.catalog import Catalog
from arc_crm.hosting.episode import Episode
from arc_crm.world.tools import wire_name

_CHARACTERS_A_TOKEN = 3.6
"""Tokenizers differ, and few can be had without a network. docs/evaluating.md says how this compares with two."""


@dataclass(frozen=True)
class Forecast:
    """What a whole run would use. Its costs are in US dollars, and None without a price."""

    episodes: int
    turns: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    """The cost with nothing read from the prompt cache."""
    cost_with_cache: float | None
    """The cost if each turn finds all of the turn before in the cache."""


def reference_turns(catalog: Catalog, memory: str, task_id: str) -> list[Usage]:
    """The tokens of each turn of a model that makes the reference calls, one a turn, and neither talks nor thinks."""
    return list(_turns(catalog, memory, task_id))


def _turns(catalog: Catalog, memory: str, task_id: str) -> Iterator[Usage]:
    task = catalog.load(task_id)
    with Episode(task) as episode:
        chat = Chat(episode, max_turns=len(task.solution), memory=memory)
        tools, cached, sent = _tokens(json.dumps(chat.tools)), 0, 0
        for call in task.solution:
            if chat.messages[-1]["role"] == "user":
                # The episode begins, or a shift does with nothing of the last.
                cached, sent = 0, tools + sum(_tokens(message["content"]) for message in chat.messages)
            function = {"name": wire_name(call.tool), "arguments": call.arguments}
            written = _tokens(json.dumps(function, ensure_ascii=False))
            yield Usage(input_tokens=sent, cached_tokens=cached, output_tokens=written)
            (reply,) = chat.step({"tool_calls": [{"function": function}]})
            cached, sent = sent, sent + written + _tokens(reply["content"])


def _tokens(text: str) -> int:
    return math.ceil(len(text) / _CHARACTERS_A_TOKEN)


def estimate(tasks: Iterable[list[Usage]], attempts: int, price: Price | None) -> Forecast:
    """Adds up what a run would use, from each task's `reference_turns` and the number of attempts at each."""
    episodes = turns = input_tokens = output_tokens = 0
    cost = cost_with_cache = 0.0
    for task in tasks:
        episodes += attempts
        for turn in task:
            turns += attempts
            input_tokens += attempts * turn.input_tokens
            output_tokens += attempts * turn.output_tokens
            if price:
                cost += attempts * price.cost(replace(turn, cached_tokens=0))
                cost_with_cache += attempts * price.cost(turn, turn.input_tokens - turn.cached_tokens)
    if price is None:
        return Forecast(episodes, turns, input_tokens, output_tokens, None, None)
    return Forecast(episodes, turns, input_tokens, output_tokens, round(cost, 6), round(cost_with_cache, 6))
