"""`vf-eval`, with its own harness, against a scripted model on this machine."""

import itertools
import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from integrations.plans import ASSIGNMENT, WORKFLOW, alone, calls, says, task
from tests.scripted import ScriptedEndpoint, completion
from tests.support import ROOT, assert_one_line_error, cli

EXAMPLE = ROOT / "examples/trainers/verifiers.toml"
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


def evaluate(endpoint, folder, task_id, reward, rollouts):
    """Each rollout's number of calls and its reward, shortest first."""
    made = task(task_id)
    options = {
        "env.taskset.workflow": made.workflow,
        "env.taskset.tier": made.tier,
        "env.taskset.count": 1,
        "env.taskset.task.reward": reward,
        "client.base-url": endpoint.url,
        "num-rollouts": rollouts,
        # Each rollout is a process of the harness's, which has a minute to connect. On two cores, run nothing else.
        "max-concurrent": rollouts,
        "output-dir": folder,
    }
    flags = itertools.chain.from_iterable((f"--{name}", str(value)) for name, value in options.items())
    command = [Path(sys.executable).with_name("vf-eval"), "@", EXAMPLE, "--no-rich", *flags]
    finished = subprocess.run(command, env=os.environ | {"OPENAI_API_KEY": "none"}, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    (path,) = folder.rglob("traces.jsonl")
    traces = [trace for line in path.read_text().splitlines() for trace in json.loads(line)["traces"]]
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


def test_64_rollouts_at_once_earn_what_they_earn_alone(endpoint, tmp_path):
    plans = [number % (len(calls(ASSIGNMENT)) + 1) for number in range(64)]
    endpoint.model = stopping_after(ASSIGNMENT, plans)
    expected = sorted((steps, alone(ASSIGNMENT, steps).episode.grade().shaped_reward) for steps in plans)
    assert evaluate(endpoint, tmp_path, ASSIGNMENT, "shaped", 64) == expected


def test_run_works_on_the_older_openai_and_says_what_responses_needs(endpoint):
    endpoint.model = stopping_after(ASSIGNMENT, [len(calls(ASSIGNMENT))])
    command = ("run", ASSIGNMENT, "--model", "m", "--base-url", endpoint.url, "--json")
    assert json.loads(cli(*command, "--surface", "mcp").stdout)["strict_passes"] == 1
    assert_one_line_error(cli(*command, "--api", "responses"), "arc-crm[responses]")
