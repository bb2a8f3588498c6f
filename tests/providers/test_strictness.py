"""The doubles take what each provider's own SDK sends, and refuse what the provider would."""

import json
from copy import deepcopy
from functools import reduce
from operator import getitem

import anthropic
import openai
import pytest
from google import genai

from tests.providers import EVENTS, PROVIDERS
from tests.support import CORE, calls, request, task

BRIEF = task(CORE[0]).brief
TOOL = {"name": "hubbench_context_get", "description": "Gives the context."}
SCHEMA = {"type": "object", "properties": {"id": {"type": "string"}}}
CACHE = {"type": "ephemeral"}


def play_chat(url):
    messages = [{"role": "user", "content": BRIEF}]
    tools = [{"type": "function", "function": TOOL | {"parameters": SCHEMA}}]
    with openai.OpenAI(base_url=url, api_key="dummy") as client:
        for _ in range(2):
            reply = client.chat.completions.create(model="kimi", messages=messages, tools=tools)
            message = reply.choices[0].message
            call = message.tool_calls[0]
            messages += [message.to_dict(), {"role": "tool", "tool_call_id": call.id, "content": "{}"}]
    assert (reply.usage.prompt_tokens, reply.usage.prompt_tokens_details.cached_tokens) == (5500, 5000)
    return message.reasoning_content, message.content, json.loads(call.function.arguments)


def play_responses(url):
    items = [{"role": "user", "content": BRIEF}]
    tools = [TOOL | {"type": "function", "parameters": SCHEMA, "strict": False}]
    options = {"store": False, "include": ["reasoning.encrypted_content"], "reasoning": {"summary": "auto"}}
    with openai.OpenAI(base_url=url, api_key="dummy") as client:
        for _ in range(2):
            reply = client.responses.create(model="gpt-6-sol", input=items, tools=tools, **options)
            reasoning, _, call = reply.output
            items += [*reply.output, {"type": "function_call_output", "call_id": call.call_id, "output": "{}"}]
    assert (reply.usage.input_tokens, reply.usage.input_tokens_details.cached_tokens) == (5500, 5000)
    return reasoning.summary[0].text, reply.output_text, json.loads(call.arguments)


def play_anthropic(url):
    messages = [{"role": "user", "content": BRIEF}]
    options = {"model": "claude-sonnet-5", "max_tokens": 999, "tools": [TOOL | {"input_schema": SCHEMA}]}
    options |= {"thinking": {"type": "adaptive"}, "cache_control": CACHE}
    with anthropic.Anthropic(base_url=url, api_key="dummy") as client:
        first = client.messages.create(messages=messages, **options)
        result = {"type": "tool_result", "tool_use_id": first.content[2].id, "content": "{}"}
        messages += [{"role": "assistant", "content": first.content}, {"role": "user", "content": [result]}]
        with client.beta.messages.stream(messages=messages, **options) as stream:
            reply = stream.get_final_message()
    usage = reply.usage
    assert (usage.input_tokens, usage.cache_read_input_tokens, usage.cache_creation_input_tokens) == (10, 5000, 490)
    thinking, text, call = reply.content
    return thinking.thinking, text.text, call.input


def play_gemini(url):
    contents = [{"role": "user", "parts": [{"text": BRIEF}]}]
    tools = [{"function_declarations": [TOOL | {"parameters_json_schema": SCHEMA}]}]
    config = {"tools": tools, "thinking_config": {"include_thoughts": True}}
    with genai.Client(vertexai=False, api_key="dummy", http_options={"base_url": url}) as client:
        for _ in range(2):
            reply = client.models.generate_content(model="gemini-3.5-flash", contents=contents, config=config)
            content, call = reply.candidates[0].content, reply.function_calls[0]
            result = {"function_response": {"id": call.id, "name": call.name, "response": {"output": "{}"}}}
            contents += [content, {"role": "user", "parts": [result]}]
    usage = reply.usage_metadata
    assert (usage.prompt_token_count, usage.cached_content_token_count, usage.candidates_token_count) == (
        5500,
        5000,
        40,
    )
    return content.parts[0].text, content.parts[1].text, call.args


