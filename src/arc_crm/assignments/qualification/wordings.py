"""Whether a job's wordings are fit for use: enough of them, in separate pools, and with no word that finds them all."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from string import Formatter

from arc_crm.assignments.history.history import Pool
from arc_crm.assignments.job import Job
from arc_crm.assignments.records.composing import compose
from arc_crm.assignments.records.wordings import POOLS, Wordings, keys_of, turns_of
from arc_crm.core.dice import Dice

FEWEST_WORDINGS = 8
_DRAWS = 20
"""How often each wording is composed, to stand for all that it can say."""
_FUNCTION_WORDS = re.compile(
    r"about|all|also|and|any|are|been|but|can|don|for|from|had|has|have|its|just|not|now|off|one|our|out|over|than|"
    r"that|the|their|them|then|there|they|this|too|was|were|what|when|which|who|will|with|won|would|you|your"
)


def drawn_from(wordings: Wordings, key: str, pool: Pool, turn: int = 0) -> list[str]:
    """Sentences of a pool with their slots unfilled, as many of each wording. Turn 1 is that of the replies."""
    texts = dict.fromkeys(text for wording in wordings[key][pool] for text in turns_of(wording)[turn : turn + 1])
    dice = Dice(f"{key}/{pool}/{turn}")
    return [compose(text, wordings, dice) for text in texts for _ in range(_DRAWS)]


@lru_cache(maxsize=32)
def problems_of(job: Job) -> tuple[str, ...]:
    """The faults of a job's wordings, which are the same for all its tasks."""
    return tuple(wording_problems(job.wordings))


def wording_problems(wordings: Wordings) -> Iterator[str]:
    """Yields the wordings' faults: pools that overlap or are small, unlike slots, and words that recur too often.

    The words in a key's `always` are those that the article tells an agent to search for, so every wording has them.
    """
    for key, table in keys_of(wordings).items():
        always, said = table.get("always", ()), {pool: drawn_from(wordings, key, pool) for pool in POOLS}
        for words in always:
            if any(words.lower() not in text.lower() for pool in POOLS for text in said[pool]):
                yield f'A wording of "{key}" lacks "{words}", which it must always have.'
        if set(said["held_out"]) & set(said["train"]):
            yield f'A wording of "{key}" is in both pools.'
        if len({_slots(text) for pool in POOLS for text in said[pool]}) > 1:
            yield f'The wordings of "{key}" don\'t all have the same slots.'
        for pool in POOLS:
            if (count := len(said[pool]) // _DRAWS) < FEWEST_WORDINGS:
                yield f'The {pool} pool of "{key}" has {count} wordings, and needs {FEWEST_WORDINGS}.'
            for word in sorted(_in_most(said[pool]) - content_words(" ".join(always))):
                yield f'"{word}" is in more than half of the {pool} pool of "{key}", so one search would find it.'
            if key.endswith("_twin") and (fact := key.removesuffix("_twin")) in wordings:
                # Replies may all say thanks, so long as they do it for the fact and for its twin.
                one, other = (_in_most(drawn_from(wordings, name, pool, 1)) for name in (fact, key))
                for word in sorted(one ^ other):
                    yield f'"{word}" is in most {pool} replies to only one of "{fact}" and its twin, and gives it away.'


def _in_most(texts: list[str]) -> set[str]:
    counts = Counter(word for text, times in Counter(texts).items() for word in [*content_words(text)] * times)
    return {word for word, count in counts.items() if count > max(len(texts), FEWEST_WORDINGS * _DRAWS) / 2}


def _slots(text: str) -> frozenset[str]:
    return frozenset(name for _, name, _, _ in Formatter().parse(text) if name)


def content_words(text: str) -> set[str]:
    """The rough stems of a wording's words of three letters or more, without its slots and function words."""
    words = set(re.findall(r"[^\W\d_]{3,}", re.sub(r"\{\w+\}", " ", text).lower()))
    return {re.sub(r"(?<=...)(ing|ed|es|e|s)$", "", word) for word in words if not _FUNCTION_WORDS.fullmatch(word)}
