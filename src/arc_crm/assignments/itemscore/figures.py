"""Why items go wrong, and a run's figures: how it does as the budget shrinks, and which complications defeat it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from arc_crm.core.statistics import Estimate, Tries, pass_rate
from arc_crm.tasks.metric import GradedTask
from arc_crm.tasks.verdict import ItemVerdict

CAUSES = {
    "never_shown": "Never saw a deciding record",
    "rule_never_told": "Signed for a rule that it had never been told",
    "rule_shown": "Went against a rule that it had been shown",
    "shown_and_wrong": "Saw every deciding record, and got it wrong",
    "shown_and_missed": "Saw every deciding record, and didn't write",
    "stray": "Changed something that it wasn't asked about",
    "write_to_nothing": "Missed an item, and wrote to an id that may not exist",
    "handed_back": "Handed a case back",
    "never_submitted": "Never submitted, so signed nothing off",
}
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


@dataclass(frozen=True)
class InShift:
    """The nets of one shift, as means over the weeks that have it."""

    net: float
    apprentice: float | None
    """None unless every week's result has it."""


def by_shift(tasks: Sequence[GradedTask]) -> list[InShift]:
    """The figures of each shift of the tasks that are weeks, from the first on."""
    weeks = [(task, [verdict.net_by_shift for verdict in task.verdicts]) for task in tasks]
    weeks = [(task, nets) for task, nets in weeks if len(nets[0]) > 1]
    figures = []
    for shift in range(max((len(nets[0]) for _, nets in weeks), default=0)):
        having = [(task.apprentice_by_shift, nets) for task, nets in weeks if shift < len(nets[0])]
        net = fmean(fmean(attempt[shift] for attempt in nets) for _, nets in having)
        is_known = all(apprentice for apprentice, _ in having)
        figures.append(InShift(net, fmean(apprentice[shift] for apprentice, _ in having) if is_known else None))
    return figures


def mistake_of(item: ItemVerdict) -> str | None:
    """The kind of mistake behind an item, as a key of `CAUSES`. None if the item is right."""
    if item.status == "right":
        return None
    if not all(record.shown for record in item.records):
        return "never_shown"
    if item.status == "missed":
        return "shown_and_missed"
    # A stray with deciding records is a case that should have been left alone.
    return "shown_and_wrong" if item.records else "stray"


def by_budget(tasks: Sequence[GradedTask]) -> dict[str, AtBudget]:
    """The figures of each tier that has graded assignments, the smallest budget first."""
    tiers = {tier: [task for task in tasks if task.tier == tier] for tier in _LEAST_BUDGET_FIRST}
    return {tier: _at_budget(graded) for tier, graded in tiers.items() if graded}


def _at_budget(tasks: Sequence[GradedTask]) -> AtBudget:
    reads = [verdict.reads or 0 for task in tasks for verdict in task.verdicts]
    pars = [task.par or 0 for task in tasks for _ in task.verdicts]
    tries = [Tries(task.cluster, len(task.verdicts), sum(one.items_right for one in task.verdicts)) for task in tasks]
    return AtBudget(len(reads), pass_rate(tries), fmean(reads), sum(reads) / sum(pars) if all(pars) else None)


def by_complication(items: Sequence[ItemVerdict]) -> dict[str, Outcomes]:
    """How the items with each complication ended, the worst first. An item with two counts under both."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for item in items:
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
