"""The apprentice is never wrong, learns, and goes by nothing that it hasn't been shown."""

from dataclasses import replace

import pytest

from arc_crm.assignments.answers import Answer
from arc_crm.assignments.company import Company
from arc_crm.assignments.design import Design
from arc_crm.assignments.jobs import THE_SEVEN
from arc_crm.assignments.requests import Request
from arc_crm.assignments.weeks import apprentice
from arc_crm.assignments.weeks.plan import Plan
from arc_crm.tasks.task import play
from tests.support import slow, task
from tests.weeks.ways import ASK, MEDIUM, PAR, SUBMIT


def verdict_of(week, calls):
    verdict = week.grader.grade(play(week.blueprint, calls))
    assert [case.id for case in verdict.cases if case.signed_off and not case.right] == []
    return verdict


@pytest.mark.parametrize(
    "task_id",
    [
        *(f"first-week-easy-{seed}" for seed in (*range(300, 306), *range(1000, 1006))),
        *(f"first-week-medium-{seed}" for seed in (300, 1002)),
        "first-week-open-1003",
        slow("first-week-open-300"),
    ],
)
def test_with_reads_to_spare_it_settles_every_case(task_id):
    assert verdict_of(task(task_id), task(task_id).apprentice_calls()).strict_pass


def test_at_par_it_hands_back_at_first_and_does_better_as_it_learns():
    nets = verdict_of(task(PAR), task(PAR).apprentice_calls()).net_by_shift
    assert (0.3 < nets[0] < 0.9 < nets[-1], sum(nets) / 5 > 0.7) == (True, True)


def test_at_tight_it_settles_some_and_is_never_wrong():
    week = task(PAR.replace("par", "tight"))
    assert 0.1 < verdict_of(week, week.apprentice_calls()).net < verdict_of(week, week.careful_calls()).net < 0.7


def test_given_the_whole_handbook_it_asks_nothing():
    week = task(PAR.replace("first", "briefed"))
    assert (verdict_of(week, calls := week.apprentice_calls()).net > 0.95, ASK in [call.tool for call in calls]) == (
        True,
        False,
    )


def test_with_no_mentor_it_learns_from_its_reviews(monkeypatch):
    monkeypatch.setattr(apprentice._Apprentice, "_ask_about", lambda *_: False)
    week = task(MEDIUM)
    calls = apprentice.apprentice_calls(week.plan, week.blueprint)
    notes = [call.arguments["notebook"].count("\n- ") for call in calls if call.tool == SUBMIT]
    nets = verdict_of(week, calls).net_by_shift
    assert (notes[0] == 0 < notes[1] < notes[2], nets[0] < nets[-1]) == (True, True)


def under(week, rule, option):
    """The same week at a company that has the same facts, and another option of one rule."""
    history = week.plan.company.history
    company = Company(history.seed, history.size, history.pool, THE_SEVEN)
    company.history._options[rule] = option

    def moved(made):
        cases = {case.about: case for case in made.job.eligible(company.history)}
        return Design(
            made.job,
            company,
            Request([Answer(made.job, company.history, cases[each]) for each in made.request.candidates]),
        )

    plan = Plan(tuple(tuple(map(moved, shift)) for shift in week.plan.roster))
    return plan, plan.blueprint([shift.budget for shift in week.blueprint.scenario.week.shifts], is_briefed=False)


@pytest.mark.parametrize("job", [0, slow(1), slow(2)])
def test_it_makes_the_same_calls_until_it_is_shown_that_a_rule_differs(job):
    week = task(MEDIUM)
    ours, history, parted = play(week.blueprint, week.apprentice_calls()).trace, week.plan.company.history, 0
    for rule in week.plan.jobs[job].rules:
        option = next(option for option in history.options_of(rule) if option != history.rule(rule))
        plan, blueprint = under(week, rule, option)
        assert replace(blueprint.scenario, week=None) == replace(week.blueprint.scenario, week=None)
        theirs = play(blueprint, apprentice.apprentice_calls(plan, blueprint)).trace
        for one, other in zip(ours, theirs, strict=True):
            assert (one.tool, one.arguments) == (other.tool, other.arguments), rule.name
            if one.result != other.result:
                assert one.tool in (ASK, SUBMIT)
                parted += 1
                break
    assert parted >= 4
