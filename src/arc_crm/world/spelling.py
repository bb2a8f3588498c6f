"""Text as a search of shared rows compares it. `fold` itself keeps accents, since workflows' hashes rest on it."""

import re
import unicodedata
from functools import lru_cache

from arc_crm.core.canonical import fold

_MARKS_OF_QUOTATION = re.compile("['\"`\u00b4\u02bb\u02bc\u2018-\u201f\u2032\u00ab\u00bb]")
_BEYOND_ASCII = re.compile("[^\x00-\x7f]")
_WITH_A_STROKE = re.compile("LATIN SMALL LETTER (?:DOTLESS )?([A-Z])(?: WITH .*)?")
_OWN_LETTERS = {"æ": "ae", "œ": "oe", "þ": "th", "ð": "d"}


def loose(text: str) -> str:
    """The folded text without accents, apostrophes or quotes, and with one kind of dash. Each script stays itself."""
    if text.isascii():
        return fold(text.replace("'", "").replace('"', "").replace("`", ""))
    return _BEYOND_ASCII.sub(lambda found: _bare(found[0]), fold(_MARKS_OF_QUOTATION.sub("", text)))


@lru_cache(4096)
def _bare(character: str) -> str:
    """A folded character without its accents."""
    if unicodedata.category(character) == "Pd" or character == "\N{MINUS SIGN}":
        return "-"
    # The marks of other blocks, such as Japanese voicing, make another letter.
    bare = unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", character)))
    # Letters such as ø and ł don't decompose, but their names say what they are made from.
    if len(bare) == 1 and (named := _WITH_A_STROKE.fullmatch(unicodedata.name(bare, ""))):
        return named[1].lower()
    return _OWN_LETTERS.get(bare, bare)
