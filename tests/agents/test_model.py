import json
import re
import signal
import subprocess
import time

import pytest

import arc_crm
from arc_crm.workflows.crm.domain import DOMAIN
from tests.scripted import failure, says, solving
from tests.support import ARC_CRM, assert_one_line_error, calls, cli, hashes, play, saved_trace, task, tree, wait_until

TASK = "arc-crm-002"
KEY = "sk-not-a-real-key"


def run(endpoint, *options, task_ids=(TASK,)):
    return cli(
        "run", *task_ids, "--model", "scripted", "--base-url", endpoint.url, "--json", *options, OPENAI_API_KEY=KEY
    )


def result_of(finished):
    (result,) = json.loads(finished.stdout)["results"]
    assert finished.returncode == (result["status"] == "error"), finished.stderr
    return result


@pytest.mark.parametrize("surface", ["python", "cli", "web"])
def test_a_strict_pass_in_each_of_the_three_ways(endpoint, surface, tmp_path):
    result = result_of(run(endpoint, "--surface", surface, "--out", tmp_path, "--model-args", '{"temperature": 0.5}'))
    assert (result["strict_pass"], result["end"], result["served_models"]) == (True, "answered", ["scripted-0613"])
    assert hashes(result) == hashes(play(TASK, calls(TASK)))
    assert (result["input_tokens"], endpoint.requests[0]["temperature"]) == (100 * len(calls(TASK)), 0.5)
    assert {entry.surface for entry in saved_trace(tmp_path / f"episodes/{TASK}/1")} == {surface}
    assert endpoint.keys == {f"Bearer {KEY}"}
    assert not [name for name, content in tree(tmp_path).items() if KEY.encode() in content]


def test_function_tools_look_the_same_over_python_rest_and_mcp_and_to_a_trainer(endpoint):
    last_requests = []
    for surface in ("python", "rest", "mcp"):
        endpoint.script = [says(("nonesuch", {}), ("desk_policies_get", "{oops"), ("desk_policies_get", "[1]"))]
        assert result_of(run(endpoint, "--surface", surface))["strict_pass"]
        last_requests.append(endpoint.requests[-1])
    assert last_requests[0] == last_requests[1] == last_requests[2]
    chat = arc_crm.Chat(arc_crm.Episode(task(TASK)))
    assert (chat.messages, chat.tools) == (endpoint.requests[0]["messages"], endpoint.requests[0]["tools"])


def test_a_models_mistakes_go_back_to_it_and_its_extra_fields_to_the_endpoint(endpoint):
    sloppy = says(("arccrm_clients_search", '{"query": '), ("arccrm_fly", {}), ("", "\ud800"), thought_signature="abc")
    del sloppy["tool_calls"][1]["id"]
    endpoint.script = [sloppy]
    assert result_of(run(endpoint))["strict_pass"]
    _, _, sent_back, *replies = endpoint.requests[1]["messages"]
    assert [json.loads(each["content"])["error"]["code"] for each in replies] == ["invalid", "not_found", "invalid"]
    assert [each["tool_call_id"] for each in replies] == [call["id"] for call in sent_back["tool_calls"]]
    assert all(isinstance(json.loads(call["function"]["arguments"]), dict) for call in sent_back["tool_calls"])
    assert sent_back["thought_signature"] == "abc"


