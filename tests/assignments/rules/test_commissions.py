from dataclasses import replace
from datetime import date

import pytest

from arc_crm.assignments.history import wins
from arc_crm.assignments.history.facts import FIRM
from arc_crm.assignments.jobs.commissions import Commissions
from tests.assignments.rules.by_hand import ACME, ADMIN, CLIENT, DAY, DEPUTY, DIRECTOR, HEAD, MANAGER, decide

RULES = wins.CommissionRules(FIRM, date(2027, 1, 1), date(2027, 3, 31), 8, 14, 45, DIRECTOR, DEPUTY)
OWNER, OTHER = wins.Seller("EMP-1", MANAGER), wins.Seller("EMP-2", HEAD)
# 8% of 5,000.00 is 400.00.
DEAL = wins.WonDeal("DEAL-1", ACME, "report pack", 500_000, DAY, OWNER, "PAP-1")
SECOND = replace(DEAL, about="DEAL-2")


def split(author=DIRECTOR, settled=True):
    return wins.Split("DEAL-1", author, DAY, settled, OTHER, 30), "EMP-2"


def reassigned(day):
    return wins.Reassigned("DEAL-1", OTHER, day), "EMP-2"


def rate(about="EMP-1", since=DAY, author=DIRECTOR):
    return wins.RateChanged(about, author, DAY, True, 11, since)


@pytest.mark.parametrize(
    ("closed_on", "facts", "owners", "others"),
    [
        (DAY, [], 40_000, 0),
        (date(2027, 3, 25), [wins.Countersigned("DEAL-1", date(2027, 4, 1))], 0, 0),
        (date(2027, 3, 25), [wins.Countersigned("DEAL-1", date(2027, 3, 31))], 40_000, 0),
        (date(2026, 12, 22), [wins.Countersigned("DEAL-1", date(2027, 1, 1))], 40_000, 0),
        (date(2026, 12, 22), [], 0, 0),
        (DAY, [reassigned(date(2027, 3, 9))], 0, 40_000),
        (DAY, [reassigned(date(2027, 2, 9))], 40_000, 0),
        (DAY, [split()], 28_000, 12_000),
        (DAY, [split(DEPUTY), split(settled=False)], 40_000, 0),
        # 11% is 550.00. A share is of what the deal earns at its owner's rate.
        (DAY, [rate()], 55_000, 0),
        (DAY, [rate(), split()], 38_500, 16_500),
        (DAY, [rate("EMP-2"), split()], 28_000, 12_000),
        (DAY, [rate("EMP-2"), reassigned(date(2027, 3, 9))], 0, 55_000),
        (DAY, [rate(since=date(2027, 3, 2)), rate(author=DEPUTY)], 40_000, 0),
        # The 45th day is 15 April.
        (DAY, [wins.Cancelled(CLIENT, ADMIN, date(2027, 4, 15), True), split()], 0, 0),
        (DAY, [wins.Cancelled(CLIENT, ADMIN, date(2027, 4, 16), True)], 40_000, 0),
        (DAY, [wins.Cancelled(CLIENT, ADMIN, date(2027, 4, 1), False)], 40_000, 0),
        (DAY, [(SECOND, "EMP-1"), wins.LikeAnother("DEAL-2", DEAL, True)], 40_000, 0),
        (DAY, [(SECOND, "EMP-1"), wins.LikeAnother("DEAL-2", DEAL, False)], 80_000, 0),
    ],
)
def test_a_commission(closed_on, facts, owners, others):
    deal = (replace(DEAL, closed_on=closed_on), "EMP-1")
    for staff_id, amount in (("EMP-1", owners), ("EMP-2", others)):
        expected = [{"staff_id": staff_id, "amount_minor": amount}] if amount else []
        assert decide(Commissions(), staff_id, RULES, deal, *facts) == expected
