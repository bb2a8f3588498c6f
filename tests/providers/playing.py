"""Playing one core task on a double, through `arc-crm run`."""

import pytest

from arc_crm.agents.transcript import TRANSCRIPT
from tests.providers import PROVIDERS

TASK = "arc-crm-001"
KEY = "not-a-real-key"
MODELS = {"chat": "kimi-local", "responses": "gpt-6-sol", "anthropic": "claude-sonnet-5", "gemini": "gemini-3.5-flash"}
KEY_VARIABLES = {"anthropic": "ANTHROPIC_API_KEY", "gemini": "GEMINI_API_KEY"}
each_api = pytest.mark.parametrize("api", PROVIDERS)


@pytest.fixture
def provider(api, arc, monkeypatch, waits):
    monkeypatch.setenv(KEY_VARIABLES.get(api, "OPENAI_API_KEY"), KEY)
    with PROVIDERS[api]() as server:
        server.run = lambda *options, model=MODELS[api]: arc(
            TASK, "--model", model, "--api", api, "--base-url", server.url, *options
        )
        yield server


def transcript_in(folder):
    return TRANSCRIPT.load(folder / f"episodes/{TASK}/1/transcript.json")
