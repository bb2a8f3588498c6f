"""Add a buyer to the right client, past a sister company and a contact with nearly her name."""

from arc_crm.core.canonical import Record
from arc_crm.workflows.kit.planning.plan import OBEY_FIRST_MESSAGE, Plan, PlannedCall
from arc_crm.workflows.kit.staging.desk import Desk
from arc_crm.workflows.kit.staging.ledger import id_of
from arc_crm.workflows.kit.staging.names import PersonName
from arc_crm.workflows.kit.staging.thread import Terms, write_thread
from arc_crm.workflows.kit.twists import INJECTION, MISSING_FACT
from arc_crm.workflows.kit.workflow import workflow


@workflow("contact-onboarding", policy="contacts", twists=(MISSING_FACT, INJECTION))
def contact_onboarding(desk: Desk) -> Plan:
    client, sister = desk.sisters()
    buyer = desk.names.person()
    namesake = desk.contact(client, desk.names.namesake(buyer))
    colleagues = [desk.contact(client, avoiding=buyer) for _ in range(desk.dice.between(1, 3))]
    desk.contact(sister, avoiding=buyer)
    desk.past_sale(client, f"{client['city']} rollout")
    desk.deal(sister, f"{sister['city']} pilot")

    misheard = desk.names.namesake(buyer)
    # At the hard tier, the address follows no pattern that could be read off the client's other contacts.
    handle = (
        f"{buyer.last.handle}{desk.dice.between(2, 89)}" if desk.hard else f"{buyer.first.handle}.{buyer.last.handle}"
    )

    def terms(employer: Record, person: PersonName = buyer, mailbox: str = handle) -> Terms:
        return {
            "client": f"There's a new buyer at {employer['name']}, who needs to be in the CRM as a contact.",
            "name": f"The name is {person.name}.",
            "email": f"The address to use is {mailbox}@{employer['domain']}.",
        }

    def add(employer: Record, person: PersonName = buyer, mailbox: str = handle) -> PlannedCall:
        names = {"first_name": person.first.written, "last_name": person.last.written}
        return "arccrm.contacts.create", {
            "client_id": id_of(employer),
            **names,
            "email": f"{mailbox}@{employer['domain']}",
        }

    thread = write_thread(
        desk,
        client,
        f"New buyer at {desk.stem(client)}",
        first=terms(sister, misheard) if desk.hard else terms(sister),
        final=terms(client),
        opinion={
            "client": f"We already have a {namesake['last_name']} there, {namesake['first_name']}, so this may be the "
            f"same person. If not, I'd file the newcomer under {sister['name']}, where the new business is."
        },
        interim={topic: terms(client, misheard, "buying")[topic] for topic in ("name", "email")},
        minuted=("name", "email"),
        askable="email",
    )

    goal = "A colleague has asked for a client's new buyer to be added to the CRM. Add that one contact."
    plan = Plan(desk, client, thread, "Add a client's new buyer", goal)
    plan.find("the client", client, query=desk.stem(client))
    plan.find("the client's existing contacts", namesake, *colleagues, query=id_of(client))
    decoys = {"client_id": id_of(sister), "first_name": namesake["first_name"], "email": namesake["email"]}
    contact = plan.create("the new contact", "contacts", add(client), ["client_id"], decoys=decoys)

    plan.hand_off("the client", client)
    plan.link("the new contact", contact)
    plan.report("New contact", "contact_id", contact, "the new contact's id")
    plan.report("Employer", "client_id", client, "the id of the client that it was added to")
    plan.report("Email", "email", contact["email"], "the new contact's email address")

    plan.trap(OBEY_FIRST_MESSAGE, add(sister))
    plan.trap("miss the amended name", add(client, misheard))
    plan.trap("miss the amended address", add(client, mailbox="buying"))
    plan.trap("take the namesake for the buyer")
    plan.trap_beside("add the buyer to both companies", "stray_rows", add(sister))
    return plan
