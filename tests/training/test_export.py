"""`arc-crm export`."""

import json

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


def test_test_tasks_get_a_warning_and_another_file_is_left_alone(tmp_path):
    (private,) = arc_crm.list_tasks("test", count=1, secret="hush")
    tested = ("arc-crm-001", "inbox-easy-999", private)
    finished = cli("export", *tested, WORKFLOW, "--secret", "hush", "--out", tmp_path / "sft.jsonl")
    assert (finished.returncode, "3 of these episodes are of test tasks" in finished.stderr) == (0, True)
    (tmp_path / "notes.jsonl").write_text('{"mine": 1}\n')
    for out in (tmp_path / "notes.jsonl", tmp_path):
        assert_one_line_error(cli("export", WORKFLOW, "--out", out), "left alone")
    assert (tmp_path / "notes.jsonl").read_text() == '{"mine": 1}\n'
