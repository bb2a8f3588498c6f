"""An event's list of attendees, as the people at its two desks left it."""

from collections.abc import Sequence
from typing import NamedTuple

from arc_crm.assignments.jobs.list_import.facts import Attendee, ImportFigures, SecondRow, badge_number
from arc_crm.authoring import Dice, History, Scribe

Cells = tuple[str | int, ...]
_NOTES = {
    "": 8,
    "vegetarian": 1,
    "arrived late": 1,
    "needs parking": 1,
    "wants the slides": 1,
    "left at lunch": 1,
    "?": 1,
}


class _SheetRow(NamedTuple):
    """A row of the sheet: an attendee and their badge, or None for a booking that got none."""

    attendee: Attendee
    badge_id: str | None


def write(history: History, scribe: Scribe, badge_ids: Sequence[str]) -> None:
    """Writes the spreadsheet of these attendees, and its badges."""
    dice, figures = scribe.dice, history.one(ImportFigures)
    lines = [_SheetRow(history.one(Attendee, badge_id), badge_id) for badge_id in badge_ids]
    for first in list(lines):
        scribe.needs(first.attendee, "files", figures.file, "content")
        for again in history.of(SecondRow, first.attendee.about):
            lines.insert(dice.between(lines.index(first) + 1, len(lines)), _SheetRow(first.attendee, again.badge_id))
            number = str(badge_number(again.badge_id)) if again.badge_id else ""
            scribe.needs(again, "files", figures.file, "content", number)
    half = (len(lines) + 1) // 2
    tables = {"Morning desk": _morning(dice, lines[:half])}
    if lines[half:]:
        tables["PM (from the sign-in tablet)"] = _afternoon(dice, lines[half:])
    badges = [line.badge_id for line in lines if line.badge_id]
    footer = f"Badges handed out: {len(badges)}. Lanyards are in the blue box!!"
    scribe.spreadsheet(figures.file, f"{figures.event}: who came", figures.held_on, tables, footer)
    for badge_id in badges:
        scribe.row(None, "badges", badge_id=badge_id, asset_id=figures.file)


def _morning(dice: Dice, lines: Sequence[_SheetRow]) -> list[Cells]:
    """The morning desk's table, with names in several forms and some blank rows."""
    rows: list[Cells] = []
    for line in lines:
        person = line.attendee.person
        name = dice.pick((person.name, person.name, f"{person.last}, {person.first}", f" {person.name.upper()}"))
        rows.append(
            (_badge(dice, line), name, _company(dice, line), person.title, _email(dice, line), _note(dice, line))
        )
        if dice.chance(0.15):
            rows.append(("",) * 6)
    return [("Badge #", "Name", "Company", "Job title", "E-mail ", "Notes"), *rows]


def _afternoon(dice: Dice, lines: Sequence[_SheetRow]) -> list[Cells]:
    """The afternoon's table, from the tablet, which has other columns in another order."""
    rows: list[Cells] = []
    for line in lines:
        person = line.attendee.person
        names = (person.last.lower(), person.first.lower()) if dice.chance(0.3) else (person.last, person.first)
        rows.append((*names, _email(dice, line), _company(dice, line), person.title, _badge(dice, line)))
    return [("surname", "first", "email address", "org", "role", "badge no"), *rows]


def _badge(dice: Dice, line: _SheetRow) -> str | int:
    if line.badge_id is None:
        return dice.pick(("", "n/a", "no show"))
    number = badge_number(line.badge_id)
    spellings: Cells = (number, number, number, f"{number} ", f"No. {number}")
    return dice.pick(spellings)


def _company(dice: Dice, line: _SheetRow) -> str:
    name = line.attendee.company
    return dice.pick((name, name, name.upper(), name.lower(), f"{name}  ", name.rpartition(" ")[0]))


def _email(dice: Dice, line: _SheetRow) -> str:
    address = line.attendee.person.email
    return dice.pick((address, address, address.title(), f" {address}"))


def _note(dice: Dice, line: _SheetRow) -> str:
    return dice.weighted(_NOTES) if line.badge_id else "booked online"
