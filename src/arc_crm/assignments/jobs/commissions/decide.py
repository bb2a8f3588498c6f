"""An account manager's commission, by the facts and the house rules."""

from datetime import timedelta

from arc_crm.assignments.jobs.commissions import rules
from arc_crm.assignments.jobs.commissions.facts import (
    Cancelled,
    CommissionFigures,
    Countersigned,
    LikeAnother,
    RateChanged,
    Reassigned,
    Split,
    WonDeal,
)
from arc_crm.authoring import Call, Colleague, Facts, has_say

ENTER = "people.commissions.enter"


def decide(facts: Facts, staff_id: str) -> list[Call]:
    earned = sum(_part(facts, deal, staff_id) for deal in deals_of(facts, staff_id))
    return [Call(ENTER, {"staff_id": staff_id, "amount_minor": earned})] if earned else []


def deals_of(facts: Facts, staff_id: str) -> list[WonDeal]:
    """The deals that this person owns, once owned, or was promised a share of."""
    others: list[Reassigned | Split] = [*facts.of(Reassigned, staff_id), *facts.of(Split, staff_id)]
    deal_ids = dict.fromkeys([*(deal.about for deal in facts.of(WonDeal, staff_id)), *(fact.about for fact in others)])
    return [deal for deal_id in deal_ids for deal in facts.of(WonDeal, deal_id)]


def earner(facts: Facts, deal: WonDeal) -> Colleague:
    """Whose deal it is."""
    since_closing = [move.former for move in facts.of(Reassigned, deal.about) if move.changed_on > deal.closed_on]
    return since_closing[0] if since_closing and facts.rule(rules.EARNED_BY) == "owner at the close" else deal.owner


def is_left_out(facts: Facts, deal: WonDeal) -> bool:
    """Whether the deal's own row shows that it earns nothing, whichever quarter it is in."""
    is_small = deal.amount < facts.one(CommissionFigures).least_minor
    unpaid = {"large": is_small, "not training": deal.project == "training package"}
    if any(unpaid.values()) and unpaid.get(facts.rule(rules.DEALS_THAT_EARN)):
        return True
    return any(likeness.is_the_same_order for likeness in facts.of(LikeAnother, deal.about))


def counts(facts: Facts, deal: WonDeal) -> bool:
    """Whether the deal earns in this quarter, unless it was cancelled."""
    figures, signed = facts.one(CommissionFigures), facts.of(Countersigned, deal.about)
    day = signed[0].signed_on if signed and facts.rule(rules.QUARTER_BY) == "signature" else deal.closed_on
    return figures.first <= day <= figures.last and not is_left_out(facts, deal)


def is_cancelled(facts: Facts, deal: WonDeal) -> bool:
    deadline = deal.closed_on + timedelta(days=facts.one(CommissionFigures).clawback_days)
    return any(
        letter.day <= deadline and has_say(facts, letter, facts.rule(rules.CANCELLED_BY))
        for letter in facts.settled(Cancelled, deal.about)
    )


def share_of(facts: Facts, deal: WonDeal, staff_id: str) -> int:
    """This person's percentage of the deal's commission."""
    splits = [
        split
        for split in facts.settled(Split, deal.about)
        if split.place == facts.rule(rules.SPLIT_IN)
        and (has_say(facts, split, "director") or has_say(facts, split, facts.rule(rules.SPLIT_FROM)))
    ]
    if earner(facts, deal).about == staff_id:
        return 100 - sum(split.percent for split in splits)
    return sum(split.percent for split in splits if split.sharer.about == staff_id)


def _rate(facts: Facts, deal: WonDeal) -> int:
    for change in reversed(facts.settled(RateChanged, earner(facts, deal).about)):
        applies = {"from its date": change.since <= deal.closed_on, "whole quarter": True, "next quarter": False}
        if has_say(facts, change, "director") and applies[facts.rule(rules.NEW_RATE)]:
            return change.percent
    return facts.one(CommissionFigures).percent


def _part(facts: Facts, deal: WonDeal, staff_id: str) -> int:
    """This person's commission on one deal, in minor units. Amounts and shares are drawn so that none need rounding."""
    if not (share := share_of(facts, deal, staff_id)):
        facts.explain(f"{deal.about} is {earner(facts, deal).name}'s alone.")
        return 0
    if not counts(facts, deal):
        facts.explain(f"{deal.about} earns nothing in this quarter.")
        return 0
    rate = _rate(facts, deal)
    part, steps = deal.amount * rate * share // 100**2, f", of which {share}% is theirs" if share < 100 else ""
    if is_cancelled(facts, deal):
        part, steps = part // 2 if facts.rule(rules.CLAWBACK) == "half" else 0, f"{steps}, and it was cancelled"
    facts.explain(f"{deal.about} earns {rate}% of {facts.money(deal.amount)}{steps}: {facts.money(part)}.")
    return part
