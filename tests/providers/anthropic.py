"""Anthropic's Messages API, whole or streamed."""

import json
from itertools import groupby

from anthropic.types import message_create_params
from anthropic.types.beta import BetaMessage, BetaRawMessageStreamEvent
from anthropic.types.beta import message_create_params as beta_create_params
from pydantic import TypeAdapter

from tests.providers.base import OUTPUT_TOKENS, REASONING_TOKENS, Provider, label_of, text_of
from tests.providers.checks import check_calls, check_names, check_params, check_strict_schema, require

STREAM_EVENT = TypeAdapter(BetaRawMessageStreamEvent)
STOP_REASONS = {"output_limit": "max_tokens", "filtered": "refusal"}
NOT_IN_STRICT_SCHEMAS = ("oneOf", "minimum", "maximum", "multipleOf", "minLength", "maxLength", "maxItems")
# The API takes these from older models' users, though the SDK's types have dropped them.
SAMPLING = ("temperature", "top_p", "top_k")
# The SDK's types have these, but it sends them as headers.
HEADERS_ONLY = ("betas", "user_profile_id", "workspace_id")
ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    404: "not_found_error",
    429: "rate_limit_error",
    500: "api_error",
    529: "overloaded_error",
}


def blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def all_blocks(body):
    found = list(blocks(body.get("system") or []))
    for message in body["messages"]:
        for block in blocks(message.get("content", [])):
            found.append(block)
            if block["type"] == "tool_result" and isinstance(block.get("content"), list):
                found += block["content"]
    return found


def breakpoints(body):
    return sum(bool(each.get("cache_control")) for each in [body, *body.get("tools", []), *all_blocks(body)])


def thinks(body):
    return body.get("thinking", {}).get("type") in ("enabled", "adaptive")


