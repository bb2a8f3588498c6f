"""Quotes: priced offers on a deal."""

from datetime import date
from typing import Annotated

from arc_crm.core.canonical import Record, excerpt
from arc_crm.core.errors import ToolError
from arc_crm.core.money import CURRENCIES
from arc_crm.workflows.crm.lookup import get_tool, list_tool, search_tool
from arc_crm.workflows.crm.rules import (
    IN_FORCE,
    given,
    in_force,
    policy_rules,
    require,
    require_current,
    stamp,
    writable_deal,
)
from arc_crm.world.arguments import choice, day, identifier, integer, line, list_of, object_of
from arc_crm.world.session import Session
from arc_crm.world.tools import tool

_COMPARED = ("status", "lines", "currency", "discount_bps", "approval_id", "amount_minor", "valid_until")
_LINE = object_of(
    "One product and how many of it.",
    {"sku": identifier("The product's SKU in the price list."), "quantity": integer("How many units.", 1, 1_000_000)},
)
_TOTAL = "The total in minor units: current prices times quantities, less the discount, rounded half up once."


@tool(
    "arccrm.quotes.create",
    "write",
    "Create a quote on an open opportunity that has no other open (draft or sent) quote. Returns the new quote.",
    effect="adds_once",
)
def create(
    session: Session,
    opportunity_id: Annotated[str, identifier("The opportunity to quote on.")],
    lines: Annotated[list[Record], list_of("What is quoted, with each SKU once.", _LINE, 1, 50)],
    currency: Annotated[str, choice("The opportunity's currency.", tuple(CURRENCIES))],
    discount_bps: Annotated[int, integer("The discount in basis points: 100 is 1%.", 0, 10_000)],
    approval_id: Annotated[str, identifier("An approval for this opportunity that is valid and covers the discount.")],
    amount_minor: Annotated[int, integer(_TOTAL)],
    valid_until: Annotated[str, day("The last day on which the client can accept, as YYYY-MM-DD.")],
    status: Annotated[str, choice("The quote's status.", ("draft", "sent", "approved", "signed"))],
    predecessor_id: Annotated[str | None, identifier("The cancelled quote that this one replaces, if any.")] = None,
) -> Record:
    require_distinct(lines)
    deal = writable_deal(session, opportunity_id, "quotes.create")
    require(status in ("draft", "sent"), "Only Finance approves a quote, and only the client signs one.", "status")
    require_room(session, deal, currency)
    require_approval(session, opportunity_id, approval_id, discount_bps)
    require_validity(session, valid_until)
    if predecessor_id:
        predecessor = session.get("quotes", predecessor_id, "predecessor_id")
        replaced = (predecessor["opportunity_id"], predecessor["status"]) == (opportunity_id, "cancelled")
        require(replaced, "A predecessor must be a cancelled quote of the same opportunity.", "predecessor_id")
    priced = require_priced(session, lines, currency, discount_bps, amount_minor)
    return session.create(
        "quotes",
        client_id=deal["client_id"],
        opportunity_id=opportunity_id,
        status=status,
        lines=priced,
        currency=currency,
        discount_bps=discount_bps,
        approval_id=approval_id,
        amount_minor=amount_minor,
        valid_until=valid_until,
        predecessor_id=predecessor_id,
        **stamp(session),
    )


@tool("arccrm.quotes.cancel", "write", "Cancel an open (draft or sent) quote. It stays on record. Returns it.")
def cancel(
    session: Session,
    quote_id: Annotated[str, identifier("The quote to cancel.")],
    expected_version: Annotated[int, integer("Its `version` as you last read it.")],
) -> Record:
    quote = session.get("quotes", quote_id)
    require(quote["status"] not in ("approved", "signed"), "Signed and approved quotes never change.")
    require(quote["status"] in ("draft", "sent") and not quote["deleted_on"], "Only an open quote can be cancelled.")
    writable_deal(session, quote["opportunity_id"], "quotes.cancel")
    require_current(quote, "version", expected_version)
    return session.update("quotes", quote, status="cancelled")


@tool(
    "arccrm.quotes.compare",
    "read",
    "Show quotes side by side. Returns them whole as `records`, the `differing_fields`, and in `differences` each "
    "later quote's amount less the first one's (null where the currencies differ).",
)
def compare(
    session: Session,
    quote_ids: Annotated[list[str], list_of("The quotes to compare.", identifier("A quote's id."), 2, 10)],
) -> Record:
    quotes = [session.get("quotes", quote_id, "quote_ids") for quote_id in quote_ids]
    first, *others = quotes
    return {
        "records": session.show("quotes", quotes),
        "differing_fields": [field for field in _COMPARED if any(quote[field] != first[field] for quote in others)],
        "differences": [
            {
                "quote_id": quote["quote_id"],
                "currency": quote["currency"],
                "less_first_minor": (
                    quote["amount_minor"] - first["amount_minor"] if quote["currency"] == first["currency"] else None
                ),
            }
            for quote in others
        ],
    }


def _draft(session: Session, quote_id: str, expected_version: int) -> Record:
    """Gets a quote that may be amended or deleted: a live draft, at the version that the agent expects."""
    quote = session.get("quotes", quote_id)
    require(quote["status"] not in ("approved", "signed"), "Signed and approved quotes never change.")
    require(quote["status"] == "draft" and not quote["deleted_on"], "Only a draft can be amended or deleted.")
    require_current(quote, "version", expected_version)
    return quote


