import pytest
from arc_crm.assignments.history.letters import OptOut

from arc_crm.assignments.history import losses
from arc_crm.assignments.history.facts import FIRM
from arc_crm.assignments.jobs.loss_review import LossReview
from tests.assignments.rules.by_hand import ACME, ADMIN, BUYER, CLIENT, DAY, decide

RULES = losses.LossRules(FIRM, {}, ("ardenta", "kestrix"))
DEAL = losses.LostDeal("DEAL-1", ACME, "report pack", 500_000, DAY, BUYER, "ardenta")
LEAVING = losses.Departure(CLIENT, BUYER, DAY, True, ADMIN)


def said(rival, settled=True):
    return losses.Debrief("DEAL-1", DAY, settled, rival, rival, False)


def later(project="report pack", is_won=True):
    return losses.LaterDeal("DEAL-1", "DEAL-2", project, is_won, DAY)


@pytest.mark.parametrize(
    ("facts", "competitor", "enrolled"),
    [
        ([], None, "CON-1"),
        ([said("kestrix")], "kestrix", "CON-1"),
        ([said("quillon")], "quillon", None),
        ([said("quillon", settled=False)], None, "CON-1"),
        ([said("quillon"), said("ardenta")], None, "CON-1"),
        ([said("quillon"), said("kestrix", settled=False)], "quillon", None),
        ([LEAVING], None, "CON-2"),
        ([losses.Departure(CLIENT, BUYER, DAY, False, ADMIN)], None, "CON-1"),
        ([OptOut(CLIENT, BUYER, DAY, True)], None, None),
        ([OptOut(CLIENT, BUYER, DAY, False), OptOut(CLIENT, ADMIN, DAY, True)], None, "CON-1"),
        ([LEAVING, OptOut(CLIENT, BUYER, DAY, True)], None, "CON-2"),
        ([LEAVING, OptOut(CLIENT, ADMIN, DAY, True)], None, None),
        ([said("kestrix"), later()], "kestrix", None),
        ([later(is_won=False), later("training package")], None, "CON-1"),
    ],
)
def test_a_lost_deal(facts, competitor, enrolled):
    values = {"competitor": competitor, "contact_id": enrolled}
    expected = [{"deal_id": "DEAL-1", name: value} for name, value in values.items() if value]
    assert decide(LossReview(), "DEAL-1", RULES, DEAL, *facts) == expected
