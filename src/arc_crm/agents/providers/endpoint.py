"""A model, and where and how to ask it."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar
from urllib.parse import urlsplit

from arc_crm.agents.providers.apis import APIS, REQUEST_TIMEOUT, RETRIES
from arc_crm.agents.providers.certificates import authorities_for
from arc_crm.agents.providers.proxies import proxy_for, without_secrets
from arc_crm.canonical import Record, excerpt, printable
from arc_crm.errors import InputError

HttpClient = TypeVar("HttpClient")

_OURS_TO_SET = ("model", "messages", "input", "contents", "tools", "stream", "api_key")
_MOST_KEPT_CHARACTERS = 2000


def default_api(base_url: str | None) -> str:
    """The API to use if none is named: Chat Completions where a base URL is set, and otherwise Responses.

    Nearly every other server speaks Chat Completions, on which OpenAI's own newest models refuse tools.
    """
    return "chat" if (base_url or os.environ.get(APIS["chat"].url_variable, "")).strip() else "responses"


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
        if not (self._given_url or self._given_key):
            raise InputError(f"Set {self._key_variables[0]}, or give --base-url for an endpoint that needs no key.")
        if not _is_web_address(self.url):
            raise InputError("The base URL must start with http:// or https://, name a host, and have no spaces.")
        if not (self.key.isascii() and self.key.isprintable()):
            raise InputError(f"{self._key_variables[0]} has a character that no key has.")

    @property
    def _given_url(self) -> str:
        return (self.base_url or os.environ.get(APIS[self.api].url_variable, "")).strip()

    @property
    def url(self) -> str:
        return self._given_url or APIS[self.api].url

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
        return without_secrets(self._given_url) if self._given_url else APIS[self.api].maker

    @property
    def route(self) -> str:
        """The address and any proxy on the way to it, for a message about a failure, which may be the proxy's."""
        proxy = proxy_for(self.url)
        return f"{self.address} (through {proxy})" if proxy else self.address

    @property
    def better_api(self) -> str | None:
        """The maker's own API, if this is its compatibility layer, which lacks reasoning or the prompt cache."""
        host = urlsplit(self.url).hostname
        own = (name for name, api in APIS.items() if name != "chat" and urlsplit(api.url).hostname == host)
        return next(own, None) if self.api == "chat" else None

    def http_client(self, kind: Callable[..., HttpClient]) -> HttpClient:
        """An httpx client of the given class that uses the right proxy, or none, and trusts the right authorities."""
        proxy = proxy_for(self.url)
        try:
            return kind(
                trust_env=False,
                proxy=proxy and proxy.url,
                verify=authorities_for(self.url),
                timeout=self.request_timeout,
                follow_redirects=True,
            )
        except ImportError as error:
            raise InputError(f"Can't use {proxy}: SOCKS needs `pip install socksio`. Or unset it.") from error
        except ValueError as error:
            raise InputError(f"Can't use {proxy}: it is not an http, https or socks5 address.") from error

    def fit_to_keep(self, words: str) -> str:
        """Makes a server's words fit to be saved: one line of bounded length, without the key."""
        if self._given_key:
            words = words.replace(self._given_key, "[key]")
        return printable(" ".join(words.split())[:_MOST_KEPT_CHARACTERS])


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return bool(re.fullmatch(r"https?://\S+", url) and parts.hostname and parts.port != 0)
    except ValueError:
        return False
