"""One client and a few colleagues, for histories that are written and worked out by hand."""

from datetime import date

from arc_crm.assignments.history.clients import Client, ClientGroup, Contact
from arc_crm.assignments.history.history import History
from arc_crm.assignments.history.names import Person
from arc_crm.assignments.tiers import SMALL

DIRECTOR, DEPUTY, HEAD, CONTROLLER, MANAGER = (Person(name, "", "") for name in "DEHCM")
CLIENT, GROUP, DAY = "CL-1", ClientGroup("GRP-1", "Parent Holdings"), date(2027, 3, 1)
ACME = Client(CLIENT, "Acme Ltd", "Acme", "Oldname Ltd", "food", "York", MANAGER, GROUP)
SIGNATORY, BUYER, ADMIN = (
    Contact(CLIENT, f"CON-{n}", MANAGER, role) for n, role in enumerate(("signatory", "buyer", "admin"))
)


def decide(job, about, *facts):
    """A pair is a fact, and a further id under which it is filed."""
    history = History("0", SMALL)
    for fact in (ACME, SIGNATORY, BUYER, ADMIN, *facts):
        if isinstance(fact, tuple):
            history.file_under(history.add(fact[0]), fact[1])
        else:
            history.add(fact)
    return [call.arguments for call in job.decide(history.view(), about)]
