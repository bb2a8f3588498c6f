"""Which values a spreadsheet cell holds exactly, and the number formats that show them as the text does."""

import re
from datetime import date, datetime
from decimal import Decimal

from arc_crm.core.errors import EvidenceError
from arc_crm.evidence.content import describe, split_lines

FIRST_DATE = date(1900, 3, 1)
"""Spreadsheets disagree about earlier dates, because Excel takes 1900 for a leap year."""
_MOST_DIGITS = 15
_MOST_CHARACTERS = 32_767
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# XLSX reads _x0041_ as "A". XlsxWriter protects such text, but not where two share an underscore.
_OVERLAPPING_ESCAPES = re.compile(r"(_x[0-9A-Fa-f]{4}){2}_")


def cell_text(text: str) -> str:
    """The text for a cell, with each line break as a newline. Raises EvidenceError if a cell can't hold it exactly."""
    if found := _NOT_XML.search(text):
        raise EvidenceError(f"An XLSX cell can't carry {describe(found[0])}.")
    if found := _OVERLAPPING_ESCAPES.search(text):
        raise EvidenceError(f"An XLSX cell can't carry {found[0]!r}, which would be read as an escape.")
    if len(text.encode("utf-16-le")) // 2 > _MOST_CHARACTERS:
        raise EvidenceError(f"An XLSX cell holds {_MOST_CHARACTERS} characters, and would cut off {text[:40]!r}...")
    return "\n".join(split_lines(text))


def number_format(number: int | Decimal) -> str:
    """The format that shows the number as it is written. Raises EvidenceError if a cell can't do that."""
    plain = re.fullmatch(r"-?(\d+)(?:\.(\d+))?", str(number))
    if not plain or (number == 0 and str(number).startswith("-")):
        raise EvidenceError(f"An XLSX cell can't show the number {number} as it is written.")
    whole, places = plain.groups("")
    if len((whole + places).lstrip("0")) > _MOST_DIGITS:
        raise EvidenceError(f"An XLSX cell holds {_MOST_DIGITS} digits, and would round {number}.")
    return "0." + "0" * len(places) if places else "0"


def date_format(day: date) -> str:
    """The format that shows the date as the text does. Raises EvidenceError if it has a time, or is too early."""
    if isinstance(day, datetime):
        raise EvidenceError(f"An XLSX date cell would drop the time from {day}.")
    if day < FIRST_DATE:
        raise EvidenceError(f"An XLSX cell can't hold {day}, which is before {FIRST_DATE}.")
    return "yyyy-mm-dd"
