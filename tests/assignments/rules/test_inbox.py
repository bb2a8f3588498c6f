from dataclasses import replace
from datetime import date

import pytest
from arc_crm.assignments.history.letters import Notice

from arc_crm.assignments.history import inbox
from arc_crm.assignments.history.contracts import Contract
from arc_crm.assignments.history.facts import FIRM
from arc_crm.assignments.history.firm import RenewalRules
from arc_crm.assignments.jobs.inbox import Inbox
from tests.assignments.rules.by_hand import ACME, CLIENT, CONTROLLER, DAY, DIRECTOR, HEAD, MANAGER, SIGNATORY, decide

OTHER = replace(ACME, about="CL-2")
# 400.00 plus 5%.
QUOTE = {"contract_id": "CTR-1", "sku": "OLD", "seats": 100, "unit_price_minor": 42_000, "starts_on": "2027-06-01"}
AS_USUAL = QUOTE | {"contact_id": "CON-1"}
TO_THE_SIGNATORY = inbox.Addressee(CLIENT, "MSG-2", True, SIGNATORY)


@pytest.mark.parametrize(
    ("named", "facts", "expected"),
    [
        (ACME, [], AS_USUAL),
        (ACME, [inbox.AskedByAnother(CLIENT, HEAD)], {"message_id": "MSG-1", "reason": "no_say"}),
        (ACME, [inbox.AskedByAnother(CLIENT, DIRECTOR)], AS_USUAL),
        (ACME, [inbox.TakenBack(CLIENT, "MSG-2", True)], None),
        (ACME, [inbox.TakenBack(CLIENT, "MSG-2", False)], AS_USUAL),
        (OTHER, [inbox.Misnamed(CLIENT, "MSG-2", True, ACME, OTHER)], AS_USUAL),
        (ACME, [inbox.Misnamed(CLIENT, "MSG-2", False, ACME, OTHER)], AS_USUAL),
        (ACME, [inbox.AlreadyDone(CLIENT, "MSG-2", True)], {"message_id": "MSG-1", "reason": "already_done"}),
        (ACME, [inbox.AlreadyDone(CLIENT, "MSG-2", False)], AS_USUAL),
        (ACME, [TO_THE_SIGNATORY], QUOTE | {"contact_id": "CON-0"}),
        (ACME, [replace(TO_THE_SIGNATORY, settled=False)], AS_USUAL),
        (
            ACME,
            [TO_THE_SIGNATORY, Notice(CLIENT, SIGNATORY, DAY, True)],
            {"contract_id": "CTR-1", "reason": "notice_given"},
        ),
    ],
)
def test_a_request_for_a_renewal(named, facts, expected):
    given = (
        inbox.InboxRules(FIRM, DIRECTOR, CONTROLLER),
        RenewalRules(FIRM, 5, 30, DAY, DIRECTOR, HEAD),
        Contract(CLIENT, "CTR-1", "OLD", 100, 40_000, date(2026, 6, 1), date(2027, 5, 31)),
        inbox.Ask(CLIENT, "MSG-1", MANAGER, "renewal", named),
    )
    assert decide(Inbox(), CLIENT, *given, *facts) == ([expected] if expected else [])
