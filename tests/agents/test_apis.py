"""Each API's real client library, against a server that is as strict as its provider."""

import json
import socket
import sys

import pytest

from arc_crm.agents.transcript import TRANSCRIPT, reasoning_of
from arc_crm.runs.records import SETTINGS
from tests.providers import PROVIDERS
from tests.support import calls, hashes, play, tree

TASK = "arc-crm-001"
KEY = "not-a-real-key"
MODELS = {"chat": "kimi-local", "responses": "gpt-6-sol", "anthropic": "claude-sonnet-5", "gemini": "gemini-3.5-flash"}
KEY_VARIABLES = {"anthropic": "ANTHROPIC_API_KEY", "gemini": "GEMINI_API_KEY"}
each_api = pytest.mark.parametrize("api", PROVIDERS)


@pytest.fixture
def provider(api, arc, monkeypatch, waits):
    monkeypatch.setenv(KEY_VARIABLES.get(api, "OPENAI_API_KEY"), KEY)
    with PROVIDERS[api]() as server:
        server.run = lambda *options, model=MODELS[api]: arc(
            TASK, "--model", model, "--api", api, "--base-url", server.url, *options
        )
        yield server


def transcript_in(folder):
    return TRANSCRIPT.load(folder / f"episodes/{TASK}/1/transcript.json")


@each_api
def test_a_strict_pass_with_tokens_and_cost_as_worked_by_hand(provider, tmp_path):
    run = provider.run("--price", "2,0.5,10", "--out", tmp_path)
    assert (run.status, run.result["strict_pass"], provider.refusals) == (0, True, [])
    assert hashes(run.result) == hashes(play(TASK, calls(TASK)))
    # 13 turns of 5,000, 5,500, … 11,000 tokens in, each finding the one before in the cache, and 100 out.
    # 11,000 fresh at $2, 93,000 cached at $0.50 and 1,300 out at $10 a million.
    expected = {"input_tokens": 104_000, "cached_tokens": 93_000, "output_tokens": 1300, "reasoning_tokens": 780}
    for figures in (run.result, run.summary):
        assert {name: figures[name] for name in (*expected, "cost")} == expected | {"cost": 0.0815}
        assert figures["seconds"] > 0
    assert "1/1 episodes, $0.0815" in run.stderr
    second = [each for each in transcript_in(tmp_path).messages if each["role"] == "assistant"][1]
    assert (second["content"], reasoning_of(second)) == ("Step 2.", "Thinking about step 2.")
    assert KEY in str(provider.headers[0])
    assert not [name for name, content in tree(tmp_path).items() if KEY.encode() in content]


@pytest.mark.parametrize(
    ("api", "model", "cost"),
    [
        # 11,000 at $1.25, 93,000 at $0.125 and 1,300 at $10.
        ("responses", "gpt-5", 0.038375),
        # 130 at $3, 10,870 written at $3.75, 93,000 at $0.30 and 1,300 at $15.
        ("anthropic", "claude-sonnet-4-5", 0.0885525),
        # 11,000 at $0.30, 93,000 at $0.03 and 1,300 at $2.50.
        ("gemini", "gemini-2.5-flash", 0.00934),
        *((api, "unheard-of", None) for api in PROVIDERS),
    ],
)
def test_a_known_model_has_its_list_price_and_an_unknown_one_still_gets_its_reasoning_back(provider, model, cost):
    run = provider.run(model=model)
    assert (run.result["strict_pass"], run.result["cost"], run.summary["cost"]) == (True, cost, cost)


@each_api
@pytest.mark.parametrize(
    ("event", "end", "rulings"),
    [
        ("output_limit", "output_limit", ["output_limit"]),
        ("filtered", "filtered", ["filtered"]),
        ("context", "context", ["context"]),
        ("text", "stopped", []),
        ("overloaded", "answered", ["retry"]),
        ("rate_limit", "answered", ["retry"]),
        ("server_error_in_200", "answered", ["retry"]),
    ],
)
def test_the_same_event_gets_the_same_treatment_everywhere(provider, tmp_path, event, end, rulings):
    provider.script = [None, event]
    run = provider.run("--out", tmp_path)
    assert (run.status, run.result["status"], run.result["end"], provider.refusals) == (0, "graded", end, [])
    incidents = transcript_in(tmp_path).incidents
    assert [(each.turn, each.ruling) for each in incidents] == [(2, ruling) for ruling in rulings]
    assert run.result["detail"] == (incidents[0].words if rulings == [end] else None)


@each_api
def test_a_malformed_call_is_told_and_its_turn_counts(provider):
    provider.script = ["malformed_call", None, "malformed_call"]
    assert (provider.run().result["strict_pass"], len(provider.requests), provider.refusals) == (True, 15, [])
    assert any(word in json.dumps(provider.requests[1]) for word in ("malformed", "invalid"))
    provider.script = ["malformed_call"] * 3
    run = provider.run("--max-turns", 3)
    assert (run.status, run.result["end"], provider.script, len(provider.requests)) == (0, "turns", [], 18)


@each_api
@pytest.mark.parametrize("event", ["overloaded", "server_error_in_200", (200, "<html>", {}), (200, {}, {})], ids=str)
def test_a_lasting_fault_of_the_provider_is_an_error(provider, event):
    provider.script = [None, event, event]
    run = provider.run("--retries", 1)
    assert (run.status, run.result["status"], run.summary["worst_case_rate"], provider.script) == (1, "error", 0, [])
    assert "failed 2 times" in run.result["error"]


