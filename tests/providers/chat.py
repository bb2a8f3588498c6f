"""Chat Completions, with the demands and failures of several of the providers that serve it."""

from openai.types.chat import ChatCompletion
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming

from tests.providers.base import OUTPUT_TOKENS, REASONING_TOKENS, label_of, reasoning_of, text_of
from tests.providers.checks import check_calls, check_params, require
from tests.providers.openai_style import OpenAIStyle

FINISH_REASONS = {"output_limit": "length", "filtered": "content_filter"}


def without_reasoning(message):
    """DeepSeek and Kimi add one key to the SDK's assistant message."""
    if message.get("role") != "assistant":
        return message
    return {key: value for key, value in message.items() if key != "reasoning_content"}


def functions(body):
    return [tool["function"] for tool in body.get("tools", []) if tool["type"] == "function"]


class Chat(OpenAIStyle):
    route = "/v1/chat/completions"
    overflow = (
        "This model's maximum context length is 128000 tokens. However, your messages resulted in 131072 tokens. "
        "Please reduce the length of the messages."
    )

    def check(self, body, headers, path):
        self.check_key(headers)
        require(body.get("messages"), "Missing required parameter: 'messages'.")
        plain = [without_reasoning(message) for message in body["messages"]]
        check_params(CompletionCreateParamsNonStreaming, body | {"messages": plain})
        self.check_functions(functions(body))
        if functions(body) and body["model"].startswith("gpt-6"):
            require(
                body.get("reasoning_effort") == "none",
                f"Function tools with reasoning_effort are not supported for {body['model']} in /v1/chat/completions. "
                "To use function tools, use /v1/responses or set reasoning_effort to 'none'.",
            )
        sent = [call for message in body["messages"] for call in message.get("tool_calls", [])]
        check_calls([(call["function"]["name"], call["id"]) for call in sent])
        waiting = []
        unanswered = "An assistant message with 'tool_calls' must be followed by a tool message for each of: "
        for index, message in enumerate(body["messages"]):
            if message["role"] == "tool":
                require(message["tool_call_id"] in waiting, f"messages[{index}] answers no preceding tool call.")
                waiting.remove(message["tool_call_id"])
                continue
            require(not waiting, unanswered + ", ".join(waiting))
            if message["role"] == "assistant":
                self.check_assistant(index, message)
                waiting = [call["id"] for call in message.get("tool_calls", [])]
        require(not waiting, unanswered + ", ".join(waiting))

    def check_assistant(self, index, message):
        require(message.get("tool_calls") != [], f"Invalid 'messages[{index}].tool_calls': empty array.")
        require(
            message.get("content") is not None or message.get("tool_calls"),
            f"Invalid assistant message at index {index}: content or tool_calls must be set.",
        )
        for call in message.get("tool_calls", []):
            require(
                self.was_scripted(call["id"]) or message.get("reasoning_content") == reasoning_of(label_of(call["id"])),
                f"The `reasoning_content` of the assistant message at index {index} must be passed back unchanged.",
            )

    def read(self, body):
        brief = next((text_of(each["content"]) for each in body["messages"] if each["role"] == "user"), None)
        call_ids = [call["id"] for each in body["messages"] for call in each.get("tool_calls", [])]
        return brief, [each["name"] for each in functions(body)], call_ids

    def failures(self, body):
        failed = "Failed to call a function. Please adjust your prompt. See 'failed_generation' for more details."
        groq = {"message": failed, "type": "invalid_request_error", "code": "tool_use_failed"}
        groq["failed_generation"] = f"<function=desk_requests_get>{self.broken_arguments}"
        return super().failures(body) | {"malformed_call": (400, {"error": groq}, {})}

    def reply(self, body, turn):
        message = {"role": "assistant", "content": turn.text or None}
        if turn.event not in ("filtered", "server_error_in_200"):
            message["reasoning_content"] = turn.reasoning
        if turn.calls:
            message["tool_calls"] = [
                {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
                for call in turn.calls
            ]
        finish_reason = FINISH_REASONS.get(turn.event, "tool_calls" if turn.calls else "stop")
        choice = {"index": 0, "finish_reason": finish_reason, "message": message}
        reply = {
            "id": f"chatcmpl-{turn.label}",
            "object": "chat.completion",
            "created": 1_800_000_000,
            "model": body["model"],
            "choices": [choice],
            "usage": {
                "prompt_tokens": turn.input_tokens,
                "prompt_tokens_details": {"cached_tokens": turn.cached_tokens},
                "completion_tokens": OUTPUT_TOKENS,
                "completion_tokens_details": {"reasoning_tokens": REASONING_TOKENS},
                "total_tokens": turn.input_tokens + OUTPUT_TOKENS,
            },
        }
        ChatCompletion.model_validate(reply)
        if turn.event == "server_error_in_200":
            # OpenRouter's shape, which is outside the SDK's types.
            choice |= {"finish_reason": "error", "error": {"code": 502, "message": "Provider returned error"}}
        return reply
