"""Whether a rule of thumb makes the right choices more often than chance would."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from arc_crm.tasks.findings import Trial

_DEVIATIONS = 4
"""How far above chance is too far: a fair rule goes past it about once in 30,000 sets."""


@dataclass(frozen=True)
class Tally:
    decisions: int
    right: int
    by_chance: float
    beats_chance: bool


def tally(found: Iterable[Trial]) -> dict[str, Tally]:
    by_rule: dict[str, list[Trial]] = {}
    for trial in found:
        by_rule.setdefault(trial.rule, []).append(trial)
    tallies = {}
    for name, tried in by_rule.items():
        chances, right = [1 / trial.candidates for trial in tried], sum(trial.right for trial in tried)
        expected, deviation = math.fsum(chances), math.sqrt(math.fsum(each * (1 - each) for each in chances))
        # The added 2 allows for small sets, where the normal curve understates luck.
        tallies[name] = Tally(len(tried), right, round(expected, 1), right > expected + _DEVIATIONS * deviation + 2)
    return tallies
