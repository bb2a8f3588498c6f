"""Loopback doubles of the model APIs, each as strict as its provider. `base.Provider` has the interface."""

from tests.providers.anthropic import Anthropic
from tests.providers.base import EVENTS
from tests.providers.chat import Chat
from tests.providers.gemini import Gemini
from tests.providers.responses import Responses

__all__ = ["EVENTS", "PROVIDERS"]

PROVIDERS = {"chat": Chat, "responses": Responses, "anthropic": Anthropic, "gemini": Gemini}
