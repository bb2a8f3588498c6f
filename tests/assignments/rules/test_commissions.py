"""Commission, worked out from the handbook. A result is what the deal's present owner earns, and what another does."""

from dataclasses import replace
from datetime import date

import pytest

from arc_crm.assignments.history.facts import FIRM
from arc_crm.assignments.history.firm import Colleague
from arc_crm.assignments.jobs.commissions import rules as house
from arc_crm.assignments.jobs.commissions.facts import (
    Cancelled,
    CommissionFigures,
    Countersigned,
    LikeAnother,
    RateChanged,
    Reassigned,
    Split,
    WonDeal,
)
from tests.assignments.rules.by_hand import (
    ACME,
    ADMIN,
    BUYER,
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
    house.QUARTER_BY: "signature",
    house.DEALS_THAT_EARN: "all",
    house.EARNED_BY: "owner at the close",
    house.SPLIT_IN: "mail",
    house.SPLIT_FROM: "director",
    house.NEW_RATE: "from its date",
    house.CANCELLED_BY: "anyone",
    house.CLAWBACK: "whole",
}
FIGURES = CommissionFigures(FIRM, date(2027, 1, 1), date(2027, 3, 31), 8, 14, 45, 400_000, LEAD)
OWNER, OTHER = Colleague("EMP-1", MANAGER), Colleague("EMP-2", OTHER_MANAGER)
# 8% of 5,000.00 is 400.00.
DEAL = WonDeal("DEAL-1", ACME, "report pack", 500_000, DAY, OWNER, "PAP-1")
PLAIN, NOTHING = (40_000, 0), (0, 0)
LATER = date(2027, 3, 22)


def deal(**changes):
    return replace(DEAL, **changes), "EMP-1"


def signed(closed_on, signed_on):
    return [deal(closed_on=closed_on), Countersigned("DEAL-1", signed_on)]


def split(author=DIRECTOR, place="mail", settled=True):
    return Split("DEAL-1", author, place, LATER, settled, OTHER, 30, client_id=CLIENT, to=OTHER_MANAGER), "EMP-2"


def reassigned(day):
    return Reassigned("DEAL-1", OTHER, day), "EMP-2"


def rate(about="EMP-1", since=DAY, author=DIRECTOR, settled=True):
    return RateChanged(about, author, "#announcements", date(2027, 1, 25), settled, 11, since)


def cancelled(sender=ADMIN, day=LATER, settled=True):
    return Cancelled("DEAL-1", sender.person, "mail", day, settled, client_id=CLIENT, to=LEAD)


CASES = [
    Case(house.QUARTER_BY, signed(date(2027, 3, 25), date(2027, 4, 1)), {"signature": NOTHING, "close date": PLAIN}),
    Case(house.QUARTER_BY, signed(date(2026, 12, 22), date(2027, 1, 1)), {"signature": PLAIN, "close date": NOTHING}),
    # 8% of 3,500.00 is 280.00, and the least is 4,000.00, of which 8% is 320.00.
    Case(
        house.DEALS_THAT_EARN,
        [deal(amount=350_000)],
        {"all": (28_000, 0), "large": NOTHING, "not training": (28_000, 0)},
    ),
    Case(
        house.DEALS_THAT_EARN,
        [deal(amount=400_000, project="training package")],
        {"all": (32_000, 0), "large": (32_000, 0), "not training": NOTHING},
    ),
    Case(house.EARNED_BY, [reassigned(date(2027, 3, 9))], {"owner at the close": (0, 40_000), "owner today": PLAIN}),
    # 30% of 400.00 is 120.00, which leaves 280.00.
    Case(house.SPLIT_IN, [split()], {"mail": (28_000, 12_000), "#sales": PLAIN}),
    Case(house.SPLIT_IN, [split(place="#sales")], {"mail": PLAIN, "#sales": (28_000, 12_000)}),
    Case(house.SPLIT_FROM, [split(LEAD)], {"director": PLAIN, "director or lead": (28_000, 12_000)}),
    # The rate is from 1 March. Of two deals, one closed on that day and one in January: 11% is 550.00, 8% is 400.00.
    Case(
        house.NEW_RATE,
        [rate(), deal(about="DEAL-2", paper_id="PAP-2", closed_on=date(2027, 1, 12))],
        {"from its date": (95_000, 0), "whole quarter": (110_000, 0), "next quarter": (80_000, 0)},
    ),
    Case(house.CANCELLED_BY, [cancelled(ADMIN)], {"anyone": NOTHING, "signatory or buyer": PLAIN}),
    Case(house.CANCELLED_BY, [cancelled(BUYER)], {"anyone": NOTHING, "signatory or buyer": NOTHING}),
    Case(house.CANCELLED_BY, [cancelled(SIGNATORY)], {"anyone": NOTHING, "signatory or buyer": NOTHING}),
    # Half of 280.00, and half of 120.00.
    Case(house.CLAWBACK, [cancelled(), split()], {"whole": NOTHING, "half": (14_000, 6_000)}),
]


def check(facts, rules, expected):
    for staff_id, amount in zip(("EMP-1", "EMP-2"), expected, strict=True):
        due = [{"staff_id": staff_id, "amount_minor": amount}] if amount else []
        assert decide("commissions", staff_id, USUAL | rules, (FIGURES, OWNER, OTHER, deal()), facts) == due


@each_option(CASES)
def test_a_house_rule(facts, rules, expected):
    check(facts, rules, expected)


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ([], PLAIN),
        (signed(date(2027, 3, 25), date(2027, 3, 31)), PLAIN),
        (signed(date(2026, 12, 22), date(2026, 12, 31)), NOTHING),
        ([deal(closed_on=date(2026, 12, 1))], NOTHING),
        ([reassigned(date(2027, 2, 9))], PLAIN),
        ([split(settled=False)], PLAIN),
        # 11% is 550.00, and 30% of that is 165.00. A share is of what the deal earns at its owner's rate.
        ([rate()], (55_000, 0)),
        ([rate(), split()], (38_500, 16_500)),
        ([rate("EMP-2"), split()], (28_000, 12_000)),
        ([rate("EMP-2"), reassigned(date(2027, 3, 9))], (0, 55_000)),
        ([rate(since=date(2027, 3, 2))], PLAIN),
        ([rate(author=LEAD)], PLAIN),
        ([rate(settled=False)], PLAIN),
        # The 45th day is 15 April.
        ([cancelled(day=date(2027, 4, 15))], NOTHING),
        ([cancelled(day=date(2027, 4, 16))], PLAIN),
        ([cancelled(settled=False)], PLAIN),
        ([deal(about="DEAL-2"), LikeAnother("DEAL-2", DEAL, True)], PLAIN),
        ([deal(about="DEAL-2", paper_id="PAP-2"), LikeAnother("DEAL-2", DEAL, False)], (80_000, 0)),
    ],
)
def test_a_commission(facts, expected):
    check(facts, {}, expected)
