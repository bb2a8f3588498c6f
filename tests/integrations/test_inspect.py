"""The Inspect task, through Inspect's own evaluator and its OpenAI-compatible provider."""

import itertools
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import arc_crm
from arc_crm.agents.limits import Limits
from arc_crm.core.statistics import Tries, pass_rate
from tests.scripted import completion, failure, says
from tests.support import calls, cli_json, task

pytestmark = pytest.mark.slow

MODEL, TASK = "openai-api/local/scripted", "arc-crm-001"
ONCE = {"display": "none", "max_samples": 1, "max_retries": 0}
"""By default Inspect retries a failed request for ever."""
AS_TEXT = '<tool_call>{"name": "hubbench_context_get", "arguments": {}}</tool_call>'
FULL = {
    "known to Inspect": (400, {"error": {"message": "Too long.", "code": "context_length_exceeded"}}, {}),
    "llama.cpp's": failure(400, "the request exceeds the available context size, try increasing it"),
}


@pytest.fixture
def evaluate(endpoint, tmp_path, monkeypatch):
    """Gives the log of an evaluation: by default, of one sample."""
    settings = {"LOCAL_BASE_URL": endpoint.url, "LOCAL_API_KEY": "none", "HOME": tmp_path, "XDG_DATA_HOME": tmp_path}
    for name, value in settings.items():
        monkeypatch.setenv(name, str(value))

    def run(model=MODEL, task_args=None, config=None, **options):
        import inspect_ai

        from arc_crm.integrations.inspect import arc_crm as make

        options = options if task_args else {"sample_id": TASK, **options}
        logs = str(tmp_path / "logs")
        made = inspect_ai.task_with(make(**task_args or {}), config=inspect_ai.model.GenerateConfig(**config or {}))
        # Inspect keeps a model for its name and address, so the address must not come from the environment alone.
        (log,) = inspect_ai.eval(made, model, endpoint.url, log_dir=logs, log_format="json", **ONCE | options)
        return log

    return run


def outcome(log):
    assert log.status == "success", log.error
    (sample,) = log.samples
    return sample.scores["hubscore"].value["strict_pass"], sample.scores["hubscore"].metadata["end"]


def test_the_command_earns_a_strict_pass(evaluate, endpoint, tmp_path):
    command = [Path(sys.executable).with_name("inspect"), "eval", "arc_crm/arc_crm", "--model", MODEL]
    options = ["--limit", "2", "--log-dir", tmp_path / "logs", "--log-format", "json", "--display", "none"]
    # A task's own word is no secret, and hiding it would spoil the call that has it.
    subprocess.run([*command, *options], env=os.environ | {"ODD_TOKEN": "reference_ids"}, cwd=tmp_path, check=True)
    (log,) = (json.loads(path.read_text()) for path in tmp_path.glob("logs/2*.json"))
    assert log["status"] == "success", log.get("error")
    assert [each["scores"]["hubscore"]["value"] for each in log["samples"]] == [{"strict_pass": 1, "score": 100}] * 2


@pytest.mark.parametrize("passes", [[1, 0, 1], [2, 1, 0]])
def test_the_interval_is_that_of_run_for_one_cluster_and_for_epochs(evaluate, endpoint, passes):
    filters, epochs = {"suite": "test", "workflow": "stage-correction", "tier": "standard", "count": 3}, max(passes)
    ids = arc_crm.list_tasks(**filters)
    left = {task(each).brief: iter([says(*calls(each))] * times) for each, times in zip(ids, passes, strict=True)}
    endpoint.model = lambda body: next(left[body["messages"][1]["content"]], says(content="No."))
    log = evaluate(task_args=filters, epochs=epochs)
    figures = {
        name.rpartition("_")[2]: each.value for score in log.results.scores if score.name == "strict_pass"
        for name, each in score.metrics.items()
    }  # fmt: skip
    rate = pass_rate([Tries("stage-correction", epochs, each) for each in passes])
    assert figures == pytest.approx({"mean": sum(passes) / 3 / epochs, "low": rate.low, "high": rate.high})
    assert figures["low"] < figures["mean"] < figures["high"]


@pytest.mark.parametrize("words", FULL)
def test_an_opening_request_that_overflows_is_an_error_and_no_score(evaluate, endpoint, words):
    endpoint.script = [FULL[words]]
    log = evaluate()
    assert (log.status, "InputError" in log.error.message, log.samples[0].scores or {}) == ("error", True, {})


@pytest.mark.parametrize(
    ("last", "end"),
    [
        *((each, "context") for each in FULL.values()),
        (completion(says(content="Let me"), finish_reason="length"), "output_limit"),
        (completion(says(content="No."), finish_reason="content_filter"), "filtered"),
        (completion(says(content="Done."), {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}), "stopped"),
        (
            completion(
                says(("hubbench_context_get", {})),
                {"prompt_tokens": 5_000_000, "completion_tokens": 1, "total_tokens": 5_000_001},
            ),
            "tokens",
        ),
    ],
)
def test_an_episode_ends_and_is_graded_as_under_run(evaluate, endpoint, last, end):
    endpoint.script = [says(*calls(TASK)[:-1]), last] * 2
    log = evaluate()
    (result,) = cli_json("run", TASK, "--model", "m", "--base-url", endpoint.url)["results"]
    assert (outcome(log), result["end"]) == ((0, end), end)
    assert log.samples[0].scores["hubscore"].value["score"] == result["score"] > 0


