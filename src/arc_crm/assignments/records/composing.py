"""Composing a sentence from a wording that has choices in it.

`[a|b|]` is one of its options, and may be nested. `{@name}` is a part, which is a wording that has been given a name,
and `{@Name}` is the same with a capital. Any other name in braces is a slot.
"""

import re
import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

from arc_crm.core.dice import Dice
from arc_crm.core.errors import WorkflowError

_TOKENS = re.compile(r"(\{@\w+\}|[\[|\]])")


class _Choice(tuple["_Piece", ...]):
    """Options, of which one is drawn."""

    __slots__ = ()


class _Part(str):
    """The name of a part."""

    __slots__ = ()


_Piece = str | tuple["_Piece", ...]
"""Words, a choice, a part, or a plain tuple of pieces that follow one another."""


@cache
def shared_words(name: str) -> dict[str, Any]:
    """The contents of one of the files of words that every job shares, such as "parts"."""
    return tomllib.loads((files(__package__) / "words" / f"{name}.toml").read_text(encoding="utf-8"))


def is_composed(wording: str) -> bool:
    return _parsed(wording) != wording


def compose(wording: str, parts: Mapping[str, Any], dice: Dice) -> str:
    """One of the sentences that the wording allows, with its slots still to be filled in."""
    return _drawn(_parsed(wording), parts, dice)


def _drawn(piece: _Piece, parts: Mapping[str, Any], dice: Dice) -> str:
    while type(piece) is _Choice:
        piece = dice.pick(piece)
    if isinstance(piece, tuple):
        # Most pieces are words, and a call for each would double the time.
        return "".join([inner if type(inner) is str else _drawn(inner, parts, dice) for inner in piece])
    if type(piece) is str:
        return piece
    name = piece[0].lower() + piece[1:]
    part = parts.get(name) or shared_words("parts").get(name)
    if not isinstance(part, str):
        raise WorkflowError(f'There is no part "{name}". A part is a text beside the keys, as in {name} = "[a|b]".')
    words = _drawn(_parsed(part), parts, dice)
    return words if name == piece else words[:1].upper() + words[1:]


@cache
def _parsed(wording: str) -> _Piece:
    if "|" not in wording and "{@" not in wording:
        return wording
    # For each bracket that is open, its options so far, each a list of pieces.
    opened: list[list[list[_Piece]]] = [[[]]]
    for token in filter(None, _TOKENS.split(wording)):
        if token == "[":
            opened.append([[]])
        elif token == "|" and len(opened) > 1:
            opened[-1].append([])
        elif token == "]" and len(opened) > 1:
            options = [_joined(option) for option in opened.pop()]
            opened[-1][-1] += [_Choice(options)] if len(options) > 1 else ["[", *options, "]"]
        else:
            opened[-1][-1].append(_Part(token[2:-1]) if token.startswith("{@") else token)
    if len(opened) > 1:
        raise WorkflowError(f"This wording has a [ that is never closed: {wording}")
    return _joined(opened[0][0])


def _joined(pieces: list[_Piece]) -> _Piece:
    if all(type(piece) is str for piece in pieces):
        return "".join(map(str, pieces))
    return pieces[0] if len(pieces) == 1 else tuple(pieces)
