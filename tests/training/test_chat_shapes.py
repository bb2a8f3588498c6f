"""`Chat.step` takes a turn as trainers and SDKs give it."""

import json

import pytest
from anthropic.types import Message as AnthropicMessage
from anthropic.types import ToolUseBlock
from openai.types.chat import ChatCompletionMessage, ChatCompletionMessageFunctionToolCall
from openai.types.responses import Response, ResponseFunctionToolCall

import arc_crm
from tests.support import calls, task


def nested(name, arguments):
    return {"id": "a", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}


def block(name, arguments):
    return {"type": "tool_use", "id": "a", "name": name, "input": arguments}


def item(name, arguments):
    return {"type": "function_call", "id": "fc_1", "call_id": "a", "name": name, "arguments": json.dumps(arguments)}


THINKING = {"type": "thinking", "thinking": "Hm.", "signature": "x"}
REASONING = {"type": "reasoning", "id": "r", "summary": [{"type": "summary_text", "text": "Hm."}]}
SAID = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Looking."}]}
SHAPES = {
    "flat": lambda name, arguments: {"tool_calls": [{"name": name, "arguments": arguments}]},
    "TRL": lambda name, arguments: {
        "role": "assistant",
        "content": "",
        "tool_calls": [{"type": "function", "function": {"name": name, "arguments": arguments}}],
    },
    "LangChain": lambda name, arguments: {"content": "", "tool_calls": [{"name": name, "args": arguments, "id": "a"}]},
    "function_call": lambda *call: {"role": "assistant", "function_call": nested(*call)["function"]},
    "SDK message": lambda *call: ChatCompletionMessage(role="assistant", tool_calls=[nested(*call)]),
    "SDK calls in a dict": lambda *call: {"tool_calls": [ChatCompletionMessageFunctionToolCall(**nested(*call))]},
    "Anthropic": lambda *call: {"role": "assistant", "content": [THINKING, block(*call)]},
    "Anthropic blocks": lambda *call: [ToolUseBlock(**block(*call))],
    "Anthropic SDK": lambda *call: AnthropicMessage.model_construct(content=[ToolUseBlock(**block(*call))]),
    "Responses items": lambda *call: [REASONING, SAID, item(*call)],
    "Responses item": lambda *call: ResponseFunctionToolCall(**item(*call)),
    "Responses SDK": lambda *call: Response.model_construct(output=[ResponseFunctionToolCall(**item(*call))]),
}


def played(shape, task_id):
    chat = arc_crm.Chat(arc_crm.Episode(task(task_id)))
    for name, arguments in calls(task_id):
        chat.step(SHAPES[shape](name.replace(".", "_"), arguments))
    return chat


@pytest.mark.parametrize("task_id", ["arc-crm-001", "credit-holds-easy-1000"])
@pytest.mark.parametrize("shape", SHAPES)
def test_right_calls_in_any_known_shape_earn_1(shape, task_id):
    chat = played(shape, task_id)
    assert (chat.end, chat.episode.grade().reward) == ("answered", 1)
    call, reply = chat.messages[2]["tool_calls"][0], chat.messages[3]
    assert (call["function"]["name"], reply["tool_call_id"]) == ("hubbench_context_get", call["id"])


def test_words_and_reasoning_are_kept():
    said = played("Responses items", "arc-crm-001").messages[2]
    assert (said["content"], said["reasoning_content"], said["tool_calls"][0]["id"]) == ("Looking.", "Hm.", "a")
    assert played("Anthropic", "arc-crm-001").messages[2]["reasoning_content"] == "Hm."


@pytest.mark.parametrize(
    "turn",
    [
        "Hello",
        None,
        {"choices": [{"message": {"content": "Hello"}}]},
        {"parts": [{"functionCall": {"name": "hubbench_context_get"}}]},
        {"tool_calls": [{"tool": "hubbench_context_get"}]},
        {"tool_calls": ["hubbench_context_get"]},
        {"role": "assistant", "content": [{"toolUse": {"name": "hubbench_context_get"}}]},
    ],
)
def test_an_unknown_shape_is_an_error_and_takes_no_turn(turn):
    chat = arc_crm.Chat(arc_crm.Episode(task("arc-crm-001")))
    with pytest.raises(arc_crm.InputError, match="can't read"):
        chat.step(turn)
    assert (chat.turns, chat.done, len(chat.messages)) == (0, False, 2)


def test_template_messages_have_objects_for_arguments_and_never_none():
    chat = arc_crm.Chat(arc_crm.Episode(task("arc-crm-001")))
    chat.step({"tool_calls": [nested("desk_policies_get", {"a": 1}), {"name": "nope", "arguments": "{oops"}]})
    *_, said, first, second = chat.template_messages
    sent = [call["function"]["arguments"] for call in said["tool_calls"]]
    assert (said["content"], sent) == ("", [{"a": 1}, {"malformed_arguments": "{oops"}])
    assert (first["name"], second["name"]) == ("desk_policies_get", "nope")
    assert chat.messages[2]["tool_calls"][0]["function"]["arguments"] == '{"a": 1}'
