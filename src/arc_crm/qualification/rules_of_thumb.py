"""Whether a rule of thumb makes the reference solution's choices more often than chance would."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from arc_crm.canonical import Record
from arc_crm.qualification.reference import Reference
from arc_crm.workflows.kit.ledger import id_of

_DEVIATIONS = 4
"""How far above chance is too far: a fair rule goes past it about once in 30,000 sets."""


def _greatest(*columns: str) -> Callable[[list[Record]], Record | None]:
    def choose(candidates: list[Record]) -> Record | None:
        column = next((each for each in columns if each in candidates[0]), None)
        return max(candidates, key=lambda row: row[column]) if column else None

    return choose


_RULES: dict[str, Callable[[list[Record]], Record | None]] = {
    "first hit": lambda candidates: min(candidates, key=id_of),
    "newest id": lambda candidates: max(candidates, key=id_of),
    "largest amount": _greatest("amount_minor", "value_minor", "max_discount_bps"),
    "last message": _greatest("sent_at"),
}


@dataclass(frozen=True)
class Trial:
    rule: str
    right: bool
    candidates: int


@dataclass(frozen=True)
class Tally:
    decisions: int
    right: int
    by_chance: float
    beats_chance: bool


def trials(reference: Reference) -> Iterator[Trial]:
    for decision in reference.solution.decisions:
        candidates = [reference.records[each] for each in decision.candidates]
        for name, rule in _RULES.items():
            if chosen := rule(candidates):
                yield Trial(name, id_of(chosen) == decision.right, len(candidates))


def tally(found: Iterable[Trial]) -> dict[str, Tally]:
    by_rule: dict[str, list[Trial]] = {name: [] for name in _RULES}
    for trial in found:
        by_rule[trial.rule].append(trial)
    tallies = {}
    for name, tried in by_rule.items():
        chances, right = [1 / trial.candidates for trial in tried], sum(trial.right for trial in tried)
        expected, deviation = math.fsum(chances), math.sqrt(math.fsum(each * (1 - each) for each in chances))
        # The added 2 allows for small sets, where the normal curve understates luck.
        tallies[name] = Tally(len(tried), right, round(expected, 1), right > expected + _DEVIATIONS * deviation + 2)
    return tallies
