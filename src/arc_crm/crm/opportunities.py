"""Opportunities: the deals."""

from typing import Annotated

from arc_crm.canonical import Record
from arc_crm.crm.lookup import get_tool, search_tool
from arc_crm.crm.rules import policy_rules, require, require_current, writable_deal
from arc_crm.crm.tables import STAGES
from arc_crm.world.arguments import choice, identifier, integer
from arc_crm.world.session import Session
from arc_crm.world.tools import tool


def _related(session: Session, deal: Record) -> Record:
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
    paired = policy_rules(session, "pipeline")["probability_by_stage"][stage] == probability
    require(paired, "Stage and probability must be paired as the policy in force pairs them.", "probability")
    return session.update("opportunities", deal, stage=stage, probability=probability)


TOOLS = (
    search_tool("arccrm", "opportunities"),
    get_tool("arccrm", "opportunities", "Also lists the ids of its discount approvals and its quotes.", _related),
    update,
)
