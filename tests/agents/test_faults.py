"""How servers that speak Chat Completions really fail, and whose fault each failure is."""

import json
import sys
import threading
import time

import pytest

import arc_crm
from arc_crm.agents.providers.asking import TruncationWatch
from arc_crm.agents.providers.faults import RequestFailed, judge_failure
from arc_crm.agents.transcript import TRANSCRIPT
from tests.scripted import completion, failure, says, solving
from tests.support import calls, task

TASK = "arc-crm-002"
LOOK = says(("hubbench_context_get", {}))


@pytest.fixture
def run(arc, endpoint, waits):
    return lambda *options: arc(TASK, "--model", "scripted", "--base-url", endpoint.url, *options)


@pytest.mark.parametrize(
    "words",
    [
        "This model's maximum context length is 8192 tokens. However, you requested 9000 tokens.",
        "Your input exceeds the context window of this model.",
        "Input length (9000 tokens) exceeds the maximum allowed length (8186 tokens).",
        "Invalid request: Your request exceeded model token limit: 131072",
        "prompt is too long: 210000 tokens > 200000 maximum",
        "input length and `max_tokens` exceed context limit: 190000 + 32000 > 200000",
        "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).",
        "the request exceeds the available context size, try increasing it",
        "Input tokens exceed the configured limit of 272000 tokens.",
        "This model's maximum prompt length is 131072 but the request contains 140000 tokens.",
        "Please reduce the length of the messages or completion. Current length is 9000 while limit is 8192",
        "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 8193.",
        "Range of input length should be [1, 30720]",
        "Input is too long for requested model.",
    ],
)
def test_a_full_context_in_any_providers_words(words):
    for status in (400, 413, 422, 500):
        assert judge_failure(RequestFailed(words, status), is_opening=False) == "context"
        assert judge_failure(RequestFailed(words, status), is_opening=True) == "settings"


@pytest.mark.parametrize(
    ("status", "words", "ruling"),
    [
        (429, "Too many tokens, please wait before trying again.", "retry"),
        (413, '{"message": "Too many tokens per minute", "code": "rate_limit_exceeded"}', "error"),
        (400, "Invalid 'user': string too long. Expected a string with maximum length 64", "error"),
        (400, '{"code": "tool_use_failed", "failed_generation": "unknown model, context length"}', "malformed"),
        (400, "The response was filtered due to the prompt triggering our content management policy.", "filtered"),
        (503, "The content filter is unavailable.", "retry"),
        (403, "This key may not use this model.", "settings"),
        (402, "Insufficient credits", "settings"),
    ],
)
def test_failures_that_look_like_others(status, words, ruling):
    assert judge_failure(RequestFailed(words, status), is_opening=False) == ruling


def test_an_error_inside_a_200_is_retried_and_then_an_error(run, endpoint):
    broken = completion({"content": ""}, finish_reason="error", error={"code": 502, "message": "Upstream hung up"})
    endpoint.script = [broken, completion({"content": "Half a"}, finish_reason="error")]
    assert run().result["strict_pass"]
    endpoint.script = [broken] * 2
    assert "Upstream hung up" in run("--retries", 1).result["error"]


@pytest.mark.parametrize(
    ("answer", "end"),
    [
        (completion({"content": None, "reasoning": "Hm, so"}, finish_reason="length"), "output_limit"),
        (completion({"content": None}, finish_reason="content_filter"), "filtered"),
        (completion({"content": None, "refusal": "I can't help with that."}), "filtered"),
        (completion(says(("desk_policies_get", '{"poli')), finish_reason="length"), "answered"),
    ],
)
def test_a_reply_that_is_cut_short(run, endpoint, answer, end):
    endpoint.script = [answer]
    assert run().result["end"] == end


