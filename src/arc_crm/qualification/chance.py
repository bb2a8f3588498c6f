"""Whether a rule of thumb makes the right choices more often than chance would."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from arc_crm.tasks.qualification import Trial

_DEVIATIONS = 4
"""How far above chance is too far: a fair rule goes past it about once in 30,000 sets."""


@dataclass(frozen=True)
class Tally:
    """How one rule of thumb did over a set: the choices it made, those it got right, and how many chance would."""

    decisions: int
    right: int
    by_chance: float
    beats_chance: bool


def tally(found: Iterable[Trial]) -> dict[str, Tally]:
    """Adds up the trials of each rule of thumb, by the rule's name."""
    by_rule: dict[str, list[Trial]] = {}
    for trial in found:
        by_rule.setdefault(trial.rule, []).append(trial)
    tallies = {}
    for name, tried in by_rule.items():
        right = sum(trial.right for trial in tried)
        chances = [1 / trial.candidates for trial in tried]
        expected = math.fsum(chances)
        deviation = math.sqrt(math.fsum(chance * (1 - chance) for chance in chances))
        # The added 2 allows for small sets, where the normal curve understates luck.
        beats_chance = right > expected + _DEVIATIONS * deviation + 2
        tallies[name] = Tally(len(tried), right, round(expected, 1), beats_chance)
    return tallies
