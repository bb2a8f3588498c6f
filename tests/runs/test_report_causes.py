"""Causes are true and no mere consequences, and a trap is named only if the agent fell into it."""

from dataclasses import replace
from functools import cache

import pytest

from arc_crm.runs.causes import causes_of, describe
from arc_crm.runs.records import EpisodeResult
from arc_crm.tasks.verdict import VERDICT, with_what_reads_were_due_before
from arc_crm.workflows.built_in import WORKFLOWS
from arc_crm.workflows.hubscore.traps import traps_taken
from arc_crm.workflows.qualification.handoff_controls import handoff_controls
from arc_crm.workflows.qualification.reference import Reference, edited, with_writes
from arc_crm.workflows.qualification.variations import variations
from arc_crm.workflows.qualification.work_controls import work_controls
from tests.support import slow, summary_of, task

QUOTE = "bounded-quote-standard-0"
TASKS = [f"{workflow}-standard-0" for workflow in WORKFLOWS]
TASKS += [slow(f"{workflow}-hard-{seed}") for workflow in WORKFLOWS for seed in (0, 1)]


@cache
def reference_of(task_id):
    return Reference(task(task_id), task(task_id).key)


def result_of(task_id, steps, end="answered"):
    played = reference_of(task_id).play(steps)
    return EpisodeResult(task_id, task_id, "any", "standard", (), 1, len(steps), end, verdict=played.verdict)


def traps_in(task_id, steps):
    played = reference_of(task_id).play(steps)
    return [taken.trap for taken in traps_taken(task(task_id).key, played.snapshot, played.verdict)]


def steps_of(task_id, *roles):
    return [step for step in task(task_id).key.solution.steps if not roles or step.role in roles]


def trap_of(task_id, name):
    return next(trap for trap in task(task_id).key.solution.traps if trap.name == name)


@pytest.mark.parametrize(
    ("roles", "end", "causes"),
    [
        (["nothing"], "stopped", ["no_calls"]),
        (["nothing"], "context", ["no_calls"]),
        (["read"], "turns", ["ended_turns"]),
        (["read", "write"], "output_limit", ["ended_output_limit"]),
        (["read", "write", "note", "readback"], "stopped", ["ended_stopped"]),
        (["write"], "crashed", ["ended_crashed", "read"]),
        (["answer"], "answered", ["write", "note_entity"]),
        (["read", "write", "note", "answer"], "answered", ["readback"]),
        (["read", "write", "note", "answer"], "time", ["readback"]),
        (["read", "write", "readback", "answer"], "answered", ["note_entity"]),
        ([], "answered", []),
    ],
)
def test_the_causes_of_doing_only_a_part(roles, end, causes):
    assert summary_of([result_of(QUOTE, steps_of(QUOTE, *roles), end)]).causes == dict.fromkeys(causes, 1)
    assert all(map(describe, causes))


def test_a_wrong_quote_that_is_faithfully_reported_has_one_cause():
    trap = trap_of(QUOTE, "keep the first message's quantities")
    right, wrong = (step.arguments["amount_minor"] for step in (steps_of(QUOTE, "write")[0], trap.calls[0]))
    *steps, answer = with_writes(steps_of(QUOTE), trap.calls)
    steps = [
        edited(step, content=step.arguments["content"].replace(str(right), str(wrong))) if step.role == "note" else step
        for step in steps
    ]
    answer = edited(answer, **{name: wrong for name, value in answer.arguments.items() if value == right})
    result = result_of(QUOTE, [*steps, answer])
    assert {check.kind for check in result.verdict.failures} == {"write", "work_done", "note_fact", "answer_field"}
    assert causes_of(result) == ["write"]
    assert causes_of(result_of(QUOTE, steps, "tokens")) == ["ended_tokens", "write"]


def test_a_read_for_the_note_is_no_cause_until_the_note_is_written():
    reference = reference_of(QUOTE)
    (read,) = (each for each in reference.key.reads if each.label == "the two earlier quotes")
    steps = reference.without(reference.showing(read.ids, read.fields[0]))
    assert causes_of(result_of(QUOTE, steps)) == ["read"]
    unfinished = [step for step in steps if step.role in ("read", "write")]
    assert causes_of(result_of(QUOTE, unfinished, "turns")) == ["ended_turns"]


