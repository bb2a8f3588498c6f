"""Hiding keys, tokens and secrets. Whatever an agent, a server or a command line says passes through here.

A secret is known by its value, once this process has been handed it, or else by its look.
"""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TextIO, TypeVar, cast

T = TypeVar("T")

HIDDEN = "[hidden]"

_SECRET_WORDS = re.compile(r"(api)?keys?|token|secret|\w*password|passwd|passphrase|credentials?|auth(orization)?")
_HARMLESS_WORDS = {"cache", "env", "file", "path", "eos", "bos", "pad", "stop"}
"""As in `prompt_cache_key`, `--api-key-env` and `eos_token`."""

_BARE = r"""[^\s"'\\,;&|<>(){}\[\]]+"""
_BY_LOOK = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        r"(?<![\w+/-])()(?:(?:sk|gsk|xai|pplx|nvapi|hf|gh[opsu]|github_pat|xox[abp])[-_]|AIza|AKIA)[\w-]{16,}",
        r"""((?:KEY|TOKEN|SECRET|PASSWORD)["']?(?:=["']?|: ?["']))""" + _BARE,
        r"((?:Bearer|Basic) )(?=[\w.~+/=-]{0,200}[0-9_=-])[\w.~+/=-]{16,}",
        r"(://[^\s/:@]{0,200}:)[^\s/@\"\\]{1,400}(?=@)",
    )
]
"""Each matches a secret, after a first group that stays."""
_NAMED = re.compile(
    r"""(?<![\w-])(?:(?P<option>--[\w-]+)(?:=|\s+)|(?P<name>[\w-]+)["']?\s*[=:]\s*(?:Bearer |Basic )?)"""
    r"""(?=(?P<value>'[^']+'|"[^"]+"|[^\s"';&|<>,}]{1,4000}))"""
)
"""A name or an option, and ahead of it its value, as in a command line, a header or an address."""
_NO_SECRET = re.compile(r'"?[$-]|[0-9]{1,9}$|\[hidden]')
"""A variable, which only says where a secret is; the next option; or a count."""

_known: set[str] = set()
_any_known: re.Pattern[str] | None = None


def _is_secret_name(name: str) -> bool:
    words = re.split(r"[\W_\d]+", re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower())
    return any(map(_SECRET_WORDS.fullmatch, words)) and _HARMLESS_WORDS.isdisjoint(words)


def remember(secrets: Iterable[str | None]) -> None:
    """Hides these values from now on, wherever they stand.

    A plain word or a short number is left out. It is a placeholder such as `EMPTY`, and hiding it would spoil prose.
    """
    global _any_known
    for secret in (each.strip() for each in secrets if each):
        has_letter_and_digit = re.search("[a-zA-Z]", secret) and re.search("[0-9]", secret)
        if len(secret) >= (8 if has_letter_and_digit else 12 if secret.isalnum() else 10):
            _known.add(secret)
    if _known:
        _any_known = re.compile("|".join(map(re.escape, sorted(_known, key=len, reverse=True))))


def remember_environment() -> None:
    """Remembers the value of each variable that is named like a secret, unless it is a path."""
    remember(value for name, value in os.environ.items() if _is_secret_name(name) and not value.startswith("/"))


def hide_known(value: T) -> T:
    """Text or JSON data without the remembered secrets. Nothing else in it changes."""
    pattern = _any_known
    return _each_text(value, lambda text: pattern.sub(HIDDEN, text)) if pattern else value


def knows_secrets() -> bool:
    return _any_known is not None


def redact(value: T) -> T:
    """Text or JSON data without the remembered secrets, or anything that looks like one."""

    def hide_by_look(text: str) -> str:
        for pattern in _BY_LOOK:
            text = pattern.sub(rf"\1{HIDDEN}", text)
        return text

    return cast(T, _each_text(hide_known(value), hide_by_look))


def redact_setting(value: T) -> T:
    """A command line, an address or JSON arguments, also without any value that is named like a secret.

    Those values are remembered, since an agent or a server may repeat them.
    """
    if isinstance(value, Mapping):
        named = {name: each for name, each in value.items() if isinstance(each, str) and _is_secret_name(name)}
        remember(each.removeprefix("Bearer ") for each in named.values())
        return cast(T, {name: HIDDEN if name in named else redact_setting(each) for name, each in value.items()})
    if isinstance(value, list):
        return cast(T, [redact_setting(each) for each in value])
    if not isinstance(value, str):
        return value
    text: str = value
    for found in reversed(list(_NAMED.finditer(value))):
        if _is_secret_name(found["option"] or found["name"]) and not _NO_SECRET.match(found["value"]):
            remember([found["value"].strip("\"'")])
            text = text[: found.start("value")] + HIDDEN + text[found.end("value") :]
    return cast(T, redact(text))


def _each_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, Mapping):
        return {_each_text(name, change): _each_text(each, change) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_each_text(each, change) for each in value]
    return value


class RedactedStream:
    """A text stream that hides secrets in what is written to it."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        self._stream.write(redact(text))
        return len(text)

    def writelines(self, lines: Iterable[str]) -> None:
        self.write("".join(lines))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