PLAYERS = {"chat": play_chat, "responses": play_responses, "anthropic": play_anthropic, "gemini": play_gemini}
GONE = object()
# Where to edit the second request, what to put there, and words of the refusal.
EDITS = [
    ("chat", "messages.1.reasoning_content", GONE, "reasoning_content"),
    ("chat", "messages.1.reasoning_content", "Thinking about step 2.", "reasoning_content"),
    ("chat", "messages.1.tool_calls.0.function.colour", "red", "colour"),
    ("chat", "messages.2", GONE, "followed by a tool message"),
    ("chat", "model", "gpt-6-sol", "reasoning_effort"),
    ("chat", "tools.0.function.name", "context.get", "pattern"),
    ("chat", "tools.0.function.strict", True, "additionalProperties"),
    ("responses", "input.1", GONE, "required 'reasoning' item"),
    ("responses", "input.1.encrypted_content", GONE, "not persisted"),
    ("responses", "input.1.encrypted_content", "AAAA", "could not be verified"),
    ("responses", "input.2", {"role": "user", "content": "Go on."}, "required following item"),
    ("responses", "input.2.content.0.colour", "red", "colour"),
    ("responses", "input.4", GONE, "No tool output"),
    ("responses", "previous_response_id", "resp_step1", "not found"),
    ("responses", "tools.0.strict", True, "additionalProperties"),
    ("anthropic", "messages.1.content.0", GONE, "must start with"),
    ("anthropic", "messages.1.content.0.signature", "step1+AAAA", "Invalid `signature`"),
    ("anthropic", "messages.1.content.0.thinking", "Something else.", "Invalid `signature`"),
    ("anthropic", "messages.1.content.1.colour", "red", "colour"),
    ("anthropic", "messages.1.content.1.text", "", "non-empty"),
    ("anthropic", "messages.2.content", "Go on.", "without `tool_result`"),
    ("anthropic", "max_tokens", GONE, "max_tokens"),
    ("anthropic", "temperature", 0.5, "temperature"),
    ("anthropic", "system", [{"type": "text", "text": "Work.", "cache_control": CACHE}] * 4, "Found 5"),
    ("anthropic", "tools.0.strict", True, "additionalProperties"),
    ("gemini", "contents.1.parts.2.thoughtSignature", GONE, "missing a thought_signature"),
    ("gemini", "contents.1.parts.2.thoughtSignature", "c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I=", "Corrupted"),
    ("gemini", "contents.1.parts.1.colour", "red", "colour"),
    ("gemini", "contents.2", GONE, "function response"),
    ("gemini", "tools.0.functionDeclarations.0.name", "context get", "pattern"),
    *[(api, "colour", "red", "colour") for api in PROVIDERS],
]


def edited(body, path, value):
    body = deepcopy(body)
    *parents, last = [int(step) if step.isdigit() else step for step in path.split(".")]
    holder = reduce(getitem, parents, body)
    if value is GONE:
        del holder[last]
    else:
        holder[last] = value
    return body


def resend(server, body, keyed=True):
    names = ["anthropic-version", "Authorization", "x-api-key", "x-goog-api-key"] if keyed else ["anthropic-version"]
    headers = {name: server.headers[1][name] for name in names if name in server.headers[1]}
    return request(f"http://127.0.0.1:{server.server_port}{server.paths[1]}", body, **headers)


@pytest.mark.parametrize("api", PROVIDERS)
def test_the_providers_own_sdk_plays_two_turns_and_needs_its_key(api):
    with PROVIDERS[api]() as server:
        assert PLAYERS[api](server.url) == ("Thinking about step 2.", "Step 2.", calls(CORE[0])[1][1])
        assert server.refusals == []
        assert resend(server, server.requests[1], keyed=False).status in (401, 403)


@pytest.mark.parametrize(("api", "path", "value", "words"), EDITS)
def test_an_edited_request_is_refused(api, path, value, words):
    with PROVIDERS[api]() as server:
        PLAYERS[api](server.url)
        reply = resend(server, edited(server.requests[1], path, value))
    assert reply.status == 400
    assert server.refusals == [reply.json["error"]["message"]]
    assert words in server.refusals[0]


@pytest.mark.parametrize("block", ["messages.1.content.1", "messages.1.content.2", "messages.2.content.0"])
def test_anthropic_takes_a_breakpoint_on_a_block(block):
    with PROVIDERS["anthropic"]() as server:
        play_anthropic(server.url)
        assert resend(server, edited(server.requests[1], f"{block}.cache_control", CACHE)).status == 200


@pytest.mark.parametrize(
    ("api", "statuses"),
    [
        ("chat", [200, 200, 400, 503, 429, 401, 429, 404, 200, 200, 400]),
        ("responses", [200, 200, 400, 503, 429, 401, 429, 404, 200, 200, 200]),
        ("anthropic", [200, 200, 400, 529, 429, 401, 400, 404, 200, 200, 200]),
        ("gemini", [200, 200, 400, 503, 429, 400, 429, 404, 200, 500, 200]),
    ],
)
def test_each_event_answers_one_request_and_play_resumes(api, statuses):
    with PROVIDERS[api]() as server:
        PLAYERS[api](server.url)
        server.script += [*EVENTS, (418, {}, {})]
        *scripted, resumed = [resend(server, server.requests[1]) for _ in range(len(EVENTS) + 2)]
    assert [reply.status for reply in scripted] == [*statuses, 418]
    assert not any("Step 2." in reply.text for reply in scripted)
    assert "Step 2." in resumed.text
    assert server.refusals == []
