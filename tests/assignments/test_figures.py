"""A run's figures for assignments, worked out by hand."""

import pytest

from arc_crm.assignments.itemscore.figures import Outcomes
from arc_crm.runs.records import EpisodeResult
from arc_crm.tasks.verdict import ItemVerdict, RecordVerdict, Verdict
from tests.support import summary_of


def item(status, *complications, shown=True):
    return ItemVerdict("RNW-1", status, None, complications, (RecordVerdict("THR-1", shown, ""),), ())


def result(task, tier, items, reads, par=100):
    passed = all(graded.status == "right" for graded in items)
    verdict = Verdict(task, "ItemScore", "2", 0, passed, int(passed), 0, (), "", "", reads=reads, items=tuple(items))
    return EpisodeResult(task, task, "job", tier, (), 1, reads, cluster=task, par=par, verdict=verdict)


def test_the_figures_by_budget_and_by_complication():
    summary = summary_of(
        [
            result("a", "open", [item("right", "notice")], reads=150),
            result("b", "tight", [item("right"), item("wrong", "notice", "seat-cut", shown=False)], reads=50),
            result("b", "tight", [item("right"), item("right", "notice", "seat-cut")], reads=40),
            result("c", "tight", [item("right"), *[item("missed", "notice")] * 2, item("stray")], reads=30, par=200),
            EpisodeResult("d", "d", "job", "par", (), 1, 0, error="No reply."),
        ]
    )
    assert list(summary.figures["by_budget"]) == ["tight", "open"]
    tight = summary.figures["by_budget"]["tight"]
    # Task b has 3 of 4 right, and task c 1 of 4.
    assert (tight.episodes, tight.items_right.value, tight.mean_reads, tight.reads_over_par) == (3, 0.5, 40, 0.3)
    assert list(summary.figures["by_complication"].items()) == [
        ("notice", Outcomes(right=2, never_shown=1, shown_and_wrong=2)),
        ("seat-cut", Outcomes(right=1, never_shown=1)),
        ("none", Outcomes(right=3, shown_and_wrong=1)),
    ]


def test_many_items_of_few_tasks_do_not_narrow_the_interval():
    results = [result(task, "par", [item("right")] * 15, reads=1) for task in "ab"]
    # Wilson's bound for 2 of 2 is 2 / (2 + 1.96²).
    assert summary_of(results).figures["by_budget"]["par"].items_right.low == pytest.approx(0.3424, abs=1e-4)
