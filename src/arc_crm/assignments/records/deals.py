"""Deals, each with the history of its fields."""

from collections.abc import Sequence
from datetime import date, timedelta
from itertools import pairwise

from arc_crm.assignments.history.clients import Client
from arc_crm.assignments.history.contracts import Contract
from arc_crm.assignments.history.firm import Product
from arc_crm.assignments.history.history import workday_between
from arc_crm.assignments.history.names import PROJECTS
from arc_crm.assignments.records.builder import RecordsBuilder, as_stored
from arc_crm.assignments.systems.tables import STAGES
from arc_crm.core.canonical import Record
from arc_crm.core.dice import Dice

Edit = tuple[date, str, str | None, str]
"""An entry in a deal's history: the day, the field, and its value before and after."""
_OPEN_STAGES = STAGES[:3]


def write(builder: RecordsBuilder) -> None:
    """Writes the deal of each client's subscription, and some open deals for clients that have no other."""
    history, dice = builder.history, builder.history.dice.fork("deals")
    busy = {row["client_id"] for row in builder.rows.get("deals", ())}
    for client in history.all(Client):
        contract = history.one(Contract, client.about)
        what = f"{history.one(Product, contract.sku).name}, {contract.seats} seats"
        won_on = workday_between(dice, contract.starts_on - timedelta(days=3), contract.starts_on)
        value = contract.seats * contract.unit_price
        add_deal(builder, dice, client, what, "closed_won", value, won_on)["kind"] = "subscription"
        has_plans = client.about not in busy and history.may_talk_of("plans", client.about, history.today)
        if has_plans and dice.chance(0.4 * history.size.chatter):
            closes_on, amount = workday_between(dice, history.day(10), history.day(90)), 50_000 * dice.between(3, 30)
            add_deal(builder, dice, client, dice.pick(PROJECTS), dice.pick(_OPEN_STAGES), amount, closes_on)
    builder.order("deals", "close_date")


def add_deal(
    builder: RecordsBuilder,
    dice: Dice,
    client: Client,
    what: str,
    stage: str,
    amount: int,
    closes_on: date,
    deal_id: str | None = None,
    edits: Sequence[Edit] = (),
) -> Record:
    """Adds a services deal and returns its row. Its history has `edits`, and the stages that it went through."""
    if stage in _OPEN_STAGES:
        passed, days_ago = _OPEN_STAGES.index(stage), dice.between(1, 9)
    else:
        passed, days_ago = dice.between(2, 3), 1
    day = min(closes_on, builder.history.day(-days_ago))
    changes, last_changed = list(edits), max([day, *(edit[0] for edit in edits)])
    for before, after in reversed(list(pairwise([*_OPEN_STAGES[:passed], stage]))):
        changes.append((day, "stage", before, after))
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
        close_date=closes_on,
        changed_on=last_changed,
        paper_id=None,
        contact_id=None,
        contact=None,
        competitor=None,
        history=[
            as_stored({"changed_on": day, "field": field, "from": old, "to": new})
            for day, field, old, new in sorted(changes, key=lambda edit: edit[0])
        ],
    )
