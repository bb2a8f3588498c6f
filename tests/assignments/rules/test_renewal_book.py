"""Renewals, worked out from the handbook. The contract is for 100 seats at 404.00, and ends on 31 May."""

from dataclasses import replace
from datetime import date

import pytest

from arc_crm.assignments.history.contracts import Contract, SeatsAdded
from arc_crm.assignments.history.facts import FIRM
from arc_crm.assignments.history.firm import Product
from arc_crm.assignments.jobs.renewal_book import rules as house
from arc_crm.assignments.jobs.renewal_book.facts import (
    Concession,
    EndMoved,
    NewBuyer,
    Notice,
    ProductWithdrawn,
    RenewalFigures,
    RenewedEarly,
    Sale,
    SeatCut,
    SeatFloor,
    SectorConcession,
    StandIn,
    UpliftCap,
    Withdrawal,
)
from tests.assignments.rules.by_hand import (
    ADMIN,
    BUYER,
    CLIENT,
    DAY,
    DIRECTOR,
    HEAD,
    LEAD,
    OTHER_LEAD,
    SIGNATORY,
    Case,
    decide,
    each_option,
)

USUAL = {
    house.NOTICE_FROM: "signatory",
    house.LATE_NOTICE: "void",
    house.CUT_FROM: "signatory",
    house.BELOW_THE_FLOOR: "raised",
    house.UPLIFT_FOR: "all",
    house.TWO_CAPS: "lower",
    house.SUCCESSOR_PRICE: "list",
    house.CONCESSION_IN: "#deal-desk",
    house.CONCESSION_FROM: "stand-in",
    house.TWO_CONCESSIONS: "larger",
}
FIGURES = RenewalFigures(FIRM, 8, 30, date(2027, 2, 1), 150, ("energy",))
DEFAULTS = (
    FIGURES,
    Product("OLD", "Old", 42_000, "NEW"),
    Product("NEW", "New", 61_200),
    Contract(CLIENT, "CTR-1", "OLD", 100, 40_400, date(2026, 6, 1), date(2027, 5, 31)),
)
LATER = date(2027, 3, 22)


def quote(price=43_632, **differences):
    """By default, 404.00 plus the usual 8%, which is above the list price."""
    plain = {"contract_id": "CTR-1", "sku": "OLD", "seats": 100, "starts_on": "2027-06-01", "contact_id": "CON-1"}
    return [plain | {"unit_price_minor": price} | differences]


def letter(kind, *details, sender=SIGNATORY, day=DAY, settled=True):
    return kind(CLIENT, sender.person, "mail", day, settled, *details)


def clause(kind, *details, settled=True):
    paper = "order form" if kind in (UpliftCap, SeatFloor) else "amendment"
    return kind(CLIENT, SIGNATORY.person, paper, date(2027, 1, 11), settled, *details)


def group_cap(percent=2, settled=True):
    return UpliftCap("GRP-1", DIRECTOR, "group agreement", date(2027, 2, 1), settled, percent)


def concession(percent, author=DIRECTOR, place="#deal-desk", day=DAY, settled=True):
    return Concession(CLIENT, author, place, day, settled, percent)


def for_the_sector(percent=5, author=DIRECTOR, sector="food", settled=True):
    return SectorConcession(sector, author, "#announcements", DAY, settled, percent)


def stand_in(last=DAY, settled=True):
    return StandIn(FIRM, DIRECTOR, "#announcements", date(2027, 2, 10), settled, LEAD, date(2027, 2, 15), last)


def withdrawn(settled=True):
    return ProductWithdrawn("OLD", HEAD, "#announcements", DAY, settled, "NEW")


PLAIN, NO_UPLIFT, CUT = quote(), quote(40_400), quote(seats=60)
DECLINED = [{"contract_id": "CTR-1", "reason": "notice_given"}]
# 404.00 plus 2%, and plus 3%.
PLUS_2, PLUS_3 = quote(41_208), quote(41_612)
# 436.32 less 3% is 423.2304, less 5% is 414.504, less 7% is 405.7776, and less 9% is 397.0512.
LESS_3, LESS_5, LESS_7, LESS_9 = quote(42_323), quote(41_450), quote(40_577), quote(39_705)

