"""An event's list of attendees, as the people at its two desks left it."""

from collections.abc import Sequence
from typing import NamedTuple

from arc_crm.assignments.history.attendees import (
    Attendee,
    Event,
    Listed,
    OldName,
    Resembles,
    SecondRow,
    WorksAt,
    badge_number,
)
from arc_crm.assignments.history.firm import Firm
from arc_crm.assignments.records.builder import RecordsBuilder
from arc_crm.core.canonical import Record
from arc_crm.core.dice import Dice
from arc_crm.evidence.model import Block, Cell, Grid, Heading, Paragraph, Workbook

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


def write(builder: RecordsBuilder, badge_ids: Sequence[str]) -> None:
    """Writes the spreadsheet of these attendees, with its badges and the sources of each row."""
    history, dice, event = builder.history, builder.history.dice.fork("spreadsheet"), builder.history.one(Event)
    lines = [_SheetRow(history.one(Attendee, badge_id), badge_id) for badge_id in badge_ids]
    for first in list(lines):
        for again in history.of(SecondRow, first.attendee.about):
            lines.insert(dice.between(lines.index(first) + 1, len(lines)), _SheetRow(first.attendee, again.badge_id))
    half = (len(lines) + 1) // 2
    morning, afternoon = lines[:half], lines[half:]
    blocks: list[Block] = [Heading("Morning desk"), _morning(dice, morning)]
    if afternoon:
        blocks += [Heading("PM (from the sign-in tablet)"), _afternoon(dice, afternoon)]
    badges = [line.badge_id for line in lines if line.badge_id]
    footer = Paragraph(f"Badges handed out: {len(badges)}. Lanyards are in the blue box!!")
    sheet = Workbook(history.one(Firm).name, f"{event.name}: who came", event.held_on, (*blocks, footer))

    builder.documents[event.asset_id] = sheet
    name = f"{event.name.replace(' ', '_')}_attendees_FINAL_v2.xlsx".encode("ascii", "ignore").decode()
    file = builder.add("files", event.asset_id, file_name=name, media_type=sheet.media_type, content=sheet.text)
    for badge_id in badges:
        builder.add("badges", badge_id, asset_id=event.asset_id)
    for badge_id in badge_ids:
        _note_sources(builder, file, badge_id)


def _note_sources(builder: RecordsBuilder, file: Record, badge_id: str) -> None:
    """Notes what must be seen to know who a row is: the row, and the contact or the client that it is compared with."""
    history = builder.history
    builder.tells(history.one(Attendee, badge_id), "files", file, "content")
    for again in history.of(SecondRow, badge_id):
        builder.tells(again, "files", file, "content", str(badge_number(again.badge_id)) if again.badge_id else "")
    for listed in history.of(Listed, badge_id):
        builder.tells(listed, "contacts", {"contact_id": listed.contact.contact_id}, "email")
    for like in history.of(Resembles, badge_id):
        builder.tells(like, "contacts", {"contact_id": like.contact.contact_id}, "name", like.contact.person.name)
    for works in history.of(WorksAt, badge_id):
        builder.tells(works, "clients", {"client_id": works.client.about}, "name")
    for old in history.of(OldName, badge_id):
        builder.tells(old, "clients", {"client_id": old.client.about}, "former_name", str(old.client.former_name))


def _morning(dice: Dice, lines: Sequence[_SheetRow]) -> Grid:
    """The morning desk's table, with names in several forms and some blank rows."""
    rows: list[tuple[Cell, ...]] = []
    for line in lines:
        person = line.attendee.person
        name = dice.pick((person.name, person.name, f"{person.last}, {person.first}", f" {person.name.upper()}"))
        rows.append(
            (_badge(dice, line), name, _company(dice, line), person.title, _email(dice, line), _note(dice, line))
        )
        if dice.chance(0.15):
            rows.append(("",) * 6)
    return Grid(("Badge #", "Name", "Company", "Job title", "E-mail ", "Notes"), tuple(rows))


def _afternoon(dice: Dice, lines: Sequence[_SheetRow]) -> Grid:
    """The afternoon's table, from the tablet, which has other columns in another order."""
    rows = []
    for line in lines:
        person = line.attendee.person
        names = (person.last.lower(), person.first.lower()) if dice.chance(0.3) else (person.last, person.first)
        rows.append((*names, _email(dice, line), _company(dice, line), person.title, _badge(dice, line)))
    return Grid(("surname", "first", "email address", "org", "role", "badge no"), tuple(rows))


def _badge(dice: Dice, line: _SheetRow) -> Cell:
    if line.badge_id is None:
        return dice.pick(("", "n/a", "no show"))
    number = badge_number(line.badge_id)
    spellings: tuple[Cell, ...] = (number, number, number, f"{number} ", f"No. {number}")
    return dice.pick(spellings)


def _company(dice: Dice, line: _SheetRow) -> str:
    name = line.attendee.company
    return dice.pick((name, name, name.upper(), name.lower(), f"{name}  ", name.rpartition(" ")[0]))


def _email(dice: Dice, line: _SheetRow) -> str:
    address = line.attendee.person.email
    return dice.pick((address, address, address.title(), f" {address}"))


def _note(dice: Dice, line: _SheetRow) -> str:
    return dice.weighted(_NOTES) if line.badge_id else "booked online"
