"""The inbox, worked out from the handbook. The work itself is that of the other jobs, under their usual rules."""

from dataclasses import replace

import pytest

from arc_crm.assignments.history.ledger import CreditStatus
from arc_crm.assignments.jobs.inbox import rules as house
from arc_crm.assignments.jobs.inbox.facts import Addressee, AlreadyDone, Ask, AskedByAnother, Misnamed, TakenBack
from arc_crm.assignments.jobs.renewal_book.facts import Notice
from tests.assignments.rules import test_credit_holds as holds
from tests.assignments.rules import test_loss_review as losses
from tests.assignments.rules import test_outage_credits as outage
from tests.assignments.rules import test_renewal_book as renewals
from tests.assignments.rules.by_hand import (
    ACME,
    CLIENT,
    CONTROLLER,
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
    **renewals.USUAL,
    **holds.USUAL,
    **outage.USUAL,
    **losses.USUAL,
    house.SALES_ASKED_BY: "owner",
    house.FINANCE_ASKED_BY: "controller",
    house.SENIORS: "director",
    house.ALREADY_DONE: "declined",
    house.ADDRESSEE: "as asked",
}
DEFAULTS = (
    *renewals.DEFAULTS,
    *(holds.FIGURES, holds.OLD, CreditStatus(CLIENT, None)),
    *(outage.FIGURES, outage.OUTAGE, outage.on(value=4_040_000)),
    *(losses.FIGURES, (losses.DEAL, CLIENT)),
)
OTHER = replace(ACME, about="CL-2")
SENDERS = {"director": DIRECTOR, "lead": LEAD, "owner": MANAGER, "manager": OTHER_MANAGER}


def ask(work="renewal", named=ACME, rival=""):
    return Ask(CLIENT, "MSG-1", CONTROLLER if work in ("credit", "outage") else MANAGER, work, named, rival)


def asked_by(role, work="renewal", rival=""):
    return [replace(ask(work, rival=rival), sender=SENDERS[role]), AskedByAnother(CLIENT, role)]


def taken_back(settled):
    return TakenBack(CLIENT, MANAGER, "inbox", DAY, settled, "MSG-2")


def to_the_signatory(settled=True):
    return Addressee(CLIENT, MANAGER, "inbox", DAY, settled, "MSG-2", SIGNATORY)


QUOTED, HELD = renewals.PLAIN, holds.hold(1000)
# A year is 40,400.00. Four hours earn 12% of a twelfth of it, which is 404.00.
CREDITED = [{"client_id": CLIENT, "incident_id": "INC-1", "amount_minor": 40_400}]
CORRECTED = [{"deal_id": "DEAL-1", "competitor": "kestrix"}]
NO_SAY, DONE = ([{"message_id": "MSG-1", "reason": reason}] for reason in ("no_say", "already_done"))

CASES = [
    Case(house.SALES_ASKED_BY, asked_by("manager"), {"owner": NO_SAY, "owner or manager": QUOTED}),
    Case(
        house.SALES_ASKED_BY,
        asked_by("manager", "rival", "kestrix"),
        {"owner": NO_SAY, "owner or manager": CORRECTED},
    ),
    Case(house.FINANCE_ASKED_BY, asked_by("owner", "credit"), {"controller": NO_SAY, "controller or owner": HELD}),
    Case(house.FINANCE_ASKED_BY, asked_by("owner", "outage"), {"controller": NO_SAY, "controller or owner": CREDITED}),
    Case(house.FINANCE_ASKED_BY, asked_by("manager", "credit"), {"controller": NO_SAY, "controller or owner": NO_SAY}),
    Case(house.SENIORS, asked_by("director"), {"director": QUOTED, "director or lead": QUOTED, "nobody": NO_SAY}),
    Case(house.SENIORS, asked_by("lead", "credit"), {"director": NO_SAY, "director or lead": HELD, "nobody": NO_SAY}),
    Case(house.ALREADY_DONE, [ask(), AlreadyDone(CLIENT, "MSG-2", True)], {"declined": DONE, "left": []}),
    Case(
        house.ADDRESSEE,
        [ask(), to_the_signatory()],
        {"as asked": renewals.quote(contact_id="CON-0"), "as usual": QUOTED},
    ),
]


@each_option(CASES)
def test_a_house_rule(facts, rules, expected):
    assert decide("inbox", CLIENT, USUAL | rules, DEFAULTS, facts) == expected


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ([ask()], QUOTED),
        ([ask(), taken_back(True)], []),
        ([ask(), taken_back(False)], QUOTED),
        ([ask(named=OTHER), Misnamed(CLIENT, "MSG-2", True, ACME, OTHER)], QUOTED),
        ([ask(), Misnamed(CLIENT, "MSG-2", False, ACME, OTHER)], QUOTED),
        ([ask(), AlreadyDone(CLIENT, "MSG-2", False)], QUOTED),
        ([ask(), to_the_signatory(settled=False)], QUOTED),
        ([ask(), to_the_signatory(), renewals.letter(Notice)], renewals.DECLINED),
        ([ask("credit")], HELD),
        ([ask("credit"), CreditStatus(CLIENT, 1000)], []),
        ([ask("outage")], CREDITED),
        # It asks who won, and not for an enrolment.
        ([ask("loss"), losses.said("kestrix")], CORRECTED),
        ([ask("loss")], []),
        ([ask("rival", rival="kestrix")], CORRECTED),
    ],
)
def test_a_request(facts, expected):
    assert decide("inbox", CLIENT, USUAL, DEFAULTS, facts) == expected