@each_api
@pytest.mark.parametrize("script", [["context"], ["bad_key"], ["no_model"], [None, "no_credit"]], ids=str)
def test_a_fault_of_the_settings_stops_the_run_at_once(provider, script):
    provider.script = list(script)
    run = provider.run("-k", 5, "-n", 1)
    assert (run.status, len(provider.requests), len(run.stderr.splitlines())) == (2, len(script), 1)
    assert "HTTP 4" in run.stderr


@each_api
def test_a_dead_server_is_an_error(api, arc, closed_port):
    run = arc(TASK, "--model", "m", "--api", api, "--base-url", closed_port, "--retries", 0)
    assert (run.status, "no connection" in run.result["error"]) == (1, True)


@each_api
@pytest.mark.parametrize("variable", ["HTTP_PROXY", "ALL_PROXY"])
def test_a_loopback_server_is_reached_without_the_proxy(provider, monkeypatch, closed_port, variable):
    proxy = closed_port.removesuffix("/v1")
    monkeypatch.setenv(variable, proxy.replace("http", "socks5") if variable == "ALL_PROXY" else proxy)
    provider.script = ["text"]
    assert provider.run().result["end"] == "stopped"


@pytest.mark.parametrize(
    ("api", "own", "expected"),
    [
        ("responses", {"metadata": {"a": "b"}}, ['"max_output_tokens": 20000', '"effort": "high"', '"a": "b"']),
        ("anthropic", {"metadata": {"user_id": "u"}}, ['"max_tokens": 20000', '"effort": "high"', '"user_id": "u"']),
        ("gemini", {"generationConfig": {"topK": 7}}, ['"maxOutputTokens": 20000', '"HIGH"', '"topK": 7']),
    ],
)
def test_chat_arguments_are_respelled_and_an_apis_own_pass_as_they_are(provider, own, expected):
    provider.script = ["text"]
    provider.run("--model-args", json.dumps({"max_completion_tokens": 20000, "reasoning_effort": "high", **own}))
    assert ([each for each in expected if each not in json.dumps(provider.requests)], provider.refusals) == ([], [])


@pytest.mark.parametrize("api", ["responses"])
@pytest.mark.parametrize(
    ("refusal", "dropped"),
    [
        ("Your organization must be verified to generate reasoning summaries.", '"summary"'),
        ("Encrypted content is not supported with this model.", "reasoning.encrypted_content"),
    ],
)
def test_what_we_ask_for_unbidden_is_dropped_if_it_is_refused(provider, refusal, dropped):
    provider.script = [(400, {"error": {"message": refusal}}, {}), "text"]
    assert provider.run().result["end"] == "stopped"
    assert [dropped in json.dumps(request) for request in provider.requests] == [True, False]
    assert {request["store"] for request in provider.requests} == {False}


@pytest.mark.parametrize("api", ["responses"])
def test_an_argument_that_the_model_cannot_take_is_named_once(provider):
    warnings = [
        line for line in provider.run("--model-args", '{"temperature": 0}').stderr.splitlines() if "warn" in line
    ]
    assert (len(warnings), "temperature" in warnings[0]) == (1, True)


@pytest.mark.parametrize("api", ["chat"])
def test_a_model_that_refuses_tools_on_chat_says_so(provider):
    run = provider.run(model="gpt-6-sol")
    assert (run.status, provider.refusals[0][:40] in run.stderr, "--api chat" in run.stderr) == (2, True, True)


@pytest.fixture
def offline(monkeypatch):
    """No base URL is set, so nothing may connect at all."""
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("It looked a host up."))
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("It tried to connect."))
    monkeypatch.delenv("OPENAI_BASE_URL")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)


def test_the_readmes_command_chooses_responses(arc, offline, tmp_path):
    run = arc("--suite", "core", "--model", "gpt-6-sol", "-k", 4, "--out", tmp_path, "--max-cost", 0)
    assert (run.status, run.summary["episodes"], SETTINGS.load(tmp_path / "run.json").api) == (1, 0, "responses")


def test_claude_through_the_compatibility_layer_is_pointed_to_its_own_api(arc, offline):
    run = arc(TASK, "--model", "claude-sonnet-5", "--base-url", "https://api.anthropic.com/v1/", "--max-cost", 0)
    assert "Try --api anthropic" in run.stderr


def test_a_run_resumes_on_the_api_that_it_was_begun_on(arc, endpoint, tmp_path, monkeypatch, request):
    command = (TASK, "--model", "m", "--price", "1,1,1", "--out", tmp_path)
    assert arc(*command, "--base-url", endpoint.url).status == 0
    request.getfixturevalue("offline")
    assert (arc(*command).result["strict_pass"], SETTINGS.load(tmp_path / "run.json").api) == (True, "chat")
    assert "api was" in arc(*command, "--api", "responses").stderr


@pytest.mark.parametrize(("api", "module"), [("anthropic", "anthropic"), ("gemini", "google")])
def test_a_missing_library_is_named(arc, monkeypatch, tmp_path, api, module):
    monkeypatch.setitem(sys.modules, module, None)
    run = arc(TASK, "--model", "m", "--api", api, "--out", tmp_path / "run")
    assert (run.status, run.stderr) == (2, f"arc-crm: The API {api} needs: pip install 'arc-crm[{api}]'\n")
    assert list(tmp_path.iterdir()) == []
