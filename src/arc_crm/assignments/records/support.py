"""Tickets and incidents. As in mail, what an engineer tells a client is an aside in an ordinary ticket."""

from collections.abc import Sequence
from datetime import date
from functools import cache

from arc_crm.assignments.history.billing import Dispute, chased, day_of_chasing
from arc_crm.assignments.history.clients import Client, contact_in
from arc_crm.assignments.history.firm import Firm
from arc_crm.assignments.history.history import MARGIN, REMEMBERED_DAYS, workday_between
from arc_crm.assignments.history.letters import mail_began
from arc_crm.assignments.history.names import Person
from arc_crm.assignments.history.outage import (
    ClusterMove,
    DownLonger,
    InTouch,
    Outage,
    day_since_the_outage,
    was_a_client_then,
)
from arc_crm.assignments.records.builder import RecordsBuilder, clock, stamp
from arc_crm.assignments.records.ledger import latest_invoice
from arc_crm.assignments.records.texts import Slots, ordinary
from arc_crm.core.canonical import Record
from arc_crm.core.dice import Dice

_Comment = tuple[Person, str]


def write(builder: RecordsBuilder) -> None:
    history, dice = builder.history, builder.history.dice.fork("support")
    for client in history.all(Client):
        _billing_tickets(builder, dice, client)
        _support_tickets(builder, dice, client)
    _incidents(builder, dice)
    builder.order("tickets", "opened_on")


@cache
def _scripts(queue: str) -> list[Record]:
    return [ticket for ticket in ordinary("tickets")["ticket"] if ticket["queue"] == queue]


def _billing_tickets(builder: RecordsBuilder, dice: Dice, client: Client) -> None:
    history = builder.history
    for dispute in history.of(Dispute, client.about):
        _dispute(builder, dice, client, dispute)
    if invoice := chased(history, client.about):
        if dice.chance(0.3 * history.size.chatter):
            _ordinary(builder, dice, client, "billing", day_of_chasing(history, dice, invoice))
    elif dice.chance(0.08 * history.size.chatter):
        _ordinary(
            builder, dice, client, "billing", workday_between(dice, mail_began(history, client.about), history.day(-1))
        )


def _support_tickets(builder: RecordsBuilder, dice: Dice, client: Client) -> None:
    history = builder.history
    moves, delays = history.of(ClusterMove, client.about), history.of(DownLonger, client.about)
    for told, words in (
        *((move, builder.word(dice, "moved", move.settled)) for move in moves),
        *((delay, builder.word(dice, "down_longer", delay.settled, time=clock(delay.ended))) for delay in delays),
    ):
        row = _ordinary(builder, dice, client, "support", told.told_on, words)
        builder.tells(told, "tickets", row, "comments", words)
    if history.of(InTouch, client.about) and dice.chance((0.2 if moves or delays else 0.8) * history.size.chatter):
        _ordinary(builder, dice, client, "support", day_since_the_outage(history, dice))
    if was_a_client_then(history, client.about):
        for _ in range(round(dice.between(0, 3) * history.size.chatter)):
            day = workday_between(dice, mail_began(history, client.about), history.one(Outage).day - MARGIN)
            _ordinary(builder, dice, client, "support", day)


def _incidents(builder: RecordsBuilder, dice: Dice) -> None:
    """Writes the outage's incident, among some ordinary ones."""
    history, outage = builder.history, builder.history.one(Outage)
    for incident in ordinary("tickets")["incident"]:
        day, minute = workday_between(dice, history.day(-REMEMBERED_DAYS), history.day(-1)), dice.between(360, 960)
        began_at, ended_at = stamp(day, minute), stamp(day, minute + dice.between(20, 200))
        builder.add(
            "incidents", title=incident["title"], began_at=began_at, ended_at=ended_at, summary=incident["summary"]
        )
    row = builder.add(
        "incidents",
        outage.incident_id,
        title="Outage on two clusters",
        began_at=stamp(outage.day, outage.began),
        ended_at=stamp(outage.day, outage.ended),
        summary=f"A storage fault took down {' and '.join(outage.clusters)}. The other clusters were not affected.",
    )
    builder.tells(outage, "incidents", row, "summary")
    builder.order("incidents", "began_at")


def _ticket(
    builder: RecordsBuilder, dice: Dice, client: Client, queue: str, subject: str, day: date, said: Sequence[_Comment]
) -> Record:
    """Adds a ticket and returns its row. `said` has the author and the text of each comment, in order."""
    minute, comments = dice.between(8 * 60, 12 * 60), []
    for author, text in said:
        comments.append({"posted_at": stamp(day, minute), "author": f"{author.name}, {author.title}", "text": text})
        minute += dice.between(15, 110)
    return builder.add(
        "tickets", client_id=client.about, queue=queue, subject=subject, opened_on=day.isoformat(), comments=comments
    )


def _dispute(builder: RecordsBuilder, dice: Dice, client: Client, dispute: Dispute) -> None:
    """Writes the ticket in which the client's buyer contests an invoice, and is answered."""
    number = dispute.invoice.invoice_id
    script = dice.pick(_scripts("billing"))
    subject = Slots(builder.history, dice, client, dispute.answered_on, invoice=number).fill(script["subjects"])
    answer = builder.word(dice, "dispute_accepted", dispute.agreed)
    raised = (
        contact_in(builder.history, client.about, "buyer").person,
        builder.word(dice, "dispute_raised", invoice=number),
    )
    said = [raised, (dispute.answered_by, answer)]
    row = _ticket(builder, dice, client, "billing", subject, dispute.answered_on, said)
    builder.tells(dispute, "tickets", row, "comments", answer)


def _ordinary(builder: RecordsBuilder, dice: Dice, client: Client, queue: str, day: date, aside: str = "") -> Record:
    """Writes a ticket from a script, and returns its row.

    In the support queue, the engineer's first reply ends with the aside, or else with an idle remark.
    """
    history, firm, script = builder.history, builder.history.one(Firm), dice.pick(_scripts(queue))
    theirs = contact_in(history, client.about, "buyer" if queue == "billing" else "admin").person
    people = (theirs, firm.controller if queue == "billing" else dice.pick(firm.support))
    slots = Slots(history, dice, client, day, invoice=latest_invoice(history, client.about, day))
    texts = [slots.fill(variants) for variants in script["messages"]]
    if queue == "support":
        lead_in = dice.pick(ordinary("asides")["lead_ins"])
        texts[1] += f"\n\n{lead_in}{aside or slots.fill(ordinary('remarks')['engineer'])}"
    said = [(people[number % 2], text) for number, text in enumerate(texts)]
    return _ticket(builder, dice, client, queue, slots.fill(script["subjects"]), day, said)
