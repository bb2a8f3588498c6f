"""OpenAI's Responses API, holding no stored state."""

from itertools import pairwise

from openai.types.responses import Response
from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming

from tests.providers.base import OUTPUT_TOKENS, REASONING_TOKENS, label_of, text_of
from tests.providers.checks import check_calls, check_params, require
from tests.providers.openai_style import OpenAIStyle

ENDINGS = {
    "output_limit": {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}},
    "filtered": {"status": "incomplete", "incomplete_details": {"reason": "content_filter"}},
    "server_error_in_200": {
        "status": "failed",
        "error": {"code": "server_error", "message": "An error occurred while processing your request."},
        "usage": None,
    },
}


def items(body):
    given = body.get("input", [])
    return [{"role": "user", "content": given}] if isinstance(given, str) else given


def call_ids(body, kind):
    return [item.get("call_id") for item in items(body) if item.get("type") == kind]


def functions(body):
    return [tool for tool in body.get("tools", []) if tool["type"] == "function"]


def is_output(item):
    return item.get("role") == "assistant" or item.get("type") == "function_call"


class Responses(OpenAIStyle):
    route = "/v1/responses"
    overflow = "Your input exceeds the context window of this model. Please adjust your input and try again."

    def check(self, body, headers, path):
        self.check_key(headers)
        check_params(ResponseCreateParamsNonStreaming, body)
        for name in ("model", "input"):
            require(body.get(name), f"Missing required parameter: '{name}'.")
        for name in ("previous_response_id", "conversation"):
            require(not body.get(name), f"The {name} {body.get(name)!r} was not found.")
        self.check_functions(functions(body))
        sent = [item for item in items(body) if item.get("type") == "function_call"]
        check_calls([(item["name"], item["call_id"]) for item in sent])
        check_calls([(item["name"], item["id"]) for item in sent if item.get("id")])
        if body["model"].startswith("gpt-6") and (body.get("reasoning") or {}).get("effort") != "none":
            require("temperature" not in body, "Unsupported parameter: 'temperature' is not supported with this model.")
        reasoned, waiting = None, []
        for item, following in pairwise([*items(body), {}]):
            kind = item.get("type") or ("message" if "role" in item else "item_reference")
            require(kind != "item_reference", f"Item with id '{item.get('id')}' not found.")
            if kind == "reasoning":
                self.check_reasoning(item, following)
                reasoned = label_of(item["id"])
            elif kind == "function_call":
                require(
                    self.was_scripted(item["call_id"]) or label_of(item["call_id"]) == reasoned,
                    f"Item '{item['call_id']}' of type 'function_call' was provided "
                    "without its required 'reasoning' item.",
                )
                waiting.append(item["call_id"])
            elif kind == "function_call_output":
                call_id = item.get("call_id")
                require(call_id in waiting, f"No tool call found for function call output with call_id {call_id}.")
                waiting.remove(call_id)
            if kind != "reasoning" and not is_output(item):
                reasoned = None
        require(not waiting, f"No tool output found for function call {', '.join(waiting)}.")

    def check_reasoning(self, item, following):
        if self.was_scripted(item["id"]):
            return
        require(
            item.get("encrypted_content"),
            f"Item with id '{item['id']}' not found. Items are not persisted when `store` is set to false.",
        )
        require(
            item["encrypted_content"] == self.token(label_of(item["id"]), text_of(item["summary"])),
            f"The encrypted content for item {item['id']} could not be verified.",
        )
        require(
            is_output(following),
            f"Item '{item['id']}' of type 'reasoning' was provided without its required following item.",
        )

    def read(self, body):
        brief = next((text_of(item["content"]) for item in items(body) if item.get("role") == "user"), None)
        return brief, [each["name"] for each in functions(body)], call_ids(body, "function_call")

    def output(self, body, turn):
        if turn.event in ("filtered", "server_error_in_200"):
            return
        reasoning = {"type": "reasoning", "id": f"rs_{turn.label}", "summary": []}
        if (body.get("reasoning") or {}).get("summary"):
            reasoning["summary"] = [{"type": "summary_text", "text": turn.reasoning}]
        if "reasoning.encrypted_content" in (body.get("include") or []):
            reasoning["encrypted_content"] = self.token(turn.label, text_of(reasoning["summary"]))
        yield reasoning
        if turn.text:
            message = {"type": "message", "id": f"msg_{turn.label}", "role": "assistant", "status": "completed"}
            yield message | {"content": [{"type": "output_text", "text": turn.text, "annotations": []}]}
        for call in turn.calls:
            item = {"type": "function_call", "id": call.id.replace("call", "fc"), "status": "completed"}
            yield item | {"call_id": call.id, "name": call.name, "arguments": call.arguments}

    def reply(self, body, turn):
        reply = {
            "id": f"resp_{turn.label}",
            "object": "response",
            "created_at": 1_800_000_000,
            "model": body["model"],
            "status": "completed",
            "output": list(self.output(body, turn)),
            "parallel_tool_calls": body.get("parallel_tool_calls") is not False,
            "tool_choice": body.get("tool_choice", "auto"),
            "tools": body.get("tools", []),
            "usage": {
                "input_tokens": turn.input_tokens,
                "input_tokens_details": {"cached_tokens": turn.cached_tokens, "cache_write_tokens": 0},
                "output_tokens": OUTPUT_TOKENS,
                "output_tokens_details": {"reasoning_tokens": REASONING_TOKENS},
                "total_tokens": turn.input_tokens + OUTPUT_TOKENS,
            },
        } | ENDINGS.get(turn.event, {})
        Response.model_validate(reply)
        return reply
