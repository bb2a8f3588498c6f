"""An OpenAI-compatible endpoint, and whose fault it is when a request fails."""

import json
import os
import re
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from arc_crm.canonical import Record, excerpt
from arc_crm.errors import EpisodeError, InputError

if TYPE_CHECKING:
    import openai

_OVERFLOW = re.compile(
    r"context[ _-](length|size|window)|prompt is too long|input is too long|too many (input )?tokens"
    r"|exceeds the max(imum)? (number of|model|input)|maximum (model|prompt) length",
    re.IGNORECASE,
)
_NO_SUCH_MODEL = re.compile(r"model_not_found|(unknown|invalid|not a valid) model|insufficient_quota", re.IGNORECASE)
_OURS_TO_SET = ("model", "messages", "tools", "stream", "api_key")
_LONGEST_WAIT = 300


class ContextOverflow(Exception):
    """The model's own fault, so the episode is graded as it stands."""


class _Passing(Exception):
    def __init__(self, cause: str, wait: float | None = None) -> None:
        super().__init__(cause)
        self.wait = wait


@dataclass(frozen=True)
class Completion:
    message: Record
    model: str
    input_tokens: int
    output_tokens: int
    seconds: float
    """Of the request that succeeded, without those that failed or the waits between them."""


@dataclass(frozen=True)
class Endpoint:
    model: str
    base_url: str | None = None
    arguments: Record = field(default_factory=dict)
    key_variable: str = "OPENAI_API_KEY"
    request_timeout: float = 600
    retries: int = 4

    def check(self) -> None:
        if taken := [name for name in self.arguments if name in _OURS_TO_SET]:
            raise InputError(f"The model's arguments can't set {taken[0]}.")
        if self._url is None and not self._key:
            raise InputError(f"Set {self.key_variable}, or give --base-url for an endpoint that needs no key.")
        if self._url is not None and not re.match(r"https?://[^/\s]+\S*$", self._url):
            raise InputError("The base URL must start with http:// or https://, and have no spaces.")
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{self.key_variable} has a character that no key has.")

    @property
    def _url(self) -> str | None:
        return (self.base_url or os.environ.get("OPENAI_BASE_URL") or "").strip() or None

    @property
    def _key(self) -> str:
        return os.environ.get(self.key_variable, "").strip()

    @property
    def address(self) -> str:
        """Fit to be saved: without a password or a query."""
        parts = urlsplit(self._url or "")
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}" if self._url else "OpenAI"

    def client(self) -> "openai.OpenAI":
        import openai

        # The retries are ours, so that their waits can be kept off the model's clock.
        return openai.OpenAI(
            api_key=self._key or "none", base_url=self._url, timeout=self.request_timeout, max_retries=0
        )

    def complete(self, client: "openai.OpenAI", messages: list[Record], tools: list[Record]) -> Completion:
        """Raises InputError for what no episode could get past, and EpisodeError for a fault of the infrastructure."""
        attempt = 0
        while True:
            try:
                return self._request(client, messages, tools)
            except _Passing as fault:
                if attempt == self.retries:
                    raise EpisodeError(f"{self.address} failed {attempt + 1} times, last with {fault}") from None
                time.sleep(min(0.5 * 2**attempt if fault.wait is None else fault.wait, _LONGEST_WAIT))
                attempt += 1

    def _request(self, client: "openai.OpenAI", messages: Any, tools: Any) -> Completion:
        import openai

        started = time.monotonic()
        try:
            reply = client.chat.completions.with_raw_response.create(
                model=self.model, messages=messages, tools=tools, extra_body=self.arguments
            )
        except openai.APIStatusError as error:
            said = f"HTTP {error.status_code}: {self._safe(error.response.text)}"
            if error.status_code in (401, 402, 403, 404) or _NO_SUCH_MODEL.search(error.response.text):
                raise InputError(f"{self.address} refuses the key or the model {excerpt(self.model)}. {said}") from None
            if error.status_code != 429 and _OVERFLOW.search(error.response.text):
                raise ContextOverflow from None
            if error.status_code in (408, 409, 429) or error.status_code >= 500:
                raise _Passing(said, _seconds_to_wait(error.response.headers.get("retry-after", ""))) from None
            # The opening request has nothing of the model's in it, so every other one would be refused too.
            raise (InputError if len(messages) <= 2 else EpisodeError)(
                f"{self.address} refuses the request. {said}"
            ) from None
        except openai.APITimeoutError:
            raise _Passing(f"no reply in {self.request_timeout:g} s") from None
        except openai.APIConnectionError as error:
            raise _Passing(f"no connection: {self._safe(str(error.__cause__))}") from None
        try:
            body = json.loads(reply.text)
            message, usage = dict(body["choices"][0]["message"]), body.get("usage") or {}
            tokens = (int(usage.get(name) or 0) for name in ("prompt_tokens", "completion_tokens"))
            return Completion(
                message, str(body.get("model") or ""), next(tokens), next(tokens), time.monotonic() - started
            )
        except (ValueError, LookupError, TypeError, AttributeError):
            raise _Passing(f"a reply that has no message: {self._safe(reply.text)}") from None

    def _safe(self, text: str) -> str:
        return " ".join((text.replace(self._key, "[key]") if self._key else text).split())[:300]


def _seconds_to_wait(retry_after: str) -> float | None:
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after.strip()):
        return float(retry_after)
    try:
        return max(0.0, (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds())
    except (ValueError, TypeError):
        return None
