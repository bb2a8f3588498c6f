"""`ModelAgent` in Harbor's own Python, with no container."""

import json
import os
import subprocess
from pathlib import Path

import pytest

import arc_crm
from arc_crm.integrations._harbor_options import Options, endpoint_for
from tests.providers import PROVIDERS
from tests.scripted import failure, says
from tests.support import TOKEN, Server, calls, cli_json, harbor_environment, task
from tests.weeks.ways import EASY, as_turns, net_of_sloppy, sloppy

WORKFLOW, ASSIGNMENT = "arc-crm-002", "credit-holds-easy-1000"
LOCAL = "http://127.0.0.1:9/v1"
in_harbor = pytest.mark.harbor


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    for each in (WORKFLOW, ASSIGNMENT, EASY):
        cli_json("release", "build", folder / each, each)
    return {each: str(folder / each / "harbor/tasks" / each) for each in (WORKFLOW, ASSIGNMENT, EASY)}


@pytest.fixture(scope="module")
def client():
    secret = TOKEN["Authorization"].split()[1]
    server = Server("serve", "--port", 0, "--token", secret)
    with arc_crm.Client(server.url, secret) as made:
        yield made
    server.stop()


def played(*trials):
    settings = harbor_environment()
    command = [Path(settings["ARC_HARBOR"]).with_name("python"), Path(__file__).with_name("trials_on_the_host.py")]
    return json.loads(subprocess.check_output(command, input=json.dumps(trials), env=settings, text=True))


@in_harbor
def test_extra_instructions_variables_and_a_providers_name_are_honoured(packages, client, endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "the-hosts-key")
    # A task's own word is no secret, and hiding it would spoil the call that has it.
    monkeypatch.setenv("ODD_TOKEN", "reference_ids")
    first, second = client.start(WORKFLOW), client.start(WORKFLOW)
    with PROVIDERS["anthropic"]() as anthropic:
        variables = {"OPENAI_API_KEY": "the-trials-key", "OPENAI_BASE_URL": endpoint.url}
        endpoint.script = [says(call) for call in calls(WORKFLOW)]
        results = played(
            {
                "package": packages[WORKFLOW],
                "url": first.url,
                "model_name": "openai/m",
                "env": variables,
                "extra": ["Be brief."],
            },
            {
                "package": packages[WORKFLOW],
                "url": second.url,
                "model_name": "anthropic/claude-sonnet-5",
                "env": {"ANTHROPIC_BASE_URL": anthropic.url},
            },
        )
    assert results == [{"raised": None, "end": "answered"}] * 2
    assert (first.grade().reward, second.grade().reward, anthropic.refusals) == (1, 1, [])
    opening = endpoint.requests[0]
    assert (opening["model"], endpoint.keys) == ("m", {"Bearer the-trials-key"})
    assert opening["messages"][1]["content"] == task(WORKFLOW).brief + "\n\nBe brief."
    assert "'claude-sonnet-5'" in str(anthropic.requests[0])


@in_harbor
def test_each_shift_of_a_week_starts_afresh_with_any_extra_instructions(packages, client, endpoint):
    remote, endpoint.script = client.start(EASY), as_turns(sloppy(EASY))
    trial = {"package": packages[EASY], "url": remote.url, "model_name": "m", "kwargs": {"api_base": endpoint.url}}
    assert played(trial | {"extra": ["Be brief."]}) == [{"raised": None, "end": "answered"}]
    briefs = [body["messages"][1]["content"] for body in endpoint.requests if len(body["messages"]) == 2]
    assert briefs == [f"{task(EASY).brief}\n\nBe brief.", f"{remote.brief}\n\nBe brief."]
    assert remote.grade().net == net_of_sloppy(EASY)


@in_harbor
def test_it_stops_at_the_limit_on_calls_and_is_shown_what_a_chat_is(packages, client, endpoint):
    # An assignment ends at 500 calls that aren't reads. The first five of these count, and the other two don't.
    slips = [(name, {}) for name in ("list", "--url", "a\nb", "'; exit", "crm_clients_get")]
    slips += [("hubbench.context.get", '"{}"'), ("crm_clients_get", "{oops")]
    turns = [says(*slips), says(("nonesuch", {}))]
    remote, local = client.start(ASSIGNMENT), arc_crm.Episode(task(ASSIGNMENT))
    for _ in range(494):
        assert remote.call("nonesuch") == local.call("nonesuch")
    endpoint.script, endpoint.model = list(turns), lambda body: says()
    trial = {
        "package": packages[ASSIGNMENT],
        "url": remote.url,
        "model_name": "m",
        "kwargs": {"api_base": endpoint.url},
    }
    assert (played(trial), len(endpoint.requests)) == ([{"raised": None, "end": "calls"}], 2)
    chat = arc_crm.Chat(local)
    chat.step(turns[0])
    assert (endpoint.requests[1]["messages"], endpoint.requests[1]["tools"]) == (chat.messages, chat.tools)
    chat.step(turns[1])
    assert chat.end == "calls"


