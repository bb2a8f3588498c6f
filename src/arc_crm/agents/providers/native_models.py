"""pydantic-ai's model for each native API, with reasoning and the prompt cache on. Each SDK is imported on use."""

import re
from dataclasses import dataclass
from typing import Any

import httpx2
from pydantic_ai.models import Model

from arc_crm.agents.providers.endpoint import Endpoint
from arc_crm.canonical import Record

_PORTABLE = {
    **{name: name for name in ("temperature", "top_p", "seed", "max_tokens", "parallel_tool_calls", "tool_choice")},
    **{name: name for name in ("frequency_penalty", "presence_penalty")},
    "max_completion_tokens": "max_tokens",
    "reasoning_effort": "thinking",
    "stop": "stop_sequences",
}
"""Arguments of Chat Completions, and the setting that the library spells in each API's own way."""
_ANTHROPIC_MAX_TOKENS = 32_000
"""That API needs a limit for each reply, and every current Claude takes this one."""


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
    """The library's model for an endpoint. Portable arguments become settings, and the rest join the request's body."""
    settings: Record = {"thinking": True, "thinking_summary": True, "cache": True, "timeout": endpoint.request_timeout}
    body: Record = {}
    for name, value in endpoint.arguments.items():
        # An object is already in the API's own spelling.
        if name in _PORTABLE and not isinstance(value, dict):
            settings[_PORTABLE[name]] = value
        else:
            body[name] = value
    if settings["thinking"] == "none":
        settings |= {"thinking": False, "thinking_summary": False}
    if isinstance(settings.get("stop_sequences"), str):
        settings["stop_sequences"] = [settings["stop_sequences"]]
    build = {"responses": _responses, "anthropic": _anthropic, "gemini": _gemini}[endpoint.api]
    return build(endpoint, http, settings, body)


def _responses(endpoint: Endpoint, http: httpx2.AsyncClient, settings: Record, body: Record) -> NativeModel:
    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIResponsesModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider

    client = AsyncOpenAI(api_key=endpoint.key, base_url=endpoint.url, http_client=http, max_retries=0)
    # The library sends reasoning back only to models that it knows by name, and a new one needs that too.
    profile = OpenAIModelProfile(openai_supports_encrypted_reasoning_content=True)
    model = OpenAIResponsesModel(endpoint.model, provider=OpenAIProvider(openai_client=client), profile=profile)
    # Nothing is stored with the provider, so a private suite stays private.
    return NativeModel(model, settings | {"openai_store": False, "extra_body": body})


def _anthropic(endpoint: Endpoint, http: httpx2.AsyncClient, settings: Record, body: Record) -> NativeModel:
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    client = AsyncAnthropic(api_key=endpoint.key, base_url=_unversioned(endpoint.url), http_client=http, max_retries=0)
    model = AnthropicModel(endpoint.model, provider=AnthropicProvider(anthropic_client=client))
    if "thinking" in body:
        settings["anthropic_thinking"] = body.pop("thinking")
    return NativeModel(model, {"max_tokens": _ANTHROPIC_MAX_TOKENS} | settings | {"extra_body": body})


def _gemini(endpoint: Endpoint, http: httpx2.AsyncClient, settings: Record, body: Record) -> NativeModel:
    from google import genai
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    options = genai.types.HttpOptions(
        base_url=_unversioned(endpoint.url),
        api_version="v1beta",
        httpx_async_client=http,
        # The SDK also makes a client for blocking calls, which would trip over a proxy that it never uses.
        client_args={"trust_env": False},
        extra_body=body,
    )
    client = genai.Client(vertexai=False, api_key=endpoint.key, http_options=options)
    return NativeModel(GoogleModel(endpoint.model, provider=GoogleProvider(client=client)), settings)


def _unversioned(url: str) -> str:
    """The address without a last `/v1` or `/v1beta`. These SDKs add it themselves, and people write it from habit."""
    return re.sub(r"/v1(beta)?/?$", "", url)
