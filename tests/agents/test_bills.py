"""Every token that a provider reports is counted, at the price that is charged.

A double's first reply is of 5,000 tokens in, none of them cached, and 100 out.
"""

import json

import pytest

import arc_crm
from arc_crm.agents.limits import Limits
from arc_crm.agents.meter import Meter, SpendingStopped
from arc_crm.agents.model import converse
from arc_crm.agents.providers.endpoint import Endpoint
from arc_crm.agents.toolkits import Functions
from arc_crm.agents.transcript import Transcript
from arc_crm.agents.usage import Usage
from tests.providers.anthropic import as_events, stream
from tests.providers.playing import TASK, each_api, transcript_in
from tests.providers.playing import provider as provider
from tests.support import task

PRICE = ("--price", "2,0.5,10")
ONE_TURN = ("--max-turns", 1)
FIRST_REPLY = Usage(5000, 0, 100, 60, 0.011)


def changed(headers=None, **fields):
    return lambda reply: (200, reply | fields, headers or {})


def using(**fields):
    return lambda reply: (200, reply | {"usage": reply["usage"] | fields}, {})


@pytest.mark.parametrize("api", ["chat", "responses"])
@pytest.mark.parametrize(
    ("asked", "served", "cost"),
    [
        # At $1.25 and $10 a million, twice that, and half.
        ("priority", "default", 0.00725),
        ("auto", "priority", 0.0145),
        ("priority", None, 0.0145),
        ("flex", "flex", 0.003625),
    ],
)
def test_the_tier_that_served_sets_the_price(provider, asked, served, cost):
    provider.script = [changed(service_tier=served)]
    run = provider.run(*ONE_TURN, "--model-args", json.dumps({"service_tier": asked}), model="gpt-5")
    assert run.result["cost"] == cost


@pytest.mark.parametrize("api", ["gemini"])
def test_a_tier_whose_price_is_not_listed_has_an_unknown_cost(provider):
    provider.script = [changed({"x-gemini-service-tier": tier}) for tier in ("standard", "priority")]
    # At $0.30 and $2.50.
    assert [provider.run(*ONE_TURN, model="gemini-2.5-flash").result["cost"] for _ in range(2)] == [0.00175, None]


@pytest.mark.parametrize("api", ["anthropic"])
def test_a_cache_write_for_an_hour_costs_more(provider):
    provider.script = [using(cache_creation={"ephemeral_1h_input_tokens": 4000, "ephemeral_5m_input_tokens": 990})]
    # 10 at $3, 4,000 at $6, 990 at $3.75 and 100 at $15.
    assert provider.run(*ONE_TURN, model="claude-sonnet-4-5").result["cost"] == 0.0292425


@pytest.mark.parametrize("api", ["chat", "responses", "anthropic"])
def test_a_replys_own_cost_comes_before_any_price(provider, api):
    known = "claude-sonnet-4-5" if api == "anthropic" else "gpt-5"
    provider.script = [using(cost=0.25)] * 3
    runs = [provider.run(*ONE_TURN, model=model) for model in ("unheard-of", known)]
    assert [run.result["cost"] for run in (*runs, provider.run(*ONE_TURN, *PRICE))] == [0.25, 0.25, 0.25]


@pytest.mark.parametrize("api", ["chat"])
def test_a_cap_needs_a_price_and_then_counts_what_the_replies_say_they_cost(provider):
    provider.script = [using(cost=0.25)] * 5
    refused = provider.run("--max-cost", 0.5)
    assert (refused.status, "needs a price" in refused.stderr, provider.requests) == (2, True, [])
    stopped = provider.run("--max-cost", 0.5, *PRICE)
    assert (stopped.result["end"], stopped.result["cost"], len(provider.requests)) == ("cost", 0.5, 2)


@pytest.mark.parametrize("api", ["chat"])
def test_a_failed_replys_cost_counts_towards_the_cap(provider):
    provider.script = ["server_error_in_200"] * 5
    stopped = provider.run("--max-cost", 0.02, *PRICE)
    assert (stopped.result["end"], stopped.summary["discarded_cost"], len(provider.requests)) == ("cost", 0.022, 2)


@pytest.mark.parametrize("api", ["chat"])
@pytest.mark.parametrize("code", ["invalid_prompt", "tool_use_failed"])
def test_an_episode_that_was_billed_nothing_does_not_stop_a_run_with_a_cap(provider, code):
    provider.script = [(400, {"error": {"code": code}}, {})]
    run = provider.run("-k", 4, "-n", 1, "--max-cost", 1, *ONE_TURN, *PRICE)
    assert (run.status, run.summary["episodes"], run.summary["cost"]) == (0, 4, 0.033)


