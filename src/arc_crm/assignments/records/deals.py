"""Deals, each with the history of its fields."""

from collections.abc import Sequence
from datetime import date, timedelta
from itertools import pairwise

from arc_crm.assignments.history.clients import Client
from arc_crm.assignments.history.contracts import Contract
from arc_crm.assignments.history.firm import Product
from arc_crm.assignments.history.history import MARGIN, workday_between
from arc_crm.assignments.history.losses import LaterDeal, LostDeal
from arc_crm.assignments.history.wins import PROJECTS, LikeAnother, Reassigned, WonDeal
from arc_crm.assignments.records.builder import RecordsBuilder
from arc_crm.assignments.systems.tables import STAGES
from arc_crm.core.canonical import Record
from arc_crm.core.dice import Dice

_OPEN_STAGES = STAGES[:3]


def write(builder: RecordsBuilder) -> None:
    history, dice = builder.history, builder.history.dice.fork("deals")
    for client in history.all(Client):
        contract = history.one(Contract, client.about)
        what = f"{history.one(Product, contract.sku).name}, {contract.seats} seats"
        won_on = workday_between(dice, contract.starts_on - timedelta(days=3), contract.starts_on)
        value = contract.seats * contract.unit_price
        subscription = _deal(builder, dice, client, what, "closed_won", value, won_on)
        subscription["kind"] = "subscription"
        is_idle = not history.of(WonDeal, client.about) and not history.of(LostDeal, client.about)
        if is_idle and dice.chance(0.4 * history.size.chatter):
            closes_on, amount = workday_between(dice, history.day(10), history.day(90)), 25_000 * dice.between(6, 60)
            _deal(builder, dice, client, dice.pick(PROJECTS), dice.pick(_OPEN_STAGES), amount, closes_on)
    won = {deal: _won(builder, dice, deal) for deal in history.all(WonDeal)}
    for deal, row in won.items():
        for twice in history.of(LikeAnother, deal.about):
            for entered in (row, won[twice.earlier]):
                builder.tells(twice, "deals", entered, "paper_id", entered["paper_id"])
    for lost in history.all(LostDeal):
        _lost(builder, dice, lost)
    builder.order("deals", "close_date")


def _won(builder: RecordsBuilder, dice: Dice, deal: WonDeal) -> Record:
    """Writes a won deal, with any change of owner in its history, and returns its row."""
    moves = builder.history.of(Reassigned, deal.about)
    edits = [_edit(move.changed_on, "owner", move.former.name, deal.owner.name) for move in moves]
    # Some are edited for no reason that matters, so that a late change doesn't mean a new owner.
    if dice.chance(0.5 if moves else 0.12):
        day = workday_between(dice, deal.closed_on + MARGIN, builder.history.day(-1))
        edits.append(_edit(day, "purchase_order", None, f"PO-{dice.between(10_000, 99_999)}"))
    row = _deal(builder, dice, deal.client, deal.project, "closed_won", deal.amount, deal.closed_on, deal.about, edits)
    row["paper_id"] = deal.paper_id
    builder.tells(deal, "deals", row, "owner")
    for move in moves:
        builder.tells(move, "deals", row, "history", move.former.name)
    return row


def _lost(builder: RecordsBuilder, dice: Dice, deal: LostDeal) -> None:
    """Writes a lost deal, and any later deal with the same client."""
    row = _deal(builder, dice, deal.client, deal.project, "closed_lost", deal.amount, deal.closed_on, deal.about)
    row |= {"contact_id": deal.contact.contact_id, "contact": deal.contact.person.name, "competitor": deal.competitor}
    builder.tells(deal, "deals", row, "competitor")
    for later in builder.history.of(LaterDeal, deal.about):
        stage = "closed_won" if later.is_won else dice.pick(_OPEN_STAGES)
        amount = 25_000 * dice.between(6, 60)
        row = _deal(builder, dice, deal.client, later.project, stage, amount, later.closes_on, later.deal_id)
        builder.tells(later, "deals", row, "stage", stage)


def _edit(day: date, field: str, before: str | None, after: str) -> Record:
    """One entry in the history of a deal's fields."""
    return {"changed_on": day.isoformat(), "field": field, "from": before, "to": after}


def _deal(
    builder: RecordsBuilder,
    dice: Dice,
    client: Client,
    what: str,
    stage: str,
    amount: int,
    closes_on: date,
    deal_id: str | None = None,
    edits: Sequence[Record] = (),
) -> Record:
    """Adds a services deal and returns its row. Its history has `edits`, and the stages that it went through."""
    if stage in _OPEN_STAGES:
        passed, days_ago = _OPEN_STAGES.index(stage), dice.between(1, 9)
    else:
        passed, days_ago = dice.between(2, 3), 1
    day = min(closes_on, builder.history.day(-days_ago))
    changes = list(edits)
    last_changed = max([day.isoformat(), *(edit["changed_on"] for edit in edits)])
    for before, after in reversed(list(pairwise([*_OPEN_STAGES[:passed], stage]))):
        changes.append(_edit(day, "stage", before, after))
        day -= timedelta(weeks=dice.between(1, 4))
    return builder.add(
        "deals",
        deal_id,
        client_id=client.about,
        name=f"{client.short_name}: {what}",
        kind="services",
        owner=client.owner.name,
        stage=stage,
        amount_minor=amount,
        close_date=closes_on.isoformat(),
        changed_on=last_changed,
        paper_id=None,
        contact_id=None,
        contact=None,
        competitor=None,
        history=sorted(changes, key=lambda edit: edit["changed_on"]),
    )
