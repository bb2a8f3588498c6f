from datetime import date

import pytest

from arc_crm.assignments.history import outage
from arc_crm.assignments.history.facts import FIRM
from arc_crm.assignments.jobs.outage_credits import OutageCredits
from tests.assignments.rules.by_hand import BUYER, CLIENT, CONTROLLER, DAY, HEAD, SIGNATORY, decide

BEFORE, AFTER = date(2027, 2, 1), date(2027, 4, 1)
# From 8:00 to 12:30, so four whole hours.
OUTAGE = outage.Outage(FIRM, "INC-1", DAY, 480, 750, ("north-1", "south-2"))
CORRECTED = outage.EndCorrected("north-1", HEAD, AFTER, True, 680)
EARLIER_CREDIT = outage.CreditNote(CLIENT, "service", BEFORE, 95_000)
BY_HAND = outage.HandCredit(CLIENT, AFTER, True, 1_500)


@pytest.mark.parametrize(
    ("cluster", "value", "facts", "amount"),
    [
        # A month is 1,000.00, and four hours earn 12% of it.
        ("north-1", 1_200_000, [], 12_000),
        ("north-2", 1_200_000, [], 0),
        ("north-2", 1_200_000, [outage.ClusterMove(CLIENT, AFTER, True)], 12_000),
        ("south-2", 1_200_000, [outage.ClusterMove(CLIENT, AFTER, True)], 0),
        ("north-2", 1_200_000, [outage.ClusterMove(CLIENT, AFTER, False)], 0),
        ("north-1", 1_200_000, [outage.ClusterMove(CLIENT, BEFORE, True)], 12_000),
        # Back at 11:20 makes three hours, and at 17:10 nine.
        ("north-1", 1_200_000, [CORRECTED], 9_000),
        ("south-2", 1_200_000, [CORRECTED], 12_000),
        ("north-2", 1_200_000, [CORRECTED, outage.ClusterMove(CLIENT, AFTER, True)], 9_000),
        ("north-1", 1_200_000, [CORRECTED, outage.DownLonger(CLIENT, AFTER, True, 1030)], 27_000),
        ("north-1", 1_200_000, [outage.DownLonger(CLIENT, AFTER, False, 1030)], 12_000),
        ("north-1", 1_200_000, [outage.BetterLevel(CLIENT, BEFORE, True, 7)], 28_000),
        ("north-1", 1_200_000, [outage.BetterLevel(CLIENT, BEFORE, False, 7)], 12_000),
        ("north-1", 100_000, [outage.Imported(CLIENT, True)], 12_000),
        ("north-1", 100_000, [outage.Imported(CLIENT, False)], 1_000),
        ("north-1", 1_200_000, [EARLIER_CREDIT], 5_000),
        ("north-1", 1_200_000, [outage.CreditNote(CLIENT, "billing_error", BEFORE, 95_000)], 12_000),
        ("north-1", 1_200_000, [BY_HAND], 10_500),
        ("north-1", 1_200_000, [EARLIER_CREDIT, BY_HAND], 3_500),
        ("north-1", 1_200_000, [EARLIER_CREDIT, outage.HandCredit(CLIENT, AFTER, True, 6_000)], 0),
        ("north-1", 1_200_000, [outage.Waiver(CLIENT, SIGNATORY, AFTER, True)], 0),
        ("north-1", 1_200_000, [outage.Waiver(CLIENT, BUYER, AFTER, True)], 12_000),
        # A month is 83.3333, and 12% of that is 10.00 exactly. Rounding the month first would give 9.99.
        ("north-1", 100_000, [], 1_000),
    ],
)
def test_a_credit(cluster, value, facts, amount):
    rules, hosting = outage.ServiceRules(FIRM, 3, HEAD, CONTROLLER), outage.Hosting(CLIENT, cluster, value)
    expected = [{"client_id": CLIENT, "incident_id": "INC-1", "amount_minor": amount}] if amount else []
    assert decide(OutageCredits(), CLIENT, rules, OUTAGE, hosting, *facts) == expected
