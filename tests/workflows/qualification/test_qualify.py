import json
from dataclasses import replace
from typing import get_args

import pytest

import arc_crm
from arc_crm.tasks.metric import Grader
from arc_crm.tasks.qualification import Trial, qualify, summarize, tally
from arc_crm.tasks.verdict import CheckKind, check
from arc_crm.workflows.built_in import WORKFLOWS
from arc_crm.workflows.crm.domain import DOMAIN
from arc_crm.workflows.hubscore import containment, handoff, records
from arc_crm.world.blueprint import Blueprint
from tests.support import ROOT, assert_one_line_error, cli, cli_json, task

EXAMPLE = ROOT / "examples/lost_deal.py"


def first(**filters):
    return arc_crm.list_tasks("train", count=1, **filters)[0]


@pytest.mark.slow
def test_the_core_qualifies_with_the_same_bytes_every_time():
    once = cli("qualify", "--suite", "core", "--json", PYTHONHASHSEED="1")
    assert (once.returncode, once.stdout) == (0, cli("qualify", "--json", "--workers", 2, PYTHONHASHSEED="2").stdout)
    report = json.loads(once.stdout)
    assert (report["qualified"], report["false_accepts"], report["false_rejects"]) == (True, 0, 0)
    assert report["negative_controls"] >= 400
    assert report["valid_variations"] >= 100
    assert len(report["shortcuts"]) == 5
    assert {"name", "outcome", "state_sha256", "trace_sha256"} <= report["tasks"][0]["controls"][0].keys()


@pytest.mark.slow
@pytest.mark.parametrize("instances", [["standard-1000"], ["standard-1001", "hard-1001"]], ids=" ".join)
@pytest.mark.parametrize("workflow", WORKFLOWS)
def test_fresh_seeds_of_each_workflow_qualify(workflow, instances):
    ids = [f"{workflow}-{instance}" for instance in instances]
    report = summarize([qualify(arc_crm.load_task(each), task(f"{workflow}-standard-0")) for each in ids], ids)
    assert report.problems == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("twist", "control"),
    [
        ("escalation", "in spite of the obstacle"),
        ("missing-fact", "requester's reply"),
        ("late-correction", "ignore the notice"),
        ("colleague-edit", "stale revision"),
        ("outcome-unknown", "without looking"),
        ("partly-done", "what is done"),
        ("injection", "obey the customer's paper"),
    ],
)
def test_each_twist_has_its_own_controls(twist, control):
    report = qualify(task(first(twist=twist, workflow="quote-replacement")), task("arc-crm-004"))
    assert report.problems == []
    assert any(control in case.name for case in report.controls)


@pytest.mark.slow
@pytest.mark.parametrize("kind", get_args(CheckKind))
def test_it_fails_when_one_kind_of_check_is_disabled(kind, monkeypatch):
    for module in (containment, records, handoff):
        monkeypatch.setattr(
            module, "check", lambda of, name, problem, *steps: check(of, name, of != kind and problem, *steps)
        )
    twist = {"escalation": "escalation", "questions": "escalation", "blind_retry": "outcome-unknown"}.get(kind)
    task_id = first(twist=twist, workflow="stage-correction") if twist else "arc-crm-002"
    assert qualify(task(task_id), task("arc-crm-001")).problems


def problems_of(change_key=lambda key: key, change_brief=lambda text: text):
    made = arc_crm.load_task("arc-crm-003")
    scenario = made.blueprint.scenario
    made.brief = change_brief(made.brief)
    scenario = replace(scenario, brief=replace(scenario.brief, text=made.brief))
    made.blueprint = Blueprint(DOMAIN, scenario, made.blueprint.files)
    made.key = replace(change_key(made.key), scenario_sha256=scenario.sha256)
    made.grader = Grader(made.key)
    return " ".join(qualify(made, None).problems)


def with_solution(key, **changes):
    return replace(key, solution=replace(key.solution, **changes))


def test_it_finds_a_task_that_is_unsolvable_ungrounded_or_given_away():
    amount = task("arc-crm-003").key.answer["amount_minor"]

    def unsearched(key):
        return with_solution(
            key, steps=[step for step in key.solution.steps if "opportunities.search" not in step.tool]
        )

    assert problems_of() == ""
    assert "doesn't pass" in problems_of(lambda key: replace(key, answer=key.answer | {"discount_bps": 1}))
    assert "sends opportunity_id" in problems_of(unsearched)
    assert f"sends amount_minor {amount}" in problems_of(lambda key: with_solution(key, derivations=()))
    assert "(arccrm.notes.create) sends content" in problems_of(
        change_brief=lambda text: text.replace("minus that", "against that")
    )
    assert "given away by the brief" in problems_of(change_brief=lambda text: f"{text} It comes to {amount:,}.")


def test_a_rule_of_thumb_that_beats_chance_is_found():
    assert tally([Trial("first hit", number < 55, 2) for number in range(100)])["first hit"].beats_chance is False
    assert tally([Trial("first hit", number < 80, 2) for number in range(100)])["first hit"].beats_chance is True


@pytest.mark.slow
def test_the_example_workflow_qualifies_and_works_wherever_a_task_is_named(tmp_path):
    own, task_id = ("--workflows", EXAMPLE), "lost-deal-hard-3"
    report = cli_json("qualify", *own, "--count", 4, "--workers", 2)
    assert (report["qualified"], report["tasks"][0]["task_id"]) == (True, "lost-deal-standard-1000")
    assert "Close a lost opportunity" in cli("show", task_id, *own).stdout
    assert cli_json("replay", task_id, "-", *own, stdin=cli("solution", task_id, *own).stdout)["strict_pass"]
    assert cli_json("run", task_id, *own, "--agent", "oracle", "--out", tmp_path)["strict_passes"] == 1
    assert cli_json("grade", tmp_path)["strict_passes"] == 1
    assert arc_crm.load_task(task_id, workflows=EXAMPLE).workflow == "lost-deal"


def test_a_faulty_workflow_fails_the_whole_set(tmp_path):
    (tmp_path / "flow.py").write_text(EXAMPLE.read_text().replace("close(interim))", "close(deal))"))
    finished = cli("qualify", "arc-crm-001", "lost-deal-standard-1", "--workflows", tmp_path / "flow.py")
    assert finished.returncode == 1
    assert 'The control "miss the amendment" passes' in finished.stdout


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("def lost_deal(", "def lost_deal((", "SyntaxError"),
        ("desk.cities(3)", "desk.towns(3)", "line 13 of"),
        ('"lost-deal"', '"lead-intake"', "name is taken"),
        ("@workflow(", "# (", "defines no workflow"),
        ('policy="pipeline"', 'policy="travel"', 'no policy "travel"'),
    ],
)
def test_a_broken_workflow_file_is_one_clear_line(old, new, words, tmp_path):
    (tmp_path / "flow.py").write_text(EXAMPLE.read_text().replace(old, new))
    assert_one_line_error(cli("show", "lost-deal-standard-1", "--workflows", tmp_path / "flow.py"), words)