@tool("arccrm.quotes.update", "write", "Amend a draft quote. Fields that are left out stay. Returns it as changed.")
def update(
    session: Session,
    quote_id: Annotated[str, identifier("The draft to amend.")],
    expected_version: Annotated[int, integer("Its `version` as you last read it.")],
    opportunity_id: Annotated[str | None, identifier("An open opportunity of the same client to move it to.")] = None,
    lines: Annotated[list[Record] | None, list_of("All of its lines, with each SKU once.", _LINE, 1, 50)] = None,
    amount_minor: Annotated[int | None, integer(_TOTAL)] = None,
    valid_until: Annotated[str | None, day("The last day on which the client can accept, as YYYY-MM-DD.")] = None,
    number_prefix: Annotated[str | None, line("A numbering prefix that is valid today.", 20)] = None,
) -> Record:
    prefix = number_prefix and number_prefix.upper()
    values = given(
        opportunity_id=opportunity_id,
        lines=lines,
        amount_minor=amount_minor,
        valid_until=valid_until,
        number_prefix=prefix,
    )
    require_distinct(lines or [])
    before = _draft(session, quote_id, expected_version)
    quote = before | values
    deal = writable_deal(session, quote["opportunity_id"], "quotes.update")
    if quote["opportunity_id"] != before["opportunity_id"]:
        require(deal["client_id"] == quote["client_id"], "A quote stays with its client.", "opportunity_id")
        require_room(session, deal, quote["currency"])
    if quote["approval_id"]:
        require_approval(session, quote["opportunity_id"], quote["approval_id"], quote["discount_bps"])
    if valid_until:
        require_validity(session, valid_until)
    if prefix:
        valid = session.count("quote_prefixes", f"{IN_FORCE} AND prefix = ?2", session.brief.today, prefix)
        require(valid, "A quote's numbering prefix must be one that is valid today.", "number_prefix")
    if lines or amount_minor is not None:
        terms = (quote["lines"], quote["currency"], quote["discount_bps"], quote["amount_minor"])
        values["lines"] = require_priced(session, *terms)
    return session.update("quotes", before, **values)


@tool("arccrm.quotes.delete", "write", "Delete a draft quote. It stays readable, with `deleted_on` set. Returns it.")
def delete(
    session: Session,
    quote_id: Annotated[str, identifier("The draft to delete.")],
    expected_version: Annotated[int, integer("Its `version` as you last read it.")],
) -> Record:
    quote = _draft(session, quote_id, expected_version)
    writable_deal(session, quote["opportunity_id"], "quotes.delete")
    return session.update("quotes", quote, deleted_on=session.brief.today)


FURTHER_TOOLS = (
    update,
    delete,
    list_tool(
        "arccrm", "quote_prefixes", "List the quote numbering prefixes, each with its purpose, territory and dates."
    ),
)
TOOLS = (search_tool("arccrm", "quotes"), get_tool("arccrm", "quotes"), create, cancel, compare)


_OPEN = "opportunity_id = ? AND status IN ('draft', 'sent') AND deleted_on IS NULL"


def require_distinct(lines: list[Record]) -> None:
    """Rejects lines that have a SKU twice."""
    if len({line["sku"] for line in lines}) < len(lines):
        raise ToolError("invalid", "`lines` takes each SKU once.", "lines")


def require_room(session: Session, deal: Record, currency: str) -> None:
    """Refuses a quote on a deal that has an open one already, or that is in another currency."""
    require(not session.count("quotes", _OPEN, deal["opportunity_id"]), "An opportunity may have only one open quote.")
    require(currency == deal["currency"], "A quote must be in its opportunity's currency.", "currency")


def require_priced(session: Session, lines: list[Record], currency: str, bps: int, amount_minor: int) -> list[Record]:
    """Refuses an amount other than the lines' total less the discount. Returns the lines with their prices."""
    priced = _price(session, lines, currency)
    subtotal = sum(line["quantity"] * line["unit_price_minor"] for line in priced)
    rule = "The amount must be the lines at current prices, less the discount, rounded half up once on the total."
    require(amount_minor == (subtotal * (10_000 - bps) + 5_000) // 10_000, rule, "amount_minor")
    return priced


def require_approval(session: Session, opportunity_id: str, approval_id: str, discount_bps: int) -> None:
    """Refuses an approval that is for another deal, isn't valid today, or doesn't cover the discount."""
    approval = session.get("approvals", approval_id)
    require(approval["opportunity_id"] == opportunity_id, "That approval is for another opportunity.", "approval_id")
    require(in_force(approval, session.brief.today), "That approval is not valid today.", "approval_id")
    covered = discount_bps <= approval["max_discount_bps"]
    require(covered, "The discount is larger than the approval allows.", "discount_bps")


def require_validity(session: Session, valid_until: str) -> None:
    """Refuses a last day that has passed, or that is further off than the policy in force allows."""
    days = (date.fromisoformat(valid_until) - date.fromisoformat(session.brief.today)).days
    require(days >= 0, "A quote can't lapse before today.", "valid_until")
    allowed = days <= policy_rules(session, "quotes")["max_validity_days"]
    require(allowed, "A quote can't stay valid for longer than the policy in force allows.", "valid_until")


def _price(session: Session, lines: list[Record], currency: str) -> list[Record]:
    """The lines with today's prices, sorted by SKU so that the order in which they were sent changes nothing."""
    current = session.columns(
        "prices", ("sku", "unit_price_minor"), f"{IN_FORCE} AND currency = ?2", session.brief.today, currency
    )
    prices = {price["sku"]: price["unit_price_minor"] for price in current}
    for sent in lines:
        if sent["sku"] not in prices:
            raise ToolError("not_found", f"No current price in {currency} has the SKU {excerpt(sent['sku'])}.", "lines")
    return [sent | {"unit_price_minor": prices[sent["sku"]]} for sent in sorted(lines, key=lambda sent: sent["sku"])]
