"""`progress`, and the shaped reward."""

import json

import gymnasium
import pytest

import arc_crm
from arc_crm.tasks.verdict import Check, ItemVerdict, Milestone, RecordVerdict, Verdict
from tests.scripted import says
from tests.support import calls, cli_json, play, task


def verdict(metric, dense=0.0, milestones=(), items=()):
    return Verdict("t", metric, "2", 0, False, 0, dense, milestones, "", "", items=items)


def item(status, **shown):
    return ItemVerdict("X", status, None, (), tuple(RecordVerdict(*each, "") for each in shown.items()), ())


def test_an_assignments_figures_worked_by_hand():
    items = (item("right", a=True, b=True), item("missed", b=True, c=False, d=True), item("stray", e=False))
    made = verdict("ItemScore", items=items)
    # Three of the four records, and then (1 + 0.375) / (2 + 1 + 0.5).
    assert (made.progress, made.shaped_reward) == (0.75, 0.3929)


def test_a_workflows_figures_worked_by_hand():
    def milestone(name, *checks):
        return Milestone(name, 0, 0, False, tuple(Check(kind, "", ok, None, steps) for kind, ok, steps in checks))

    never, late = ("read", False, ()), ("read", False, (2, 5))
    evidence = milestone("evidence", ("read", True, ()), late, never, never)
    outcome = milestone("outcome", ("write", True, ()), ("write", False, ()))
    clean, stray = (milestone("containment", ("stray_rows", not steps, steps)) for steps in ((), (7,)))
    # (2 * 0.3 + 0.25) / 2.5, and with a stray 0.25 / 3.5.
    assert verdict("HubScore", 0.3, (evidence, outcome, clean)).shaped_reward == 0.34
    with_a_stray = verdict("HubScore", 0.0, (evidence, outcome, stray))
    assert (with_a_stray.progress, with_a_stray.shaped_reward) == (0.5, 0.0714)


@pytest.mark.parametrize("task_id", ["arc-crm-002", "outage-credits-easy-1000", "renewal-book-medium-1000"])
def test_a_policy_that_only_reads_climbs_and_stays_below_one_that_writes(task_id):
    writes = {each["name"] for each in arc_crm.Episode(task(task_id)).tools() if each["write"]}
    pairs = calls(task_id)
    reads = pairs[: next(number for number, (name, _) in enumerate(pairs) if name in writes)]
    verdicts = [play(task_id, reads[:count]) for count in (0, len(reads) // 2, len(reads))]
    assert [(each.reward, each.dense_reward) for each in verdicts] == [(0, 0)] * 3
    assert 0 == verdicts[0].shaped_reward <= verdicts[1].shaped_reward <= verdicts[2].shaped_reward > 0
    assert play(task_id, reads * 2).shaped_reward == verdicts[2].shaped_reward
    assert verdicts[2].shaped_reward < play(task_id, pairs[: len(reads) + 1]).shaped_reward
    assert (play(task_id, pairs).progress, play(task_id, pairs).shaped_reward) == (1, 1)


def test_the_shaped_reward_can_be_chosen_and_is_in_results():
    task_id = "credit-holds-easy-1000"
    environment = gymnasium.make("arc_crm.integrations.gym:ArcCrm-v0", reward=" Shaped")
    environment.reset(options={"task_id": task_id})
    environment.step(json.dumps(says(*calls(task_id)[:-2])))
    # All was read and the one item missed: 0.5 / 1.5.
    assert environment.step("I give up.")[1] == 0.3333
    (result,) = cli_json("run", task_id, "--agent", "oracle")["results"]
    assert (result["progress"], result["shaped_reward"]) == (1, 1)
    with pytest.raises(arc_crm.InputError, match="strict, dense, shaped or net"):
        gymnasium.make("arc_crm.integrations.gym:ArcCrm-v0", reward="sparse")
