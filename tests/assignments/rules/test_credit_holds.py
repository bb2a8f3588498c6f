"""Credit holds, worked out from the handbook. Today is 3 May, with 30 days to pay and 10 of grace."""

from datetime import date

import pytest

from arc_crm.assignments.history.facts import FIRM
from arc_crm.assignments.history.ledger import CreditNote, CreditStatus, Invoice
from arc_crm.assignments.jobs.credit_holds import rules as house
from arc_crm.assignments.jobs.credit_holds.facts import (
    CreditFigures,
    Dispute,
    LongerTerms,
    PaymentPlan,
    ReturnedDebit,
    UnappliedPayment,
)
from tests.assignments.rules.by_hand import (
    CLIENT,
    CONTROLLER,
    MANAGER,
    OTHER_MANAGER,
    SIGNATORY,
    Case,
    decide,
    each_option,
)

USUAL = {
    house.EXCUSED_BY: "controller",
    house.DISPUTE_IN: "billing ticket",
    house.PLAN_IN: "mail",
    house.SHORT_PAYMENT: "void",
    house.GROUP_PAYMENT: "counts",
    house.CREDIT_NOTES: "ignored",
    house.HOLD_FOR: "any",
    house.STANDING_HOLD: "left",
}
TODAY, DAY = date(2027, 5, 3), date(2027, 4, 12)
FIGURES = CreditFigures(FIRM, TODAY, 10, 1000)
# 1000 and 700 are overdue, which makes 1700.
OLD = Invoice(CLIENT, "INV-1", "", date(2027, 1, 4), 1000, None)
PAID = Invoice(CLIENT, "INV-3", "", date(2027, 2, 1), 50, date(2027, 2, 9), by_debit=True)
NEW = Invoice(CLIENT, "INV-2", "", date(2027, 3, 1), 700, None)
RELEASE = [{"client_id": CLIENT, "credit": "open"}]


def hold(overdue):
    return [{"client_id": CLIENT, "credit": "on_hold", "overdue_minor": overdue}]


def dispute(invoice=NEW, author=CONTROLLER, place="billing ticket", settled=True):
    return Dispute(CLIENT, author, place, DAY, settled, invoice)


def plan(until=TODAY, author=CONTROLLER, place="mail", settled=True):
    return PaymentPlan(CLIENT, author, place, DAY, settled, OLD, until)


def paid(amount, payer="Acme Ltd"):
    return UnappliedPayment(payer, DAY, amount)


def longer_terms(settled):
    return LongerTerms(CLIENT, SIGNATORY.person, "amendment", date(2027, 2, 15), settled, 180)


def only_in(place, overdue):
    return dict.fromkeys(("billing ticket", "mail", "call"), hold(1700)) | {place: hold(overdue)}


