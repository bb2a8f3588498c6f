from datetime import date

import pytest

from arc_crm.assignments.history import billing, concessions, contracts, letters
from arc_crm.assignments.history.facts import FIRM
from arc_crm.assignments.history.firm import CreditRules, Product, RenewalRules
from arc_crm.assignments.jobs.credit_holds import CreditHolds
from arc_crm.assignments.jobs.renewal_book import RenewalBook
from tests.assignments.rules.by_hand import (
    ADMIN,
    BUYER,
    CLIENT,
    CONTROLLER,
    DAY,
    DEPUTY,
    DIRECTOR,
    HEAD,
    MANAGER,
    SIGNATORY,
    decide,
)

OLD = billing.Invoice(CLIENT, "INV-1", "", date(2027, 1, 4), 1000, None)
NEW = billing.Invoice(CLIENT, "INV-2", "", date(2027, 3, 1), 700, None)
PAID = billing.Invoice(CLIENT, "INV-3", "", date(2027, 2, 1), 50, date(2027, 2, 9))


def decided(job, *facts):
    return decide(
        job,
        CLIENT,
        RenewalRules(FIRM, 8, 30, date(2027, 2, 1), DIRECTOR, HEAD),
        CreditRules(FIRM, date(2027, 5, 3), 30, 10, CONTROLLER),
        Product("NEW", "New", 61_200),
        contracts.Contract(CLIENT, "CTR-1", "OLD", 100, 40_400, date(2026, 6, 1), date(2027, 5, 31)),
        *facts,
    )


def notice(sender=SIGNATORY, sent_on=DAY, settled=True):
    return letters.Notice(CLIENT, sender, sent_on, settled)


def concession(percent, author=DIRECTOR, settled=True):
    return concessions.Concession(CLIENT, author, DAY, settled, percent)


def delegation(last):
    return concessions.Delegation(FIRM, DIRECTOR, DAY, True, DEPUTY, date(2027, 2, 15), last)


GROUP_CAP = contracts.UpliftCap("GRP-1", DAY, True, 2)
CUT = letters.SeatCut(CLIENT, SIGNATORY, DAY, True, 60)
SECTOR = concessions.SectorConcession("food", DIRECTOR, DAY, True, 5)
WITHDRAWN = concessions.ProductWithdrawn("OLD", HEAD, DAY, True, "NEW")


@pytest.mark.parametrize(
    ("facts", "differences"),
    [
        ([], {}),
        # 404.00 plus 3%, and plus 2%.
        ([contracts.UpliftCap(CLIENT, DAY, True, 3)], {"unit_price_minor": 41_612}),
        ([contracts.UpliftCap(CLIENT, DAY, True, 3), GROUP_CAP], {"unit_price_minor": 41_208}),
        ([contracts.UpliftCap(CLIENT, DAY, False, 3)], {}),
        ([GROUP_CAP, letters.Sale(CLIENT, BUYER, DAY, True, "Other")], {}),
        ([GROUP_CAP, letters.Sale(CLIENT, BUYER, DAY, False, "Other")], {"unit_price_minor": 41_208}),
        ([contracts.SeatsAdded(CLIENT, DAY, True, 120)], {"seats": 120}),
        ([contracts.EndMoved(CLIENT, DAY, True, date(2027, 7, 31))], {"starts_on": "2027-08-01"}),
        ([CUT], {"seats": 60}),
        ([CUT, contracts.SeatFloor(CLIENT, DAY, True, 80)], {"seats": 80}),
        ([letters.SeatCut(CLIENT, BUYER, DAY, True, 60)], {}),
        ([letters.NewBuyer(CLIENT, BUYER, DAY, True, ADMIN)], {"contact_id": "CON-2"}),
        # 436.32 less 7% is 405.7776, less 9% is 397.0512, and less 5% is 414.504.
        ([concession(7)], {"unit_price_minor": 40_577}),
        ([concession(7), concession(9)], {"unit_price_minor": 39_705}),
        ([concession(7), concession(9, settled=False)], {"unit_price_minor": 40_577}),
        ([concession(7, DEPUTY), delegation(DAY)], {"unit_price_minor": 40_577}),
        ([concession(7, DEPUTY), delegation(date(2027, 2, 28))], {}),
        ([concession(7), SECTOR], {"unit_price_minor": 40_577}),
        ([concession(3), SECTOR], {"unit_price_minor": 41_450}),
        # The successor's 612.00, less 5%.
        ([WITHDRAWN, GROUP_CAP, SECTOR], {"sku": "NEW", "unit_price_minor": 58_140}),
        ([notice(BUYER), notice(settled=False), notice(sent_on=date(2027, 5, 2))], {}),
        ([notice(), letters.Withdrawal(CLIENT, SIGNATORY, DAY, True)], {}),
    ],
)
def test_a_renewal_quote(facts, differences):
    # 404.00 plus the usual 8%.
    plain = {"contract_id": "CTR-1", "sku": "OLD", "seats": 100, "unit_price_minor": 43_632, "starts_on": "2027-06-01"}
    assert decided(RenewalBook(), *facts) == [plain | {"contact_id": "CON-1"} | differences]


