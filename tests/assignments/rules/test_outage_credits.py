"""Outage credits, worked out from the handbook. A result is the amount of the credit, or 0 for none."""

from datetime import date

import pytest

from arc_crm.assignments.history.contracts import Contract, SeatsAdded
from arc_crm.assignments.history.facts import FIRM
from arc_crm.assignments.history.ledger import CreditNote
from arc_crm.assignments.jobs.outage_credits import rules as house
from arc_crm.assignments.jobs.outage_credits.facts import (
    BetterLevel,
    ClusterMove,
    DownLonger,
    EndCorrected,
    HandCredit,
    Hosting,
    Imported,
    Outage,
    OutageFigures,
    Waiver,
)
from tests.assignments.rules.by_hand import (
    ADMIN,
    BUYER,
    CLIENT,
    CONTROLLER,
    DAY,
    ENGINEER,
    HEAD,
    SIGNATORY,
    Case,
    decide,
    each_option,
)

USUAL = {
    house.PART_HOURS: "down",
    house.FIRST_HOUR: "counts",
    house.LATER_END_IN: "support ticket",
    house.FEES: "as signed",
    house.EARLIER_CREDITS: "use the cap",
    house.BY_HAND: "taken off",
    house.ROUNDING: "down to a minor unit",
    house.WAIVER_FROM: "signatory",
}
BEFORE, AFTER = date(2027, 2, 1), date(2027, 4, 1)


def contract(unit_price=12_000):
    return Contract(CLIENT, "CTR-1", "OLD", 100, unit_price, date(2026, 6, 1), date(2027, 5, 31))


def on(cluster="north-1", value=1_200_000):
    return Hosting(CLIENT, cluster, value)


def moved(day=AFTER, settled=True):
    return ClusterMove(CLIENT, ENGINEER, "support ticket", day, settled)


def corrected(ended=680, settled=True):
    return EndCorrected("north-1", HEAD, "#support", AFTER, settled, ended)


def longer(place="support ticket", settled=True):
    return DownLonger(CLIENT, ENGINEER, place, AFTER, settled, 1030)


def better(percent=7, settled=True):
    return BetterLevel(CLIENT, SIGNATORY.person, "amendment", BEFORE, settled, percent)


def seats_added(day=BEFORE, settled=True):
    return SeatsAdded(CLIENT, SIGNATORY.person, "amendment", day, settled, 150)


def by_hand(amount=1_500, settled=True):
    return HandCredit(CLIENT, CONTROLLER, "mail", AFTER, settled, amount)


def waiver(sender, settled=True):
    return Waiver(CLIENT, sender.person, "mail", AFTER, settled, to=CONTROLLER)


# From 8:00 to 12:30. A month is 1,000.00 and an hour earns 3% of it, 30.00, so four whole hours earn 120.00.
OUTAGE = Outage(FIRM, DAY, 480, 750, ("north-1", "south-2"))
FIGURES = OutageFigures(FIRM, 3, "INC-1")
DEFAULTS = (FIGURES, OUTAGE, contract(), on())
EARLIER_CREDIT = CreditNote(CLIENT, "service", BEFORE, 95_000)

