"""Chat Completions, as local servers and gateways speak it. Messages go back with every field that they came with."""

import json
from typing import Any

import openai

from arc_crm.agents.providers.endpoint import Endpoint
from arc_crm.agents.providers.faults import Reply, RequestFailed
from arc_crm.agents.providers.wire import Wire
from arc_crm.core.canonical import Record


class ChatCompletions:
    """One conversation's client for the Chat Completions API."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self.wire = Wire(endpoint)
        self._client = openai.AsyncOpenAI(
            api_key=endpoint.key,
            base_url=endpoint.root,
            timeout=endpoint.request_timeout,
            max_retries=0,
            http_client=self.wire,
        )

    def send(self, messages: Any, tools: Any) -> Reply:
        endpoint = self._endpoint
        # Some servers stream unless they are told not to.
        request = self._client.chat.completions.with_raw_response.create(
            model=endpoint.model, messages=messages, tools=tools, stream=False, extra_body=endpoint.arguments
        )
        try:
            response = self.wire.run(request)
        except openai.APIStatusError as error:
            raise RequestFailed(error.response.text, error.status_code, error.response.headers) from None
        except openai.APITimeoutError:
            raise self.wire.timed_out() from None
        except openai.APIConnectionError as error:
            raise RequestFailed(f"no connection: {error.__cause__}") from None
        try:
            return _reply(json.loads(response.text))
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
            raise RequestFailed(f"a reply that has no message: {response.text}") from None

    def do_without(self, failure: RequestFailed) -> bool:
        """Nothing is sent here that the user didn't ask for."""
        return False

    def close(self) -> None:
        self.wire.close()


def _reply(body: Record) -> Reply:
    """Reads a response's body. Raises RequestFailed if it holds an error."""
    choice = (body.get("choices") or [{}])[0]
    # A gateway has sent its 200 before it learns that the provider failed.
    if error := choice.get("error") or body.get("error"):
        code = str(error.get("code")) if isinstance(error, dict) else ""
        status = int(code) if code.isdecimal() and 400 <= int(code) < 600 else None
        raise RequestFailed(json.dumps([error, choice.get("native_finish_reason")], ensure_ascii=False), status)
    message = dict(choice["message"])
    legacy = message.pop("function_call", None)
    if isinstance(legacy, dict) and legacy.get("name") and not message.get("tool_calls"):
        message["tool_calls"] = [{"function": legacy}]
    reasons = [choice.get("finish_reason"), choice.get("native_finish_reason"), message.get("refusal") and "refusal"]
    return Reply(message, " ".join(str(reason) for reason in reasons if reason), str(body.get("model") or ""))
