"""A model, and where and in which of four APIs to ask it. Naming one loads no library."""

import difflib
import json
import os
import re
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlsplit

from arc_crm.core.canonical import Record, excerpt
from arc_crm.core.errors import InputError
from arc_crm.core.redaction import redact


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


_OURS_TO_SET = ("model", "messages", "input", "contents", "tools", "stream", "api_key")
_EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh", "max")
_SEEDS = 2**31
"""Gemini's seeds are signed 32-bit numbers, which is the narrowest range of any server's."""
_SEED_STEP = 1_327_217_885
"""Odd, so that no two attempts share a seed, and the golden part of the range, so that near seeds' attempts don't."""


def default_api(base_url: str | None) -> str:
    """The API to use if none is named: Responses without a base URL, a maker's own at its host, and else `chat`.

    Nearly every other server speaks Chat Completions. On it, the makers' models lack reasoning or the prompt cache.
    """
    url = (base_url or os.environ.get(APIS["chat"].url_variable, "")).strip()
    return (_makers_api(url) or "chat") if url else "responses"


def _makers_api(url: str) -> str | None:
    """The API of the maker whose own host this is, if it is one's."""
    host = urlsplit(url).hostname if _is_web_address(url) else None
    return next((name for name, api in APIS.items() if name != "chat" and urlsplit(api.url).hostname == host), None)


@dataclass(frozen=True)
class Endpoint:
    """A model, and where and how to ask it.

    It is plain data, so that it can be sent to a worker. The key stays in the environment.
    """

    model: str
    api: str
    base_url: str | None = None
    arguments: Record = field(default_factory=dict)
    key_variable: str | None = None
    """The environment variable that holds the key. None for the one that the API's maker names."""
    request_timeout: float = REQUEST_TIMEOUT
    retries: int = RETRIES

    def check(self) -> None:
        """Raises InputError for settings with which no request could be made."""
        if self.api not in APIS:
            raise InputError(f"The API is one of {', '.join(APIS)}, not {excerpt(self.api)}.")
        if taken := [name for name in self.arguments if name in _OURS_TO_SET]:
            raise InputError(f"The model's arguments can't set {taken[0]}.")
        if not self.model:
            raise InputError("The model's name is empty.")
        arguments = json.dumps(self.arguments, ensure_ascii=False, default=str)
        for what, text in (("model's name", self.model), ("base URL", self.url), ("model's arguments", arguments)):
            # Python reads such a byte of a command line as a lone surrogate.
            if re.search("[\ud800-\udfff]", text):
                raise InputError(f"There is a byte that isn't UTF-8 in the {what}.")
        if not _is_web_address(self.url):
            raise InputError("The base URL must start with http:// or https://, name a host, and have no spaces.")
        self._check_effort()
        self._check_key()

    def _check_effort(self) -> None:
        effort = self.effort
        if effort is None or effort in _EFFORTS:
            return
        # On `chat` a server may have efforts of its own. Many ignore one that they don't know, so a slip is refused.
        if self.api != "chat" or difflib.get_close_matches(str(effort).lower(), _EFFORTS):
            raise InputError(f"reasoning_effort is one of {', '.join(_EFFORTS)}, not {excerpt(effort)}.")

    def _check_key(self) -> None:
        variable = self._key_variables[0]
        if self.key_variable and not self._given_key:
            # What was given in place of a name may be the key itself.
            named = variable if re.fullmatch("[A-Z_][A-Z0-9_]*", variable) else "the variable"
            raise InputError(f"--api-key-env takes the name of a variable that holds the key, and {named} is not set.")
        if _makers_api(self.url) and not self._given_key:
            raise InputError(f"Set {variable}, or give --base-url for an endpoint that needs no key.")
        if not (self.key.isascii() and self.key.isprintable()):
            raise InputError(f"{variable} has a character that no key has.")

    def for_attempt(self, attempt: int) -> "Endpoint":
        """This endpoint for one of a task's attempts, counted from 1. Each after the first has a seed of its own."""
        return self if attempt == 1 else replace(self, arguments=_reseeded(self.arguments, attempt))

    @property
    def effort(self) -> Any:
        """The reasoning effort that the user asked for, or None."""
        return self.arguments.get("reasoning_effort")

    @property
    def _given_url(self) -> str:
        return (self.base_url or os.environ.get(APIS[self.api].url_variable, "")).strip()

    @property
    def url(self) -> str:
        return self._given_url or APIS[self.api].url

    @property
    def root(self) -> str:
        """The base URL without its query, for a library to add a route to."""
        return re.split("[?#]", self.url)[0]

    @property
    def _key_variables(self) -> tuple[str, ...]:
        return (self.key_variable,) if self.key_variable else APIS[self.api].key_variables

    @property
    def _given_key(self) -> str:
        for name in self._key_variables:
            if key := os.environ.get(name, "").strip():
                return key
        return ""

    @property
    def key(self) -> str:
        # The libraries insist on one, also for a server that needs none.
        return self._given_key or "none"

    @property
    def address(self) -> str:
        """The base URL without a password or a query, and so fit to be saved. If none was given, the API's maker."""
        return shown(self._given_url) if self._given_url else APIS[self.api].maker


def shown(url: str) -> str:
    """An address as it is shown and saved: its scheme, host and path, with any secret in those hidden."""
    parts = urlsplit(url)
    return redact(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}")


def _reseeded(arguments: Record, attempt: int) -> Record:
    """A copy of the arguments in which each seed, under any of the names that servers give it, is this attempt's."""
    changed = dict(arguments)
    for name, value in arguments.items():
        if name in ("generationConfig", "generation_config", "options") and isinstance(value, dict):
            changed[name] = _reseeded(value, attempt)
        # To llama.cpp and vLLM, -1 asks for a random seed.
        elif name in ("seed", "random_seed") and (seed := re.fullmatch(r"(?!-1$)(-?[0-9]+)(\.0)?", str(value))):
            changed[name] = (int(seed[1]) + (attempt - 1) * _SEED_STEP) % _SEEDS
    return changed


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return bool(re.fullmatch(r"https?://\S+", url) and url.isprintable() and parts.hostname and parts.port != 0)
    except ValueError:
        return False
