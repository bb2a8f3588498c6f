"""The Gemini API's generateContent."""

import base64
import json

from google.genai import types
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from tests.providers.base import OUTPUT_TOKENS, REASONING_TOKENS, Provider, label_of
from tests.providers.checks import Refusal, check_calls, check_names, described, require

FINISH_REASONS = {"output_limit": "MAX_TOKENS", "filtered": "SAFETY", "malformed_call": "MALFORMED_FUNCTION_CALL"}
STATUSES = {
    400: "INVALID_ARGUMENT",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    500: "INTERNAL",
    503: "UNAVAILABLE",
}


class Request(BaseModel):
    """The body on the wire. The SDK has a type for each part of it, but none for the whole."""

    model_config = ConfigDict(extra="forbid", alias_generator=to_camel, populate_by_name=True)

    contents: list[types.Content]
    system_instruction: types.Content | None = None
    tools: list[types.Tool] = []
    tool_config: types.ToolConfig | None = None
    safety_settings: list[types.SafetySetting] = []
    generation_config: types.GenerationConfig = types.GenerationConfig()
    service_tier: types.ServiceTier | None = None
    cache_control: types.RequestCacheControl | None = None
    labels: dict[str, str] = {}
    store: bool | None = None

    @property
    def tool_names(self):
        return [each.name or "" for tool in self.tools for each in tool.function_declarations or []]


def parsed(body):
    try:
        return Request.model_validate_json(json.dumps(body))
    except ValidationError as error:
        raise Refusal(f"Invalid JSON payload received. {described(error)}") from None


def parsed_with_model(body):
    return parsed({key: value for key, value in body.items() if key != "model"})


def detail(kind, **fields):
    return {"@type": f"type.googleapis.com/google.rpc.{kind}", **fields}


def quota(period, delay):
    violation = {"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel"}
    return detail("QuotaFailure", violations=[violation]), detail("RetryInfo", retryDelay=delay)


class Gemini(Provider):
    route = r"/v1(?:beta)?/models/(?P<model>[^/:]+):generateContent"

    def check(self, body, headers, path):
        require(headers.get("x-goog-api-key"), "Method doesn't allow unregistered callers. Please use API Key.", 403)
        request = parsed(body)
        require(request.contents, "GenerateContentRequest.contents: contents is not specified")
        check_names(request.tool_names, "[a-zA-Z_][a-zA-Z0-9_.:-]{0,127}")
        sent = [part.function_call for each in request.contents for part in each.parts or [] if part.function_call]
        check_calls([(call.name, call.id) for call in sent], "[a-zA-Z_][a-zA-Z0-9_.:-]{0,127}")
        waiting = []
        unanswered = "Please ensure that each function call part has its function response part in the next turn."
        for index, content in enumerate(request.contents):
            require(content.role in ("user", "model", None), "Please use a valid role: user, model.")
            require(content.parts, f"GenerateContentRequest.contents[{index}].parts: contents.parts must not be empty.")
            results = [part.function_response for part in content.parts if part.function_response]
            require(sorted((each.name or "", each.id or "") for each in results) == waiting, unanswered)
            calling = [part for part in content.parts if part.function_call]
            waiting = sorted((part.function_call.name or "", part.function_call.id or "") for part in calling)
            if calling:
                require(content.role == "model", "Please ensure that function calls are in a model turn.")
                # Of parallel calls, only the first is signed.
                self.check_signature(calling[0])
        require(not waiting, unanswered)

    def check_signature(self, part):
        call = part.function_call
        signature = base64.b64encode(part.thought_signature or b"").decode()
        if not (self.was_scripted(call.id) or self.was_scripted(signature)):
            require(signature, f"Function call `{call.name}` is missing a thought_signature in functionCall parts.")
            require(signature == self.token(label_of(call.id)), "Corrupted thought signature.")

    def read(self, body):
        request = parsed_with_model(body)
        first = next((content.parts for content in request.contents if content.role != "model"), [])
        parts = [part for content in request.contents for part in content.parts]
        call_ids = [part.function_call.id for part in parts if part.function_call]
        return "".join(part.text or "" for part in first), request.tool_names, call_ids

    def error(self, message, status, *details):
        error = {"code": status, "message": message, "status": STATUSES[status]}
        return status, {"error": error | ({"details": list(details)} if details else {})}, {}

    def failures(self, body):
        overflow = "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)."
        exhausted = "You exceeded your current quota, please check your plan and billing details."
        bad_key = "API key not valid. Please pass a valid API key."
        return {
            "context": self.error(overflow, 400),
            "overloaded": self.error("The model is overloaded. Please try again later.", 503),
            # These two have the same message and both give a delay: only the quota's name tells them apart.
            "rate_limit": self.error(exhausted, 429, *quota("Minute", "0s")),
            "no_credit": self.error(exhausted, 429, *quota("Day", "0s")),
            "bad_key": self.error(bad_key, 400, detail("ErrorInfo", reason="API_KEY_INVALID")),
            "no_model": self.error(f"models/{body['model']} is not found for API version v1beta.", 404),
            "server_error_in_200": self.error("An internal error has occurred.", 500),
        }

    def parts(self, body, turn):
        thinking = parsed_with_model(body).generation_config.thinking_config
        if thinking and thinking.include_thoughts:
            yield {"text": turn.reasoning, "thought": True}
        if turn.text:
            yield {"text": turn.text}
        for index, call in enumerate(turn.calls):
            part = {"functionCall": {"id": call.id, "name": call.name, "args": json.loads(call.arguments)}}
            yield part | ({"thoughtSignature": self.token(turn.label)} if index == 0 else {})

    def reply(self, body, turn):
        candidate = {"index": 0, "finishReason": FINISH_REASONS.get(turn.event, "STOP")}
        if turn.event == "filtered":
            rating = {"category": "HARM_CATEGORY_DANGEROUS_CONTENT", "probability": "HIGH", "blocked": True}
            candidate["safetyRatings"] = [rating]
        elif turn.event == "malformed_call":
            candidate["content"] = {}
            candidate["finishMessage"] = f"Malformed function call: {turn.calls[0].name}({turn.calls[0].arguments}"
        else:
            parts = list(self.parts(body, turn))
            candidate["content"] = {"role": "model"} | ({"parts": parts} if parts else {})
        usage = {
            "promptTokenCount": turn.input_tokens,
            "cachedContentTokenCount": turn.cached_tokens,
            "candidatesTokenCount": OUTPUT_TOKENS - REASONING_TOKENS,
            "thoughtsTokenCount": REASONING_TOKENS,
            "totalTokenCount": turn.input_tokens + OUTPUT_TOKENS,
        }
        reply = {
            "responseId": turn.label,
            "modelVersion": body["model"],
            "candidates": [candidate],
            # Protocol buffers leave out a zero.
            "usageMetadata": {name: count for name, count in usage.items() if count},
        }
        types.GenerateContentResponse.model_validate_json(json.dumps(reply))
        return reply
