"""What the workflows that issue a quote have in common."""

from collections.abc import Mapping
from dataclasses import dataclass

from arc_crm.core.canonical import Record
from arc_crm.workflows.kit.planning.plan import Plan, PlannedCall, acting_on
from arc_crm.workflows.kit.staging.desk import Desk, Quantities
from arc_crm.workflows.kit.staging.ledger import id_of
from arc_crm.workflows.kit.staging.policy_wordings import ROUNDING_RULE


@dataclass(frozen=True)
class Offer:
    """The terms of a quote that could be issued, rightly or wrongly. `bps` is its discount, in basis points."""

    deal: Record
    quantities: Quantities
    bps: int
    approval: Record
    valid_until: str
    predecessor: Record | None = None

    def call(self, desk: Desk, prices: Mapping[str, Record] | None = None) -> PlannedCall:
        """The call that creates the quote as a draft. Its amount is at `prices`, or else at those in force."""
        return "arccrm.quotes.create", {
            "opportunity_id": id_of(self.deal),
            "lines": [{"sku": sku, "quantity": quantity} for sku, quantity in self.quantities.items()],
            "currency": self.deal["currency"],
            "discount_bps": self.bps,
            "approval_id": id_of(self.approval),
            "amount_minor": desk.total(self.quantities, self.bps, prices),
            "valid_until": self.valid_until,
            "status": "draft",
            **({"predecessor_id": id_of(self.predecessor)} if self.predecessor else {}),
        }


def other_quantities(desk: Desk, quantities: Quantities) -> dict[str, int]:
    """The same products, with more of one of them."""
    sku = desk.dice.pick(list(quantities))
    return {**quantities, sku: quantities[sku] + desk.dice.between(2, 15)}


def read_prices(plan: Plan, quantities: Quantities) -> None:
    """Adds a step that lists the prices, and requires that those of these products be read."""
    plan.look("desk.prices.list", currency=plan.desk.currency)
    plan.require("the prices in force", *(plan.desk.prices[sku] for sku in quantities))


def price(plan: Plan, quantities: Quantities, bps: int) -> int:
    """Works out a quote's amount at the prices in force, as a computed number of the plan."""
    lines = " + ".join(f"{line['quantity']} * {line['unit_price_minor']}" for line in plan.desk.lines(quantities))
    return plan.compute(f"half_up(({lines}) * (10000 - {bps}) / 10000)", ROUNDING_RULE)


def issue_quote(plan: Plan, offer: Offer, decoys: Record) -> Record:
    """Requires that the offer be created as the new quote, and returns its row.

    Beside `decoys`, it has two of its own: the amount at the old prices, and the status `sent`.
    """
    desk = plan.desk
    also = {
        "client_id": offer.deal["client_id"],
        "lines": desk.lines(offer.quantities),
        "amount_minor": price(plan, offer.quantities, offer.bps),
    }
    decoys = {"amount_minor": desk.total(offer.quantities, offer.bps, desk.old_prices), "status": "sent"} | decoys
    return plan.create("the new quote", "quotes", offer.call(desk), ["opportunity_id"], also, decoys)


def cancel_quote(quote: Record) -> PlannedCall:
    return acting_on("arccrm.quotes.cancel", quote)