def test_a_call_that_the_server_cannot_parse_is_handled_alike_everywhere(run, endpoint, tmp_path):
    answers = [
        (400, {"error": {"code": "tool_use_failed", "message": "Failed to call a function."}}, {}),
        failure(500, "error parsing tool call: raw='{oops', err=invalid character"),
        completion({}, finish_reason="function_call_filter: MALFORMED_FUNCTION_CALL"),
        completion({"content": ""}, finish_reason="error", native_finish_reason="MALFORMED_FUNCTION_CALL"),
    ]
    told = []
    for number, answer in enumerate(answers):
        endpoint.script, endpoint.requests = [answer], []
        # The reference calls need every one of these turns.
        result = run("--max-turns", len(calls(TASK)), "--out", tmp_path / str(number)).result
        assert (result["status"], result["end"]) == ("graded", "turns")
        told.append(endpoint.requests[1]["messages"][2:])
    assert told == [told[0]] * 4
    assert ([each["role"] for each in told[0]], "malformed" in told[0][1]["content"]) == (["assistant", "user"], True)
    (incident,) = TRANSCRIPT.load(tmp_path / f"1/episodes/{TASK}/1/transcript.json").incidents
    assert "raw='{oops'" in incident.words


def test_llama_cpps_failure_to_parse_is_a_malformed_call_and_is_not_sampled_again(run, endpoint, waits):
    endpoint.script = [failure(500, 'Failed to parse input at pos 12: <tool_call>\n{"name": "desk_')]
    assert (run("--max-turns", 1).result["end"], len(endpoint.requests), waits) == ("turns", 1, [])


@pytest.mark.parametrize(
    "refusal",
    [
        (400, {"type": "invalid_request_error", "message": "You have reached your specified API usage limits."}),
        (400, {"message": "You have reached your specified workspace API usage limits. You will regain access on"}),
        (429, {"type": "rate_limit_error", "details": {"error_code": "enforced_spend_limit_reached"}}),
        (429, {"type": "exceeded_current_quota_error", "message": "Your account is suspended."}),
        (429, {"code": "1113", "message": "Insufficient balance or no resource package. Please recharge."}),
    ],
    ids=["Anthropic's limit", "of a workspace", "of a tier", "Moonshot", "Z.ai"],
)
def test_spent_credit_in_mid_episode_stops_the_run(run, endpoint, refusal):
    endpoint.script = [LOOK, (refusal[0], {"error": refusal[1]}, {})]
    assert (run("-k", 3, "-n", 1).status, len(endpoint.requests)) == (2, 2)


CROWDED = (500, {"error": {"code": 500, "message": "Context size has been exceeded.", "type": "server_error"}}, {})
TOO_LONG = failure(400, "request (9000 tokens) exceeds the available context size (8192 tokens), try increasing it")


def test_episodes_that_overfill_a_shared_cache_take_turns_and_all_finish(run, endpoint):
    together, in_the_cache, most = threading.Barrier(4), [], []

    def llama_cpp(body):
        if len(endpoint.requests) <= 4:
            together.wait(60)
            return CROWDED
        in_the_cache.append(body)
        time.sleep(0.002)
        most.append(len(in_the_cache))
        in_the_cache.pop()
        return solving(body)

    endpoint.model = llama_cpp
    finished = run("-k", 4, "-n", 4, "--retries", 1)
    assert (finished.status, finished.summary["ends"], max(most)) == (0, {"answered": 4}, 1)
    assert "take turns" in finished.stderr


def test_a_cache_that_others_keep_full_is_an_error_and_a_request_too_long_alone_is_context(run, endpoint):
    endpoint.script = [LOOK, CROWDED, CROWDED]
    result = run("--retries", 1).result
    assert (result["status"], result["end"]) == ("error", None)
    endpoint.script = [LOOK, CROWDED, TOO_LONG]
    assert run().result["end"] == "context"
    endpoint.script = [CROWDED, TOO_LONG]
    assert run().status == 2


