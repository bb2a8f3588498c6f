"""Tools, calls and failures as they are on the wire, where Inspect's providers would alter or leak them."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, NamedTuple
from weakref import WeakSet

from inspect_ai.model import ChatMessageAssistant, ContentReasoning, Model, ModelCall, ModelOutput
from inspect_ai.tool import ToolCall, ToolInfo

from arc_crm.agents.providers.faults import RequestFailed
from arc_crm.core.canonical import Record
from arc_crm.core.redaction import redact, redact_setting, remember, remember_environment
from arc_crm.hosting.episode import Episode
from arc_crm.integrations._rulings import is_temporary

_SENT = re.compile(r"Error parsing the following tool call arguments:\n\n(.*)\n\nError details: ", re.DOTALL)


class _Offer(NamedTuple):
    """The tools of the sample that is being played."""

    tools: list[Record]
    aliases: list[ToolInfo]
    """The same under their dotted names."""
    is_the_tasks: Callable[[str], bool]
    """Whether some text is the task's own words. They are no secret, and hiding one would change the grade."""


_OFFER: ContextVar[_Offer] = ContextVar("offer")
_ADAPTED: WeakSet[Any] = WeakSet()


@contextmanager
def offering(model: Model, tools: list[Record], episode: Episode) -> Iterator[None]:
    """Makes the model's provider work as `run`'s clients do, for this sample alone.

    Other samples and tasks share the provider. A copy wouldn't do, since some start a server or a batch on first use.
    """
    if model.api not in _ADAPTED:
        _ADAPTED.add(model.api)
        _adapt(model)
    pairs = zip(tools, episode.tools(), strict=True)
    aliases = [ToolInfo(**tool["function"] | {"name": dotted["name"]}) for tool, dotted in pairs]
    token = _OFFER.set(_Offer(tools, aliases, episode.world.blueprint.mentions))
    try:
        yield
    finally:
        _OFFER.reset(token)


def _adapt(model: Model) -> None:
    api = model.api
    remember_environment()
    remember([api.api_key])
    redact_setting([api.base_url, model.model_args, model.config.extra_headers, model.config.extra_body])
    _override(api, "generate", _generate_without_secrets)
    _override(api, "should_retry", _may_retry)
    # Beneath Inspect's retries, the makers' libraries retry any 500 twice, whatever it says.
    _override(getattr(api, "client", None), "_should_retry", lambda *_: False)
    # Inspect drops arguments that aren't an object, unless it knows the tool by the name that was called.
    _override(api, "chat_choices_from_completion", lambda own, reply, known: own(reply, known + _OFFER.get().aliases))
    if "strict_tools" not in model.model_args:
        # It strips a schema's bounds and adds `strict: true`, under which a server refuses or fills optional fields.
        _override(api, "tools_to_openai", lambda *_: _OFFER.get().tools)


def _override(api: object, name: str, ours: Callable[..., Any]) -> None:
    """Replaces a provider's method, if it has it, during our samples. `ours` is given the method first."""
    if own := getattr(api, name, None):
        setattr(api, name, lambda *given, **named: (partial(ours, own) if _OFFER.get(None) else own)(*given, **named))


def _may_retry(own: Callable[[Exception], object], error: Exception) -> object:
    failure = as_failure(error)
    return (failure is None or is_temporary(failure)) and own(error)


def as_failure(error: Exception) -> RequestFailed | None:
    """The server's refusal that an error of Inspect's, or of a maker's library, stands for. None for any other."""
    if (status := getattr(error, "status_code", None)) is None:
        return None
    headers = getattr(getattr(error, "response", None), "headers", None)
    return RequestFailed(getattr(error, "provider_message", None) or str(error), status, headers)


async def _generate_without_secrets(own: Callable[..., Any], *given: Any, **named: Any) -> Any:
    """Makes a request, and hides secrets in all that comes of it before Inspect logs that."""
    try:
        result = await own(*given, **named)
    except Exception as error:
        _without_secrets(error)
        raise
    return tuple(map(_without_secrets, result)) if isinstance(result, tuple) else _without_secrets(result)


def _without_secrets(outcome: Any) -> Any:
    match outcome:
        case ModelOutput() if (hidden := redact(plain := outcome.model_dump(), _OFFER.get().is_the_tasks)) != plain:
            return ModelOutput.model_validate(hidden)
        case ModelCall():
            outcome.response = redact(outcome.response)
        case BaseException():
            # In place, since Inspect decides on a retry by the error's class.
            outcome.args = tuple(redact(outcome.args))
            vars(outcome).update({name: redact(value) for name, value in vars(outcome).items() if _is_plain(value)})
            _without_secrets(outcome.__cause__ or outcome.__context__)
    return outcome


def _is_plain(value: object) -> bool:
    return type(value) in (str, dict, list)


def as_sent(message: ChatMessageAssistant) -> Record:
    """A message in the OpenAI chat format, with the arguments that the model wrote."""
    calls = [
        {"id": call.id, "function": {"name": call.function, "arguments": _arguments(call)}}
        for call in message.tool_calls or ()
    ]
    reasoning = "".join(part.reasoning for part in message.content if isinstance(part, ContentReasoning))
    return {"content": message.text, "reasoning_content": reasoning, "tool_calls": calls}


def _arguments(call: ToolCall) -> Any:
    if call.parse_error:
        found = _SENT.match(call.parse_error)
        return found[1] if found else call.parse_error
    # Inspect takes arguments that were encoded twice for the value of the tool's first field, and none for a null.
    match list(call.arguments.values()):
        case [str(text)] if _is_an_object(text):
            return text
        case [None]:
            return {}
    return call.arguments


def _is_an_object(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except (ValueError, RecursionError):
        return False
