"""What a run costs, and working on a run that exists."""

import json

import pytest

from tests.scripted import failure, says
from tests.support import CORE, calls, tree

TASK = "arc-crm-002"
GIVING_UP = {"role": "assistant", "content": "I give up."}


@pytest.fixture
def run(arc, endpoint):
    """A turn is 100 tokens in and 10 out, and so costs $0.20."""
    return lambda *options: arc("--model", "m", "--base-url", endpoint.url, "--price", "1000,0,10000", *options)


@pytest.mark.parametrize(("compute", "most"), [(("-n", 1), 3), (("-n", 2), 4), (("--workers", 2), 4)])
def test_the_cap_starts_no_more_episodes_and_the_run_resumes(run, endpoint, tmp_path, compute, most):
    endpoint.model = lambda body: GIVING_UP
    command = (TASK, "-k", 20, "--out", tmp_path)
    stopped = run(*command, *compute, "--max-cost", 0.6)
    played = stopped.summary["episodes"]
    assert (stopped.status, 3 <= played <= most, stopped.summary["unplayed"]) == (1, True, 20 - played)
    assert "--max-cost" in stopped.stderr
    assert (run(*command, "--max-cost", 0.6).status, len(endpoint.requests)) == (1, played)
    finished = run(*command, "--max-cost", 4)
    assert (finished.status, finished.summary["cost"], len(endpoint.requests)) == (0, 4, 20)


def test_what_an_error_cost_still_counts_when_it_is_played_again(run, endpoint, tmp_path):
    command = (TASK, "-k", 2, "-n", 1, "--retries", 0, "--out", tmp_path)
    endpoint.script = [says(("x", {})), says(("x", {})), failure(503, "busy"), GIVING_UP, GIVING_UP]
    assert run(*command).summary["cost"] == 0.6
    assert (run(*command, "--max-cost", 0.6).status, len(endpoint.requests)) == (1, 4)
    summary = run(*command).summary
    assert (summary["cost"], summary["discarded_cost"]) == (0.4, 0.4)


def test_the_worst_case_counts_each_error_as_a_failure(run, endpoint):
    endpoint.script = [failure(503, "busy")] * 3
    summary = run(*CORE[:2], "-k", 2, "-n", 1, "--retries", 0).summary
    assert (summary["strict_pass_rate"]["value"], summary["worst_case_rate"]) == (1, 0.25)
    assert [group["worst_case_rate"] for group in summary["by_workflow"].values()] == [0, 0.5]


def test_an_estimate_asks_no_model_and_is_near_what_a_run_sends(run, arc, endpoint, tmp_path):
    found = run(TASK, "-k", 3, "--estimate", "--out", tmp_path / "run").summary
    assert (endpoint.requests, list(tmp_path.iterdir()), found["turns"]) == ([], [], 3 * len(calls(TASK)))
    assert found["cost"] == pytest.approx(found["input_tokens"] / 1000 + found["output_tokens"] / 100)
    assert found["cost_with_cache"] < found["cost"] / 4
    run(TASK)
    sent = 3 * sum(len(json.dumps(request)) for request in endpoint.requests)
    assert sent / 5 < found["input_tokens"] < sent / 3
    assert arc(TASK, "--model", "unheard-of", "--estimate").summary["cost"] is None


def test_k_can_be_raised_and_not_lowered(run, endpoint, tmp_path):
    run(TASK, "--out", tmp_path)
    first = tree(tmp_path / f"episodes/{TASK}/1")
    assert [each["attempt"] for each in run(TASK, "-k", 3, "--out", tmp_path).summary["results"]] == [1, 2, 3]
    assert (len(endpoint.requests), tree(tmp_path / f"episodes/{TASK}/1")) == (3 * len(calls(TASK)), first)
    assert "only be raised" in run(TASK, "-k", 2, "--out", tmp_path).stderr


def test_failed_in_takes_the_tasks_that_failed_and_not_those_in_error(run, arc, endpoint, tmp_path):
    endpoint.script = [GIVING_UP, failure(503, "busy"), GIVING_UP]
    run(*CORE[:4], "-n", 1, "--retries", 0, "--out", tmp_path / "a")
    again = arc("--failed-in", tmp_path / "a", "--agent", "oracle", "--out", tmp_path / "b")
    assert [each["task_id"] for each in again.summary["results"]] == [CORE[0], CORE[2]]
    filtered = arc("--failed-in", tmp_path / "a", "--workflow", "bounded-quote", "--agent", "idle")
    assert [each["task_id"] for each in filtered.summary["results"]] == [CORE[2]]
    assert "No task failed" in arc("--failed-in", tmp_path / "b", "--agent", "idle").stderr


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--price", "1,2"), "IN,CACHED,OUT"),
        (("--price", "1,5,0,15,10"), "IN,CACHED,OUT"),
        (("--price", "1,-1,nan"), "IN,CACHED,OUT"),
        (("--max-cost", "inf"), "finite"),
        (("--max-cost", "-1"), "--max-cost"),
        (("--max-cost", "5"), "needs a price"),
        (("--api", "soap"), "chat, responses, anthropic, gemini"),
        (("--base-url", "http://[::1"), "base URL"),
        (("--failed-in", "nowhere"), "not a run's folder"),
        (("--failed-in", "nowhere", "--suite", "core"), "no --suite"),
    ],
)
def test_bad_options_are_named(arc, options, words):
    refused = arc("--model", "unheard-of", *options)
    assert (refused.status, len(refused.stderr.splitlines())) == (2, 1)
    assert words in refused.stderr
