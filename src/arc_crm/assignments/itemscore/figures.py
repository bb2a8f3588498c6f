"""A run's figures for assignments: how it does as the budget shrinks, and which complications defeat it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from arc_crm.assignments.itemscore.mistakes import mistake_of
from arc_crm.runs.records import EpisodeResult
from arc_crm.core.statistics import Estimate, pass_rate
from arc_crm.runs.tally import Tally, graded_tries, items_right

_LEAST_BUDGET_FIRST = ("tight", "par", "open", "medium", "easy")
_NO_COMPLICATION = "none"


@dataclass(frozen=True)
class AtBudget:
    """The figures of one tier's graded episodes."""

    episodes: int
    items_right: Estimate
    """Each task's share of items right, as a mean over tasks."""
    mean_reads: float
    reads_over_par: float | None
    """All the reads, over the sum of the episodes' pars."""


@dataclass(frozen=True)
class Outcomes:
    """How many items of one kind ended in each way."""

    right: int = 0
    never_shown: int = 0
    shown_and_wrong: int = 0
    """Wrong, missed or stray, though no deciding record went unseen."""

    @property
    def items(self) -> int:
        return self.right + self.never_shown + self.shown_and_wrong


def by_budget(tasks: Sequence[Tally]) -> dict[str, AtBudget]:
    """The figures of each tier that has graded assignments, the smallest budget first."""
    tiers = {tier: [task for task in tasks if task.tier == tier and task.graded] for tier in _LEAST_BUDGET_FIRST}
    return {tier: _at_budget(graded) for tier, graded in tiers.items() if graded}


def _at_budget(tasks: Sequence[Tally]) -> AtBudget:
    results = [result for task in tasks for result in task.graded]
    reads = [result.verdict.reads or 0 for result in results if result.verdict]
    pars = [result.par or 0 for result in results]
    over_par = sum(reads) / sum(pars) if all(pars) else None
    return AtBudget(len(results), pass_rate(graded_tries(tasks, items_right)), fmean(reads), over_par)


def by_complication(results: Sequence[EpisodeResult]) -> dict[str, Outcomes]:
    """How the items with each complication ended, the worst first. An item with two counts under both."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for item in (item for result in results if result.verdict for item in result.verdict.items):
        mistake = mistake_of(item)
        if mistake is None:
            outcome = "right"
        elif mistake == "never_shown":
            outcome = "never_shown"
        else:
            outcome = "shown_and_wrong"
        for name in item.complications or (_NO_COMPLICATION,):
            counts[name][outcome] += 1
    outcomes = {name: Outcomes(**count) for name, count in sorted(counts.items())}
    return dict(sorted(outcomes.items(), key=lambda named: named[1].right / named[1].items))
