"""`vf-eval`, against a scripted model on this machine."""

import itertools
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from arc_crm.integrations.verifiers import ArcCrmEnvConfig
from integrations.plans import ASSIGNMENT, WORKFLOW, alone, calls, says, sloppy, task
from tests.scripted import ScriptedEndpoint, completion, failure
from tests.support import ROOT, assert_one_line_error, cli
from tests.weeks.ways import EASY, net_of_sloppy

EXAMPLE = ROOT / "examples/trainers/verifiers.toml"
MCP_HARNESS = {"env.agent.harness.id": "null", "env.agent.runtime.type": "subprocess"}
each_family = pytest.mark.parametrize("task_id", [WORKFLOW, ASSIGNMENT])


@pytest.fixture
def endpoint():
    with ScriptedEndpoint() as server:
        yield server


def stopping_after(task_id, plans):
    """Each rollout takes the next plan, and keeps it in its first call's id. None starts until all of them are live."""
    all_live, plans = threading.Barrier(len(plans), timeout=600), iter(plans)

    def model(body):
        said = [each for each in body["messages"] if each["role"] == "assistant"]
        if not said:
            all_live.wait()
        steps = int(said[0]["tool_calls"][0]["id"].partition("-")[2]) if said else next(plans)
        turn = says(*calls(task_id)[:steps][len(said) : len(said) + 1])
        for call in turn.get("tool_calls", ()):
            call["id"] = f"c{len(said)}-{steps}"
        return completion(turn)

    return model