@pytest.mark.parametrize("api", ["chat"])
@pytest.mark.parametrize(
    ("stated", "cost"),
    [
        ({"cost": 0}, 0),
        ({"cost": "0.25"}, 0.25),
        ({"cost": {"total_cost": 0.25}}, 0.25),
        ({"cost": 0.01, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.2}}, 0.21),
        ({"cost": 0.2, "is_byok": False, "cost_details": {"upstream_inference_cost": 0.2}}, 0.2),
        *(({"cost": nonsense}, 0.00725) for nonsense in (-1, float("nan"), "free")),
    ],
    ids=str,
)
def test_a_cost_as_gateways_state_it(provider, stated, cost):
    provider.script = [using(**stated)]
    assert provider.run(*ONE_TURN, model="gpt-5").result["cost"] == cost


def with_status(status, message):
    def fail(reply):
        used = {name: reply[name] for name in ("usage", "usageMetadata") if name in reply}
        return status, {"error": {"message": message}} | used, {}

    return fail


def streamed(ending=(), **headers):
    """Anthropic's stream as far as its first block, which reports one token out, and then these events."""
    return lambda reply: (200, as_events([*list(stream(reply))[:2], *ending]).encode(), headers)


OVERLOADED = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
STARTED = Usage(5000, 0, 1, 0, 0.01001)


@pytest.mark.parametrize(
    ("api", "answer", "usage"),
    [
        ("chat", "server_error_in_200", FIRST_REPLY),
        ("chat", changed(choices=[{"message": {"content": "Half a"}, "finish_reason": "error"}]), FIRST_REPLY),
        ("chat", changed(choices=[]), FIRST_REPLY),
        ("responses", changed(status="failed", error={"code": "server_error", "message": "Oops"}), FIRST_REPLY),
        ("gemini", changed(candidates=[{"finishReason": "OTHER"}]), FIRST_REPLY),
        ("anthropic", streamed([OVERLOADED]), STARTED),
        ("anthropic", streamed(), STARTED),
        ("anthropic", streamed(**{"Content-Length": 100_000}), STARTED),
        *((api, with_status(500, "Oops"), FIRST_REPLY) for api in ("chat", "responses", "anthropic", "gemini")),
    ],
)
def test_a_failed_reply_that_reports_tokens_is_priced_and_discarded(provider, tmp_path, answer, usage):
    provider.script = [answer, "overloaded"]
    assert provider.run(*ONE_TURN, *PRICE, "--out", tmp_path).result["end"] == "turns"
    transcript = transcript_in(tmp_path)
    assert (transcript.discarded_usage, transcript.usage) == ([usage], [FIRST_REPLY])


@each_api
@pytest.mark.parametrize(
    ("message", "turns", "discarded"), [("tool_use_failed", [FIRST_REPLY], []), ("content_filter", [], [FIRST_REPLY])]
)
def test_the_tokens_of_an_error_are_a_turns_only_if_it_counts_as_one(provider, tmp_path, message, turns, discarded):
    provider.script = [with_status(400, message)]
    provider.run(*ONE_TURN, *PRICE, "--out", tmp_path)
    transcript = transcript_in(tmp_path)
    assert (transcript.usage, transcript.discarded_usage) == (turns, discarded)


def play(provider, api, tell):
    """Plays with a meter that tells `tell`, as a run's does."""
    with arc_crm.Episode(task(TASK)) as episode:
        meter = Meter(Transcript(), tell)
        converse(Endpoint("gpt-6-sol", api, provider.url), Functions(episode), Limits(turns=1), meter)


@pytest.mark.parametrize("api", ["responses"])
def test_the_run_hears_nothing_of_a_failure_that_reported_nothing(provider, api):
    told = []
    provider.script = ["overloaded", "server_error_in_200", (400, {"error": {"message": "tool_use_failed"}}, {})]
    play(provider, api, lambda usage, _: told.append(usage) or True)
    # It is only asked for money, before each of the three requests.
    assert told == [None] * 3


@pytest.mark.parametrize("api", ["responses"])
@pytest.mark.parametrize("answer", ["overloaded", (400, {"error": {"message": "No reasoning summaries."}}, {})])
def test_no_request_is_made_again_once_the_money_is_spent(provider, api, answer):
    provider.script = [answer]
    with pytest.raises(SpendingStopped):
        play(provider, api, lambda *_: not provider.requests)
    assert len(provider.requests) == 1
