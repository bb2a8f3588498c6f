"""Contacts: the people at a client."""

from typing import Annotated

from arc_crm.core.canonical import Record, fold
from arc_crm.workflows.crm.lookup import get_tool, search_tool
from arc_crm.workflows.crm.rules import given, require, require_current, writable_client
from arc_crm.world import arguments
from arc_crm.world.arguments import identifier, integer, line
from arc_crm.world.session import Session
from arc_crm.world.tools import tool


@tool(
    "arccrm.contacts.create", "write", "Add a contact to an active client. Returns the new contact.", effect="adds_once"
)
def create(
    session: Session,
    client_id: Annotated[str, identifier("The client that the person works for.")],
    first_name: Annotated[str, line("The given name, with its accents.", 100)],
    last_name: Annotated[str, line("The family name, with its accents.", 100)],
    email: Annotated[str, arguments.email("An address on the client's domain that no other contact has.")],
) -> Record:
    client = writable_client(session, client_id, "contacts.create")
    _require_email(session, client, email)
    return session.create("contacts", client_id=client_id, first_name=first_name, last_name=last_name, email=email)


def _require_email(session: Session, client: Record, email: str) -> None:
    """Refuses an address that isn't on the client's domain, or that another contact has."""
    on_domain = fold(email.rpartition("@")[2]) == fold(client["domain"])
    require(on_domain, "A contact's email must be on the client's own domain.", "email")
    require(not session.count("contacts", "_email = ?", fold(email)), "Another contact has that email.", "email")


@tool("arccrm.contacts.update", "write", "Change a contact. Fields that are left out stay. Returns it as changed.")
def update(
    session: Session,
    contact_id: Annotated[str, identifier("The contact to change.")],
    expected_revision: Annotated[int, integer("Its `revision` as you last read it.")],
    title: Annotated[str | None, line("The job title.", 100)] = None,
    phone: Annotated[str | None, line("The phone number, spaced as it was given.", 40)] = None,
    email: Annotated[
        str | None, arguments.email("An address on the client's domain that no other contact has.")
    ] = None,
) -> Record:
    values = given(title=title, phone=phone, email=email)
    contact = session.get("contacts", contact_id)
    client = writable_client(session, contact["client_id"], "contacts.update")
    require_current(contact, "revision", expected_revision)
    if email and email != contact["email"]:
        _require_email(session, client, email)
    return session.update("contacts", contact, **values)


FURTHER_TOOLS = (update,)
TOOLS = (search_tool("arccrm", "contacts"), get_tool("arccrm", "contacts"), create)
