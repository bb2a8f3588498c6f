"""A run's figures for assignments: how it does as the budget shrinks, and which complications defeat it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from arc_crm.grading.verdict import Verdict
from arc_crm.runs.itemscore import mistake_of
from arc_crm.runs.records import EpisodeResult
from arc_crm.runs.statistics import Estimate, pass_rate
from arc_crm.runs.tally import by_task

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


def by_budget(results: Sequence[EpisodeResult]) -> dict[str, AtBudget]:
    """The figures of each tier that has graded assignments, the smallest budget first."""
    graded = [(result, result.verdict) for result in results if result.verdict and result.verdict.items]
    tiers = {
        tier: [(result, verdict) for result, verdict in graded if result.tier == tier] for tier in _LEAST_BUDGET_FIRST
    }
    return {tier: _at_budget(episodes) for tier, episodes in tiers.items() if episodes}


def _at_budget(episodes: Sequence[tuple[EpisodeResult, Verdict]]) -> AtBudget:
    tasks = by_task(
        (result, len(verdict.items), sum(item.status == "right" for item in verdict.items))
        for result, verdict in episodes
    )
    reads = [verdict.reads or 0 for _, verdict in episodes]
    pars = [result.par or 0 for result, _ in episodes]
    over_par = sum(reads) / sum(pars) if all(pars) else None
    return AtBudget(len(episodes), pass_rate([*tasks.values()]), fmean(reads), over_par)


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
