"""Opportunities: the deals."""

from itertools import groupby
from typing import Annotated

from arc_crm.core.canonical import Record
from arc_crm.core.money import CURRENCIES
from arc_crm.workflows.crm.lookup import get_tool, search_tool
from arc_crm.workflows.crm.rules import (
    policy_rules,
    require,
    require_current,
    require_paired,
    writable_client,
    writable_deal,
)
from arc_crm.workflows.crm.tables import CLOSED_STAGES, OPEN_STAGES, STAGES
from arc_crm.world.arguments import choice, day, identifier, integer, line
from arc_crm.world.session import Session
from arc_crm.world.tools import tool


def _related(session: Session, deal: Record) -> Record:
    """The ids of the deal's approvals and quotes, which its `get` adds to it."""
    return {
        "approval_ids": session.ids("approvals", "opportunity_id = ?", deal["opportunity_id"]),
        "quote_ids": session.ids("quotes", "opportunity_id = ?", deal["opportunity_id"]),
    }


@tool("arccrm.opportunities.update", "write", "Move an open opportunity to a stage. Returns it as changed.")
def update(
    session: Session,
    opportunity_id: Annotated[str, identifier("The opportunity to change.")],
    expected_revision: Annotated[int, integer("Its `revision` as you last read it.")],
    stage: Annotated[str, choice("The new stage.", STAGES)],
    probability: Annotated[int, integer("The percentage that the policy in force pairs with that stage.", 0, 100)],
) -> Record:
    deal = writable_deal(session, opportunity_id, "opportunities.update")
    require_current(deal, "revision", expected_revision)
    require_paired(session, stage, probability)
    return session.update("opportunities", deal, stage=stage, probability=probability)


@tool(
    "arccrm.opportunities.create",
    "write",
    "Open an opportunity, owned by its client's owner. Returns it.",
    effect="adds",
)
def create(
    session: Session,
    client_id: Annotated[str, identifier("The active client that it is with.")],
    name: Annotated[str, line("What the opportunity is called.")],
    stage: Annotated[str, choice("Its stage.", OPEN_STAGES)],
    probability: Annotated[int, integer("The percentage that the policy in force pairs with that stage.", 0, 100)],
    amount_minor: Annotated[int, integer("Its expected value, in minor units.")],
    currency: Annotated[str, choice("Its currency.", tuple(CURRENCIES))],
    close_date: Annotated[str, day("The day on which it is expected to close, as YYYY-MM-DD.")],
) -> Record:
    require_paired(session, stage, probability)
    values = {"name": name, "stage": stage, "probability": probability, "amount_minor": amount_minor}
    return _open(session, "opportunities.create", client_id, close_date, currency=currency, **values)


@tool(
    "arccrm.opportunities.clone",
    "write",
    "Copy an opportunity as its renewal: a new one in qualification, named after it, with no quotes. Returns the copy.",
    effect="adds",
)
def clone(
    session: Session,
    opportunity_id: Annotated[str, identifier("The opportunity to copy. It may be closed, and doesn't change.")],
    amount_minor: Annotated[int, integer("The copy's expected value, in minor units of the same currency.")],
    close_date: Annotated[str, day("The day on which the copy is expected to close, as YYYY-MM-DD.")],
) -> Record:
    source = session.get("opportunities", opportunity_id)
    require(source["deleted_on"] is None, "A deleted opportunity can't be cloned.")
    return _open(
        session,
        "opportunities.clone",
        source["client_id"],
        close_date,
        name=f"{source['name']} renewal",
        stage="qualification",
        probability=policy_rules(session, "pipeline")["probability_by_stage"]["qualification"],
        amount_minor=amount_minor,
        currency=source["currency"],
        cloned_from=opportunity_id,
    )


def _open(session: Session, action: str, client_id: str, close_date: str, **values: object) -> Record:
    """Creates an opportunity, owned by its client's owner. `action` is the grant that this needs."""
    owner_id = writable_client(session, client_id, action)["owner_id"]
    require(close_date >= session.brief.today, "A new opportunity can't close before today.", "close_date")
    return session.create("opportunities", client_id=client_id, owner_id=owner_id, close_date=close_date, **values)


@tool(
    "arccrm.opportunities.delete",
    "write",
    "Delete an open opportunity whose quotes are all deleted. It stays readable, with `deleted_on` set. Returns it.",
)
def delete(
    session: Session,
    opportunity_id: Annotated[str, identifier("The opportunity to delete.")],
    expected_revision: Annotated[int, integer("Its `revision` as you last read it.")],
) -> Record:
    deal = writable_deal(session, opportunity_id, "opportunities.delete")
    require_current(deal, "revision", expected_revision)
    quoted = session.count("quotes", "opportunity_id = ? AND deleted_on IS NULL", opportunity_id)
    require(not quoted, "An opportunity that still has a quote can't be deleted.")
    return session.update("opportunities", deal, deleted_on=session.brief.today)


@tool(
    "arccrm.opportunities.summarize",
    "read",
    "Total the open opportunities in each currency: their `count`, `amount_minor`, and `weighted_minor`, which is "
    "the sum of amount times probability, rounded half up.",
)
def summarize(
    session: Session, owner_id: Annotated[str | None, identifier("Only this employee's opportunities.")] = None
) -> Record:
    if owner_id:
        session.get("employees", owner_id, "owner_id")
    where = "stage NOT IN (?2, ?3) AND deleted_on IS NULL AND (?1 IS NULL OR owner_id = ?1)"
    deals = session.columns(
        "opportunities", ("currency", "amount_minor", "probability"), where, owner_id, *CLOSED_STAGES
    )
    totals = []
    # The deals come sorted by their first column, the currency, as `groupby` needs.
    for currency, group in groupby(deals, lambda deal: deal["currency"]):
        amounts = [(deal["amount_minor"], deal["probability"]) for deal in group]
        totals.append(
            {
                "currency": currency,
                "count": len(amounts),
                "amount_minor": sum(amount for amount, _ in amounts),
                "weighted_minor": (sum(amount * percent for amount, percent in amounts) + 50) // 100,
            }
        )
    return {"totals": totals}


FURTHER_TOOLS = (create, clone, delete, summarize)
TOOLS = (
    search_tool("arccrm", "opportunities"),
    get_tool("arccrm", "opportunities", "Also lists the ids of its discount approvals and its quotes.", _related),
    update,
)
