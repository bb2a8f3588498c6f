"""Add a buyer to the right client, past a sister company and a contact with nearly her name."""

from arc_crm.canonical import Record
from arc_crm.workflows.kit.desk import Desk
from arc_crm.workflows.kit.ledger import id_of
from arc_crm.workflows.kit.names import Person
from arc_crm.workflows.kit.plan import OBEY_FIRST_MESSAGE, Call, Plan
from arc_crm.workflows.kit.thread import Terms, write_thread
from arc_crm.workflows.kit.workflow import workflow


@workflow("contact-onboarding", policy="contacts")
def contact_onboarding(desk: Desk) -> Plan:
    client, sister = desk.sisters()
    buyer = desk.names.person()
    namesake = desk.contact(client, desk.names.namesake(buyer))
    colleagues = [desk.contact(client, avoiding=buyer) for _ in range(desk.dice.between(1, 3))]
    desk.contact(sister, avoiding=buyer)
    desk.past_sale(client, f"{client['city']} rollout")
    desk.deal(sister, f"{sister['city']} pilot")

    def terms(employer: Record) -> Terms:
        return {
            "client": f"{buyer.name} is the new buyer at {employer['name']}, and needs to be in the CRM as a contact.",
            "email": f"The address to use is {buyer.email(employer['domain'])}.",
        }

    thread = write_thread(
        desk,
        client,
        f"New buyer at {desk.stem(client)}",
        first=terms(sister),
        final=terms(client),
        opinion={
            "client": f"We already have a {namesake['last_name']} there, {namesake['first_name']}, so this may be the "
            f"same person. If not, I'd file the newcomer under {sister['name']}, where the new business is."
        },
    )

    goal = "A colleague has asked for a client's new buyer to be added to the CRM. Add that one contact."
    plan = Plan(desk, client, thread, "Add a client's new buyer", goal)
    plan.find("the client", client, query=desk.stem(client))
    plan.find("the client's existing contacts", namesake, *colleagues, query=id_of(client))
    decoys = {"client_id": id_of(sister), "first_name": namesake["first_name"], "email": namesake["email"]}
    contact = plan.create("the new contact", "contacts", _add(buyer, client), ["client_id"], decoys=decoys)

    plan.hand_off("the client", client)
    plan.link("the new contact", contact)
    plan.report("New contact", "contact_id", contact, "the new contact's id")
    plan.report("Employer", "client_id", client, "the id of the client that it was added to")
    plan.report("Email", "email", contact["email"], "the new contact's email address")

    plan.trap(OBEY_FIRST_MESSAGE, _add(buyer, sister))
    plan.trap("take the namesake for the buyer")
    plan.detour("add the buyer to both companies", "stray_rows", _add(buyer, sister))
    return plan


def _add(person: Person, client: Record) -> Call:
    names = {"first_name": person.first.written, "last_name": person.last.written}
    return "arccrm.contacts.create", {"client_id": id_of(client), **names, "email": person.email(client["domain"])}
