"""Whether a fact's wordings are many, apart, and beyond the reach of one search."""

import re
from collections import Counter
from collections.abc import Iterator
from string import Formatter

from arc_crm.assignments.records.texts import POOLS, Phrasebook

FEWEST_WORDINGS = 8
_FUNCTION_WORDS = re.compile(
    r"about|all|also|and|any|are|been|but|can|don|for|from|had|has|have|its|just|not|now|off|one|our|out|over|than|"
    r"that|the|their|them|then|there|they|this|too|was|were|what|when|which|who|will|with|won|would|you|your"
)


def wording_problems(phrasebook: Phrasebook) -> Iterator[str]:
    """Yields a phrasebook's faults: pools that overlap or are small, unlike slots, and words that recur too often."""
    for key, pools in phrasebook.items():
        if set(pools["held_out"]) & set(pools["train"]):
            yield f'A wording of "{key}" is in both pools.'
        if len({_slots(text) for pool in POOLS for text in pools[pool]}) > 1:
            yield f'The wordings of "{key}" don\'t all have the same slots.'
        for pool in POOLS:
            texts = set(pools[pool])
            if len(texts) < FEWEST_WORDINGS:
                yield f'The {pool} pool of "{key}" has {len(texts)} wordings, and needs {FEWEST_WORDINGS}.'
            for word, count in sorted(Counter(word for text in texts for word in _content_words(text)).items()):
                if count > max(len(texts), FEWEST_WORDINGS) / 2:
                    yield f'"{word}" is in more than half of the {pool} pool of "{key}", so one search would find it.'


def _slots(text: str) -> frozenset[str]:
    return frozenset(name for _, name, _, _ in Formatter().parse(text) if name)


def _content_words(text: str) -> set[str]:
    """The rough stems of a wording's words of three letters or more, without its slots and function words."""
    words = set(re.findall(r"[^\W\d_]{3,}", re.sub(r"\{\w+\}", " ", text).lower()))
    return {re.sub(r"(?<=...)(ing|ed|es|e|s)$", "", word) for word in words if not _FUNCTION_WORDS.fullmatch(word)}
