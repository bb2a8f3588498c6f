"""Quotes: priced offers on a deal."""

from datetime import date
from typing import Annotated

from arc_crm.canonical import Record, excerpt
from arc_crm.crm.lookup import get_tool, search_tool
from arc_crm.crm.rules import IN_FORCE, in_force, policy_rules, require, require_current, stamp, writable_deal
from arc_crm.errors import ToolError
from arc_crm.money import CURRENCIES
from arc_crm.world.arguments import choice, day, identifier, integer, list_of, object_of
from arc_crm.world.session import Session
from arc_crm.world.tools import tool

_OPEN = "opportunity_id = ? AND status IN ('draft', 'sent') AND deleted_on IS NULL"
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
    if len({line["sku"] for line in lines}) < len(lines):
        raise ToolError("invalid", "`lines` takes each SKU once.", "lines")
    deal = writable_deal(session, opportunity_id, "quotes.create")
    require(status in ("draft", "sent"), "Only Finance approves a quote, and only the client signs one.", "status")
    require(not session.count("quotes", _OPEN, opportunity_id), "An opportunity may have only one open quote.")
    require(currency == deal["currency"], "A quote must be in its opportunity's currency.", "currency")
    _require_approval(session, opportunity_id, approval_id, discount_bps)
    _require_validity(session, valid_until)
    if predecessor_id:
        predecessor = session.get("quotes", predecessor_id, "predecessor_id")
        replaced = (predecessor["opportunity_id"], predecessor["status"]) == (opportunity_id, "cancelled")
        require(replaced, "A predecessor must be a cancelled quote of the same opportunity.", "predecessor_id")
    priced = _price(session, lines, currency)
    subtotal = sum(line["quantity"] * line["unit_price_minor"] for line in priced)
    total = (subtotal * (10_000 - discount_bps) + 5_000) // 10_000
    rule = "The amount must be the lines at current prices, less the discount, rounded half up once on the total."
    require(amount_minor == total, rule, "amount_minor")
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


def _require_approval(session: Session, opportunity_id: str, approval_id: str, discount_bps: int) -> None:
    approval = session.get("approvals", approval_id)
    require(approval["opportunity_id"] == opportunity_id, "That approval is for another opportunity.", "approval_id")
    require(in_force(approval, session.brief.today), "That approval is not valid today.", "approval_id")
    covered = discount_bps <= approval["max_discount_bps"]
    require(covered, "The discount is larger than the approval allows.", "discount_bps")


def _require_validity(session: Session, valid_until: str) -> None:
    days = (date.fromisoformat(valid_until) - date.fromisoformat(session.brief.today)).days
    require(days >= 0, "A quote can't lapse before today.", "valid_until")
    allowed = days <= policy_rules(session, "quotes")["max_validity_days"]
    require(allowed, "A quote can't stay valid for longer than the policy in force allows.", "valid_until")


def _price(session: Session, lines: list[Record], currency: str) -> list[Record]:
    """In the order of their SKUs, so that the order in which they were sent changes nothing."""
    current = session.columns(
        "prices", ("sku", "unit_price_minor"), f"{IN_FORCE} AND currency = ?2", session.brief.today, currency
    )
    prices = {price["sku"]: price["unit_price_minor"] for price in current}
    for line in lines:
        if line["sku"] not in prices:
            raise ToolError("not_found", f"No current price in {currency} has the SKU {excerpt(line['sku'])}.", "lines")
    return [line | {"unit_price_minor": prices[line["sku"]]} for line in sorted(lines, key=lambda line: line["sku"])]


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
    first, *others = quotes = [session.get("quotes", quote_id, "quote_ids") for quote_id in quote_ids]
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


TOOLS = (search_tool("arccrm", "quotes"), get_tool("arccrm", "quotes"), create, cancel, compare)