def test_the_limit_on_time_is_that_of_run_unless_inspect_has_its_own(evaluate, monkeypatch):
    monkeypatch.setattr(Limits, "seconds", 0)
    assert [outcome(evaluate(**each)) for each in ({}, {"working_limit": 9000})] == [(0, "time"), (1, "answered")]


@pytest.mark.parametrize(
    "slip", [failure(400, "tool_use_failed"), failure(500, "Failed to parse input at pos 7"), says(content=AS_TEXT)]
)
def test_a_call_that_the_server_cannot_parse_is_a_turn_and_the_model_is_told(evaluate, endpoint, slip):
    endpoint.script = [says(calls(TASK)[0]), slip, says(*calls(TASK)[1:])]
    assert outcome(evaluate(max_retries=1)) == (1, "answered")
    assert "malformed" in endpoint.requests[2]["messages"][-1]["content"]


def test_a_server_that_parses_no_calls_is_an_error_and_no_score(evaluate, endpoint):
    endpoint.script = [says(content=AS_TEXT)]
    log = evaluate()
    assert (log.status, "tool-call parser" in log.error.message, log.samples[0].scores or {}) == ("error", True, {})


@pytest.mark.parametrize("status", [400, 401, 503])
def test_no_secret_is_in_the_log(evaluate, endpoint, tmp_path, monkeypatch, status):
    secrets = [f"the-models-key-{status}", f"another-token-{status}", "sk-" + "a1" * 12]
    monkeypatch.setenv("LOCAL_API_KEY", secrets[0])
    monkeypatch.setenv("OTHER_TOKEN", secrets[1])
    echo = " ".join(secrets)
    endpoint.script = [says(("nonesuch", {"text": echo}), content=echo), failure(status, echo)]
    assert evaluate().status == "error"
    (saved,) = (path.read_text() for path in tmp_path.glob("logs/2*.json"))
    assert ("[hidden] [hidden] [hidden]" in saved, [each for each in secrets if each in saved]) == (True, [])


def test_the_tasks_settings_are_sent_and_another_tasks_tools_are_left_alone(evaluate, endpoint):
    from inspect_ai import Task, eval
    from inspect_ai.dataset import Sample
    from inspect_ai.model import get_model
    from inspect_ai.solver import generate, use_tools
    from inspect_ai.tool import think

    model = get_model(MODEL, base_url=endpoint.url)
    assert outcome(evaluate(model=model, config={"temperature": 0.25})) == (1, "answered")
    assert {each["temperature"] for each in endpoint.requests} == {0.25}
    endpoint.script = [says(content="Hello.")]
    eval(Task([Sample("Hello.")], solver=[use_tools(think()), generate()]), model, log_dir=os.environ["HOME"], **ONCE)
    assert [each["function"]["name"] for each in endpoint.requests[-1]["tools"]] == ["think"]


def test_the_tools_and_the_replies_to_slips_are_those_of_a_chat(evaluate, endpoint):
    slips = [("desk_policies_get", "{oops"), ("nonesuch", {}), ("desk_policies_get", "")]
    twice = [(name, json.dumps(json.dumps(arguments))) for name, arguments in calls(TASK)]
    spellings = itertools.cycle([lambda name: name, lambda name: name.replace(".", "_")])
    turns = [says(*slips), *(says((next(spellings)(name), arguments)) for name, arguments in twice)]
    endpoint.script = list(turns)
    assert outcome(evaluate()) == (1, "answered")
    chat, last = arc_crm.Chat(arc_crm.Episode(task(TASK))), endpoint.requests[-1]
    replies = [reply["content"] for turn in turns[:-1] for reply in chat.step(turn)]
    assert [each["content"] for each in last["messages"] if each["role"] == "tool"] == replies
    assert last["tools"] == chat.tools


def test_strict_tools_are_sent_to_a_server_that_the_user_says_needs_them(evaluate, endpoint):
    assert outcome(evaluate(model_args={"strict_tools": True})) == (1, "answered")
    assert {each["function"]["strict"] for each in endpoint.requests[0]["tools"]} == {True}


def test_the_default_suite_is_that_of_the_command_line_and_an_empty_secret_is_refused(monkeypatch):
    from arc_crm.integrations.inspect import arc_crm as make

    listed = [each["task_id"] for each in cli_json("tasks", "--tier", "medium")]
    assert [each.id for each in make(tier="medium").dataset] == listed
    monkeypatch.setenv("ARC_SECRET", "")
    with pytest.raises(arc_crm.InputError, match="secret is empty"):
        make()


def test_assignments_have_the_net_with_both_shares(evaluate, endpoint):
    (task_id,) = arc_crm.list_tasks("assignments-train", tier="easy", count=1)
    endpoint.model = lambda body: says(*((tool.replace(".", "_"), arguments) for tool, arguments in calls(task_id)))
    log = evaluate(task_args={"suite": "assignments-train", "tier": "easy", "count": 1})
    figures = {
        (score.name, name.rpartition("_")[2]): each.value
        for score in log.results.scores
        for name, each in score.metrics.items()
    }
    assert [figures[name, "mean"] for name in ("net", "cases_right", "signed_off")] == [1, 1, 1]
    assert figures["net", "low"] == pytest.approx(-2.967, abs=1e-3)