class Anthropic(Provider):
    route = r"/v1/messages(?:\?beta=true)?"
    call_prefix = "toolu"
    # The API gives only well-formed JSON.
    broken_arguments = '{"request_id": ["REQ", 7]}'

    def check(self, body, headers, path):
        # The SDK sends its key as a bearer token.
        scheme, _, key = headers.get("Authorization", "").partition(" ")
        require(headers.get("x-api-key") or (scheme == "Bearer" and key), "x-api-key header is required", 401)
        require(headers.get("anthropic-version"), "anthropic-version: header is required")
        module = beta_create_params if "beta=true" in path else message_create_params
        params = module.MessageCreateParamsStreaming if body.get("stream") else module.MessageCreateParamsNonStreaming
        check_params(params, {key: value for key, value in body.items() if key not in SAMPLING})
        for name in HEADERS_ONLY:
            require(name not in body, f"{name}: Extra inputs are not permitted")
        if headers["anthropic-version"] >= "2026-10-21":
            for name in SAMPLING:
                require(name not in body, f"`{name}` is not supported in this version of the API.")
        if thinks(body):
            require("temperature" not in body, "`temperature` may not be set when thinking is enabled.")
            budget = body["thinking"].get("budget_tokens", 0)
            require(body["max_tokens"] > budget, "`max_tokens` must be greater than `thinking.budget_tokens`.")
        found = breakpoints(body)
        require(found <= 4, f"A maximum of 4 blocks with cache_control may be provided. Found {found}.")
        for block in all_blocks(body):
            require(block["type"] != "text" or block["text"].strip(), "messages: text content blocks must be non-empty")
        for tool in body.get("tools", []):
            check_names([tool["name"]], "[a-zA-Z0-9_-]{1,128}")
            if tool.get("strict"):
                schema = tool["input_schema"]
                check_strict_schema(tool["name"], schema, unsupported=NOT_IN_STRICT_SCHEMAS, all_required=False)
        self.check_history(body)

    def check_history(self, body):
        messages = [each for each in body["messages"] if each["role"] != "system"]
        require(messages, "messages: at least one message is required")
        require(all(each["content"] for each in messages), "messages: all messages must have non-empty content")
        check_calls([(block["name"], block["id"]) for block in all_blocks(body) if block["type"] == "tool_use"])
        waiting = []
        unanswered = "`tool_use` ids were found without `tool_result` blocks immediately after: "
        # The API joins consecutive messages of one role.
        for role, run in groupby(messages, key=lambda each: each["role"]):
            content = [block for message in run for block in blocks(message["content"])]
            if role == "assistant":
                waiting = [block["id"] for block in content if block["type"] == "tool_use"]
                self.check_thinking(body, content)
                continue
            for block in content:
                if block["type"] == "tool_result":
                    call_id = block["tool_use_id"]
                    require(call_id in waiting, f"unexpected `tool_use_id` found in `tool_result` blocks: {call_id}")
                    waiting.remove(call_id)
                else:
                    require(not waiting, unanswered + ", ".join(waiting))
            require(not waiting, unanswered + ", ".join(waiting))
        require(not waiting, unanswered + ", ".join(waiting))

    def check_thinking(self, body, content):
        require(content[-1]["type"] != "thinking", "The final block in an assistant message cannot be `thinking`.")
        signed = []
        for block in content:
            if block["type"] == "thinking" and not self.was_scripted(block["signature"]):
                label, _, token = block["signature"].partition("+")
                require(token == self.token(label, block["thinking"]), "Invalid `signature` in `thinking` block")
                signed.append(label)
            elif block["type"] == "tool_use" and thinks(body) and not self.was_scripted(block["id"]):
                require(
                    content[0]["type"] == "thinking" and label_of(block["id"]) in signed,
                    "When `thinking` is enabled, an `assistant` message with `tool_use` "
                    "must start with its `thinking` block.",
                )

    def read(self, body):
        brief = next((text_of(each["content"]) for each in body["messages"] if each["role"] == "user"), None)
        call_ids = [block["id"] for block in all_blocks(body) if block["type"] == "tool_use"]
        return brief, [tool["name"] for tool in body.get("tools", [])], call_ids

    def error(self, message, status, headers=None):
        return status, {"type": "error", "error": {"type": ERROR_TYPES[status], "message": message}}, headers or {}

    def failures(self, body):
        limited = "This request would exceed your organization's rate limit of 30,000 input tokens per minute."
        no_credit = (
            "Your credit balance is too low to access the Anthropic API. "
            "Please go to Plans & Billing to upgrade or purchase credits."
        )
        _, internal, _ = self.error("Internal server error", 500)
        return {
            "context": self.error("prompt is too long: 204800 tokens > 200000 maximum", 400),
            "overloaded": self.error("Overloaded", 529),
            "rate_limit": self.error(limited, 429, {"retry-after": "0"}),
            "bad_key": self.error("invalid x-api-key", 401),
            "no_credit": self.error(no_credit, 400),
            "no_model": self.error(f"model: {body['model']}", 404),
            "server_error_in_200": (200 if body.get("stream") else 500, internal, {}),
        }

    def reply(self, body, turn):
        content = []
        if thinks(body) and turn.event != "filtered":
            shown = "" if body["thinking"].get("display") == "omitted" else turn.reasoning
            signature = f"{turn.label}+{self.token(turn.label, shown)}"
            content.append({"type": "thinking", "thinking": shown, "signature": signature})
        if turn.text:
            content.append({"type": "text", "text": turn.text})
        for call in turn.calls:
            content.append({"type": "tool_use", "id": call.id, "name": call.name, "input": json.loads(call.arguments)})
        read, written = 0, 0
        if breakpoints(body):
            read, written = turn.cached_tokens, turn.input_tokens - turn.cached_tokens - 10
        reply = {
            "id": f"msg_{turn.label}",
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": content,
            "stop_reason": STOP_REASONS.get(turn.event, "tool_use" if turn.calls else "end_turn"),
            "stop_details": {"type": "refusal"} if turn.event == "filtered" else None,
            "usage": {
                "input_tokens": turn.input_tokens - read - written,
                "cache_read_input_tokens": read,
                "cache_creation_input_tokens": written,
                "output_tokens": OUTPUT_TOKENS,
                "output_tokens_details": {"thinking_tokens": REASONING_TOKENS},
            },
        }
        BetaMessage.model_validate(reply)
        return reply

    def encode(self, body, status, reply):
        if status != 200 or not body.get("stream") or isinstance(reply, str):
            return super().encode(body, status, reply)
        events = [reply]
        if reply.get("type") == "message":
            events = list(stream(reply))
            for event in events:
                STREAM_EVENT.validate_python(event)
        return "text/event-stream", as_events(events)


def as_events(events):
    return "".join(f"event: {each.get('type')}\ndata: {json.dumps(each)}\n\n" for each in events)


def stream(message):
    ending = {name: message.get(name) for name in ("stop_reason", "stop_details")}
    usage = message["usage"] | {"output_tokens": 1, "output_tokens_details": None}
    yield {"type": "message_start", "message": message | dict.fromkeys(ending) | {"content": [], "usage": usage}}
    for index, block in enumerate(message["content"]):
        emptied, deltas = split(block)
        yield {"type": "content_block_start", "index": index, "content_block": block | emptied}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": ending, "usage": message["usage"]}
    yield {"type": "message_stop"}


def split(block):
    """The fields that a block starts without, and the deltas that fill them."""
    match block["type"]:
        case "thinking":
            return {"thinking": "", "signature": ""}, [
                {"type": "thinking_delta", "thinking": block["thinking"]},
                {"type": "signature_delta", "signature": block["signature"]},
            ]
        case "text":
            return {"text": ""}, [{"type": "text_delta", "text": block["text"]}]
        case "tool_use":
            text = json.dumps(block["input"])
            return {"input": {}}, [{"type": "input_json_delta", "partial_json": each} for each in (text[:1], text[1:])]
    return {}, []
