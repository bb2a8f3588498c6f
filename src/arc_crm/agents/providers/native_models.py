"""pydantic-ai's model for each native API, with reasoning and the prompt cache on. Each SDK is imported on use."""

import re
from dataclasses import dataclass
from typing import Any

import httpx2
from pydantic_ai.models import Model
from pydantic_ai.profiles import ModelProfile, merge_profile

from arc_crm.agents.providers.endpoint import Endpoint
from arc_crm.core.canonical import Record

_LIMITS = {"max_tokens": "max_tokens", "max_completion_tokens": "max_tokens"}
_RESPELLED = {
    "responses": _LIMITS,
    "anthropic": _LIMITS
    | {"stop": "stop_sequences", "tool_choice": "tool_choice", "parallel_tool_calls": "parallel_tool_calls"},
    "gemini": _LIMITS
    | {"stop": "stop_sequences", **{name: name for name in ("tool_choice", "temperature", "top_p", "seed")}},
}
"""By API, the arguments of Chat Completions that it spells otherwise, and the library's setting for each.

Any other goes straight into the body, for the server to take or refuse. The library would drop one that it thinks
the model can't take, and the run would record a setting that it never had.
"""
_GEMINI_PENALTIES = {"frequency_penalty": "frequencyPenalty", "presence_penalty": "presencePenalty"}
_ANTHROPIC_MAX_TOKENS = 32_000
"""That API needs a limit for each reply. Every current Claude takes this one, where its own can't be sent."""


@dataclass
class NativeModel:
    """A model of the library, and the settings of each request to it."""

    model: Model
    settings: Any

    def do_without(self, refusal: str) -> bool:
        """Drops an optional setting of ours that the server's refusal names. Gives whether there was one to drop.

        Some accounts and models lack reasoning summaries, or encrypted reasoning.
        """
        if "reasoning.summary" in refusal or "reasoning summaries" in refusal:
            return bool(self.settings.pop("thinking_summary", False))
        profile: Any = self.model.profile
        if re.search("encrypted[ _]content is not supported", refusal, re.IGNORECASE):
            return bool(profile.pop("openai_supports_encrypted_reasoning_content", False))
        return False


def native_model(endpoint: Endpoint, http: httpx2.AsyncClient) -> NativeModel:
    """The library's model for an endpoint. Respelled arguments become settings, and the rest join the body."""
    settings: Record = {"thinking": True, "thinking_summary": True, "cache": True, "timeout": endpoint.request_timeout}
    body: Record = {}
    respelled = _RESPELLED[endpoint.api]
    for name, value in endpoint.arguments.items():
        # An object is already in the API's own spelling.
        if name in respelled and not isinstance(value, dict):
            if value is not None:
                settings[respelled[name]] = value
        elif name != "reasoning_effort":
            body[name] = value
    if endpoint.effort == "none":
        settings |= {"thinking": False, "thinking_summary": False}
    elif endpoint.effort:
        settings["thinking"] = endpoint.effort
    if isinstance(settings.get("stop_sequences"), str):
        settings["stop_sequences"] = [settings["stop_sequences"]]
    build = {"responses": _responses, "anthropic": _anthropic, "gemini": _gemini}[endpoint.api]
    return build(endpoint, http, settings, body)


def _responses(endpoint: Endpoint, http: httpx2.AsyncClient, settings: Record, body: Record) -> NativeModel:
    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIResponsesModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider

    client = AsyncOpenAI(api_key=endpoint.key, base_url=endpoint.root, http_client=http, max_retries=0)
    # The library sends reasoning back only to models that it knows by name, and a new one needs that too.
    profile = OpenAIModelProfile(openai_supports_encrypted_reasoning_content=True)
    model = OpenAIResponsesModel(endpoint.model, provider=OpenAIProvider(openai_client=client), profile=profile)
    if endpoint.effort:
        # This setting is sent as it is, whatever the library knows of the model. `reasoning` would replace it.
        settings["openai_reasoning_effort"] = endpoint.effort
        if isinstance(body.get("reasoning"), dict):
            body["reasoning"] = {"effort": endpoint.effort} | body["reasoning"]
    # Nothing is stored with the provider, so a private suite stays private.
    return NativeModel(model, settings | {"openai_store": False, "extra_body": body})


def _anthropic(endpoint: Endpoint, http: httpx2.AsyncClient, settings: Record, body: Record) -> NativeModel:
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.profiles.anthropic import AnthropicModelProfile
    from pydantic_ai.providers.anthropic import AnthropicProvider

    client = AsyncAnthropic(api_key=endpoint.key, base_url=_unversioned(endpoint), http_client=http, max_retries=0)
    # The library would drop sampling arguments even from the body. It is for the server to refuse them.
    profile = AnthropicModelProfile(
        anthropic_disallows_sampling_settings=False,
        anthropic_restricts_sampling_with_thinking=False,
        anthropic_disallows_temperature_with_top_p=False,
    )
    merged = merge_profile(profile, _thinking_profile(endpoint))
    model = AnthropicModel(endpoint.model, provider=AnthropicProvider(anthropic_client=client), profile=merged)
    if body.keys() & {"temperature", "top_p", "top_k"}:
        # Later versions of the API take these from no model.
        settings["extra_headers"] = {"anthropic-version": "2023-06-01"}
    if "thinking" in body:
        settings["anthropic_thinking"] = body.pop("thinking")
    known = model.profile
    # Otherwise the library sends the model's own limit, which is all that bounds a reply on the other APIs.
    if known.get("anthropic_rejects_max_tokens_beyond_context_window") or not known.get("anthropic_max_output_tokens"):
        settings.setdefault("max_tokens", _ANTHROPIC_MAX_TOKENS)
    return NativeModel(model, settings | {"extra_body": body})


def _gemini(endpoint: Endpoint, http: httpx2.AsyncClient, settings: Record, body: Record) -> NativeModel:
    from google import genai
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    for name in _GEMINI_PENALTIES.keys() & body.keys():
        body["generationConfig"] = {_GEMINI_PENALTIES[name]: body.pop(name), **body.get("generationConfig", {})}
    if body.get("parallel_tool_calls") is True:
        # Gemini has no such argument, and always allows them.
        del body["parallel_tool_calls"]
    options = genai.types.HttpOptions(
        base_url=_unversioned(endpoint),
        api_version="v1beta",
        httpx_async_client=http,
        # The SDK also makes a client for blocking calls, which would trip over a proxy that it never uses.
        client_args={"trust_env": False},
        extra_body=body,
    )
    client = genai.Client(vertexai=False, api_key=endpoint.key, http_options=options)
    model = GoogleModel(endpoint.model, provider=GoogleProvider(client=client), profile=_thinking_profile(endpoint))
    return NativeModel(model, settings)


def _thinking_profile(endpoint: Endpoint) -> ModelProfile:
    """Has the library send an effort that the user gave, which it would drop for a model that it doesn't know."""
    return ModelProfile(supports_thinking=True) if endpoint.effort else ModelProfile()


def _unversioned(endpoint: Endpoint) -> str:
    """The address without a last `/v1`, `/v1beta` or `/v1beta/openai`, which people write from habit.

    These SDKs add the version themselves.
    """
    return re.sub(r"/v1(beta(/openai)?)?/?$", "", endpoint.root)
