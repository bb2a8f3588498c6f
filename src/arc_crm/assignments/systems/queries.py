"""What is typed into a search box, read as the terms that a row must all have.

There is no OR, since one search for many words would find facts without reading. It is refused like any other operator,
for free, where taking it as a word would cost a read and find nothing.
"""

import re

from arc_crm.core.canonical import excerpt
from arc_crm.core.errors import ToolError
from arc_crm.world.spelling import loose

_STRAIGHT_QUOTES = str.maketrans(dict.fromkeys("\u201c\u201d\u201e\u00ab\u00bb", '"') | {0x2018: "'", 0x2019: "'"})
# An apostrophe opens a phrase only at a word's start, and closes it only at a word's end. After `-` or `:`, a quote
# stays with the word, so that `-"a b"` is seen as an operator.
_TOKEN = re.compile(r"""(?<!\w)'(?P<single>[^"]+?)'(?!\w)|"(?P<double>[^"]*)"|(?P<word>[^\s"]+(?:(?<=[-:])")?)""")
_FIELDS = "from|to|cc|subject|sender|author|owner|channel|client|client_id|in|is|has|before|after|since|until"
_OPERATOR = re.compile(
    rf"""
      (.*\)|\(*) (OR|NOT) (?![^()])         # in capitals
    | .*\|
    | \(* [-!] ([^\W\d]|["'(])              # but not a negative number
    | \(* [A-Za-z_]+ : (?!//|$)             # but not a time, a link or a label such as "Update:"
    | (?i:{_FIELDS}) :$
    """,
    re.VERBOSE,
)
_AND = ("AND", "&&")
_AROUND_A_WORD = re.compile(r"^(?:[*(<\[]|\+(?!\d))+|[*)>\],;?!]+$")


def terms_of(text: str, path: str = "query") -> list[str]:
    """The text's words and phrases, each spelt loosely and given once. Raises ToolError for an operator."""
    tokens = list(_TOKEN.finditer(text.translate(_STRAIGHT_QUOTES)))
    has_group = any("(" in (token["word"] or "") for token in tokens)
    terms = []
    for token in tokens:
        word = token["word"]
        if word and (_OPERATOR.match(word) or (has_group and word in _AND)):
            raise _unsupported("AND with brackets" if word in _AND else excerpt(word), path)
        if word in _AND and len(tokens) > 1:
            continue
        term = (_AROUND_A_WORD.sub("", word) or word) if word else (token["single"] or token["double"])
        # Any term matches inside a longer word, so a star at its edge adds nothing.
        term = term.strip("* ")
        if "*" in term and (word or "* " in term or " *" in term):
            raise _unsupported("a * that stands for the middle of a word or a phrase", path)
        terms.append(loose(term))
    return [term for term in dict.fromkeys(terms) if term]


def _unsupported(what: str, path: str) -> ToolError:
    message = (
        f'`{path}` can\'t take {what}. It takes words and "quoted phrases", and a row must have them all. '
        "It has no OR, NOT, -word or field:value. Search once for each alternative, and use the tool's other arguments "
        "as filters. To find a word that looks like an operator, put it in quotes."
    )
    return ToolError("invalid", message, path)
