"""Loading a list, worked out from the handbook. The row has badge 7, and a team lead owns the prospects."""

from dataclasses import replace
from datetime import date

import pytest

from arc_crm.assignments.history.clients import Contact, OptOut
from arc_crm.assignments.history.facts import FIRM
from arc_crm.assignments.history.names import Person
from arc_crm.assignments.jobs.list_import import rules as house
from arc_crm.assignments.jobs.list_import.facts import (
    Attendee,
    ImportFigures,
    Listed,
    NewEmployer,
    NewSurname,
    OldName,
    Resembles,
    SecondRow,
    StandingOrder,
    WorksAt,
)
from tests.assignments.rules.by_hand import (
    ACME,
    ADMIN,
    ANALYST,
    CLIENT,
    DAY,
    DIRECTOR,
    LEAD,
    MANAGER,
    OTHER_MANAGER,
    SIGNATORY,
    Case,
    decide,
    each_option,
)

USUAL = {
    house.OTHER_SPELLINGS: "match",
    house.FORMER_NAME: "counts",
    house.MOVERS: "match",
    house.RENAMED: "match",
    house.NEW_CONTACTS: "the client's owner",
    house.OPT_OUT_COVERS: "the writer",
    house.OLD_OPT_OUTS: "stand",
    house.TWO_BADGES: "lower",
}
ROW, CONSENT_FROM = "BDG-7", date(2027, 2, 1)
FIGURES = ImportFigures(FIRM, LEAD, CONSENT_FROM, "York Roadshow", date(2027, 4, 20), "FILE-1")
JOANNA = Contact(CLIENT, "CON-8", Person("Joanna Reed", "Site Manager", "joanna.reed@acme.example"), "user")
NAMESAKE = Contact(CLIENT, "CON-9", Person("Joanna Reed", "Finance Manager", "joanna.reed2@acme.example"), "user")


def row(name, company="Acme Ltd", title=""):
    attendee = Attendee(ROW, Person(name, title, "me100@postbox.example"), company)
    return [attendee, WorksAt(ROW, ACME)] if company == ACME.name else [attendee]


def renamed(settled=True):
    return [*row("Joanna Hale"), NewSurname(ROW, JOANNA.person, "mail", DAY, settled, "Hale", client_id=CLIENT)]


def moved(settled=True):
    letter = NewEmployer(ROW, JOANNA.person, "mail", DAY, settled, "Other", client_id=CLIENT)
    return [*row("Joanna Reed", "Other Ltd"), letter]


def opted_out(sender=JOANNA, day=DAY, settled=True):
    return OptOut(CLIENT, sender.person, "mail", day, settled)


def order(sector="food", author=DIRECTOR, settled=True):
    return StandingOrder(sector, author, "#announcements", DAY, settled, OTHER_MANAGER)


def added(owner, **client):
    return [{"badge": 7, "owner": owner.name, **client}]


KNOWN, STRANGER = [*row("Joanna Reed"), Listed(ROW, JOANNA)], row("Sam Stone")
NICKNAME, ELSEWHERE = [*row("Jo Reed"), Resembles(ROW, JOANNA, True)], row("Sam Stone", "Other Ltd")
NAMESAKES = [
    NAMESAKE,
    *row("Joanna Reed", title="Finance Manager"),
    Listed(ROW, JOANNA),
    Resembles(ROW, NAMESAKE, True),
]
FORMERLY = [*row("Sam Stone", "Oldname Ltd"), OldName(ROW, ACME, True)]
KNOWN_FORMERLY = [*row("Joanna Reed", "Oldname Ltd"), OldName(ROW, ACME, True), Resembles(ROW, JOANNA, True)]

PROSPECT, NEWCOMER = added(LEAD), added(MANAGER, client_id=CLIENT)
BY_ORDER, FOR_CHECKING = added(OTHER_MANAGER, client_id=CLIENT), [{"badge": 7, "owner": "Operations"}]
MATCHED, SKIPPED = [{"badge": 7, "contact_id": "CON-8"}], [{"badge": 7, "reason": "opted_out"}]
THE_NAMESAKE = [{"badge": 7, "contact_id": "CON-9"}]

