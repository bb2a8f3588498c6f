"""`arc-crm export`."""

import json

import pytest

import arc_crm
from tests.assignments.test_running import playing
from tests.support import assert_one_line_error, cli, cli_json, task

WORKFLOW, ASSIGNMENT, TIGHT = "stage-correction-standard-1000", "inbox-easy-1000", "inbox-tight-1000"


def lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n")[:-1]]


def test_a_reference_solution_is_exactly_what_a_model_would_have_seen(tmp_path, endpoint):
    endpoint.model = playing([WORKFLOW, ASSIGNMENT])
    cli_json("run", WORKFLOW, ASSIGNMENT, "--model", "m", "--base-url", endpoint.url, "--out", tmp_path / "model")
    cli_json("run", WORKFLOW, ASSIGNMENT, "--agent", "oracle", "--surface", "rest", "--out", tmp_path / "oracle")
    exports = []
    for source in ((WORKFLOW, ASSIGNMENT), ("--run", tmp_path / "oracle"), ("--run", tmp_path / "model")):
        finished = cli("export", *source, "--out", tmp_path / "data/sft.jsonl")
        assert (finished.returncode, "Warning" in finished.stderr) == (0, False)
        exports.append(lines(tmp_path / "data/sft.jsonl"))

    def shown(examples):
        return [(each["task_id"], each["tools"], [one["content"] for one in each["messages"]]) for each in examples]

    def said(examples):
        """Without the calls' ids, which are the model's own."""
        return [call["function"] for each in examples for one in each["messages"] for call in one.get("tool_calls", ())]

    # A trace has the arguments in their normal form, with defaults filled in.
    assert shown(exports[0]) == shown(exports[1]) == shown(exports[2])
    assert said(exports[0]) == said(exports[2])
    last_request = next(
        each for each in reversed(endpoint.requests) if task(WORKFLOW).brief in each["messages"][1]["content"]
    )
    assert (exports[0][0]["tools"], exports[0][0]["messages"][0]) == (
        last_request["tools"],
        last_request["messages"][0],
    )
    assert exports[0][0]["messages"][2]["tool_calls"][0]["function"] == {
        "name": "hubbench_context_get",
        "arguments": {},
    }


@pytest.mark.slow
def test_only_strict_passes_and_findable_solutions_are_exported(tmp_path):
    out = tmp_path / "sft.jsonl"
    assert cli_json("export", TIGHT, ASSIGNMENT, "--out", out)["left_out"] == 1
    refused = cli("export", TIGHT, "--out", out)
    assert (refused.returncode, "nothing to export" in refused.stderr) == (2, True)
    assert [each["task_id"] for each in lines(out)] == [ASSIGNMENT]

    cli_json("run", TIGHT, WORKFLOW, ASSIGNMENT, "--agent", "oracle", "--out", tmp_path / "oracle")
    assert cli_json("export", "--run", tmp_path / "oracle", "--out", out)["episodes"] == 2
    assert cli_json("export", WORKFLOW, "--run", tmp_path / "oracle", "--out", out)["episodes"] == 1
    cli_json("run", WORKFLOW, "--agent", "idle", "--out", tmp_path / "idle")
    assert_one_line_error(cli("export", "--run", tmp_path / "idle", "--out", out), "no strict pass")


def test_held_out_tasks_leave_only_when_asked_for(tmp_path):
    (private,) = arc_crm.list_tasks("test", count=1, secret="hush")
    out = tmp_path / "sft.jsonl"
    for held_out in ("arc-crm-001", "inbox-easy-999", private):
        assert_one_line_error(cli("export", held_out, WORKFLOW, "--secret", "hush", "--out", out), "--test-seeds")
    assert_one_line_error(cli("export", "--suite", "assignments", "--count", 1, "--out", out), "--test-seeds")
    cli_json("run", "arc-crm-001", "--agent", "oracle", "--out", tmp_path / "run")
    assert_one_line_error(cli("export", "--run", tmp_path / "run", "--out", out), "--test-seeds")
    assert not out.exists()
    asked = ("arc-crm-001", "inbox-easy-999", private, WORKFLOW, "--secret", "hush", "--test-seeds")
    assert cli_json("export", *asked, "--out", out)["of_test_tasks"] == 3


@pytest.mark.parametrize("environment", [{}, {"ARC_SECRET": "the-private-suite-1"}])
@pytest.mark.parametrize("tier", ["easy", "standard"])
def test_without_a_suite_the_tasks_are_for_training(tmp_path, tier, environment):
    cli_json("export", "--tier", tier, "--count", 3, "--out", tmp_path / "sft.jsonl", **environment)
    assert [each["task_id"].endswith(f"-{tier}-1000") for each in lines(tmp_path / "sft.jsonl")] == [True] * 3


def test_filters_apply_to_a_runs_own_tasks(tmp_path):
    played = [WORKFLOW, "inbox-easy-70000", "inbox-medium-70000", "credit-holds-easy-70000"]
    cli_json("run", *played, "--agent", "oracle", "--out", tmp_path / "run")
    for filters, wanted in (
        (("--tier", "easy"), [1, 3]),
        (("--workflow", "inbox"), [1, 2]),
        (("--count", 2), [0, 1]),
        (("--tier", "easy", "--count", 1), [1]),
        (("--suite", "assignments-train"), [1, 2, 3]),
        (("--suite", "train"), [0]),
    ):
        cli_json("export", "--run", tmp_path / "run", *filters, "--out", tmp_path / "sft.jsonl")
        assert [each["task_id"] for each in lines(tmp_path / "sft.jsonl")] == [played[each] for each in wanted]
