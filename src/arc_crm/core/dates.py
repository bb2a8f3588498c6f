"""Dates as people write them, in English whatever the locale."""

import re
from datetime import date

MONTHS = (
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
)  # fmt: skip
_MONTH_NUMBERS = {
    spelling.lower(): number for number, name in enumerate(MONTHS, start=1) for spelling in (name, name[:3])
} | {"sept": 9}

_DAY = r"(?P<day>[0-9]{1,2})(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>[0-9]{4})"
_MIDNIGHT = r"(?:[t ]00:00(?::00(?:\.0+)?)?(?:z|\+00:00)?)?"
_SPELLINGS = (
    re.compile(rf"{_YEAR}[-/](?P<month>[0-9]{{1,2}})[-/](?P<day>[0-9]{{1,2}}){_MIDNIGHT}"),
    re.compile(rf"{_DAY} (?P<month>[a-z]+)\.?,? {_YEAR}"),
    re.compile(rf"(?P<month>[a-z]+)\.? {_DAY},? {_YEAR}"),
)


def read_date(text: str) -> date | None:
    """Parses a date as people write it. None unless the text is one real date that can be read in only one way."""
    text = " ".join(text.lower().split())
    for spelling in _SPELLINGS:
        if found := spelling.fullmatch(text):
            # An unknown name becomes month 0, which `date` refuses.
            month = int(found["month"]) if found["month"].isdigit() else _MONTH_NUMBERS.get(found["month"], 0)
            try:
                return date(int(found["year"]), month, int(found["day"]))
            except ValueError:
                return None
    return None


def spell_date(day: date | str) -> str:
    """The date in words, as in `3 March 2026`."""
    day = date.fromisoformat(day) if isinstance(day, str) else day
    return f"{day.day} {MONTHS[day.month - 1]} {day.year}"


def add_months(day: date, months: int) -> date:
    """The same day of the month, so many months later. Only for a day that every month has."""
    years, month = divmod(day.month - 1 + months, 12)
    return day.replace(year=day.year + years, month=month + 1)
