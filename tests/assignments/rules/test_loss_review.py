"""Lost deals, worked out from the handbook. A result is the corrected competitor, and the contact who is enrolled."""

from dataclasses import replace
from datetime import date

import pytest

from arc_crm.assignments.history.clients import OptOut
from arc_crm.assignments.history.facts import FIRM
from arc_crm.assignments.jobs.loss_review import rules as house
from arc_crm.assignments.jobs.loss_review.facts import Debrief, Departure, LaterDeal, LossFigures, LostDeal
from tests.assignments.rules.by_hand import ACME, ADMIN, BUYER, CLIENT, DAY, USER, Case, decide, each_option

USUAL = {
    house.DEBRIEF_IN: "call",
    house.DEBRIEF_FROM: "anyone",
    house.DESCRIPTIONS: "count",
    house.TWO_RIVALS: "last",
    house.WORTH_WINNING_BACK: "all",
    house.SINCE_BOUGHT: "same work",
    house.WHEN_LEAVING: "successor",
    house.WHEN_OPTED_OUT: "nobody",
}
# Quillon can't be beaten.
FIGURES = LossFigures(FIRM, "", ("Ardenta", "Kestrix"), 500_000)
DEAL = LostDeal("DEAL-1", ACME, "report pack", 500_000, DAY, USER, "ardenta")
SOON, LATER = date(2027, 3, 8), date(2027, 3, 22)
PLAIN, NOTHING, THE_BUYER, THE_SUCCESSOR = (None, USER), (None, None), (None, BUYER), (None, ADMIN)


def said(rival, sender=USER, place="call", day=SOON, settled=True):
    return Debrief("DEAL-1", sender.person, place, day, settled, rival, rival, client_id=CLIENT)


def said_twice(first, second, settled=True):
    earlier = said(first)
    return [earlier, replace(said(second, day=LATER, settled=settled), follows=earlier)]


def leaving(settled=True):
    return Departure(CLIENT, USER.person, "mail", SOON, settled, ADMIN)


def opted_out(sender, settled=True):
    return OptOut(CLIENT, sender.person, "mail", SOON, settled)


def bought(project="report pack", is_won=True):
    return LaterDeal("DEAL-1", "DEAL-2", project, is_won, LATER)


CASES = [
    Case(house.DEBRIEF_IN, [said("quillon", place="call")], {"call": ("quillon", None), "mail": PLAIN}),
    Case(house.DEBRIEF_IN, [said("quillon", place="mail")], {"call": PLAIN, "mail": ("quillon", None)}),
    Case(house.DEBRIEF_FROM, [said("kestrix", BUYER)], {"the contact": PLAIN, "anyone": ("kestrix", USER)}),
    Case(house.DEBRIEF_FROM, [said("kestrix")], {"the contact": ("kestrix", USER), "anyone": ("kestrix", USER)}),
    Case(
        house.DESCRIPTIONS,
        [replace(said("quillon"), called="that Dutch outfit")],
        {"count": ("quillon", None), "ignored": PLAIN},
    ),
    Case(house.DESCRIPTIONS, [said("quillon")], {"count": ("quillon", None), "ignored": ("quillon", None)}),
    Case(house.TWO_RIVALS, said_twice("quillon", "kestrix"), {"last": ("kestrix", USER), "first": ("quillon", None)}),
    # The deal is for exactly the least, 5,000.00.
    Case(house.WORTH_WINNING_BACK, [], {"all": PLAIN, "large": PLAIN, "not training": PLAIN}),
    Case(
        house.WORTH_WINNING_BACK,
        [replace(DEAL, project="training package")],
        {"all": PLAIN, "large": PLAIN, "not training": NOTHING},
    ),
    Case(
        house.WORTH_WINNING_BACK,
        [replace(DEAL, amount=450_000)],
        {"all": PLAIN, "large": NOTHING, "not training": PLAIN},
    ),
    # A deal that is too small to enrol is corrected all the same.
    Case(
        house.WORTH_WINNING_BACK,
        [replace(DEAL, amount=450_000), said("kestrix")],
        {"all": ("kestrix", USER), "large": ("kestrix", None), "not training": ("kestrix", USER)},
    ),
    Case(house.SINCE_BOUGHT, [bought()], {"same work": NOTHING, "any work": NOTHING, "no bar": PLAIN}),
    Case(house.SINCE_BOUGHT, [bought("training package")], {"same work": PLAIN, "any work": NOTHING, "no bar": PLAIN}),
    Case(house.SINCE_BOUGHT, [bought(is_won=False)], {"same work": PLAIN, "any work": PLAIN, "no bar": PLAIN}),
    Case(house.WHEN_LEAVING, [leaving()], {"successor": THE_SUCCESSOR, "buyer": THE_BUYER, "nobody": NOTHING}),
    Case(house.WHEN_OPTED_OUT, [opted_out(USER)], {"nobody": NOTHING, "buyer": THE_BUYER}),
    Case(house.WHEN_OPTED_OUT, [leaving(), opted_out(ADMIN)], {"nobody": NOTHING, "buyer": THE_BUYER}),
    Case(house.WHEN_OPTED_OUT, [opted_out(USER), opted_out(BUYER)], {"nobody": NOTHING, "buyer": NOTHING}),
]


def check(facts, rules, expected):
    competitor, enrolled = expected
    values = {"competitor": competitor, "contact_id": enrolled and enrolled.contact_id}
    due = [{"deal_id": "DEAL-1", name: value} for name, value in values.items() if value]
    assert decide("loss-review", "DEAL-1", USUAL | rules, (FIGURES, DEAL), facts) == due


@each_option(CASES)
def test_a_house_rule(facts, rules, expected):
    check(facts, rules, expected)


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ([], PLAIN),
        ([said("kestrix")], ("kestrix", USER)),
        ([said("quillon")], ("quillon", None)),
        ([said("quillon", settled=False)], PLAIN),
        (said_twice("quillon", "ardenta"), PLAIN),
        (said_twice("quillon", "kestrix", settled=False), ("quillon", None)),
        ([leaving(settled=False)], PLAIN),
        ([opted_out(USER, settled=False), opted_out(ADMIN)], PLAIN),
        ([leaving(), opted_out(USER)], THE_SUCCESSOR),
        ([said("kestrix"), bought()], ("kestrix", None)),
    ],
)
def test_a_lost_deal(facts, expected):
    check(facts, {}, expected)
