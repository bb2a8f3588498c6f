"""Each API's real client library, against a server that is as strict as its provider."""

import gzip
import json
import socket
import sys

import pytest

from arc_crm.agents.transcript import reasoning_of
from arc_crm.runs.records import SETTINGS
from tests.providers import PROVIDERS
from tests.providers.playing import KEY, TASK, each_api, transcript_in
from tests.providers.playing import provider as provider
from tests.support import calls, hashes, play, tree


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
    said = [line for line in run.stderr.splitlines() if not line.startswith("The run has cost $")]
    assert (run.status, len(provider.requests), len(said)) == (2, len(script), 1)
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


@pytest.mark.parametrize(
    ("api", "arguments"),
    [
        ("responses", {"temperature": 0}),
        ("responses", {"seed": 1}),
        ("responses", {"stop": ["x"]}),
        ("anthropic", {"temperature": 0}),
        ("anthropic", {"seed": 1}),
        ("anthropic", {"presence_penalty": 1}),
        ("gemini", {"parallel_tool_calls": False}),
    ],
    ids=str,
)
def test_an_argument_that_the_model_cannot_take_is_never_dropped_and_stops_the_run(provider, arguments):
    run = provider.run("--model-args", json.dumps(arguments))
    (name,) = arguments
    assert (run.status, len(provider.requests), name in run.stderr) == (2, 1, True)


@pytest.mark.parametrize(
    ("api", "arguments", "expected"),
    [
        ("responses", {"temperature": 0, "reasoning_effort": "none"}, ['"temperature": 0', '"effort": "none"']),
        ("responses", {"reasoning_effort": "low", "reasoning": {"summary": "auto"}}, ['"effort": "low"']),
        ("responses", {"tool_choice": "required"}, ['"tool_choice": "required"']),
        ("responses", {"parallel_tool_calls": False}, ['"parallel_tool_calls": false']),
        ("anthropic", {"temperature": 0, "reasoning_effort": "none"}, ['"temperature": 0']),
        ("anthropic", {"stop": "x", "parallel_tool_calls": False}, ['["x"]', '"disable_parallel_tool_use": true']),
        ("anthropic", {"tool_choice": "required", "reasoning_effort": "none"}, ['{"type": "any"']),
        ("gemini", {"presence_penalty": 1, "seed": 3}, ['"presencePenalty": 1', '"seed": 3']),
        ("gemini", {"temperature": 0, "top_p": 0.5, "parallel_tool_calls": True}, ['"temperature": 0', '"topP": 0.5']),
        ("gemini", {"stop": "x", "tool_choice": "required"}, ['"stopSequences": ["x"]', '"ANY"']),
    ],
    ids=str,
)
def test_an_argument_that_the_model_can_take_is_sent(provider, arguments, expected):
    provider.script = ["text"]
    run = provider.run("--model-args", json.dumps(arguments))
    missing = [each for each in expected if each not in json.dumps(provider.requests)]
    assert (missing, provider.refusals, "warning" in run.stderr) == ([], [], False)


@pytest.mark.parametrize(
    ("api", "sent"),
    [
        ("chat", '"reasoning_effort": "high"'),
        ("responses", '"effort": "high"'),
        ("anthropic", '"budget_tokens": 16384'),
        ("gemini", '"HIGH"'),
    ],
)
def test_an_effort_is_sent_to_a_deployment_of_any_name_and_a_misspelt_one_is_refused(provider, sent):
    refused = provider.run("--model-args", '{"reasoning_effort": "hgih"}', model="our-deployment")
    assert (refused.status, provider.requests, "low, medium, high" in refused.stderr) == (2, [], True)
    provider.script = ["text"]
    assert provider.run("--model-args", '{"reasoning_effort": "high"}', model="our-deployment").status == 0
    assert sent in json.dumps(provider.requests)


@pytest.mark.parametrize("api", ["anthropic", "gemini"])
def test_an_argument_that_the_library_cannot_send_is_not_retried(provider, waits):
    run = provider.run("--model-args", '{"tool_choice": 7}')
    assert (run.status, "can't take these settings" in run.stderr, provider.requests, waits) == (2, True, [], [])