CASES = [
    # A month is 1,003.70, and four hours earn 12% of it, which is 120.444.
    Case(
        house.ROUNDING,
        [on(value=1_204_440)],
        {"down to a minor unit": 12_044, "down to a whole unit": 12_000, "up to a whole unit": 12_100},
    ),
    Case(house.ROUNDING, [], dict.fromkeys(house.ROUNDING.options, 12_000)),
    # 4:30 is four hours or five, 3:29 is three or four, and 3:00 is three.
    Case(house.PART_HOURS, [], {"down": 12_000, "up": 15_000, "nearest": 15_000}),
    Case(house.PART_HOURS, [corrected(689)], {"down": 9_000, "up": 12_000, "nearest": 9_000}),
    Case(house.PART_HOURS, [corrected(660)], {"down": 9_000, "up": 9_000, "nearest": 9_000}),
    Case(house.FIRST_HOUR, [], {"counts": 12_000, "free": 9_000}),
    # Back at 17:10 makes nine hours.
    Case(house.LATER_END_IN, [longer("support ticket")], {"support ticket": 27_000, "mail": 12_000}),
    Case(house.LATER_END_IN, [longer("mail")], {"support ticket": 12_000, "mail": 27_000}),
    # 150 seats at 120.00 make a month of 1,500.00, and 12% of that is 180.00.
    Case(house.FEES, [seats_added()], {"as signed": 12_000, "as amended": 18_000}),
    Case(
        house.FEES,
        [on(value=100_000), Imported(CLIENT, True), seats_added()],
        {"as signed": 12_000, "as amended": 18_000},
    ),
    Case(house.FEES, [seats_added(settled=False), seats_added(AFTER)], {"as signed": 12_000, "as amended": 12_000}),
    # An amendment of the outage's own day is not from before it.
    Case(house.FEES, [seats_added(DAY)], {"as signed": 12_000, "as amended": 12_000}),
    # 950.00 of the cap of 1,000.00 is used.
    Case(house.EARLIER_CREDITS, [EARLIER_CREDIT], {"use the cap": 5_000, "ignored": 12_000}),
    # 120.00 less 15.00.
    Case(house.BY_HAND, [by_hand()], {"taken off": 10_500, "final": 0, "on top": 12_000}),
    Case(house.WAIVER_FROM, [waiver(BUYER)], {"signatory": 12_000, "signatory or buyer": 0}),
    Case(house.WAIVER_FROM, [waiver(SIGNATORY)], {"signatory": 0, "signatory or buyer": 0}),
    Case(house.WAIVER_FROM, [waiver(ADMIN)], {"signatory": 12_000, "signatory or buyer": 12_000}),
]


def check(facts, rules, amount):
    due = [{"client_id": CLIENT, "incident_id": "INC-1", "amount_minor": amount}] if amount else []
    assert decide("outage-credits", CLIENT, USUAL | rules, DEFAULTS, facts) == due


@each_option(CASES)
def test_a_house_rule(facts, rules, expected):
    check(facts, rules, expected)


@pytest.mark.parametrize(
    ("facts", "amount"),
    [
        ([], 12_000),
        ([on("north-2")], 0),
        ([on("north-2"), moved()], 12_000),
        ([on("south-2"), moved()], 0),
        ([on("north-2"), moved(settled=False)], 0),
        ([moved(BEFORE)], 12_000),
        # Back at 11:20 makes three hours, at 14:10 six, and at 17:10 nine.
        ([corrected()], 9_000),
        ([corrected(850)], 18_000),
        ([corrected(settled=False)], 12_000),
        ([on("south-2"), corrected()], 12_000),
        ([on("north-2"), corrected(), moved()], 9_000),
        ([corrected(), longer()], 27_000),
        ([longer(settled=False)], 12_000),
        # Four hours at 7% are 28%. Nine at 12% would be 108%, which is over the cap.
        ([better()], 28_000),
        ([better(settled=False)], 12_000),
        ([better(12), longer()], 100_000),
        ([on(value=100_000), Imported(CLIENT, True)], 12_000),
        ([Imported(CLIENT, False)], 12_000),
        ([CreditNote(CLIENT, "billing_error", BEFORE, 95_000), CreditNote(CLIENT, "goodwill", BEFORE, 95_000)], 12_000),
        ([by_hand(settled=False)], 12_000),
        # The cap leaves 50.00, and the credit by hand comes off that.
        ([EARLIER_CREDIT, by_hand()], 3_500),
        ([EARLIER_CREDIT, by_hand(6_000)], 0),
        ([waiver(SIGNATORY, settled=False)], 12_000),
        # A month is 83.3333, and 12% of that is 10.00 exactly. Rounding the month first would give 9.99.
        ([contract(1_000), on(value=100_000)], 1_000),
    ],
)
def test_a_credit(facts, amount):
    check(facts, {}, amount)
