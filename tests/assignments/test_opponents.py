"""The stranger, the skimmer, the memoriser and the careful agent, and requests that give nothing away."""

import re
from itertools import pairwise
from statistics import fmean

import pytest

from arc_crm.assignments.design import design
from arc_crm.assignments.history import history
from arc_crm.assignments.qualification.memoriser import Sentences
from arc_crm.assignments.qualification.opponents import Fork, Sample, Skimmed
from arc_crm.assignments.records import wordings
from arc_crm.assignments.records.composing import compose
from arc_crm.assignments.task import JOBS
from arc_crm.assignments.tiers import TIERS
from arc_crm.core.dice import Dice
from arc_crm.tasks.qualification import TaskReport, qualify, summarize
from tests.support import cli_json, rows, task


def judged(samples):
    reports = [TaskReport(str(number), "", sample=sample) for number, sample in enumerate(samples)]
    return summarize(reports, [report.task_id for report in reports])


def sampled(jobs, seeds):
    """Seeds that are words name no task, so a company drawn under a patch is never taken for a real one."""
    return judged(Sample.of(design(JOBS[job].job, TIERS["open"], seed, "held_out")) for seed in seeds for job in jobs)


def scores(report):
    return {(score.opponent, score.measure): score.value for score in report.opponents}


def test_the_scores_worked_out_by_hand():
    """Ten companies of two cases. The first turns on a rule, which six have as "a". The second needs nothing opened."""
    coin = Skimmed(("notice",), {(False,): "quote", (True,): "decline"}, (True,))
    samples = [
        Sample(
            "job", str(n), {"rule": own}, [Fork("rule", {"a": own == "a", "b": own == "b"}), True], [coin, plain], said
        )
        for n, own in enumerate("aaaaaabbbb")
        for plain, said in [(Skimmed((), {(): "quote"}, ()), Sentences([0, 10 + n], [0, 10 + n, 10 + n, 10 + n]))]
    ]
    assert scores(judged(samples)) == {
        # Of the 90 pairs, 6 x 5 + 4 x 3 = 42 share the option. So (42 + 90) of 180 cases are right.
        ("a stranger", "cases right"): 0.733,
        ("a stranger", "strict passes"): 0.467,
        # Each half has three "a" in five, so "a" is best, and is right in six companies.
        ("a stranger with the best rules", "cases right"): 0.8,
        ("a stranger with the best rules", "strict passes"): 0.6,
        # Five notices in five were settled, which makes the next 6 in 7 likely: enough to sign, and rightly.
        ("a skimmer", "net"): 1,
        # Of a case's four sentences, one is in every company.
        ("a memoriser", "sentences known"): 0.25,
    }
    assert judged(samples[:9]).opponents == judged([samples[0]] * 10).opponents == []


@pytest.mark.slow
def test_every_job_keeps_all_three_within_their_bounds():
    # Over ten companies, luck puts a stranger past its bound in one set of twenty.
    report = sampled(JOBS, [f"fair-{number}" for number in range(14)])
    assert (report.problems, len(report.opponents)) == ([], 42)


@pytest.mark.slow
def test_a_job_whose_rules_and_sentences_are_the_same_everywhere_fails(monkeypatch):
    monkeypatch.setattr(wordings, "compose", lambda wording, parts, dice: compose(wording, parts, Dice("constant")))
    monkeypatch.setattr(history.History, "rule", lambda self, rule: next(iter(rule.options)))
    report = sampled(["credit-holds"], [f"constant-{number}" for number in range(10)])
    assert report.problems[0] == "In credit-holds, a stranger gets 1.0 in cases right, where the bound is 0.7."
    assert report.problems[-1].startswith("In credit-holds, a memoriser gets")
    assert (report.qualified, len(report.problems)) == (False, 5)


@pytest.mark.slow
def test_a_job_whose_facts_are_likelier_than_their_twins_fails(monkeypatch):
    monkeypatch.setattr(history, "SHARE_SETTLED", 0.9)
    report = sampled(["outage-credits"], [f"likely-{number}" for number in range(10)])
    assert [problem.partition(" gets")[0] for problem in report.problems] == ["In outage-credits, a skimmer"]


def test_qualification_samples_a_large_task_and_counts_the_cases_that_need_nothing_opened(monkeypatch):
    made, sibling = task("commissions-open-1000"), task("commissions-easy-0")
    for answer in made.design.answers[:2]:
        monkeypatch.setitem(vars(answer), "needs_opening", False)
    report = qualify(made, sibling)
    assert (report.sample.job, len(report.sample.skimmed)) == ("commissions", len(made.cases))
    assert [problem for problem in report.problems if "without opening" in problem] == report.problems != []


def test_qualification_finds_a_careful_agent_that_is_wrong(monkeypatch):
    made = task("credit-holds-medium-1000")
    monkeypatch.setattr(made, "careful_calls", made.naive_calls)
    assert "The careful agent signs off" in " ".join(qualify(made, task("credit-holds-easy-0")).problems)


def test_the_careful_agent_passes_at_par_and_hands_back_what_it_cannot_settle_at_tight():
    ids = [f"{job}-{tier}-1000" for job in ("renewal-book", "list-import") for tier in ("par", "tight")]
    results = {result["task_id"]: result for result in cli_json("run", *ids, "--agent", "careful")["results"]}
    for at_par, tight in zip(ids[::2], ids[1::2], strict=True):
        assert (results[at_par]["strict_pass"], results[at_par]["net"]) == (True, 1)
        assert 0.2 < results[tight]["net"] == round(results[tight]["signed_off"], 4) < 0.8


def test_neither_ids_nor_dates_tell_which_order_form_was_signed():
    forms = {}
    for paper in rows("renewal-book-open-1000", "papers"):
        if paper["title"].startswith("Order form"):
            forms.setdefault(paper["client_id"], []).append(paper)
    pairs = [pair for pair in forms.values() if len(pair) == 2]
    assert len(pairs) > 200
    for column in ("paper_id", "dated"):
        firsts = [min(pair, key=lambda paper, column=column: paper[column]) for pair in pairs]
        assert 0.4 < fmean("Customer: signed" in paper["text"] for paper in firsts) < 0.6
    # A constant stride between the two would leave a few differences at most.
    numbers = [[int(re.sub(r"\D", "", paper["paper_id"])) for paper in pair] for pair in pairs]
    assert len({abs(second - first) for pair in numbers for first, second in pairwise(pair)}) > 0.9 * len(pairs)


def test_some_easy_tasks_have_a_second_case_where_nothing_is_due():
    counts = [(len(made.cases), len(made.key.items)) for made in (task(f"credit-holds-easy-{n}") for n in range(20))]
    assert set(counts) == {(1, 1), (2, 1)}