@each_api
@pytest.mark.parametrize(
    ("status", "code"),
    [(403, "misalignment_policy_violation"), (400, "bio_policy"), (400, "cyber_policy"), (400, "invalid_prompt")],
)
def test_a_refusal_on_policy_ends_only_its_episode(provider, status, code):
    refusal = (status, {"error": {"message": "This request was stopped.", "code": code}}, {})
    provider.script = [refusal, None, refusal, "text"]
    run = provider.run("-k", 3, "-n", 1)
    assert (run.status, run.summary["ends"]) == (0, {"filtered": 2, "stopped": 1})


@pytest.mark.parametrize("api", ["responses"])
@pytest.mark.parametrize("code", ["bio_policy", "invalid_prompt"])
def test_a_refusal_on_policy_inside_a_200(provider, code):
    failed = {"status": "failed", "output": [], "error": {"code": code, "message": "This request was stopped."}}
    provider.script = [lambda reply: (200, reply | failed, {})]
    assert provider.run().result["end"] == "filtered"


@each_api
def test_a_wait_in_milliseconds_is_honoured(provider, waits):
    provider.script = [(429, {"error": {"message": "Slow"}}, {"retry-after-ms": "1250", "retry-after": "2"}), "text"]
    assert (provider.run().result["end"], waits) == ("stopped", [1.25])


@each_api
def test_the_timeout_bounds_a_request_that_blank_lines_keep_alive(provider):
    provider.script = ["blank_lines"]
    assert "no reply in 0.5 s" in provider.run("--request-timeout", 0.5, "--retries", 0).result["error"]


@each_api
def test_a_base_urls_query_follows_the_route(provider):
    provider.query = "api-version=2026-01-01&tag=a%20b&tag=c"
    provider.url += f"/?{provider.query}"
    provider.script = [None, "text"]
    assert (provider.run().result["end"], len(provider.paths), provider.refusals) == ("stopped", 2, [])


@pytest.mark.parametrize("api", ["anthropic"])
@pytest.mark.parametrize(("model", "limit"), [("claude-sonnet-5", 128_000), ("our-deployment", 32_000)])
def test_anthropic_is_streamed_up_to_the_models_own_limit(provider, model, limit):
    provider.script = ["text"]
    assert provider.run(model=model).result["end"] == "stopped"
    assert [(each["stream"], each["max_tokens"]) for each in provider.requests] == [(True, limit)]


@pytest.mark.parametrize("api", ["chat"])
def test_a_compressed_reply_is_read_and_billed(provider):
    provider.script = [lambda reply: (200, gzip.compress(json.dumps(reply).encode()), {"Content-Encoding": "gzip"})]
    result = provider.run("--max-turns", 1, "--retries", 0).result
    assert (result["calls"], result["input_tokens"]) == (1, 5000)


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


@pytest.mark.parametrize(
    ("url", "api", "variable"),
    [
        ("https://api.anthropic.com/v1/", "anthropic", "ANTHROPIC_API_KEY"),
        ("https://generativelanguage.googleapis.com/v1beta/openai/", "gemini", "GEMINI_API_KEY"),
        ("https://api.openai.com/v1", "responses", "OPENAI_API_KEY"),
    ],
)
def test_a_makers_own_host_gets_its_own_api_and_key(arc, offline, monkeypatch, tmp_path, url, api, variable):
    command = (TASK, "--model", "m", "--base-url", url, "--price", "1,1,1", "--max-cost", 0, "--out", tmp_path)
    monkeypatch.delenv(variable, raising=False)
    assert f"Set {variable}" in arc(*command).stderr
    monkeypatch.setenv(variable, KEY)
    assert (arc(*command).status, SETTINGS.load(tmp_path / "run.json").api) == (1, api)


@pytest.mark.parametrize("api", ["gemini"])
def test_the_address_of_geminis_compatibility_layer_leads_to_its_own_api(provider):
    provider.url += "/v1beta/openai/"
    provider.script = ["text"]
    assert (provider.run().result["end"], provider.refusals) == ("stopped", [])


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
