"""A note's `Label: value` lines, read as people and models lay them out."""

import re

from arc_crm.workflows.hubscore.facts import (
    BRACKETED,
    LONGEST_VALUE,
    as_part_of_value,
    is_of_kind,
    plain,
    states,
    words,
)
from arc_crm.workflows.hubscore.key import NoteFact

_ESCAPED_BREAK = re.compile(r"(?<!\\)\\+[rn]")
"""A line break that was escaped once too often, on its way through a shell or JSON."""
_BULLET = re.compile(r"(?:[-+•·▪◦‣>#]+ ?|[0-9]{1,2}[.)] |\[x\] )*")
_EMPHASIS = re.compile(r"(?<![^\W_])_+|(?<!_)_+(?![^\W_])|\\(?=[_$.-])")
_ROW_WITH_COLON = re.compile(r"\|?([^|:]+): ?\|?([^|]*)\|?")
_OTHER_SEPARATOR = re.compile(r" - |=|\|")
_DOUBT = re.compile(
    r"(?:\b(?:or|not|maybe|perhaps|possibly|probably|likely|about|roughly|approx(?:imate(?:ly)?)?|estimated?|guess"
    r"|unsure|uncertain|unconfirmed|alt(?:ernative(?:ly)?)?|actual(?:ly)?|correct(?:ed|ion)?|final)\b|[ ,.?~])+"
)
"""Words that cast doubt on a value or offer another, and so name no other thing."""
_SECOND_THOUGHT = re.compile(
    r"revis(?:ed|ion)|updated?|amend(?:ed|ment)|adjusted|recalculated|edit(?:ed)?|new(?:est)?|latest|real(?:ly)?|true"
    r"|right|confirmed|verified|instead|rather|should|could|might|may|think|believe|best|possible|tentative"
    r"|provisional|unverified|tbc|tbd|oops|sorry|again"
)
"""More words that may offer another value. Unlike those of doubt, they do no harm to a right one, or to a remark."""
_FILLER = re.compile(r"\b(?:i|my|it|is|be|as|the|an?|in|this|value|figure|number|one|fact)\b|[,;:!'-]")

_Lines = dict[str, list[tuple[bool, str | None, str]]]
"""By label in its normal form: whether the line has a colon, what the label has in brackets, and the value."""


class NoteLines:
    """A note's text, parsed so that a fact's values can be looked up by its label."""

    def __init__(self, content: str) -> None:
        unescaped = _ESCAPED_BREAK.sub("\n", content) if "\\" in content else content
        self._lines = _read(unescaped)
        # What looks like an escaped break may be mere text, as in a path or a quotation.
        self._as_written = _read(content) if unescaped != content else None

    def values_for(self, fact: NoteFact) -> list[str]:
        """The values that the note gives under the fact's label."""
        if self._as_written:
            values = _values(self._as_written, fact)
            if values and all(states(fact, value) for value in values):
                return values
        return _values(self._lines, fact)


def _read(content: str) -> _Lines:
    """Finds the lines that give a label and a value, whatever their bullets, emphasis or table markup."""
    lines: _Lines = {}
    for raw in plain(content).splitlines():
        line = " ".join((_EMPHASIS.sub("", raw) if "_" in raw or "\\" in raw else raw).split())
        line = _BULLET.sub("", line, count=1)
        if "|" in line and (row := _ROW_WITH_COLON.fullmatch(line)):
            _add(lines, True, row[1], row[2])
        elif ":" in line:
            _add(lines, True, *line.split(":", 1))
        elif len(parts := _OTHER_SEPARATOR.split(line.strip("| "), maxsplit=1)) == 2:
            _add(lines, False, *parts)
    return lines


def _add(lines: _Lines, has_colon: bool, label: str, value: str) -> None:
    """Files the value under its label. What the label has in brackets is kept apart, as the remark."""
    remark = None
    if "(" in label and len(label) <= LONGEST_VALUE and (bracketed := BRACKETED.fullmatch(label.strip())):
        label, remark = bracketed[1], bracketed[2].strip(' "')
    # A label with no value is a heading.
    if value := value.strip():
        lines.setdefault(_normal_label(label), []).append((has_colon, remark, value))


def _normal_label(label: str) -> str:
    return words(label.casefold().strip(' "')).removesuffix(" id")


def _values(lines: _Lines, fact: NoteFact) -> list[str]:
    """The values under the fact's label, each with any remark of the label that bears on it."""
    by_colon: list[str] = []
    by_other: list[str] = []
    for has_colon, remark, value in lines.get(_normal_label(fact.label), ()):
        found = by_colon if has_colon else by_other
        if remark is None:
            found.append(value)
        elif (part := as_part_of_value(fact, remark)) is not None:
            found.append(f"{value} ({part})")
        elif _DOUBT.fullmatch(remark) or states(fact, f"{value} ({remark})") or _is_second_value(fact, remark, value):
            found.append(f"{value} ({remark})")
        # Any other words in the brackets make it another label, as in `Amount (before discount)`.
    # Prose uses dashes too, so a line without a colon counts only where there is none with one.
    return by_colon or by_other


def _is_second_value(fact: NoteFact, remark: str, value: str) -> bool:
    """Whether the brackets only doubt or revise the fact, as in `(my best guess, in USD)`, and its value is a rival."""
    rest, is_marked = [], False
    for word in _FILLER.sub(" ", remark).split():
        if _DOUBT.fullmatch(word) or _SECOND_THOUGHT.fullmatch(word.rstrip(".?")):
            is_marked = True
        elif word not in _normal_label(fact.label).split():
            rest.append(word)
    unit = as_part_of_value(fact, " ".join(rest)) if rest else ""
    if not is_marked or unit is None or not is_of_kind(fact, value):
        return False
    return not states(fact, f"{value} ({unit})" if unit else value)