CASES = [
    # Excusing the 700 leaves 1000, and excusing the 1000 leaves 700.
    Case(house.EXCUSED_BY, [dispute(author=MANAGER)], {"controller": hold(1700), "controller or owner": hold(1000)}),
    Case(house.EXCUSED_BY, [plan(author=MANAGER)], {"controller": hold(1700), "controller or owner": hold(700)}),
    Case(
        house.EXCUSED_BY,
        [dispute(author=OTHER_MANAGER), plan()],
        {"controller": hold(700), "controller or owner": hold(700)},
    ),
    Case(house.DISPUTE_IN, [dispute(place="billing ticket")], only_in("billing ticket", 1000)),
    Case(house.DISPUTE_IN, [dispute(place="mail")], only_in("mail", 1000)),
    Case(house.DISPUTE_IN, [dispute(place="call")], only_in("call", 1000)),
    Case(house.PLAN_IN, [plan(place="billing ticket")], only_in("billing ticket", 700)),
    Case(house.PLAN_IN, [plan(place="mail")], only_in("mail", 700)),
    Case(house.PLAN_IN, [plan(place="call")], only_in("call", 700)),
    # 980 is 2% short of 1000, and 979 is more than that.
    Case(house.SHORT_PAYMENT, [paid(980)], {"void": hold(1700), "counts": hold(700)}),
    Case(house.SHORT_PAYMENT, [paid(979)], {"void": hold(1700), "counts": hold(1700)}),
    # Only the present name may pay short, and only for one invoice.
    Case(
        house.SHORT_PAYMENT,
        [paid(990, "Oldname Ltd"), paid(990, "Parent Holdings"), paid(1699)],
        {"void": hold(1700), "counts": hold(1700)},
    ),
    Case(house.GROUP_PAYMENT, [paid(1000, "Parent Holdings")], {"counts": hold(700), "void": hold(1700)}),
    # 1700 less 200. The goodwill never counts.
    Case(
        house.CREDIT_NOTES,
        [CreditNote(CLIENT, "billing_error", DAY, 200), CreditNote(CLIENT, "goodwill", DAY, 30)],
        {"taken off": hold(1500), "ignored": hold(1700)},
    ),
    # The least is 1000: 700 is under it, and 1000 is not.
    Case(house.HOLD_FOR, [plan()], {"any": hold(700), "large": []}),
    Case(house.HOLD_FOR, [plan(), CreditStatus(CLIENT, 700)], {"any": [], "large": RELEASE}),
    Case(house.HOLD_FOR, [dispute()], {"any": hold(1000), "large": hold(1000)}),
    # 1000 less a credit note of 200 is under the least.
    Case(
        house.HOLD_FOR,
        [dispute(), CreditNote(CLIENT, "billing_error", DAY, 200)],
        {"any": hold(800), "large": []},
        {house.CREDIT_NOTES: "taken off"},
    ),
    Case(house.STANDING_HOLD, [CreditStatus(CLIENT, 1000)], {"left": [], "updated": hold(1700)}),
    Case(house.STANDING_HOLD, [CreditStatus(CLIENT, 1700)], {"left": [], "updated": []}),
]


def decided(facts, rules):
    defaults = (FIGURES, CreditStatus(CLIENT, None))
    return decide("credit-holds", CLIENT, USUAL | rules, defaults, [OLD, PAID, NEW, *facts])


@each_option(CASES)
def test_a_house_rule(facts, rules, expected):
    assert decided(facts, rules) == expected


@pytest.mark.parametrize(
    ("facts", "overdue"),
    [
        ([], 1700),
        # It falls due on 23 April, and its ten days of grace end today.
        ([Invoice(CLIENT, "INV-4", "", date(2027, 3, 24), 5, None)], 1700),
        ([Invoice(CLIENT, "INV-4", "", date(2027, 3, 23), 5, None)], 1705),
        ([paid(700, "Oldname Ltd")], 1000),
        ([paid(1700)], 0),
        ([paid(1699), paid(700, "Oldname Print Ltd"), paid(1005, "Parent Holdings")], 1700),
        # The payment goes to the older of two invoices of 1000, though it is excused. 700 and the other are left.
        ([Invoice(CLIENT, "INV-4", "", date(2027, 3, 2), 1000, None), dispute(OLD), paid(1000)], 1700),
        ([ReturnedDebit(CLIENT, PAID, date(2027, 2, 11), None)], 1750),
        ([ReturnedDebit(CLIENT, PAID, date(2027, 2, 11), date(2027, 2, 15))], 1700),
        ([ReturnedDebit(CLIENT, PAID, date(2027, 2, 11), None), dispute(PAID)], 1700),
        ([dispute()], 1000),
        ([dispute(settled=False)], 1700),
        ([plan(until=TODAY)], 700),
        ([plan(until=date(2027, 5, 2))], 1700),
        ([plan(settled=False)], 1700),
        # Only the 700 was issued after the amendment.
        ([longer_terms(True)], 1000),
        ([longer_terms(False)], 1700),
    ],
)
def test_a_credit_hold(facts, overdue):
    assert decided(facts, {}) == (hold(overdue) if overdue else [])
    assert decided([*facts, CreditStatus(CLIENT, 9)], {}) == ([] if overdue else RELEASE)
