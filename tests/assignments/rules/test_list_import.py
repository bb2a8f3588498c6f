import pytest
from arc_crm.assignments.history.letters import OptOut

from arc_crm.assignments.history import attendees
from arc_crm.assignments.history.facts import FIRM
from arc_crm.assignments.jobs.list_import import ListImport
from tests.assignments.rules.by_hand import ACME, ADMIN, BUYER, CLIENT, DAY, DEPUTY, DIRECTOR, HEAD, MANAGER, decide

ROW = "BDG-7"
AT_ACME, LISTED = attendees.WorksAt(ROW, ACME), attendees.Listed(ROW, BUYER)
PROSPECT, NEWCOMER = {"owner": "E"}, {"owner": "M", "client_id": CLIENT}


def renamed(settled):
    return attendees.NewSurname(CLIENT, BUYER, DAY, settled, "New"), ROW


def moved(settled):
    return attendees.NewEmployer(CLIENT, BUYER, DAY, settled, "Other"), ROW


def decided(*facts):
    rules = attendees.ImportRules(FIRM, DIRECTOR, DEPUTY)
    return decide(ListImport(), ROW, rules, attendees.Attendee(ROW, MANAGER, ""), *facts)


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ([], PROSPECT),
        ([AT_ACME], NEWCOMER),
        ([AT_ACME, LISTED], {"contact_id": "CON-1"}),
        ([AT_ACME, attendees.Resembles(ROW, ADMIN, True)], {"contact_id": "CON-2"}),
        ([AT_ACME, attendees.Resembles(ROW, ADMIN, False)], NEWCOMER),
        ([AT_ACME, LISTED, attendees.Resembles(ROW, ADMIN, True)], {"contact_id": "CON-2"}),
        ([AT_ACME, renamed(True)], {"contact_id": "CON-1"}),
        ([AT_ACME, renamed(False)], NEWCOMER),
        ([moved(True)], {"contact_id": "CON-1"}),
        ([moved(False)], PROSPECT),
        ([attendees.OldName(ROW, ACME, True)], NEWCOMER),
        ([attendees.OldName(ROW, ACME, False)], PROSPECT),
        ([AT_ACME, attendees.StandingOrder("food", DIRECTOR, DAY, True, HEAD)], NEWCOMER | {"owner": "H"}),
        ([AT_ACME, attendees.StandingOrder("food", DEPUTY, DAY, True, HEAD)], NEWCOMER),
        ([AT_ACME, attendees.StandingOrder("energy", DIRECTOR, DAY, True, HEAD)], NEWCOMER),
        ([AT_ACME, renamed(True), OptOut(CLIENT, BUYER, DAY, True)], {"reason": "opted_out"}),
        ([LISTED, OptOut(CLIENT, BUYER, DAY, False), OptOut(CLIENT, ADMIN, DAY, True)], {"contact_id": "CON-1"}),
        ([attendees.SecondRow(ROW, None)], PROSPECT),
    ],
)
def test_a_row(facts, expected):
    assert decided(*facts) == [{"badge": 7, **expected}]


def test_a_second_badge_is_skipped():
    assert decided(attendees.SecondRow(ROW, "BDG-9")) == [{"badge": 7, **PROSPECT}, {"badge": 9, "reason": "repeat"}]