def traces_of(endpoint, folder, task_id, rollouts=1, **options):
    made = task(task_id)
    options |= {
        "env.taskset.workflow": made.workflow,
        "env.taskset.tier": made.tier,
        "env.taskset.count": 1,
        "client.base-url": endpoint.url,
        "num-rollouts": rollouts,
        "max-concurrent": rollouts,
        "output-dir": folder,
    }
    flags = itertools.chain.from_iterable((f"--{name}", str(value)) for name, value in options.items())
    command = [Path(sys.executable).with_name("vf-eval"), "@", EXAMPLE, "--no-rich", *flags]
    finished = subprocess.run(command, env=os.environ | {"OPENAI_API_KEY": "none"}, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    (path,) = folder.rglob("traces.jsonl")
    return [trace for line in path.read_text().splitlines() for trace in json.loads(line)["traces"]]


def evaluate(endpoint, folder, task_id, reward, rollouts, **options):
    """Each rollout's number of calls and its reward, shortest first."""
    traces = traces_of(endpoint, folder, task_id, rollouts, **options, **{"env.taskset.task.reward": reward})
    assert [trace["errors"] for trace in traces] == [[]] * rollouts
    return sorted((calls_in(trace), trace["rewards"]["arc_crm"]["score"]) for trace in traces)


def calls_in(trace):
    return sum(len(node["message"].get("tool_calls") or ()) for node in trace["nodes"])


@each_family
def test_a_scripted_policy_earns_1_and_an_idle_one_0_and_both_see_what_run_shows(endpoint, tmp_path, task_id):
    steps = len(calls(task_id))
    endpoint.model = stopping_after(task_id, [steps, 0])
    assert evaluate(endpoint, tmp_path, task_id, "strict", 2) == [(0, 0), (steps, 1)]
    last, chat = max(endpoint.requests, key=lambda each: len(each["messages"])), alone(task_id, steps - 1)
    assert last["tools"] == chat.tools
    assert [each.get("content") or None for each in last["messages"]] == [each["content"] for each in chat.messages]


def test_a_week_earns_the_net_that_it_does_under_run_in_one_conversation(endpoint, tmp_path):
    steps = len(calls(EASY))
    endpoint.model = stopping_after(EASY, [steps])
    assert evaluate(endpoint, tmp_path, EASY, "net", 1) == [(steps, net_of_sloppy(EASY))]
    assert len(endpoint.requests[-1]["messages"]) == 2 * steps


def test_64_rollouts_at_once_earn_what_they_earn_alone(endpoint, tmp_path):
    plans = [number % (len(calls(ASSIGNMENT)) + 1) for number in range(64)]
    endpoint.model = stopping_after(ASSIGNMENT, plans)
    expected = sorted((steps, alone(ASSIGNMENT, steps).episode.grade().shaped_reward) for steps in plans)
    assert evaluate(endpoint, tmp_path, ASSIGNMENT, "shaped", 64) == expected


def test_slips_get_what_they_get_in_a_chat(endpoint, tmp_path):
    broken = says(("nonesuch", {}), ("crm_clients_get", {}))
    broken["tool_calls"][1]["function"]["arguments"] = "{oops"
    turns = [broken, *map(says, sloppy(ASSIGNMENT))]
    endpoint.script = list(turns)
    (trace,) = traces_of(endpoint, tmp_path, ASSIGNMENT)
    assert (trace["errors"], trace["stop_condition"], trace["rewards"]["arc_crm"]["score"]) == ([], "answered", 1)
    chat = alone(ASSIGNMENT, 0)
    for turn in turns[:-1]:
        chat.step(turn)
    assert endpoint.requests[-1]["messages"] == chat.messages


@pytest.mark.parametrize("harness", [{}, MCP_HARNESS])
def test_a_model_that_never_stops_has_the_turns_that_run_gives_it(endpoint, tmp_path, harness):
    numbers = itertools.count()

    def model(body):
        turn = says(("hubbench_context_get", {}))
        turn["tool_calls"][0]["id"] = f"c{next(numbers)}"
        return turn

    endpoint.model = model
    (trace,) = traces_of(endpoint, tmp_path, WORKFLOW, **harness)
    assert (trace["errors"], trace["stop_condition"], len(endpoint.requests)) == ([], "max_turns", 150)
    assert trace["rewards"]["arc_crm"]["score"] < 1


def test_a_limit_of_the_users_takes_the_defaults_place(endpoint, tmp_path):
    endpoint.model = stopping_after(ASSIGNMENT, [len(calls(ASSIGNMENT))])
    (trace,) = traces_of(endpoint, tmp_path, ASSIGNMENT, **{"env.agent.max-turns": 2})
    assert (trace["errors"], trace["stop_condition"], len(endpoint.requests)) == ([], "max_turns", 2)


def test_a_full_context_is_graded_unless_it_is_so_from_the_start(endpoint, tmp_path):
    full = failure(400, "This model's maximum context length is 4096 tokens.")
    endpoint.script = [full, says(*calls(ASSIGNMENT)[:-1]), full]
    at_once, later = (traces_of(endpoint, tmp_path / each, ASSIGNMENT)[0] for each in "ab")
    assert ("maximum context length" in str(at_once["errors"]), at_once["rewards"]) == (True, {})
    expected = alone(ASSIGNMENT, -1).episode.grade().shaped_reward
    assert (later["errors"], later["stop_condition"], later["rewards"]["arc_crm"]["score"]) == ([], "context", expected)


def test_a_reply_is_judged_as_under_run(endpoint, tmp_path):
    as_text = says() | {"content": '<tool_call>{"name": "hubbench_context_get", "arguments": {}}</tool_call>'}
    cut_off = completion(says() | {"content": "Let me"}, finish_reason="length")
    busy, unparsed = failure(503, "busy"), failure(500, "Failed to parse input at pos 7")
    endpoint.script = [as_text, says(calls(ASSIGNMENT)[0]), as_text, busy, unparsed, cut_off]
    at_once, later = (traces_of(endpoint, tmp_path / each, ASSIGNMENT)[0] for each in "ab")
    assert ("tool-call parser" in str(at_once["errors"]), at_once["rewards"]) == (True, {})
    assert (later["errors"], later["stop_condition"]) == ([], "output_limit")
    assert sum("was malformed" in (each["content"] or "") for each in endpoint.requests[-1]["messages"]) == 2


def test_another_harness_plays_through_the_tool_server(endpoint, tmp_path):
    steps = len(calls(ASSIGNMENT))
    endpoint.model = stopping_after(ASSIGNMENT, [steps, 0])
    assert evaluate(endpoint, tmp_path, ASSIGNMENT, "strict", 2, **MCP_HARNESS) == [(0, 0), (steps, 1)]


@pytest.mark.parametrize(("agent", "runtime"), [({}, "subprocess"), ({"harness": {"id": "bash"}}, "prime")])
def test_only_the_harness_without_a_shell_does_without_a_sandbox(agent, runtime):
    config = ArcCrmEnvConfig.model_validate({"taskset": {"id": "arc-crm-verifiers"}, "agent": agent})
    assert config.agent.runtime.type == runtime


def test_run_works_on_the_older_openai_and_says_what_responses_needs(endpoint):
    endpoint.model = stopping_after(ASSIGNMENT, [len(calls(ASSIGNMENT))])
    command = ("run", ASSIGNMENT, "--model", "m", "--base-url", endpoint.url, "--json")
    assert json.loads(cli(*command, "--surface", "mcp").stdout)["strict_passes"] == 1
    assert_one_line_error(cli(*command, "--api", "responses"), "arc-crm[responses]")
