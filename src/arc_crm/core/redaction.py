"""Hiding keys, tokens and secrets. Whatever an agent, a server or a command line says passes through here.

A secret is known by its value, once this process has been handed it, or else by its look.
"""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TextIO, TypeVar, cast

T = TypeVar("T")

HIDDEN = "[hidden]"

_SECRET_WORD = re.compile(r"(api)?keys?|token|secret|\w*password|passwd|passphrase|credentials?|auth(orization)?")
_KINDS_OF_KEY = {"api", "secret", "access", "private", "auth", "subscription"}
"""Any other key may be one to sort by."""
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
_variables_seen: int | None = None
"""How many variables the environment had when it was last read."""


def _is_secret(name: str, value: str) -> bool:
    """Whether a value is a secret, going by its name. Under a name that only hints at one, it must also look random."""
    *before, last = re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower()) or [""]
    if not any(map(_SECRET_WORD.fullmatch, [*before, last])) or not _HARMLESS_WORDS.isdisjoint([*before, last]):
        return False
    if _SECRET_WORD.fullmatch(last) and (last not in ("key", "keys") or _KINDS_OF_KEY.intersection(before)):
        return True
    return len(value) >= 16 and _has_letter_and_digit(value)


def _has_letter_and_digit(text: str) -> bool:
    return bool(re.search("[a-zA-Z]", text) and re.search("[0-9]", text))


def remember(secrets: Iterable[str | None]) -> None:
    """Hides these values from now on, wherever they stand.

    A plain word or a short number is left out. It is a placeholder such as `EMPTY`, and hiding it would spoil prose.
    """
    global _any_known
    for secret in (given.strip() for given in secrets if given):
        if len(secret) >= (8 if _has_letter_and_digit(secret) else 12 if secret.isalnum() else 10):
            _known.add(secret)
    if _known:
        _any_known = re.compile(f"()(?:{'|'.join(map(re.escape, sorted(_known, key=len, reverse=True)))})")


def remembered() -> list[str]:
    """The secrets that are known by value, for a worker process to remember too."""
    return list(_known)


def remember_environment() -> None:
    """Remembers the value of each variable that is named like a secret, unless it is a file's path."""
    global _variables_seen
    variables = os.environ.copy()
    _variables_seen = len(variables)
    # Unlike a path's own method, this takes any text.
    remember(value for name, value in variables.items() if _is_secret(name, value) and not os.path.exists(value))  # noqa: PTH110


def may_hold_secrets() -> bool:
    """Whether this process is a command of ours, or has been handed a secret. A trainer's loop is spared the search."""
    return _variables_seen is not None or _any_known is not None


def redact(value: T, unless: Callable[[str], bool] = lambda _: False, *, in_names: bool = True) -> T:
    """Text or JSON data without the remembered secrets, or anything that looks like one.

    What `unless` accepts stays, and without `in_names` so do the names of fields.
    """
    # An agent may have loaded its keys from a file since.
    if _variables_seen not in (None, len(os.environ)):
        remember_environment()
    patterns = [_any_known, *_BY_LOOK] if _any_known else _BY_LOOK

    def hidden(found: re.Match[str]) -> str:
        return found[0] if unless(found[0]) else found[1] + HIDDEN

    def hide(text: str) -> str:
        for pattern in patterns:
            text = pattern.sub(hidden, text)
        return text

    return cast(T, _each_text(value, hide, hide if in_names else lambda name: name))


def redact_setting(value: T) -> T:
    """A command line, an address or JSON arguments, also without any value that is named like a secret.

    Those values are remembered, since an agent or a server may repeat them.
    """
    if isinstance(value, Mapping):
        return cast(T, {name: _redact_named(name, item) for name, item in value.items()})
    if isinstance(value, list):
        return cast(T, [redact_setting(item) for item in value])
    if not isinstance(value, str):
        return value
    text: str = value
    for found in reversed(list(_NAMED.finditer(value))):
        if _is_secret(found["option"] or found["name"], found["value"]) and not _NO_SECRET.match(found["value"]):
            remember([found["value"].strip("\"'")])
            text = text[: found.start("value")] + HIDDEN + text[found.end("value") :]
    return cast(T, redact(text))


def _redact_named(name: str, value: object) -> object:
    if isinstance(value, list):
        return [_redact_named(name, item) for item in value]
    if isinstance(value, str) and _is_secret(name, value):
        remember([value.removeprefix("Bearer ")])
        return HIDDEN
    return redact_setting(value)


def _each_text(value: Any, change: Callable[[str], str], change_name: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, Mapping):
        return {
            change_name(name) if isinstance(name, str) else name: _each_text(item, change, change_name)
            for name, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [_each_text(item, change, change_name) for item in value]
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
