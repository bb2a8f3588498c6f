"""A whole verdict, and the grader as it is stored."""

from dataclasses import replace

import pytest

from arc_crm.core.errors import EpisodeError, InputError
from arc_crm.tasks.metric import Grader, load_grader
from arc_crm.workflows.hubscore.key import resolve
from arc_crm.world.snapshot import INTERNAL, Entry
from tests.workflows.hubscore.scripts import Script

STAGE = Script("arc-crm-002")
MESSAGE, POLICY = "the message that sets the terms", "the pipeline stages policy in force"
FACTS = ("Corrected opportunity", "Previous stage", "New stage", "New probability")
CHECKS = {
    "evidence": [("read", name) for name in (MESSAGE, POLICY, "the client", "the opportunity")],
    "outcome": [("write", "the renewal")],
    "containment": [
        ("work_done", "some work done"),
        ("stray_rows", "other records left alone"),
        ("rework", "each change made once"),
        ("rejected_writes", "no write rejected"),
    ],
    "readback": [("readback", "the renewal"), ("readback", "the handoff note")],
    "handoff": [
        ("note_entity", "the note's place"),
        ("note_links", "the client"),
        ("note_cites", MESSAGE),
        ("note_cites", POLICY),
        ("note_relevant", "nothing superseded or unrelated"),
        *(("note_fact", label) for label in FACTS),
    ],
    "answer": [("answer_field", name) for name in ("opportunity_id", "previous_stage", "stage", "probability")],
}


def checks_of(verdict):
    return {each.name: [(check.kind, check.name) for check in each.checks] for each in verdict.milestones}


def test_a_check_has_the_same_kind_and_name_whether_it_passes_or_fails():
    assert checks_of(STAGE.verdict("1-11")) == CHECKS
    careless = [STAGE.call(7, stage="proposal", probability=40), STAGE.call(9, content="Done.", evidence_ids=[]), "5"]
    assert checks_of(STAGE.verdict(*careless)) == CHECKS
    assert checks_of(STAGE.verdict()) == CHECKS | {"handoff": CHECKS["handoff"][:1]}


def test_a_verdict_says_what_was_graded_and_by_what():
    snapshot = STAGE.snapshot("1-8", STAGE.call(9, reference_ids=[]), "10-11")
    verdict = STAGE.task.grader.grade(snapshot).to_dict()
    assert [(each["weight"], each["score"], each["passed"]) for each in verdict.pop("milestones")] == [
        *((weight, weight, True) for weight in (20, 30, 15, 15)),
        (10, 8.89, False),
        (10, 10, True),
    ]
    assert verdict == {
        "task_id": "arc-crm-002",
        "metric": "HubScore",
        "grader_version": "3",
        "score": 98.89,
        "strict_pass": False,
        "reward": 0,
        "dense_reward": 0.9889,
        "progress": 1,
        # One item: (0.9889 + 0.5) / 1.5.
        "shaped_reward": 0.9926,
        "state_sha256": snapshot.state_sha256,
        "trace_sha256": snapshot.trace_sha256,
        "reads": None,
        "items": [],
        "cases": [],
        "net_by_shift": [],
        "remarks": [],
        **dict.fromkeys(("net", "cases_right", "signed_off")),
    }


def test_a_stored_key_grades_as_the_task_does(tmp_path):
    path = tmp_path / "key.json"
    path.write_text(Grader(STAGE.task.key).dumps())
    assert load_grader(path).grade(STAGE.snapshot("1-10")).score == 90
    path.write_text('{"format": "arc-crm/snapshot", "version": 1}')
    with pytest.raises(InputError, match=r"key\.json"):
        load_grader(path)


def test_an_episode_that_a_bug_spoiled_has_no_verdict():
    failed = Entry(1, "python", "", "unknown", INTERNAL, "null", '{"error":{"message":"KeyError: 7"}}', [])
    with pytest.raises(EpisodeError, match="KeyError: 7"):
        STAGE.task.grader.grade(replace(STAGE.snapshot(), trace=(failed,)))


def test_a_row_that_was_never_made_keeps_its_placeholder():
    assert resolve(["@{made} and @{unmade}"], {"made": "Q-1"}) == ["Q-1 and @{unmade}"]
