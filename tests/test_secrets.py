"""No key, token or secret reaches a file or the terminal."""

import json

import pytest

from arc_crm.core import redaction
from arc_crm.core.redaction import redact, redact_setting
from tests.scripted import failure, says
from tests.support import CORE, cli, cli_json, note_on_a_client, saved_trace, tree

KEY = "k3y-0f-the-test-4711"
"""It has no provider's prefix, so only its name or place can give it away."""


@pytest.fixture(autouse=True)
def nothing_remembered(monkeypatch):
    monkeypatch.setattr(redaction, "_known", set())
    monkeypatch.setattr(redaction, "_any_known", None)
    monkeypatch.setattr(redaction, "_variables_seen", None)


def everything_from(folder, *options, **environment):
    """All that a run and its reports print and save."""
    run = folder / "run"
    printed = [
        cli("run", CORE[0], *options, "--out", run, "--json", **environment),
        cli("run", CORE[0], *options, "--out", run, **environment),
        cli("report", run, "--csv", folder / "r.csv", "--table", folder / "r.md", "--json"),
    ]
    assert json.loads(printed[0].stdout)["episodes"] == 1
    assert [each.returncode for each in printed[1:]] == [printed[0].returncode, 0]
    saved = b"".join(tree(folder).values()).decode(errors="replace")
    return saved + "".join(each.stdout + each.stderr for each in printed)


@pytest.mark.parametrize(
    ("command", "environment"),
    [
        (f"MY_API_KEY={KEY} env", {}),
        (f"echo --api-key {KEY}; tool hubbench.context.get; exit 3", {}),
        ("env; echo $MY_API_KEY; exit 3", {"MY_API_KEY": KEY}),
        ("echo $OPENAI_API_KEY | tee /dev/stderr; tool $OPENAI_API_KEY; true", {"OPENAI_API_KEY": KEY}),
    ],
)
def test_a_commands_key_is_hidden(tmp_path, command, environment):
    everything = everything_from(tmp_path, "--agent-command", command, **environment)
    assert (KEY in everything, "[hidden]" in everything) == (False, True)


@pytest.mark.parametrize(
    ("key", "loading", "environment"),
    [
        (KEY, "", {"MY_TOKEN": KEY}),
        (f"/{KEY}", "", {"AWS_SECRET_ACCESS_KEY": f"/{KEY}"}),
        (KEY, "os.environ['LOADED_API_KEY'] = key", {}),
        (f"sk-proj-{KEY}", "", {}),
    ],
)
def test_a_functions_key_is_hidden_in_its_calls_prints_and_errors(tmp_path, key, loading, environment):
    (tmp_path / "agent.py").write_text(f"""
import os

def play(crm):
    key = {key[::-1]!r}[::-1]
    {loading}
    print(key, dict(os.environ))
    assert crm.call("arccrm.notes.create", {note_on_a_client("")!r} | {{"content": key}}).ok
    raise RuntimeError(key)
""")
    everything = everything_from(tmp_path, "--agent", f"{tmp_path}/agent.py:play", **environment)
    assert (KEY in everything, "RuntimeError: [hidden]" in everything) == (False, True)
    assert saved_trace(tmp_path / f"run/episodes/{CORE[0]}/1")[0].arguments["content"] == "[hidden]"


def test_the_tasks_own_words_are_no_secret_whatever_a_variable_holds():
    client_id = note_on_a_client("")["entity_id"]
    environment = {"SORT_KEY": "request_id", "DB_PASSWORD": "opportunity_id", "A_TOKEN": client_id}
    summary = cli_json("run", "--agent", "oracle", B_TOKEN="input_tokens", **environment)
    assert (summary["strict_passes"], summary["input_tokens"]) == (6, 0)


def test_a_key_in_the_models_arguments_is_sent_and_not_kept(endpoint, tmp_path):
    arguments = {"extra_headers": {"X-Api-Key": KEY}, "extra_body": {"api_key": KEY}, "max_tokens": 99}
    endpoint.script = [failure(503, f"Slow down, {KEY}", **{"Retry-After": "0"}), says(("x", {}), content=KEY)]
    options = ("--model", "m", "--base-url", endpoint.url, "--model-args", json.dumps(arguments))
    assert KEY not in everything_from(tmp_path, *options)
    assert KEY in json.dumps(endpoint.requests[0])
    assert json.loads((tmp_path / "run/run.json").read_text())["body"]["model_args"]["max_tokens"] == 99


@pytest.mark.parametrize("workers", [1, 2])
def test_no_agent_inherits_the_token_or_the_secret(tmp_path, workers):
    seen = tmp_path / "seen"
    (tmp_path / "agent.py").write_text(f"import os\ndef play(crm): os.system('env >> {seen}')")
    for agent in (("--agent", f"{tmp_path}/agent.py:play"), ("--agent-command", f"env >> {seen}")):
        cli("run", *CORE[:2], *agent, "--workers", workers, ARC_TOKEN=KEY, ARC_SECRET=KEY, MARK="here")
    assert (seen.read_text().count("MARK=here"), KEY in seen.read_text()) == (4, False)


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ("MY_API_KEY=abc agent --n 3", "MY_API_KEY=[hidden] agent --n 3"),
        ("agent --api-key 'a b' --token=abc", "agent --api-key [hidden] --token=[hidden]"),
        ("curl -H 'Authorization: Bearer abc'", "curl -H 'Authorization: Bearer [hidden]'"),
        ("http://me:abc@localhost/v1?apiKey=abc&v=1", "http://me:[hidden]@localhost/v1?apiKey=[hidden]&v=1"),
        ("agent sk-proj-0123456789abcdefgh", "agent [hidden]"),
        ("agent --key $MY_KEY --max-tokens 9 --api-key-env MINE --keyboard us", None),
        ("agent --prompt-key short --sort-key request_id --token-field input_tokens", None),
        ("OPENAI_KEY=0123456789abcdef agent", "OPENAI_KEY=[hidden] agent"),
        ({"api_key": ["abc"]}, {"api_key": ["[hidden]"]}),
        ({"prompt_cache_key": "run-1", "max_tokens": 9, "stop_token": "<end>"}, None),
        ({"headers": [{"x-api-key": "abc"}]}, {"headers": [{"x-api-key": "[hidden]"}]}),
    ],
)
def test_what_is_kept_of_a_setting(typed, kept):
    assert redact_setting(typed) == (kept or typed)


def test_a_placeholder_key_spoils_no_prose():
    redaction.remember(["EMPTY", "none", "ollama", KEY])
    assert redact(f"There are none in ollama. {KEY}") == "There are none in ollama. [hidden]"