CASES = [
    Case(house.OTHER_SPELLINGS, NICKNAME, {"match": MATCHED, "another person": NEWCOMER, "checked": FOR_CHECKING}),
    # Another person "in every way" has not opted out.
    Case(
        house.OTHER_SPELLINGS,
        [*NICKNAME, opted_out()],
        {"match": SKIPPED, "another person": NEWCOMER, "checked": SKIPPED},
    ),
    # A namesake is spelt the same, so the job title decides either way.
    Case(house.OTHER_SPELLINGS, NAMESAKES, dict.fromkeys(house.OTHER_SPELLINGS.options, THE_NAMESAKE)),
    Case(house.FORMER_NAME, FORMERLY, {"counts": NEWCOMER, "another firm": PROSPECT}),
    Case(house.FORMER_NAME, KNOWN_FORMERLY, {"counts": MATCHED, "another firm": PROSPECT}),
    Case(house.RENAMED, renamed(), {"match": MATCHED, "checked": FOR_CHECKING}),
    Case(house.RENAMED, [*renamed(), order()], {"match": MATCHED, "checked": FOR_CHECKING}),
    Case(house.MOVERS, moved(), {"match": MATCHED, "add": added(MANAGER)}),
    Case(house.MOVERS, [*moved(), opted_out()], {"match": SKIPPED, "add": SKIPPED}),
    # A sector's order is for new contacts at a client, and a mover has none.
    Case(house.MOVERS, [*moved(), order()], {"match": MATCHED, "add": added(MANAGER)}),
    Case(
        house.NEW_CONTACTS,
        STRANGER,
        {
            "the client's owner": NEWCOMER,
            "the prospects' owner": added(LEAD, client_id=CLIENT),
            "the analyst": added(ANALYST, client_id=CLIENT),
        },
    ),
    Case(house.NEW_CONTACTS, [*STRANGER, order()], dict.fromkeys(house.NEW_CONTACTS.options, BY_ORDER)),
    Case(house.OPT_OUT_COVERS, [*KNOWN, opted_out(SIGNATORY)], {"the writer": MATCHED, "the client": SKIPPED}),
    Case(house.OPT_OUT_COVERS, [*STRANGER, opted_out(SIGNATORY)], {"the writer": NEWCOMER, "the client": SKIPPED}),
    Case(house.OPT_OUT_COVERS, [*FORMERLY, opted_out(SIGNATORY)], {"the writer": NEWCOMER, "the client": SKIPPED}),
    Case(house.OPT_OUT_COVERS, [*KNOWN, opted_out(ADMIN)], {"the writer": MATCHED, "the client": MATCHED}),
    # A mover's row is at another company.
    Case(house.OPT_OUT_COVERS, [*moved(), opted_out(SIGNATORY)], {"the writer": MATCHED, "the client": MATCHED}),
    Case(house.OLD_OPT_OUTS, [*KNOWN, opted_out(day=date(2027, 1, 31))], {"stand": SKIPPED, "lapse": MATCHED}),
    Case(house.OLD_OPT_OUTS, [*KNOWN, opted_out(day=CONSENT_FROM)], {"stand": SKIPPED, "lapse": SKIPPED}),
    # Badge 9 is further down the sheet.
    Case(
        house.TWO_BADGES,
        [*KNOWN, SecondRow(ROW, "BDG-9")],
        {
            "lower": [*MATCHED, {"badge": 9, "reason": "repeat"}],
            "upper": [{"badge": 7, "reason": "repeat"}, {"badge": 9, "contact_id": "CON-8"}],
        },
    ),
    Case(
        house.TWO_BADGES,
        [*KNOWN, SecondRow(ROW, "BDG-9"), opted_out()],
        {
            "lower": [*SKIPPED, {"badge": 9, "reason": "repeat"}],
            "upper": [{"badge": 7, "reason": "repeat"}, {"badge": 9, "reason": "opted_out"}],
        },
    ),
    Case(house.TWO_BADGES, [*KNOWN, SecondRow(ROW, None)], {"lower": MATCHED, "upper": MATCHED}),
]


def decided(facts, rules):
    writes = decide("list-import", ROW, USUAL | rules, [FIGURES], [JOANNA, *facts])
    return sorted(writes, key=lambda write: write["badge"])


@each_option(CASES)
def test_a_house_rule(facts, rules, expected):
    assert decided(facts, rules) == expected


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        (ELSEWHERE, PROSPECT),
        (STRANGER, NEWCOMER),
        (KNOWN, MATCHED),
        ([*row("Bea Reed"), Resembles(ROW, JOANNA, False)], NEWCOMER),
        ([*KNOWN, Resembles(ROW, replace(NAMESAKE, about="CL-2"), False)], MATCHED),
        (renamed(), MATCHED),
        (renamed(settled=False), NEWCOMER),
        (moved(settled=False), PROSPECT),
        ([*row("Sam Stone", "Oldname Motors Ltd"), OldName(ROW, ACME, False)], PROSPECT),
        ([*STRANGER, order(author=LEAD)], NEWCOMER),
        ([*STRANGER, order(settled=False)], NEWCOMER),
        ([*STRANGER, order("energy")], NEWCOMER),
        ([*renamed(), opted_out()], SKIPPED),
        ([*renamed(settled=False), opted_out()], NEWCOMER),
        ([*KNOWN, opted_out(settled=False)], MATCHED),
    ],
)
def test_a_row(facts, expected):
    assert decided(facts, {}) == expected
