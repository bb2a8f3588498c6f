"""The four APIs in which a model can be asked. Naming one loads no library."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Api:
    """A protocol, and how its maker's own service is reached."""

    maker: str
    url: str
    url_variable: str
    key_variables: tuple[str, ...]
    install: str
    """What to give pip if its library is missing."""


_OPENAI = Api("OpenAI", "https://api.openai.com/v1", "OPENAI_BASE_URL", ("OPENAI_API_KEY",), "arc-crm[responses]")
APIS = {
    "chat": _OPENAI,
    "responses": _OPENAI,
    "anthropic": Api(
        "Anthropic", "https://api.anthropic.com", "ANTHROPIC_BASE_URL", ("ANTHROPIC_API_KEY",), "arc-crm[anthropic]"
    ),
    "gemini": Api(
        "Google",
        "https://generativelanguage.googleapis.com",
        "GOOGLE_GEMINI_BASE_URL",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        "arc-crm[gemini]",
    ),
}

REQUEST_TIMEOUT = 600.0
RETRIES = 8
"""With a wait that doubles, these outlast a per-minute quota twice over."""