def test_a_context_that_the_opening_request_overflows_stops_the_run(run, endpoint):
    endpoint.script = [failure(400, "This model's maximum context length is 4096 tokens")]
    stopped = run()
    assert (stopped.status, "maximum context length is 4096 tokens" in stopped.stderr) == (2, True)


# The size of a context is tried again at once, and any other count has to stall three times.
@pytest.mark.parametrize(("count", "requests"), [(4096, 2), (2047, 2), (4000, 4)])
def test_a_server_that_silently_cuts_the_history_stops_the_run(run, endpoint, tmp_path, count, requests):
    endpoint.model = lambda body: completion(LOOK, usage={"prompt_tokens": count, "completion_tokens": 9})
    stopped = run("--out", tmp_path)
    assert (stopped.status, len(endpoint.requests), (tmp_path / "episodes").exists()) == (2, requests, False)
    assert "silently cuts" in stopped.stderr
    assert f"{count:,}" in stopped.stderr


@pytest.mark.parametrize(
    ("counts", "is_cut"),
    [
        ([6000, 7000, 8100, 7700, 8050, 7900, 7950, 7800], True),
        ([6000, 9000, 6500, 6600, 6700, 6800, 6900], False),
        ([6000, 1500, 1400, 1300, 1200], False),
        ([0] * 9, False),
    ],
    ids=["whole messages dropped", "reasoning dropped once", "only the uncached part counted", "no usage"],
)
def test_which_token_counts_show_a_cut(counts, is_cut):
    assert any(map(TruncationWatch().is_cut, counts)) is is_cut


def test_a_count_that_is_the_size_of_a_context_by_chance_costs_one_request_and_stops_nothing(run, endpoint):
    endpoint.script = [completion(LOOK, usage={"prompt_tokens": count}) for count in (4096, 4103, 4500)]
    finished = run("--max-turns", 2, "--price", "1000,0,0")
    assert (finished.result["end"], finished.result["calls"], finished.result["input_tokens"]) == ("turns", 2, 8596)
    assert finished.summary["discarded_cost"] == 4.103
    first, longer, second = (each["messages"] for each in endpoint.requests)
    assert (len(longer[1]["content"]) > len(first[1]["content"]), second[:2]) == (True, first)


def test_no_part_of_a_key_is_kept_where_a_servers_words_are_cut(run, endpoint, tmp_path, monkeypatch):
    monkeypatch.setenv("OUR_PASS", key := "zq7Zq7zq7Zq7zq7Zq7zq7Zq7zq7Zq7")
    # 33 characters come before the message, so the cuts at 400 and at 2,000 fall within the key.
    endpoint.script = [failure(503, "." * before + key) for before in (1950, 350)]
    failed = run("--api-key-env", "OUR_PASS", "--retries", 1, "--out", tmp_path)
    saved = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()).decode(errors="replace")
    assert (saved.count(".[hidden]") >= 3, "zq7" in saved + failed.stderr + json.dumps(failed.summary)) == (True, False)


def test_a_server_that_streams_by_default_is_told_not_to(run, endpoint):
    endpoint.model = lambda body: solving(body) if body.get("stream") is False else (200, "data: [DONE]", {})
    assert run("--retries", 0).result["strict_pass"]


def test_the_defaults_outlast_a_per_minute_quota_at_no_cost_to_the_models_time(run, endpoint, waits):
    details = [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "53s"}]
    endpoint.script = [(429, [{"error": {"message": "Please retry in 53.5s.", "details": details}}], {})]
    endpoint.script += [failure(429, "slow down", **{"Retry-After": "90"})]
    assert (run("--max-seconds", 100).result["strict_pass"], waits) == (True, [53.5, 90])
    waits.clear()
    endpoint.script = [failure(429, "Please try again in 750MS.")]
    assert (run().result["strict_pass"], waits) == (True, [0.75])
    waits.clear()
    endpoint.model = lambda body: solving(body) if sum(waits) > 120 else failure(429, "slow down")
    assert (run().result["strict_pass"], waits) == (True, [0.5, 1, 2, 4, 8, 16, 32, 60])


