"""The tools that change the company's records.

A write is free, so it gives nothing away. It is never refused for the state of a record, and returns only an id and its
own arguments. One whose record doesn't exist gets the same reply, and changes nothing.
"""

from typing import Annotated

from arc_crm.canonical import Record
from arc_crm.company.lookup import id_in
from arc_crm.company.tables import DECLINE_REASONS, SCHEMA
from arc_crm.errors import ToolError
from arc_crm.world.arguments import choice, day, identifier, integer
from arc_crm.world.shared import SharedSession
from arc_crm.world.tools import tool

ContractId = Annotated[str, id_in("contracts")]


def _set_renewal(session: SharedSession, contract_id: str, values: Record | None) -> Record:
    """A contract has one renewal, so a later write replaces an earlier one, and its id follows from the contract's."""
    renewal_id = contract_id.replace("CTR", "RNW")
    if session.find("contracts", contract_id):
        blank = dict.fromkeys(SCHEMA.layouts["renewals"].columns)
        session.put("renewals", renewal_id, values and blank | values | {"contract_id": contract_id})
    return {"renewal_id": renewal_id, "contract_id": contract_id}


@tool("crm.renewals.draft", "write", "Draft a contract's renewal quote, in place of any earlier draft or refusal.")
def draft(
    session: SharedSession,
    contract_id: ContractId,
    sku: Annotated[str, identifier("The product.")],
    seats: Annotated[int, integer("Seats.", 1, 10**6)],
    unit_price_minor: Annotated[int, integer("For one seat for a year, in cents or pence.", 0, 10**9)],
    starts_on: Annotated[str, day("The new term's first day.")],
    contact_id: Annotated[str, id_in("contacts", "The addressee, CON-…")],
) -> Record:
    terms = {
        "sku": sku,
        "seats": seats,
        "unit_price_minor": unit_price_minor,
        "starts_on": starts_on,
        "contact_id": contact_id,
    }
    return _set_renewal(session, contract_id, terms | {"outcome": "quoted"}) | terms


@tool("crm.renewals.decline", "write", "Log why a contract gets no renewal quote, in place of any earlier draft.")
def decline(
    session: SharedSession, contract_id: ContractId, reason: Annotated[str, choice("Why.", DECLINE_REASONS)]
) -> Record:
    return _set_renewal(session, contract_id, {"outcome": "declined", "reason": reason}) | {"reason": reason}


@tool("crm.renewals.clear", "write", "Take back a draft or a refusal.")
def clear(session: SharedSession, contract_id: ContractId) -> Record:
    return _set_renewal(session, contract_id, None)


@tool("crm.clients.set_credit", "write", "Put a client on credit hold, or release it.")
def set_credit(
    session: SharedSession,
    client_id: Annotated[str, id_in("clients")],
    credit: Annotated[str, choice("`open` releases.", ("on_hold", "open"))],
    overdue_minor: Annotated[int | None, integer("For a hold: all that is overdue, in cents or pence.")] = None,
) -> Record:
    if credit == "on_hold" and overdue_minor is None:
        raise ToolError("invalid", "A hold needs `overdue_minor`, the amount that is overdue.", "overdue_minor")
    values = {"credit": credit, "overdue_minor": overdue_minor if credit == "on_hold" else None}
    if session.find("clients", client_id):
        session.put("clients", client_id, values)
    return {"client_id": client_id, **values}


TOOLS = (draft, decline, clear, set_credit)