CASES = [
    Case(house.NOTICE_FROM, [letter(Notice, sender=BUYER)], {"signatory": PLAIN, "signatory or buyer": DECLINED}),
    Case(house.NOTICE_FROM, [letter(Notice, sender=ADMIN)], {"signatory": PLAIN, "signatory or buyer": PLAIN}),
    Case(
        house.NOTICE_FROM,
        [letter(Notice), letter(Withdrawal, sender=BUYER, day=LATER)],
        {"signatory": DECLINED, "signatory or buyer": PLAIN},
    ),
    # 1 May is 30 days before the end, and 2 May is 29.
    Case(house.LATE_NOTICE, [letter(Notice, day=date(2027, 5, 2))], {"void": PLAIN, "counts": DECLINED}),
    Case(house.LATE_NOTICE, [letter(Notice, day=date(2027, 5, 1))], {"void": DECLINED, "counts": DECLINED}),
    Case(
        house.CUT_FROM,
        [letter(SeatCut, 60, sender=BUYER)],
        {"signatory": PLAIN, "signatory or buyer": CUT, "anyone": CUT},
    ),
    Case(
        house.CUT_FROM,
        [letter(SeatCut, 60, sender=ADMIN)],
        {"signatory": PLAIN, "signatory or buyer": PLAIN, "anyone": CUT},
    ),
    Case(
        house.BELOW_THE_FLOOR,
        [clause(SeatFloor, 80), clause(SeatsAdded, 120), letter(SeatCut, 60)],
        {"raised": quote(seats=80), "void": quote(seats=120)},
    ),
    Case(house.BELOW_THE_FLOOR, [clause(SeatFloor, 60), letter(SeatCut, 60)], {"raised": CUT, "void": CUT}),
    Case(
        house.UPLIFT_FOR,
        [replace(FIGURES, large_seats=100)],
        {"all": PLAIN, "small": NO_UPLIFT, "other sectors": PLAIN},
    ),
    # An amendment takes it past 150 seats, but the CRM still has 100.
    Case(
        house.UPLIFT_FOR,
        [replace(FIGURES, spared_sectors=("food",)), clause(SeatsAdded, 160)],
        {"all": quote(seats=160), "small": quote(seats=160), "other sectors": quote(40_400, seats=160)},
    ),
    # A cap is no reason to raise the price of a client that is spared.
    Case(
        house.UPLIFT_FOR,
        [replace(FIGURES, large_seats=100), clause(UpliftCap, 3)],
        {"all": PLUS_3, "small": NO_UPLIFT, "other sectors": PLUS_3},
    ),
    Case(
        house.TWO_CAPS, [clause(UpliftCap, 3), group_cap(2)], {"lower": PLUS_2, "order form": PLUS_3, "group": PLUS_2}
    ),
    Case(
        house.TWO_CAPS, [clause(UpliftCap, 2), group_cap(3)], {"lower": PLUS_2, "order form": PLUS_2, "group": PLUS_3}
    ),
    # The list price of 612.00 less 5% is 581.40. The capped 412.08 less 5% is 391.476.
    Case(
        house.SUCCESSOR_PRICE,
        [withdrawn(), group_cap(), for_the_sector()],
        {"list": quote(58_140, sku="NEW"), "carried over": quote(39_147, sku="NEW")},
    ),
    Case(house.CONCESSION_IN, [concession(7, place="#deal-desk")], {"#deal-desk": LESS_7, "mail": PLAIN}),
    Case(house.CONCESSION_IN, [concession(7, place="mail")], {"#deal-desk": PLAIN, "mail": LESS_7}),
    Case(
        house.CONCESSION_FROM,
        [stand_in(), concession(7, LEAD)],
        {"director": PLAIN, "stand-in": LESS_7, "director or lead": LESS_7},
    ),
    Case(
        house.CONCESSION_FROM,
        [stand_in(), concession(7, OTHER_LEAD)],
        {"director": PLAIN, "stand-in": PLAIN, "director or lead": LESS_7},
    ),
    Case(
        house.CONCESSION_FROM,
        [stand_in(), for_the_sector(author=LEAD)],
        {"director": PLAIN, "stand-in": LESS_5, "director or lead": LESS_5},
    ),
    Case(
        house.CONCESSION_FROM,
        [stand_in(), concession(7)],
        {"director": LESS_7, "stand-in": LESS_7, "director or lead": LESS_7},
    ),
    # 423.2304 less 5% is 402.06888.
    Case(
        house.TWO_CONCESSIONS,
        [concession(3), for_the_sector(5)],
        {"larger": LESS_5, "in turn": quote(40_206), "client's": LESS_3},
    ),
    # 405.7776 less 5% is 385.48872.
    Case(
        house.TWO_CONCESSIONS,
        [concession(7), for_the_sector(5)],
        {"larger": LESS_7, "in turn": quote(38_548), "client's": LESS_7},
    ),
]