def test_a_402_that_will_pass_is_retried_and_a_flagged_input_ends_only_its_episode(run, endpoint, waits):
    flagged = failure(403, 'scripted requires moderation on OpenAI. Your input was flagged for "harassment".')
    endpoint.script = [failure(402, "In-flight budget exceeded", **{"Retry-After": "7"}), LOOK, flagged]
    finished = run("-k", 2, "-n", 1)
    assert (finished.status, waits, finished.summary["ends"]) == (0, [7], {"filtered": 1, "answered": 1})
    assert "harassment" in finished.result["detail"]


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_a_failure_through_a_proxy_names_the_proxy(arc, endpoint, monkeypatch, closed_port, api):
    """The requests go no further than the proxy, which is on loopback."""
    command = (TASK, "--model", "m", "--api", api, "--base-url", "http://model.invalid/v1")
    monkeypatch.setenv("ALL_PROXY", closed_port.removesuffix("/v1").replace("http://", "socks5://me:hush@"))
    monkeypatch.setitem(sys.modules, "socksio", None)
    for_socks = arc(*command)
    monkeypatch.setenv("HTTP_PROXY", endpoint.url.removesuffix("/v1"))
    endpoint.script = [(403, "Access denied", {})]
    for finished, variable in ((for_socks, "ALL_PROXY"), (arc(*command), "HTTP_PROXY")):
        assert (finished.status, f"in {variable}" in finished.stderr, "hush" in finished.stderr) == (2, True, False)
    assert "Access denied" in finished.stderr


@pytest.mark.parametrize("proxy", ["ftp://127.0.0.1:1", "http://127.0.0.1:port"])
def test_a_proxy_that_is_no_address_is_named_in_one_line(arc, monkeypatch, proxy):
    monkeypatch.setenv("HTTP_PROXY", proxy)
    run = arc(TASK, "--model", "m", "--base-url", "http://model.invalid/v1")
    assert (run.status, len(run.stderr.splitlines()), f"{proxy} in HTTP_PROXY" in run.stderr) == (2, 1, True)
    with pytest.raises(arc_crm.InputError, match="in HTTP_PROXY"):
        arc_crm.Client("http://server.invalid", "token")


@pytest.mark.parametrize("sent", [json.dumps('{"limit": 1}'), '\ufeff{"limit": 1}', json.dumps(' {"limit": 1}\n')])
def test_the_history_has_the_arguments_that_ran(sent):
    chat = arc_crm.Chat(arc_crm.Episode(task(TASK)))
    (reply,) = chat.step(says(("arccrm_clients_search", sent)))
    assert len(json.loads(reply["content"])["records"]) == 1
    assert chat.messages[2]["tool_calls"][0]["function"]["arguments"] == '{"limit": 1}'


@pytest.mark.parametrize(
    ("usage", "expected"),
    [
        ({"prompt_tokens": 50, "completion_tokens": 5, "prompt_cache_hit_tokens": 20}, (50, 20, 5, 0, 0.000085)),
        (
            {
                "prompt_tokens": 50,
                "completion_tokens": 5,
                "total_tokens": 85,
                "completion_tokens_details": {"reasoning_tokens": 30},
            },
            (50, 0, 35, 30, 0.000205),
        ),
        ({}, (0, 0, 0, 0, None)),
    ],
    ids=["DeepSeek's cache", "reasoning counted apart", "none"],
)
def test_usage_as_servers_report_it(run, endpoint, usage, expected):
    endpoint.script = [completion({"content": "Done."}, usage=usage)]
    result = run("--price", "2, 0.5, $3").result
    names = ("input_tokens", "cached_tokens", "output_tokens", "reasoning_tokens", "cost")
    assert tuple(result[name] for name in names) == expected