def test_the_command_runs_no_other_program_and_writes_no_file(endpoint, tmp_path):
    file = task(TASK).blueprint.scenario.seed.rows["files"][0]["asset_id"]
    commands = [f"tool list; touch {tmp_path}/a", f"$(touch {tmp_path}/b)", f"tool download {file} -o {tmp_path}/c"]
    commands += [f"tool list --url={endpoint.url}", "tool 'unclosed", "tool a\0"]
    endpoint.script = [says(*(("tool", {"command": each}) for each in commands), ("bash", {}), ("tool", "7"))]
    assert result_of(run(endpoint, "--surface", "cli"))["strict_pass"]
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("script", "options", "status", "end"),
    [
        ([failure(500, "oops"), (200, {"choices": []}, {}), "hang"], ["--request-timeout", 3], "graded", "answered"),
        ([failure(500, f"oops {KEY}")] * 2, ["--retries", 1], "error", None),
        (["hang"], ["--retries", 0, "--request-timeout", 0.2], "error", None),
        ([says(("x", {})), failure(400, "no such role")], [], "error", None),
        ([{"role": "assistant", "content": None}], [], "graded", "stopped"),
        (
            [says(("x", {})), failure(400, "This model's maximum context length is 8192 tokens")],
            [],
            "graded",
            "context",
        ),
        ([], ["--max-turns", 2], "graded", "turns"),
        ([], ["--max-tokens", 200], "graded", "tokens"),
        (["slow"], ["--max-seconds", 0.01], "graded", "time"),
    ],
)
def test_whose_fault_it_is(endpoint, script, options, status, end):
    if script == ["slow"]:
        script, endpoint.model = [], lambda body: time.sleep(0.02) or solving(body)
    endpoint.script = list(script)
    finished = run(endpoint, *options)
    result, summary = result_of(finished), json.loads(finished.stdout)
    assert (result["status"], result["end"], result.get("strict_pass", False)) == (status, end, end == "answered")
    assert (summary["errors"], summary["strict_pass_rate"] is None) == (status == "error",) * 2
    assert KEY not in finished.stdout


@pytest.mark.parametrize(
    "refusal", [failure(401, f"Incorrect key {KEY}"), failure(404, "No such model"), failure(400, "top_q?")]
)
def test_a_bad_key_model_or_argument_stops_the_run_at_once(endpoint, refusal, tmp_path):
    endpoint.model = lambda body: refusal
    finished = run(endpoint, "-k", 50, "--out", tmp_path)
    assert_one_line_error(finished, f"HTTP {refusal[0]}")
    assert (len(endpoint.requests) <= 4, KEY in finished.stderr) == (True, False)
    endpoint.model = solving
    assert result_of(run(endpoint, "--out", tmp_path))["strict_pass"]


def test_only_errors_are_retried(endpoint, tmp_path):
    options = ("-k", 3, "-n", 1, "--retries", 0, "--out", tmp_path)
    endpoint.script = [failure(503, "busy"), {"role": "assistant", "content": "I give up."}]
    assert [each["status"] for each in json.loads(run(endpoint, *options).stdout)["results"]] == [
        "error",
        "graded",
        "graded",
    ]
    endpoint.requests.clear()
    assert [each["reward"] for each in json.loads(run(endpoint, *options).stdout)["results"]] == [1, 0, 1]
    assert len(endpoint.requests) == len(calls(TASK))
    assert_one_line_error(run(endpoint, *options, "--model-args", '{"seed": 1}'), "other settings", "model_args")


@pytest.mark.slow
def test_a_run_that_is_interrupted_and_then_killed_ends_with_each_result_once(endpoint, tmp_path):
    endpoint.model = lambda body: {"role": "assistant", "content": "Done."}
    command = [
        *ARC_CRM,
        "run",
        TASK,
        "arc-crm-001",
        "-k",
        "100",
        "--model",
        "m",
        "--base-url",
        endpoint.url,
        "--out",
        tmp_path,
        "--json",
    ]

    def finished():
        return {path: path.stat().st_ino for path in tmp_path.glob("episodes/*/*/result.json")}

    for count, how, status in ((20, signal.SIGINT, 130), (90, signal.SIGKILL, -9)):
        # A shell's background job inherits SIGINT as ignored.
        process = subprocess.Popen(
            command, stderr=subprocess.PIPE, text=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
        )
        wait_until(lambda count=count: len(finished()) >= count)
        process.send_signal(how)
        assert "Traceback" not in process.communicate()[1]
        assert process.returncode == status
    kept, asked = finished(), len(endpoint.requests)
    results = json.loads(subprocess.check_output(command))["results"]
    assert len({(each["task_id"], each["attempt"]) for each in results}) == len(results) == len(finished()) == 200
    assert kept.items() <= finished().items()
    # A request that was in flight at the kill may be counted late.
    assert 0 <= len(endpoint.requests) - asked - (200 - len(kept)) <= 4
    assert sorted(path.name for path in tmp_path.iterdir()) == ["episodes", "run.json", "spending.jsonl"]


def test_no_schema_has_a_bound_that_a_local_server_cannot_turn_into_a_grammar():
    bounds = re.findall(r'"max(?:Length|Items)": ([0-9]+)', json.dumps([tool.describe() for tool in DOMAIN.tools]))
    assert max(map(int, bounds)) == 300