@each_option(CASES)
def test_a_house_rule(facts, rules, expected):
    assert decide("renewal-book", CLIENT, USUAL | rules, DEFAULTS, facts) == expected


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ([], PLAIN),
        ([clause(UpliftCap, 3)], PLUS_3),
        ([group_cap()], PLUS_2),
        ([clause(UpliftCap, 3, settled=False), group_cap(settled=False)], PLAIN),
        ([group_cap(), letter(Sale, "Other", sender=BUYER)], PLAIN),
        ([group_cap(), letter(Sale, "Other", sender=BUYER, settled=False)], PLUS_2),
        ([clause(SeatsAdded, 120)], quote(seats=120)),
        ([clause(SeatsAdded, 120, settled=False)], PLAIN),
        ([clause(EndMoved, date(2027, 7, 31))], quote(starts_on="2027-08-01")),
        ([clause(EndMoved, date(2027, 7, 31), settled=False)], PLAIN),
        ([letter(SeatCut, 60)], CUT),
        ([letter(SeatCut, 60, settled=False)], PLAIN),
        ([letter(SeatCut, 60), clause(SeatFloor, 80, settled=False)], CUT),
        ([letter(NewBuyer, ADMIN, sender=BUYER)], quote(contact_id="CON-2")),
        ([letter(NewBuyer, ADMIN, settled=False)], PLAIN),
        ([concession(7), concession(9, day=LATER)], LESS_9),
        ([concession(9), concession(7, day=LATER)], LESS_7),
        ([concession(7), concession(9, day=LATER, settled=False)], LESS_7),
        ([concession(7, LEAD), stand_in(last=date(2027, 2, 28))], PLAIN),
        ([concession(7, LEAD), stand_in(settled=False)], PLAIN),
        ([for_the_sector()], LESS_5),
        ([for_the_sector(settled=False), for_the_sector(sector="energy"), for_the_sector(author=LEAD)], PLAIN),
        ([withdrawn(settled=False)], PLAIN),
        ([letter(Notice)], DECLINED),
        ([letter(Notice, settled=False)], PLAIN),
        # It would be late for 31 May, but the real end is 31 July.
        ([clause(EndMoved, date(2027, 7, 31)), letter(Notice, day=date(2027, 5, 2))], DECLINED),
        ([letter(Notice), letter(Withdrawal, day=LATER)], PLAIN),
        ([letter(Notice), letter(Withdrawal, day=LATER, settled=False)], DECLINED),
        ([letter(Notice), letter(Withdrawal, day=LATER, sender=ADMIN)], DECLINED),
        ([clause(RenewedEarly)], [{"contract_id": "CTR-1", "reason": "already_renewed"}]),
        ([clause(RenewedEarly, settled=False)], PLAIN),
    ],
)
def test_a_renewal(facts, expected):
    assert decide("renewal-book", CLIENT, USUAL, DEFAULTS, facts) == expected
