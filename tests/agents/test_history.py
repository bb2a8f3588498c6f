"""Whatever a model sends, the history that goes back is one that a strict server takes."""

import json
from copy import deepcopy

import pytest

import arc_crm
from tests.providers.playing import TASK, each_api, transcript_in
from tests.providers.playing import provider as provider
from tests.scripted import says
from tests.support import saved_trace, task

NAME = "hubbench_context_get"
STRAY = f"{NAME}<|channel|>commentary"


def calls_in(api, reply):
    """The list that ends in a reply's one call."""
    if api == "chat":
        return reply["choices"][0]["message"]["tool_calls"]
    if api == "gemini":
        return reply["candidates"][0]["content"]["parts"]
    return reply["output" if api == "responses" else "content"]


@each_api
def test_a_stray_token_and_repeated_ids_do_not_spoil_the_history(provider, api, tmp_path):
    first = []

    def sloppy(reply):
        """The first reply each time, with its call twice over: once as it is, and once with a stray token."""
        if not first:
            calls = calls_in(api, reply)
            calls.append(json.loads(json.dumps(calls[-1]).replace(NAME, STRAY)))
            first.append(reply)
        return 200, deepcopy(first[0]), {}

    provider.script = [sloppy, sloppy, "text"]
    # A double finds a turn's signature by its calls' ids, and so can't for the ids that replace them.
    provider.was_scripted = lambda _: True
    run = provider.run("--out", tmp_path)
    assert (run.result["end"], provider.refusals) == ("stopped", [])
    results = [json.loads(each["content"]) for each in transcript_in(tmp_path).messages if each["role"] == "tool"]
    assert [each.get("error", {}).get("code") for each in results] == [None, "not_found"] * 2
    assert [entry.tool for entry in saved_trace(tmp_path / f"episodes/{TASK}/1")] == ["hubbench.context.get", STRAY] * 2


@pytest.mark.parametrize(
    ("sent", "kept", "ran"),
    [
        ("hubbench.context.get", NAME, True),
        (f" {NAME}\n", NAME, True),
        (STRAY, f"{NAME}__channel__commentary", False),
        ("7 é", "_7__", False),
        (" ", "_", False),
        ("x" * 65, "x" * 64, False),
    ],
)
def test_a_chat_runs_the_name_that_was_sent_and_keeps_a_valid_one(sent, kept, ran):
    chat = arc_crm.Chat(arc_crm.Episode(task(TASK)))
    (reply,) = chat.step(says((sent, {})))
    assert (chat.messages[2]["tool_calls"][0]["function"]["name"], "not_found" not in reply["content"]) == (kept, ran)


def test_a_chat_keeps_each_id_that_it_can_and_a_fork_has_ids_of_its_own():
    def step(chat, *ids):
        replies = chat.step({"tool_calls": [{"id": each, "name": NAME, "arguments": {}} for each in ids]})
        kept = [call["id"] for call in chat.messages[-1 - len(ids)]["tool_calls"]]
        assert [reply["tool_call_id"] for reply in replies] == kept
        return kept

    chat = arc_crm.Chat(arc_crm.Episode(task(TASK)))
    assert step(chat, "functions.a:0", "call00003", "call00003") == ["functions.a:0", "call00003", "call00004"]
    assert step(chat.fork(), "b") == ["b"]
    assert step(chat, "b", "functions.a:0", None, "a b") == ["b", "call00005", "call00006", "call00007"]


def test_a_chat_keeps_no_second_spelling_of_a_call_and_no_content_but_text():
    chat = arc_crm.Chat(arc_crm.Episode(task(TASK)))
    chat.step(says((NAME, {}), content={"a": 1}, function_call={"name": NAME, "arguments": "{}"}))
    assert chat.messages[2] == says((NAME, {}), content='{"a": 1}')
