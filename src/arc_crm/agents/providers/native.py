"""OpenAI Responses, Anthropic Messages and Gemini, through pydantic-ai, whose makers test it against the live ones.

The conversation stays in the OpenAI chat format. Beside it, each of the model's turns is kept as the library read it,
with its reasoning items and signatures, and that is what goes back.
"""

import json
from collections.abc import Iterator

from pydantic_ai import exceptions
from pydantic_ai.direct import model_request, model_request_stream
from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    TextPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from arc_crm.agents.providers.endpoint import APIS, Endpoint
from arc_crm.agents.providers.faults import Reply, RequestFailed
from arc_crm.agents.providers.native_models import native_model
from arc_crm.agents.providers.wire import Wire
from arc_crm.core.canonical import Record
from arc_crm.core.errors import InputError


class NativeClient:
    """One conversation's client for the Responses, Anthropic or Gemini API."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self.wire = Wire(endpoint)
        try:
            self._native = native_model(endpoint, self.wire)
        except ImportError as error:
            raise InputError(f"The API {endpoint.api} needs: pip install '{APIS[endpoint.api].install}'") from error
        self._turns: dict[int, ModelResponse] = {}
        """The model's turns as the library read them, by the position that each takes in the conversation."""

    def send(self, messages: list[Record], tools: list[Record]) -> Reply:
        self._turns.pop(len(messages), None)
        response = self._request(list(self._history(messages)), tools)
        self._turns[len(messages)] = response
        return _reply(response)

    def do_without(self, failure: RequestFailed) -> bool:
        return failure.status == 400 and self._native.do_without(failure.words)

    def close(self) -> None:
        self.wire.close()

    def _request(self, history: list[ModelMessage], tools: list[Record]) -> ModelResponse:
        """Makes one request, and turns the library's errors into RequestFailed or InputError."""
        # Not strict, so that every model is shown the same schemas, and can make the same mistakes.
        definitions = [
            ToolDefinition(
                name=function["name"],
                description=function["description"],
                parameters_json_schema=function["parameters"],
                strict=False,
            )
            for function in (tool["function"] for tool in tools)
        ]
        try:
            return self.wire.run(self._ask(history, ModelRequestParameters(function_tools=definitions)))
        except exceptions.ModelHTTPError as error:
            raise RequestFailed(_words(error), error.status_code, error.headers) from None
        except exceptions.ModelTimeoutError:
            raise self.wire.timed_out() from None
        except exceptions.ModelConnectionError as error:
            raise RequestFailed(f"no connection: {error}") from None
        except exceptions.UserError as error:
            raise self._unusable(error) from None
        except (exceptions.ModelAPIError, exceptions.UnexpectedModelBehavior) as error:
            raise RequestFailed(_words(error)) from None
        except (ValueError, LookupError, TypeError, AttributeError, AssertionError) as error:
            if not self.wire.has_sent:
                raise self._unusable(error) from None
            # The SDKs trust a 200 to have the API's shape, and a gateway's own page doesn't.
            raise RequestFailed(f"a reply that has no message: {type(error).__name__}: {error}") from None

    async def _ask(self, history: list[ModelMessage], parameters: ModelRequestParameters) -> ModelResponse:
        model, settings = self._native.model, self._native.settings
        if self._endpoint.api != "anthropic":
            return await model_request(model, history, model_settings=settings, model_request_parameters=parameters)
        # Anthropic wants a long reply streamed, since networks drop a connection that is idle for minutes.
        async with model_request_stream(
            model, history, model_settings=settings, model_request_parameters=parameters
        ) as stream:
            async for _ in stream:
                pass
        if (response := stream.get()).state == "incomplete":
            raise RequestFailed("a stream that ended before its reply did")
        return response

    def _unusable(self, error: Exception) -> InputError:
        return InputError(f"The API {self._endpoint.api} can't take these settings: {error}")

    def _history(self, messages: list[Record]) -> Iterator[ModelMessage]:
        """The conversation as the library's requests and responses."""
        system = messages[0]["content"]
        waiting: list[ModelRequestPart] = []
        names: dict[str, str] = {}
        for position, message in enumerate(messages[1:], start=1):
            if message["role"] == "assistant":
                yield ModelRequest(waiting, instructions=system)
                yield _as_played(self._turns.get(position), message)
                waiting = []
                names = {call["id"]: call["function"]["name"] for call in message.get("tool_calls", ())}
            elif message["role"] == "tool":
                call_id = message["tool_call_id"]
                waiting.append(ToolReturnPart(names[call_id], message["content"], call_id))
            else:
                waiting.append(UserPromptPart(message["content"]))
        yield ModelRequest(waiting, instructions=system)


def _as_played(response: ModelResponse | None, message: Record) -> ModelResponse:
    """The model's turn, with each call's name, id and arguments as the conversation has them."""
    if response is None or "tool_calls" not in message:
        # The conversation goes on after a turn without calls only if the server couldn't read them.
        return ModelResponse([TextPart(message["content"])])
    parts = [part for part in response.parts if isinstance(part, ToolCallPart)]
    for part, call in zip(parts, message["tool_calls"], strict=True):
        if part.tool_call_id != call["id"]:
            # Responses gives each call's item an id too, which would be repeated along with the call's.
            part.id = None
        part.tool_name, part.tool_call_id = call["function"]["name"], call["id"]
        part.args = call["function"]["arguments"]
    return response


def _reply(response: ModelResponse) -> Reply:
    """The library's response as a `Reply`. Raises RequestFailed if it is empty and gives no reason."""
    calls = [
        {"id": part.tool_call_id, "type": "function", "function": {"name": part.tool_name, "arguments": part.args}}
        for part in response.parts
        if isinstance(part, ToolCallPart)
    ]
    message = {"content": response.text, "reasoning_content": response.thinking or None, "tool_calls": calls}
    details = response.provider_details or {}
    reasons = [response.finish_reason, *(details.get(name) for name in ("finish_reason", "block_reason", "error"))]
    finish = " ".join(dict.fromkeys(str(reason) for reason in reasons if reason))
    if not (finish or response.parts):
        raise RequestFailed("a reply that has no message, and no reason why")
    return Reply(message, finish, response.model_name or "")


def _words(error: exceptions.ModelAPIError | exceptions.UnexpectedModelBehavior) -> str:
    """What the server said in an error, as text."""
    body = error.body or error.message
    words = body if isinstance(body, str) else json.dumps(body, ensure_ascii=False, default=str)
    code = getattr(error, "provider_error_code", None)
    return f"{code}: {words}" if code and code not in words else words
