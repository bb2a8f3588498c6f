"""Clients: the firms that the company sells to. And the directory of those that it doesn't."""

from typing import Annotated

from arc_crm.core.canonical import Record
from arc_crm.workflows.crm.lookup import get_tool, search_tool
from arc_crm.workflows.crm.rules import given, require_current, require_grant, writable_client
from arc_crm.world.arguments import choice, email, identifier, integer, line
from arc_crm.world.session import Session
from arc_crm.world.tools import tool


@tool(
    "arccrm.clients.create",
    "write",
    "Add an active client. It doesn't check for duplicates. Returns the client.",
    effect="adds",
)
def create(
    session: Session,
    name: Annotated[str, line("The full legal name.")],
    domain: Annotated[str, line("The domain of its email addresses, such as firm.example.")],
    territory: Annotated[str, choice("Its sales territory.", ("West", "North", "Central", "South"))],
    city: Annotated[str, line("The city of its head office.", 100)],
    industry: Annotated[str, line("Its industry.", 100)],
    owner_id: Annotated[str, identifier("The employee who owns the account.")],
) -> Record:
    values = {"name": name, "domain": domain.lower(), "territory": territory, "city": city, "industry": industry}
    require_grant(session, "clients.create", values)
    session.get("employees", owner_id, "owner_id")
    return session.create("clients", **values, owner_id=owner_id, status="active")


@tool(
    "arccrm.clients.update", "write", "Change an active client. Fields that are left out stay. Returns it as changed."
)
def update(
    session: Session,
    client_id: Annotated[str, identifier("The client to change.")],
    expected_revision: Annotated[int, integer("Its `revision` as you last read it.")],
    owner_id: Annotated[str | None, identifier("The employee who owns the account.")] = None,
    billing_email: Annotated[str | None, email("Where invoices are sent.")] = None,
    billing_address: Annotated[str | None, line("The postal address on invoices, on one line.")] = None,
) -> Record:
    values = given(owner_id=owner_id, billing_email=billing_email, billing_address=billing_address)
    client = writable_client(session, client_id, "clients.update")
    require_current(client, "revision", expected_revision)
    if owner_id:
        session.get("employees", owner_id, "owner_id")
    return session.update("clients", client, **values)


FURTHER_TOOLS = (create, update, search_tool("arccrm", "companies"))
TOOLS = (search_tool("arccrm", "clients"), get_tool("arccrm", "clients"))
