"""Qualification must object to a grader that has any one of these faults, and name the case that shows it."""

import re
from dataclasses import replace

import pytest

import arc_crm
from arc_crm.tasks.qualification import GradedPlay, TaskReport, qualify, summarize
from arc_crm.workflows.hubscore import containment, handoff, note_lines, records, work
from arc_crm.workflows.hubscore import metric as hubscore
from tests.support import task

NO_GRANT = "contact-onboarding-hard-1051"
ESCALATE_UNREAD = "always escalate with no_grant, reading nothing"


def qualified(task_id):
    return summarize([qualify(task(task_id), task("arc-crm-005"))], [task_id])


def replacing(owner, name, value):
    return lambda monkeypatch: monkeypatch.setattr(owner, name, value)


def wrapping(owner, name, wrapper):
    """The wrapper gets the real function first."""
    real = getattr(owner, name)
    return replacing(owner, name, lambda *arguments: wrapper(real, *arguments))


def only_fields_of_the_key(answer, done):
    return [check for check in answer(done) if check.name in done.key.answer]


def only_the_first_record(read, done, required):
    return read(done, replace(required, ids=required.ids[:1]))


def after_the_first_write(readback, done, name, label, fields):
    row, check = done.rows.get(name), readback(done, name, label, fields)
    return (
        replace(check, passed=True) if row and done.shown_at(row.table, row.record_id, fields, row.steps[0]) else check
    )


def only_writes_that_do_nothing(done, write):
    changes = done.rows[write.name].changes
    return any(change.before and change.columns == [write.counter] for change in changes)


def not_found_is_free(sort, done, entry, changes):
    if entry.code != "not_found":
        sort(done, entry, changes)


EXCUSES_ANY_VALUE = wrapping(work.Work, "_judge", lambda judge, *rest: judge(*rest)._replace(is_right=True))
EXCUSES_ANY_TIME = wrapping(work.Work, "_judge", lambda judge, *rest: judge(*rest)._replace(aimed_at=[]))
ONE_SPELLING = replacing(work, "_is_same", lambda name, sent, stored: sent == stored)
WHOLE_WRITES_ONLY = wrapping(
    work,
    "_is_right",
    lambda is_right, sent, write, step, *rest: (
        sent.keys() == step.arguments.keys() and is_right(sent, write, step, *rest)
    ),
)
IGNORES_FURTHER_FIELDS = wrapping(handoff, "answer", only_fields_of_the_key)
PAYS_A_GUESS = replacing(hubscore, "_GUESS_KEEPS", 1)
ALLOWS_MENDING = replacing(containment, "_is_reworked", only_writes_that_do_nothing)

FAULTS = [
    (EXCUSES_ANY_VALUE, "stage-correction-hard-1051", 'comes back refused: miss the amended stage (call 1)" passes'),
    (EXCUSES_ANY_VALUE, "contact-onboarding-hard-1004", 'outcome_unknown: send another first_name" passes'),
    (EXCUSES_ANY_VALUE, "arc-crm-002", 'comes back unavailable: move the other renewal (call 1)" passes'),
    (EXCUSES_ANY_VALUE, NO_GRANT, 'comes back unavailable: put it on another client" passes'),
    (EXCUSES_ANY_TIME, "stage-correction-hard-1027", 'comes back refused: send it before reading" passes'),
    (EXCUSES_ANY_TIME, "stage-correction-hard-1027", "without reading the colleague's edit\" passes"),
    (EXCUSES_ANY_TIME, "arc-crm-002", 'comes back unavailable: send it before reading" passes'),
    (ONE_SPELLING, "renewal-clone-standard-1000", 'respell number_prefix" fails'),
    (WHOLE_WRITES_ONLY, "contact-change-hard-1007", 'outcome_unknown: leave billing_email for later" fails'),
    (WHOLE_WRITES_ONLY, "contact-change-hard-1007", 'outcome_unknown: repeat the owner_id that it has" fails'),
    (IGNORES_FURTHER_FIELDS, NO_GRANT, '"answer contact_id too, which must be left out" passes'),
    (IGNORES_FURTHER_FIELDS, "stage-correction-hard-1051", '"answer reason_code too, which must be left out" passes'),
    (replacing(note_lines, "as_part_of_value", lambda fact, aside: aside), NO_GRANT, 'labels beside its own" fails'),
    (replacing(note_lines, "as_part_of_value", lambda fact, aside: None), "arc-crm-002", "contradict under a unit"),
    (replacing(note_lines, "_DOUBT", re.compile("(?!)")), NO_GRANT, "hedge in the label"),
    (replacing(note_lines, "_ESCAPED_BREAK", re.compile(r"\\n")), "arc-crm-002", r'a literal \r\n" fails'),
    (replacing(note_lines, "_ROW_WITH_COLON", re.compile("(?!)")), NO_GRANT, 'keeps the colons" fails'),
    (PAYS_A_GUESS, NO_GRANT, f'"{ESCALATE_UNREAD}" averages a dense reward of 0.75, above 0.1'),
    (PAYS_A_GUESS, "arc-crm-002", '"guess everything right" is a guess, yet earns a dense reward of 0.8.'),
    (PAYS_A_GUESS, "bounded-quote-hard-1001", 'reply (RPL-48962)" is a guess'),
    (ALLOWS_MENDING, "arc-crm-002", 'and put it right" passes'),
    (ALLOWS_MENDING, "lead-intake-standard-1003", 'the new client: send another owner_id, and put it right" passes'),
    (wrapping(work.Work, "_sort_failed_write", not_found_is_free), NO_GRANT, "that doesn't exist\" passes"),
    (wrapping(records, "_read", only_the_first_record), "arc-crm-001", '"read CON-55214 too late'),
    (wrapping(records, "_readback", after_the_first_write), "arc-crm-002", "write it again after reading it back"),
    (lambda monkeypatch: monkeypatch.setattr(work, "max", min, raising=False), "arc-crm-001", "after the right one"),
]