@pytest.mark.parametrize(
    ("facts", "reason"),
    [
        ([notice(sent_on=date(2027, 5, 1))], "notice_given"),
        ([notice(), letters.Withdrawal(CLIENT, ADMIN, DAY, True)], "notice_given"),
        ([contracts.RenewedEarly(CLIENT, DAY, True)], "already_renewed"),
    ],
)
def test_a_renewal_that_is_declined(facts, reason):
    assert decided(RenewalBook(), *facts) == [{"contract_id": "CTR-1", "reason": reason}]


@pytest.mark.parametrize(
    ("facts", "overdue"),
    [
        ([], 1700),
        # It falls due on 23 April, and its ten days of grace end today.
        ([billing.Invoice(CLIENT, "INV-4", "", date(2027, 3, 24), 5, None)], 1700),
        ([billing.Invoice(CLIENT, "INV-4", "", date(2027, 3, 23), 5, None)], 1705),
        ([billing.UnappliedPayment("Parent Holdings", DAY, 1000)], 700),
        ([billing.UnappliedPayment("Oldname Ltd", DAY, 700)], 1000),
        ([billing.UnappliedPayment("Acme Ltd", DAY, 1700)], 0),
        (
            [billing.UnappliedPayment("Acme Ltd", DAY, 1699), billing.UnappliedPayment("Oldname Print Ltd", DAY, 700)],
            1700,
        ),
        ([billing.ReturnedDebit(CLIENT, PAID, DAY, None)], 1750),
        ([billing.ReturnedDebit(CLIENT, PAID, DAY, DAY)], 1700),
        ([billing.Dispute(CLIENT, NEW, CONTROLLER, DAY, True)], 1000),
        (
            [billing.Dispute(CLIENT, NEW, MANAGER, DAY, True), billing.Dispute(CLIENT, OLD, CONTROLLER, DAY, False)],
            1700,
        ),
        ([billing.PaymentPlan(CLIENT, OLD, CONTROLLER, DAY, True, date(2027, 5, 3))], 700),
        ([billing.PaymentPlan(CLIENT, OLD, CONTROLLER, DAY, True, date(2027, 5, 2))], 1700),
        ([billing.LongerTerms(CLIENT, date(2027, 2, 1), True, 180)], 1000),
        ([billing.LongerTerms(CLIENT, date(2027, 2, 1), False, 180)], 1700),
    ],
)
def test_a_credit_hold(facts, overdue):
    hold = {"client_id": CLIENT, "credit": "on_hold", "overdue_minor": overdue}
    release = {"client_id": CLIENT, "credit": "open"}
    for held_for, expected in ((None, [hold] if overdue else []), (9, [] if overdue else [release])):
        assert decided(CreditHolds(), OLD, NEW, PAID, billing.CreditStatus(CLIENT, held_for), *facts) == expected