@in_harbor
def test_a_time_out_is_scored_only_if_the_model_had_all_the_time(packages, client, endpoint, tmp_path):
    def hanging(body):
        """A model whose name begins with `busy` fails once first."""
        if body["model"].startswith("busy") and endpoint.requests.count(body) == 1:
            return failure(429, "slow down", **{"Retry-After": "0"})
        (tmp_path / body["model"]).touch()
        return "hang"

    endpoint.model = hanging
    trial = {"package": packages[WORKFLOW], "url": client.start(WORKFLOW).url, "kwargs": {"api_base": endpoint.url}}
    timed_out, held_up, interrupted = played(
        *(
            trial | {"model_name": model, "cancels": cancels, "cue": str(tmp_path / model)}
            for model, cancels in (("slow", "trial"), ("busy", "trial"), ("busy-too", "job"))
        )
    )
    assert timed_out == {"raised": "TimeoutError: ", "end": "time"}
    assert held_up["raised"].startswith("ApiError: The trial ran out of time") and "HTTP 429" in held_up["raised"]
    assert interrupted == {"raised": "CancelledError: ", "end": None}


@in_harbor
def test_no_secret_is_in_what_harbor_saves(packages, client, endpoint, tmp_path, monkeypatch):
    secrets = ["trials-key-1234", "hosts-token-5678", "argument-secret-9012", "sk-" + "a1" * 12]
    monkeypatch.setenv("OTHER_TOKEN", secrets[1])
    echo = " ".join(secrets)
    endpoint.script = [says((secrets[1], {"text": echo}), content=echo), failure(401, echo)]
    kwargs = {"api_base": endpoint.url, "model_args": {"gateway_secret": secrets[2]}}
    trial = {"package": packages[WORKFLOW], "url": client.start(WORKFLOW).url, "model_name": "m", "kwargs": kwargs}
    (result,) = played(trial | {"env": {"OPENAI_API_KEY": secrets[0]}, "keep": str(tmp_path)})
    assert result["raised"].startswith("AgentAuthenticationError")
    # The world's reply shows the name that reached it, and so its trace.
    assert "[hidden]" in endpoint.requests[1]["messages"][-1]["content"]
    for name in ("trajectory.json", "exception.txt", "context.json"):
        saved = (tmp_path / name).read_text()
        assert ("[hidden] [hidden] [hidden]" in saved, [each for each in secrets if each in saved]) == (True, []), name


@in_harbor
def test_what_would_be_ignored_is_refused(packages):
    trial = {"package": packages[WORKFLOW], "model_name": "m"}
    other = {"name": "maps", "transport": "streamable-http", "url": LOCAL}
    unknown, server = played(trial | {"kwargs": {"temperature": 0}}, trial | {"mcp_servers": [other]})
    assert unknown["raised"].startswith("InputError: There is no --ak temperature. There are: api, api_base,")
    assert server["raised"].endswith("not those of the MCP server maps.")


@pytest.mark.parametrize(
    ("model", "given", "is_verbatim", "expected"),
    [
        ("gpt-6", {}, False, ("responses", "gpt-6")),
        ("openai/gpt-6", {}, False, ("responses", "gpt-6")),
        ("gemini/gemini-4", {}, False, ("gemini", "gemini-4")),
        ("anthropic/claude", {"api_base": LOCAL, "api": "Anthropic"}, False, ("anthropic", "claude")),
        ("anthropic/claude", {"api_base": LOCAL, "api": "chat"}, False, ("chat", "anthropic/claude")),
        ("Qwen/Qwen3-8B", {"api_base": LOCAL}, False, ("chat", "Qwen/Qwen3-8B")),
        ("openai/openai/gpt-oss-20b", {"api_base": LOCAL}, False, ("chat", "openai/gpt-oss-20b")),
        ("openai/gpt-oss-20b", {"api_base": LOCAL}, True, ("chat", "openai/gpt-oss-20b")),
    ],
)
def test_a_provider_before_the_name_picks_the_api(model, given, is_verbatim, expected, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL")
    made = endpoint_for(model, Options.read(given), {}, is_verbatim)
    assert (made.api, made.model) == expected


@pytest.mark.parametrize(
    ("model", "given", "variables", "words"),
    [
        ("anthropic/claude", {"api_base": LOCAL}, {}, "--ak api=anthropic, or --ak api=chat"),
        ("bedrock/claude", {}, {}, '"bedrock" is none of the providers'),
        ("m", {}, {"HTTPS_PROXY": LOCAL}, "Set HTTPS_PROXY in Harbor's environment"),
        ("m", {"max_turns": 0}, {}, "--ak max_turns is wrong"),
        ("m", {"model_args": "{oops"}, {}, "--ak model_args is wrong"),
    ],
)
def test_settings_that_are_unclear_or_wrong_are_refused(model, given, variables, words, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL")
    with pytest.raises(arc_crm.InputError, match=words):
        endpoint_for(model, Options.read(given), variables, False)


def test_a_trials_key_is_kept_out_of_the_environment():
    made = endpoint_for("m", Options.read({"api_key_env": "MY_KEY"}), {"MY_KEY": "sk-of-this-trial"}, False)
    assert made.key == "sk-of-this-trial"
    assert "sk-of-this-trial" not in f"{made!r} {os.environ}"
