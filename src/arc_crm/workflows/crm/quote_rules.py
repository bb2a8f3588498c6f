"""The rules that a quote must meet, whether it is being created or amended."""

from datetime import date

from arc_crm.core.canonical import Record, excerpt
from arc_crm.workflows.crm.rules import IN_FORCE, in_force, policy_rules, require
from arc_crm.core.errors import ToolError
from arc_crm.world.session import Session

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
    for line in lines:
        if line["sku"] not in prices:
            raise ToolError("not_found", f"No current price in {currency} has the SKU {excerpt(line['sku'])}.", "lines")
    return [line | {"unit_price_minor": prices[line["sku"]]} for line in sorted(lines, key=lambda line: line["sku"])]
