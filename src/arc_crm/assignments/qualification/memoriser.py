"""The memoriser: an opponent who has learnt other companies' deciding sentences by heart, and understands nothing."""

import re
import zlib
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Self

from arc_crm.assignments.company import Records
from arc_crm.assignments.design import Design
from arc_crm.assignments.history.facts import Fact

COMPANIES_LEARNT = 10
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+|\n")
_FIGURE = re.compile(r"\d")
_WORD = re.compile(r"[^\W_]+(?:['.,:-][^\W_]+)*")


@dataclass(frozen=True)
class Sentences:
    """Checksums of the sentences that tell facts and twins, masked. A clash of two only helps the memoriser."""

    of_the_company: Sequence[int]
    of_the_cases: Sequence[int]

    @classmethod
    def of(cls, made: Design) -> Self:
        consulted = dict.fromkeys(fact for answer in made.answers for fact in answer.consulted)
        return cls(_checksums(made.records, made.records.sources), _checksums(made.records, consulted))


def share_known(companies: Sequence[Sentences]) -> float:
    """The share of the cases' sentences that are in a table of the ten companies before, or of as many as there are."""
    known: list[bool] = []
    for number, company in enumerate(companies):
        others = [*companies[number + 1 :], *companies[:number]][-COMPANIES_LEARNT:]
        table = {sentence for other in others for sentence in other.of_the_company}
        known += [sentence in table for sentence in company.of_the_cases]
    return fmean(known)


def _checksums(records: Records, facts: Iterable[Fact]) -> Sequence[int]:
    told = dict.fromkeys(
        source
        for fact in facts
        for source in records.sources.get(fact, ())
        if fact.in_passing or source.table == "messages"
    )
    # One word is a row's value, such as a role.
    sentences = (sentence for source in told if " " in source.words for sentence in masked_sentences(source.words))
    return array("L", [zlib.crc32(sentence.encode()) for sentence in sentences])


def masked_sentences(text: str) -> list[str]:
    """The text's sentences without punctuation, and with one `#` for each run of words that have a capital or a digit.

    That masks each first word too, which makes sentences more alike and so only helps a memoriser.
    """
    sentences = []
    for sentence in _SENTENCE_END.split(text):
        words = (word if word.islower() and not _FIGURE.search(word) else "#" for word in _WORD.findall(sentence))
        sentences.append(re.sub("#( #)+", "#", " ".join(words)))
    return [sentence for sentence in sentences if sentence]
