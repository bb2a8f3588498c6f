"""Contracts: drafted here from an approved quote, and signed elsewhere."""

from typing import Annotated

from arc_crm.core.canonical import Record
from arc_crm.core.money import CURRENCIES
from arc_crm.workflows.crm.lookup import get_tool, search_tool
from arc_crm.workflows.crm.rules import require, stamp, writable_deal
from arc_crm.world.arguments import choice, identifier, integer
from arc_crm.world.session import Session
from arc_crm.world.tools import tool


@tool(
    "arccrm.contracts.create",
    "write",
    "Create a contract that matches an approved quote. Returns the new contract.",
    effect="adds",
)
def create(
    session: Session,
    client_id: Annotated[str, identifier("The client that the contract is with.")],
    opportunity_id: Annotated[str, identifier("The client's open opportunity.")],
    quote_id: Annotated[str, identifier("An approved quote of that opportunity.")],
    value_minor: Annotated[int, integer("The quote's amount, in minor units.")],
    currency: Annotated[str, choice("The quote's currency.", tuple(CURRENCIES))],
    status: Annotated[str, choice("The contract's status.", ("draft", "signed"))],
) -> Record:
    session.get("clients", client_id)
    deal = writable_deal(session, opportunity_id, "contracts.create")
    quote = session.get("quotes", quote_id)
    require(status == "draft", "A contract is created only as an unsigned draft.", "status")
    require(deal["client_id"] == client_id, "That opportunity belongs to another client.", "client_id")
    require(quote["opportunity_id"] == opportunity_id, "That quote belongs to another opportunity.", "quote_id")
    require(quote["status"] == "approved", "A contract can be drafted only from an approved quote.", "quote_id")
    require(currency == quote["currency"], "A contract's currency must match its quote's.", "currency")
    require(value_minor == quote["amount_minor"], "A contract's value must match its quote's amount.", "value_minor")
    return session.create(
        "contracts",
        client_id=client_id,
        opportunity_id=opportunity_id,
        quote_id=quote_id,
        value_minor=value_minor,
        currency=currency,
        status=status,
        **stamp(session),
    )


TOOLS = (search_tool("arccrm", "contracts"), get_tool("arccrm", "contracts"), create)
