"""One spelling for any JSON value or text, so that hashes and comparisons mean the same everywhere."""

import hashlib
import json
import unicodedata
from typing import Any

Record = dict[str, Any]

canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), allow_nan=False, check_circular=False).encode


def sha256(content: str | bytes) -> str:
    return hashlib.sha256(content.encode() if isinstance(content, str) else content).hexdigest()


def digest(value: object) -> str:
    return sha256(canonical(value))


def fold(text: str) -> str:
    """The text without its letter case, Unicode form or spacing. SQLite itself folds only ASCII."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
    return " ".join(text.lower().split())


def printable(text: str) -> str:
    return text if text.isprintable() else "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def excerpt(value: object, length: int = 60) -> str:
    """Somebody else's value, made short and printable for a message of ours."""
    try:
        text = json.dumps(value, ensure_ascii=False, default=str)
    except (TypeError, ValueError, RecursionError):
        return f"a value of type {type(value).__name__}"
    return printable(text[:length]) + ("…" if len(text) > length else "")
