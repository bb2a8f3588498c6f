"""Chat Completions, as local servers and gateways speak it. Messages go back with every field that they came with."""

import json
from typing import Any

import openai

from arc_crm.agents.providers.endpoint import Endpoint
from arc_crm.agents.providers.replies import Reply, RequestFailed
from arc_crm.agents.usage import Usage
from arc_crm.canonical import Record


class ChatCompletions:
    """One conversation's client for the Chat Completions API."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._client = openai.OpenAI(
            api_key=endpoint.key,
            base_url=endpoint.url,
            timeout=endpoint.request_timeout,
            max_retries=0,
            http_client=endpoint.http_client(openai.DefaultHttpxClient),
        )

    def send(self, messages: Any, tools: Any) -> Reply:
        endpoint = self._endpoint
        try:
            # Some servers stream unless they are told not to.
            response = self._client.chat.completions.with_raw_response.create(
                model=endpoint.model, messages=messages, tools=tools, stream=False, extra_body=endpoint.arguments
            )
        except openai.APIStatusError as error:
            raise RequestFailed(error.response.text, error.status_code, error.response.headers) from None
        except openai.APITimeoutError:
            raise RequestFailed(f"no reply in {endpoint.request_timeout:g} s") from None
        except openai.APIConnectionError as error:
            raise RequestFailed(f"no connection: {error.__cause__}") from None
        try:
            return _reply(json.loads(response.text))
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
            raise RequestFailed(f"a reply that has no message: {response.text}") from None

    def close(self) -> None:
        self._client.close()


def _reply(body: Record) -> Reply:
    """Reads a response's body. Raises RequestFailed if it holds an error."""
    choice = (body.get("choices") or [{}])[0]
    # A gateway has sent its 200 before it learns that the provider failed.
    if error := choice.get("error") or body.get("error"):
        code = str(error.get("code")) if isinstance(error, dict) else ""
        status = int(code) if code.isdecimal() and 400 <= int(code) < 600 else None
        raise RequestFailed(json.dumps([error, choice.get("native_finish_reason")], ensure_ascii=False), status)
    message, used = dict(choice["message"]), body.get("usage") or {}
    reasons = [choice.get("finish_reason"), choice.get("native_finish_reason"), message.get("refusal") and "refusal"]
    written = (used.get("prompt_tokens_details") or {}).get("cache_write_tokens")
    finish = " ".join(str(reason) for reason in reasons if reason)
    return Reply(message, finish, str(body.get("model") or ""), _usage(used), _count(written))


def _usage(used: Record) -> Usage:
    """Reads a response's token counts, under any of the names that servers give them."""
    sent, details = _count(used.get("prompt_tokens")), used.get("prompt_tokens_details") or {}
    cached = details.get("cached_tokens") or used.get("prompt_cache_hit_tokens") or used.get("cached_tokens")
    reasoning = (used.get("completion_tokens_details") or {}).get("reasoning_tokens") or used.get("reasoning_tokens")
    # Some servers leave reasoning out of `completion_tokens`, though it is in the total and on the bill.
    received = _count(used.get("completion_tokens"))
    if sent:
        received = max(received, _count(used.get("total_tokens")) - sent)
    return Usage(sent, min(_count(cached), sent), received, min(_count(reasoning), received))


def _count(value: Any) -> int:
    return max(0, int(value or 0))
