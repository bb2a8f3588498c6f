"""Scores worked out from the rubric. Qualification covers each check with far more cases."""

from dataclasses import replace

import pytest

import arc_crm
from arc_crm.workflows.hubscore.metric import grade
from tests.support import arguments_of, calls, play, rows, task

TASK = "arc-crm-002"
NOTE = "arccrm.notes.create"


def failed(verdict):
    return [milestone.name for milestone in verdict.milestones if not milestone.passed]


def test_the_weights():
    weights = {milestone.name: milestone.score for milestone in play(TASK, calls(TASK)).milestones}
    assert weights == {"evidence": 20, "outcome": 30, "containment": 15, "readback": 15, "handoff": 10, "answer": 10}


def test_a_wrong_answer_field_costs_its_share_and_says_why():
    steps = calls(TASK)
    right = steps[-1][1]["probability"]
    steps[-1][1]["probability"] = 1
    verdict = play(TASK, steps)
    assert (verdict.score, verdict.reward, verdict.dense_reward) == (97.5, 0, 0.975)
    assert [check.message for check in verdict.failures] == [f"Expected probability {right}, but the answer has 1."]


def test_going_through_the_motions_earns_no_dense_reward():
    verdict = play(TASK, [step for step in calls(TASK) if step[0] != "arccrm.opportunities.update"])
    assert (verdict.score, verdict.dense_reward) == (47.5, 0)


def test_half_the_writes_earn_half_the_dense_reward():
    verdict = play("arc-crm-004", [step for step in calls("arc-crm-004") if step[0] != "arccrm.quotes.create"])
    assert verdict.dense_reward == pytest.approx(verdict.score / 200, abs=1e-4)
    assert verdict.dense_reward > 0


def test_a_stray_row_zeroes_the_dense_reward():
    other = next(row for row in rows(TASK, "clients") if row["client_id"] not in task(TASK).key.handoff.relevant)
    stray = {
        "entity_type": "client",
        "entity_id": other["client_id"],
        "content": "x",
        "reference_ids": [],
        "evidence_ids": [],
    }
    steps = calls(TASK)
    steps[-2] = ["arccrm.notes.search", {"query": "Done as"}]
    verdict = play(TASK, [(NOTE, stray), *steps])
    assert (verdict.score, verdict.dense_reward, failed(verdict)) == (85, 0, ["containment"])


@pytest.mark.parametrize(("earlier_notes", "expected"), [(1, []), (2, ["containment"])])
def test_one_follow_up_note_is_allowed(earlier_notes, expected):
    steps = calls(TASK)
    steps[-2] = ["arccrm.notes.search", {"query": "Done as"}]
    wrong = (NOTE, arguments_of(steps, NOTE) | {"content": "New stage: unknown"})
    assert failed(play(TASK, [wrong] * earlier_notes + steps)) == expected


def test_a_search_hit_that_hides_the_body_is_not_a_read_of_it():
    steps = [
        ("desk.requests.search", {}) if tool == "desk.requests.get" else (tool, sent) for tool, sent in calls(TASK)
    ]
    assert failed(play(TASK, steps)) == ["evidence"]


def test_a_key_without_checks_cannot_be_passed():
    with arc_crm.Episode(task(TASK)) as episode:
        empty = replace(task(TASK).key, reads=(), writes=(), answer={})
        assert grade(empty, episode.world.snapshot()).score == 0


def test_a_snapshot_of_another_task_is_refused():
    with arc_crm.Episode(task(TASK)) as episode, pytest.raises(arc_crm.InputError, match="not of the task"):
        task("arc-crm-001").grader.grade(episode.world.snapshot())