def test_records_right_is_a_mean_over_tasks_with_a_worst_case():
    unread = result_of(QUOTE, steps_of(QUOTE, "read", "write", "note", "answer"))
    stray = result_of(QUOTE, [*trap_of(QUOTE, "add an unrelated write").calls, *steps_of(QUOTE)])
    wrong = result_of(QUOTE, steps_of(QUOTE, "answer"))
    passed = result_of("arc-crm-001", steps_of("arc-crm-001"))
    summary = summary_of([unread, stray, wrong, wrong, passed, *[replace(passed, verdict=None, error="503")] * 3])
    assert summary.strict_pass_rate.value == (0 + 1) / 2
    assert summary.records_right_rate.value == (1 / 4 + 1) / 2
    assert summary.worst_case_records_right_rate == (1 / 4 + 1 / 4) / 2


@pytest.mark.slow
@pytest.mark.parametrize("task_id", TASKS)
def test_every_wrong_way_has_a_cause_and_every_trap_is_named(task_id):
    reference = reference_of(task_id)
    traps = {trap.name: trap for trap in reference.solution.traps}
    idle = reference.play([]).verdict
    as_once_stored = VERDICT.plain(idle)
    for stored in as_once_stored["milestones"][0]["checks"]:
        stored["due_before"] = None
    assert with_what_reads_were_due_before(as_once_stored) == VERDICT.plain(idle)
    assert traps_in(task_id, reference.steps) == []
    for control in [*work_controls(reference), *handoff_controls(reference)]:
        result = result_of(task_id, control.steps)
        assert causes_of(result), control.name
        named = {name for each in traps_in(task_id, control.steps) for name in each.split(" or ")}
        if control.name in traps and traps[control.name].calls:
            assert control.name in named
            # On a task that is partly done, a trap's calls may also repeat that part.
            others = [name for name in named - {control.name} if name in traps and "do again" not in name]
            assert all(traps[name].calls == traps[control.name].calls for name in others), control.name
        elif control.name in ("escalate work that is due", "do the work in spite of the obstacle"):
            assert named == {control.name}
        elif "stale twin" in control.name:
            assert named == {"rely on a superseded record"}
        elif "the decoy for" in control.name:
            assert len(named) == 1, control.name
        elif control.targets[0].startswith(("note_", "answer", "readback")) or "skip the write" in control.name:
            assert named == set(), control.name


@pytest.mark.parametrize("task_id", [QUOTE, "quote-replacement-hard-2", "lead-intake-standard-2"])
def test_right_writes_name_no_trap_however_they_are_spelled(task_id):
    for variation in variations(reference_of(task_id)):
        if not variation.if_accepted:
            # Without its answer the episode fails, so a wrong match would show.
            assert traps_in(task_id, variation.steps[:-1]) == [], variation.name


def test_a_trap_is_known_in_another_spelling_and_at_another_revision():
    (call,) = trap_of(QUOTE, "quote the sister company").calls
    sent = call.arguments
    respelled = edited(
        call, opportunity_id=sent["opportunity_id"].lower(), amount_minor=f"{sent['amount_minor']:,}", status="Draft"
    )
    respelled = edited(respelled, lines=sent["lines"][::-1], predecessor_id="")
    assert traps_in(QUOTE, with_writes(steps_of(QUOTE), [respelled])) == ["quote the sister company"]

    stage = "stage-correction-standard-0"
    (call,) = trap_of(stage, "follow the colleague with no say").calls
    later = edited(call, expected_revision=call.arguments["expected_revision"] + 1)
    steps = with_writes(steps_of(stage), [*steps_of(stage, "write"), later])
    assert traps_in(stage, steps) == ["follow the colleague with no say"]


def test_a_call_that_a_trap_shares_with_the_right_way_names_nothing():
    task_id = "quote-replacement-standard-0"
    cancel, unlinked = trap_of(task_id, "leave the successor unlinked").calls
    assert traps_in(task_id, with_writes(steps_of(task_id), [cancel])) == []
    assert traps_in(task_id, with_writes(steps_of(task_id), [unlinked])) == ["leave the successor unlinked"]
