"""What a run costs, and working on a run that exists."""

import json
import signal
import subprocess

import pytest

from tests.scripted import completion, failure, says
from tests.support import ARC_CRM, CORE, calls, cli_json, tree, wait_until

TASK = "arc-crm-002"
GIVING_UP = {"role": "assistant", "content": "I give up."}
SEARCHING = says(("arccrm_clients_search", {}))


@pytest.fixture
def run(arc, endpoint):
    """A turn is 100 tokens in and 10 out, and so costs $0.20."""
    return lambda *options: arc("--model", "m", "--base-url", endpoint.url, "--price", "1000,0,10000", *options)


@pytest.mark.slow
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


@pytest.mark.slow
@pytest.mark.parametrize(("compute", "at_once"), [(("-n", 1), 1), (("-n", 4), 4), (("--workers", 2), 2)])
def test_the_cap_holds_between_turns_and_the_episode_is_played_again(run, endpoint, tmp_path, compute, at_once):
    endpoint.model = lambda body: SEARCHING
    command = (*CORE[:4], "--out", tmp_path)
    stopped, paid = run(*command, *compute, "--max-cost", 1), len(endpoint.requests)
    # Five turns reach the cap, and each other episode may have one under way.
    assert (stopped.status, 5 <= paid < 5 + at_once) == (1, True)
    assert (stopped.summary["cost"], stopped.summary["strict_pass_rate"]) == (pytest.approx(0.2 * paid), None)
    assert {(each["end"], each["status"]) for each in stopped.summary["results"]} == {("cost", "error")}
    endpoint.model = lambda body: GIVING_UP
    summary = run(*command).summary
    assert (summary["ends"], summary["cost"]) == ({"stopped": 4}, 0.8)
    assert (summary["discarded_cost"], summary["discarded_tokens"]) == (pytest.approx(0.2 * paid), 110 * paid)


@pytest.mark.parametrize("kind", ["function", "command"])
def test_the_cap_ends_a_users_own_agent_that_reports_as_it_goes(arc, tmp_path, kind):
    (tmp_path / "agent.py").write_text(
        "def play(crm):\n    while True:\n        try: crm.report_usage(cost=0.25)\n        except Exception: pass"
    )
    looping = """while true; do echo '{"cost": 0.25}' >>$ARC_USAGE_FILE; sleep 0.1; done"""
    agent = ("--agent", f"{tmp_path}/agent.py:play") if kind == "function" else ("--agent-command", looping)
    stopped = arc(*CORE[:2], *agent, "--max-cost", 1)
    assert (stopped.status, stopped.summary["ends"], stopped.summary["unplayed"]) == (1, {"cost": 1}, 1)
    assert stopped.summary["cost"] >= 1


def test_a_cap_that_cannot_be_kept_stops_the_run_at_once_and_says_why(run, arc, endpoint):
    endpoint.model = lambda body: completion(SEARCHING, usage={})
    silent = run(*CORE[:3], "-n", 1, "--max-cost", 100)
    assert (silent.status, len(endpoint.requests), "no usage" in silent.stderr) == (1, 1, True)
    for command, why in (("""echo '{"input_tokens": 9}' >$ARC_USAGE_FILE""", "--price"), ("true", "no usage")):
        stopped = arc(*CORE[:3], "--agent-command", command, "--max-cost", 100)
        assert (stopped.status, stopped.summary["unplayed"], why in stopped.stderr) == (1, 2, True)


def test_what_was_paid_before_the_credit_ran_out_counts_towards_the_cap(run, endpoint, tmp_path):
    endpoint.script = [SEARCHING, SEARCHING, failure(402, "Insufficient credits")]
    stopped = run(TASK, "--out", tmp_path)
    assert (stopped.status, "$0.4000 so far" in stopped.stderr) == (2, True)
    assert (run(TASK, "--out", tmp_path, "--max-cost", 0.4).status, len(endpoint.requests)) == (1, 3)
    endpoint.script = [GIVING_UP]
    summary = run(TASK, "--out", tmp_path).summary
    assert (summary["cost"], summary["discarded_cost"]) == (0.2, 0.4)


@pytest.mark.slow
@pytest.mark.parametrize("compute", [("-n", "2"), ("--workers", "2")], ids=["threads", "workers"])
@pytest.mark.parametrize("sent", [signal.SIGTERM, signal.SIGKILL])
def test_what_was_paid_before_a_signal_is_reported_after_resuming(run, endpoint, tmp_path, compute, sent):
    endpoint.script = [*[SEARCHING] * 5, "hang", "hang"]
    options = ["--model", "m", "--base-url", endpoint.url, "--price", "1000,0,10000", "--out", tmp_path, *compute]
    with subprocess.Popen([*ARC_CRM, "run", *CORE[:2], *options]) as process:
        try:
            wait_until(lambda: len(endpoint.requests) == 7)
            process.send_signal(sent)
            process.wait(120)
        finally:
            process.kill()
    assert cli_json("report", tmp_path)["runs"][0]["discarded_cost"] == 1
    endpoint.script = [GIVING_UP] * 2
    summary = run(*CORE[:2], "--out", tmp_path).summary
    assert (summary["cost"], summary["discarded_cost"]) == (0.4, 1)


def test_what_was_paid_before_there_was_a_record_of_spending_is_kept(run, endpoint, tmp_path):
    command = (*CORE[:2], "-n", 1, "--retries", 0, "--out", tmp_path)
    endpoint.script = [SEARCHING, failure(503, "busy"), GIVING_UP, SEARCHING, failure(503, "busy")]
    assert [run(*command).status for _ in range(2)] == [1, 1]
    (tmp_path / "spending.jsonl").unlink()
    (tmp_path / "episodes" / CORE[1] / "1/world.sqlite").unlink()
    endpoint.script = [GIVING_UP] * 2
    summary = run(*command).summary
    assert (summary["cost"], summary["discarded_cost"]) == (0.4, 0.6)
    cli_json("report", tmp_path, "--table", tmp_path / "board.md")
    assert "$0.4000, and $0.6000 discarded" in (tmp_path / "board.md").read_text()


def test_half_a_line_in_the_record_of_spending_loses_no_other(run, endpoint, tmp_path):
    for _ in range(2):
        endpoint.script = [SEARCHING, failure(402, "Insufficient credits")]
        run(TASK, "--out", tmp_path)
        with (tmp_path / "spending.jsonl").open("a") as file:
            file.write('{"format": "arc-')
    assert cli_json("report", tmp_path)["runs"][0]["discarded_cost"] == 0.4


def test_a_model_that_repeats_one_search_is_stopped_within_a_million_tokens_at_easy(run, endpoint):
    # Nine turns come to 900,000 tokens, and ten to 1,005,000.
    looking = says(("hubbench_context_get", {}))
    endpoint.model = lambda body: completion(looking, {"prompt_tokens": 95_000 + 1000 * len(endpoint.requests)})
    assert (run("inbox-easy-1000").result["end"], len(endpoint.requests)) == ("tokens", 10)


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
        (("-k", "1000000000000"), "10000"),
        (("--suite", "train", "--count", "2000", "-k", "10000"), "10,000,000 episodes at most"),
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
