"""One spelling for any JSON value or text, so that hashes and comparisons mean the same everywhere."""

import hashlib
import json
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar, cast

Record = dict[str, Any]
T = TypeVar("T")

canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), allow_nan=False, check_circular=False).encode
_loose_pieces = json.JSONEncoder(ensure_ascii=False, default=str).iterencode


def sha256(content: str | bytes) -> str:
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()


def sha256_of_pieces(pieces: Iterable[str]) -> str:
    """The hash of the joined text, which is never held whole."""
    state = hashlib.sha256()
    for piece in pieces:
        state.update(piece.encode())
    return state.hexdigest()


def digest(value: object) -> str:
    """The SHA-256 of a JSON value's canonical text."""
    return sha256(canonical(value))


def copy_json(value: T) -> T:
    """A deep copy of plain JSON data, several times as fast as `copy.deepcopy`."""
    if isinstance(value, dict):
        return cast(T, {name: copy_json(item) for name, item in value.items()})
    return cast(T, [copy_json(item) for item in value]) if isinstance(value, list) else value


def fold(text: str) -> str:
    """The text without its letter case, Unicode form or spacing. SQLite itself folds only ASCII."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
    return " ".join(text.lower().split())


def in_series(phrases: Sequence[str]) -> str:
    """The phrases as a sentence lists them: "a, b and c"."""
    *others, last = phrases
    return f"{', '.join(others)} and {last}" if others else last


def counted(number: int, noun: str) -> str:
    """A number with its noun, such as `1 episode` or `2 episodes`."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def printable(text: str) -> str:
    """The text with each unprintable character written as its escape."""
    return text if text.isprintable() else "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def excerpt(value: object, length: int = 60) -> str:
    """Somebody else's value, made short and printable for a message of ours."""
    text = ""
    try:
        for piece in _loose_pieces(value[:length] if isinstance(value, str) else value):
            text += piece
            if len(text) > length:
                break
    except (TypeError, ValueError, RecursionError):
        return f"a value of type {type(value).__name__}"
    return printable(text[:length]) + ("…" if len(text) > length else "")


def text_of(value: Any, between: str = " ") -> str:
    """All the text in a value, however it is nested."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return between.join([item if type(item) is str else text_of(item, between) for item in value])
    return "" if value is None else str(value)