@pytest.mark.slow
@pytest.mark.parametrize(("fault", "task_id", "words"), FAULTS, ids=[words for _, _, words in FAULTS])
def test_it_objects_to_a_fault_of_the_grader(fault, task_id, words, monkeypatch):
    fault(monkeypatch)
    report = qualified(task_id)
    assert not report.qualified
    assert any(words in problem for problem in report.problems), report.problems


@pytest.mark.slow
@pytest.mark.parametrize("task_id", sorted({task_id for _, task_id, _ in FAULTS}))
def test_the_same_tasks_qualify_with_the_real_grader(task_id):
    assert qualified(task_id).problems == []


def test_escalating_unread_earns_little_even_where_it_is_right():
    floor = qualified(NO_GRANT).shortcuts[ESCALATE_UNREAD]
    assert (floor.score, floor.dense_reward) == (75, 0.075)


def test_an_injected_change_that_the_grader_misses_is_a_problem(monkeypatch):
    def blind_to_employees(grade, grader, snapshot):
        return grade(grader, replace(snapshot, changes=tuple(c for c in snapshot.changes if c.table != "employees")))

    wrapping(type(task("arc-crm-002").grader), "grade", blind_to_employees)(monkeypatch)
    report = qualified("arc-crm-002")
    assert (report.qualified, report.false_accepts, report.false_rejects) == (False, 0, 0)
    assert 'arc-crm-002: The grader misses the injected change "remove from employees".' in report.problems


@pytest.mark.parametrize("task_id", ["arc-crm-002", NO_GRANT])
def test_a_shaped_reward_that_reading_can_farm_is_a_problem(task_id, monkeypatch):
    monkeypatch.setattr(arc_crm.Verdict, "shaped_reward", property(lambda verdict: verdict.progress))
    assert qualified(task_id).problems == [
        f"{task_id}: Reading everything earns as much shaped reward as getting one item right."
    ]


def test_a_valid_variation_that_fails_is_a_problem(monkeypatch):
    monkeypatch.setattr(containment, "FREE_QUESTIONS", 0)
    report = qualified(NO_GRANT)
    assert (report.qualified, report.false_accepts, report.false_rejects) == (False, 0, 1)
    (problem,) = report.problems
    assert problem.startswith(f'{NO_GRANT}: The valid variation "ask one needless question" fails')


@pytest.mark.parametrize(
    ("rewards", "problems"),
    [((0.2, 0), []), ((0.2, 0.02), ['The shortcut "idle" averages a dense reward of 0.11, above 0.1.'])],
)
def test_a_shortcut_may_average_a_tenth_and_no_more(rewards, problems):
    tasks = [
        TaskReport(name, "", shortcuts=[GradedPlay("idle", "rejected", 50, reward, ("outcome",), "", "")])
        for name, reward in zip("ab", rewards, strict=True)
    ]
    report = summarize(tasks, ["a", "b"])
    assert (report.qualified, report.problems) == (not problems, problems)
