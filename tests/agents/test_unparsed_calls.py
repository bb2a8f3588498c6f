"""Calls that a server hands back as text, or in an old field."""

import json

import pytest

from tests.scripted import completion, says

TASK = "arc-crm-002"
NAME = "hubbench_context_get"
LOOK = says((NAME, {}))
JSON = json.dumps({"name": NAME, "arguments": {}})
HERMES = f"<tool_call>\n{JSON}\n</tool_call>"
SPELLINGS = {
    "Hermes": f"Let me look.\n{HERMES}",
    "after a thought": f"<think>So.</think>\n{HERMES}",
    "in parts": [{"type": "text", "text": HERMES}],
    "Mistral": f"[TOOL_CALLS] [{JSON}]",
    "Mistral v13": f"[TOOL_CALLS]{NAME}[ARGS]{{}}",
    "Mistral without its marks": f'{NAME}{{"a": 1}}',
    "Llama": f'<|python_tag|>{{"name": "{NAME}", "parameters": {{}}}}',
    "Llama's tag": f"<function={NAME}>{{}}</function>",
    "Llama's Python": f'[{NAME}(a="b")]',
    "Qwen's XML": f"<tool_call>\n<function={NAME}>\n<parameter=a>\n1\n</parameter>\n</function>\n</tool_call>",
    "GLM": f"<tool_call>{NAME}\n<arg_key>a</arg_key><arg_value>1</arg_value></tool_call>",
    "harmony": f"<|channel|>commentary to=functions.{NAME} <|constrain|>json<|message|>{{}}<|call|>",
    "harmony without its marks": f"analysisLook.assistantcommentary to=functions.{NAME} json{{}}",
    "DeepSeek": f"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>{NAME}<｜tool▁sep｜>{{}}<｜tool▁call▁end｜>",
    "DeepSeek's XML": f'<｜DSML｜function_calls><｜DSML｜invoke name="{NAME}"></｜DSML｜invoke>',
    "Kimi": f"<|tool_call_begin|>functions.{NAME}:0<|tool_call_argument_begin|>{{}}<|tool_call_end|>",
    "Gemma": f"<|tool_call>call:{NAME}{{}}<tool_call|>",
    "bare JSON": JSON,
    "fenced JSON, with dots": 'I will call:\n```json\n{"name": "hubbench.context.get", "arguments": {}}\n```',
    "a list of nested calls": f'[{{"type": "function", "function": {JSON}}}]',
}


@pytest.fixture
def run(arc, endpoint):
    return lambda *options: arc(TASK, "--model", "m", "--base-url", endpoint.url, *options)


def was_told(endpoint):
    return "malformed" in endpoint.requests[-1]["messages"][-1]["content"]


@pytest.mark.parametrize("content", SPELLINGS.values(), ids=SPELLINGS)
def test_a_call_left_as_text_stops_the_run_on_the_first_turn_and_is_malformed_later(run, endpoint, content):
    endpoint.script = [{"content": content}]
    stopped = run("-k", 3, "-n", 1)
    assert (stopped.status, len(endpoint.requests), "tool-call parser" in stopped.stderr) == (2, 1, True)
    endpoint.script = [LOOK, {"content": content}, LOOK]
    result = run("--max-turns", 3).result
    assert (result["end"], result["calls"], was_told(endpoint)) == ("turns", 2, True)
    assert "<|channel|>" not in json.dumps(endpoint.requests[-1])


@pytest.mark.parametrize(
    "content",
    [
        "I can't use a <tool_call> block or [TOOL_CALLS] here, so I give up.",
        f"I called {NAME} (twice), and {NAME}() gave nothing.",
        f"The call {JSON} failed, so I stop.",
        '{"name": "Marta Lefèvre", "arguments": "none"}',
        '[{"name": ["x"]}, 7]',
        "Done(at last)",
        f"<think>{HERMES}</think>On second thoughts, I give up.",
    ],
)
def test_prose_is_not_taken_for_a_call(run, endpoint, content):
    endpoint.script = [{"content": content}]
    assert run().result["end"] == "stopped"


@pytest.mark.parametrize(
    "answer",
    [
        {"content": "", "reasoning_content": f"Look first.\n{HERMES}"},
        {"content": None, "reasoning": JSON},
        {"content": f"<think>Look first.\n{HERMES}</think>\n"},
        {"content": f'<tool_call>{{"name": "{NAME}", "arguments": {{oops}}}}</tool_call>'},
        completion({"content": f"<tool_call>\n<function={NAME}>\n<param"}, finish_reason="length"),
        completion({"content": None}, finish_reason="tool_calls"),
    ],
    ids=["in reasoning_content", "in reasoning", "in a thought", "broken JSON", "cut off", "lost by the server"],
)
def test_a_call_that_no_parser_would_read_is_malformed_even_on_the_first_turn(run, endpoint, answer):
    endpoint.script = [answer, LOOK]
    result = run("--max-turns", 2).result
    assert (result["end"], result["calls"], was_told(endpoint)) == ("turns", 1, True)


def test_a_call_drafted_in_reasoning_that_runs_out_of_tokens_is_no_call(run, endpoint):
    endpoint.script = [completion({"content": "", "reasoning_content": HERMES}, finish_reason="length")]
    assert run().result["end"] == "output_limit"


def test_a_legacy_function_call_is_read(run, endpoint):
    legacy = {"content": None, "function_call": {"name": NAME, "arguments": "{}"}}
    endpoint.script = [completion(legacy, finish_reason="function_call"), LOOK]
    assert run("--max-turns", 2).result["calls"] == 2
    _, _, said, result = endpoint.requests[1]["messages"]
    call = {"id": result["tool_call_id"], "type": "function", "function": legacy["function_call"]}
    assert said == {"role": "assistant", "content": None, "tool_calls": [call]}
