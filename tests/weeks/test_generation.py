"""What weeks are made of, and that qualification notices a week that is unfair."""

import re
from dataclasses import replace

import pytest

import arc_crm
from arc_crm.assignments.weeks import apprentice, plan
from arc_crm.assignments.weeks.handbook import thin_article
from arc_crm.assignments.weeks.mentor import sentences_of
from arc_crm.assignments.weeks.roster import WEEK_JOBS
from arc_crm.assignments.weeks.task import WEEKS, WeekTask
from arc_crm.assignments.weeks.topics import RULES, SENTENCES
from arc_crm.tasks.qualification import qualify
from arc_crm.world import weeks
from tests.support import assert_one_line_error, cli, cli_json, rows, slow, task
from tests.weeks.ways import EASY, MEDIUM, PAR, shifts_of

TIERS = ("easy", "medium", "open", "par", "tight")


@pytest.mark.parametrize(
    ("task_id", "shifts", "cases", "jobs"),
    [(EASY, 2, range(2, 4), 1), (MEDIUM, 3, range(5, 8), 3), (PAR, 5, range(19, 22), 3)],
)
def test_a_week_has_the_same_jobs_in_each_shift_and_no_case_twice(task_id, shifts, cases, jobs):
    week = task(task_id)
    assert len(set(week.cases)) == len(week.cases) == sum(map(len, shifts_of(task_id)))
    assert [len(shift) in cases for shift in shifts_of(task_id)] == [True] * shifts
    (names,) = {tuple(made.job.name for made in shift if made.answers) for shift in week.plan.roster}
    assert len(set(names)) == jobs


def test_a_briefed_week_differs_only_in_its_handbook():
    new, briefed = task(PAR), task(PAR.replace("first", "briefed"))
    ours, theirs = (week.blueprint.scenario for week in (new, briefed))
    assert {table for table, held in ours.seed.rows.items() if held != theirs.seed.rows[table]} == {"articles"}
    assert [replace(shift, text="") for shift in ours.week.shifts] == [
        replace(each, text="") for each in theirs.week.shifts
    ]
    assert (new.key.items, new.key.cases, new.solution) == (briefed.key.items, briefed.key.cases, briefed.solution)
    thin, whole = ("".join(row["text"] for row in rows(week.id, "articles")) for week in (new, briefed))
    sentences = [source.words for source in new.plan.company.records.rules.values()]
    assert ([words for words in sentences if words in thin], all(words in whole for words in sentences)) == ([], True)
    assert "{" not in thin


def test_the_budgets_are_a_fresh_readers_reads_and_a_tenth_or_half_of_that():
    reads = [len(reader.calls) for reader in task(PAR).plan.readers]
    for tier, expected in (("par", [-(-11 * n // 10) for n in reads]), ("open", [2000] * 5)):
        assert [shift.budget for shift in task(PAR.replace("par", tier)).blueprint.scenario.week.shifts] == expected
    assert task(PAR.replace("par", "tight")).budget == sum((-(-11 * n // 10) + 1) // 2 for n in reads)


def test_the_tools_of_an_easy_week_tell_nothing_of_its_rules():
    offered = {}
    for week in map(task, (f"first-week-easy-{seed}" for seed in range(1000, 1020))):
        offered.setdefault(week.plan.jobs[0].name, set()).add(week.blueprint.scenario.brief.tools)
    assert {name: len(sets) for name, sets in offered.items()} == {job.name: 1 for job in WEEK_JOBS[:3]}


def test_the_mentor_knows_all_that_the_thin_handbook_leaves_out():
    assert RULES.keys() == {rule for job in WEEK_JOBS for rule in job.rules}
    for job in WEEK_JOBS:
        whole, openings = sentences_of(job.article), tuple(SENTENCES[job.name])
        assert [each for each in whole if each not in thin_article(job.name) and not each.startswith(openings)] == []
        assert [opening for opening in openings if not any(each.startswith(opening) for each in whole)] == []
        texts = [job.article, *(text for rule in job.rules for wordings in rule.options.values() for text in wordings)]
        assert set(re.findall(r"\{\w+\}", "".join(texts))) <= set(re.findall(r"\{\w+\}", thin_article(job.name)))


def test_weeks_join_a_suite_only_where_a_filter_names_them():
    assert not [
        each for suite in ("assignments", "assignments-train") for each in arc_crm.list_tasks(suite) if "week" in each
    ]
    assert arc_crm.list_tasks(workflow="first-week", tier="par") == [
        f"first-week-par-{seed}" for seed in range(100, 110)
    ]
    assert arc_crm.list_tasks("assignments-train", workflow="Briefed_Week", count=2) == [
        "briefed-week-easy-1000",
        "briefed-week-medium-1000",
    ]
    assert_one_line_error(cli("run", "inbox-easy-1000", "--agent", "apprentice"), "only weeks")


@pytest.mark.parametrize("tier", ["easy", "medium", slow("par"), slow("tight")])
def test_weeks_qualify(tier):
    ids = [f"{kind}-{tier}-{seed}" for kind, seed in (("first-week", 300), ("briefed-week", 1003))]
    report = cli_json("qualify", *ids, "--workers", 1)
    assert (report["qualified"], report["false_accepts"], report["negative_controls"] > 9) == (True, 0, True)


def problems_of_a_new_week():
    week = WeekTask(MEDIUM, WEEKS["first-week"], "medium", plan.Plan(task(MEDIUM).plan.roster))
    return " ".join(qualify(week, task("first-week-medium-1003")).problems)


def test_qualification_catches_a_review_in_an_error(monkeypatch):
    review = task(MEDIUM).blueprint.scenario.week.shifts[1].review
    original = weeks.ToolError
    leak = " ".join(case.due for case in review)
    monkeypatch.setattr(weeks, "ToolError", lambda code, message, field: original(code, message + leak, field))
    assert "The review of shift 2 is shown before the shift has ended" in problems_of_a_new_week()


def test_qualification_catches_a_review_that_depends_on_the_work(monkeypatch):
    original = weeks._reviewed
    monkeypatch.setattr(weeks, "_reviewed", lambda *given: [*original(*given), str(len(given[2].changes))])
    assert "A review depends on what the agent did" in problems_of_a_new_week()


def test_qualification_catches_a_grader_that_lets_a_shift_be_mended(monkeypatch):
    from arc_crm.assignments.itemscore import metric

    def at_the_end(key, snapshot, original=metric.shifts_of):
        for shift in original(key, snapshot):
            own = {row for case in shift.key.cases for row in case.rows}
            changes = tuple(change for change in snapshot.changes if change.record_id in own)
            yield shift._replace(snapshot=replace(shift.snapshot, changes=changes))

    monkeypatch.setattr(metric, "shifts_of", at_the_end)
    assert 'The control "mend case 1 after each review"' in problems_of_a_new_week()


def test_qualification_catches_an_apprentice_that_guesses(monkeypatch):
    monkeypatch.setattr(apprentice._Apprentice, "_ask_about", lambda *_: False)
    monkeypatch.setattr(apprentice._Apprentice, "_agree", lambda *_: True)
    assert "The apprentice signs off" in problems_of_a_new_week()
