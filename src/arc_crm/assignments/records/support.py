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
from arc_crm.assignments.records.books import Books, clock, stamp
from arc_crm.assignments.records.ledger import latest_invoice
from arc_crm.assignments.records.texts import Slots, ordinary
from arc_crm.core.canonical import Record
from arc_crm.core.dice import Dice


def write(books: Books) -> None:
    history, dice = books.history, books.history.dice.fork("support")
    for client in history.all(Client):
        _billing_tickets(books, dice, client)
        _support_tickets(books, dice, client)
    _incidents(books, dice)
    books.order("tickets", "opened_on")


@cache
def _scripts(queue: str) -> list[Record]:
    return [ticket for ticket in ordinary("tickets")["ticket"] if ticket["queue"] == queue]


def _billing_tickets(books: Books, dice: Dice, client: Client) -> None:
    history = books.history
    for dispute in history.of(Dispute, client.about):
        _dispute(books, dice, client, dispute)
    if invoice := chased(history, client.about):
        if dice.chance(0.3 * history.size.chatter):
            _ordinary(books, dice, client, "billing", day_of_chasing(history, dice, invoice))
    elif dice.chance(0.08 * history.size.chatter):
        _ordinary(
            books, dice, client, "billing", workday_between(dice, mail_began(history, client.about), history.day(-1))
        )


def _support_tickets(books: Books, dice: Dice, client: Client) -> None:
    history = books.history
    moves, delays = history.of(ClusterMove, client.about), history.of(DownLonger, client.about)
    for told, words in (
        *((move, books.word(dice, "moved", move.settled)) for move in moves),
        *((delay, books.word(dice, "down_longer", delay.settled, time=clock(delay.ended))) for delay in delays),
    ):
        row = _ordinary(books, dice, client, "support", told.told_on, words)
        books.tells(told, "tickets", row, "comments", words)
    if history.of(InTouch, client.about) and dice.chance((0.2 if moves or delays else 0.8) * history.size.chatter):
        _ordinary(books, dice, client, "support", day_since_the_outage(history, dice))
    if was_a_client_then(history, client.about):
        for _ in range(round(dice.between(0, 3) * history.size.chatter)):
            day = workday_between(dice, mail_began(history, client.about), history.one(Outage).day - MARGIN)
            _ordinary(books, dice, client, "support", day)


def _incidents(books: Books, dice: Dice) -> None:
    """Writes the outage's incident, among some ordinary ones."""
    history, outage = books.history, books.history.one(Outage)
    for incident in ordinary("tickets")["incident"]:
        day, minute = workday_between(dice, history.day(-REMEMBERED_DAYS), history.day(-1)), dice.between(360, 960)
        began_at, ended_at = stamp(day, minute), stamp(day, minute + dice.between(20, 200))
        books.add(
            "incidents", title=incident["title"], began_at=began_at, ended_at=ended_at, summary=incident["summary"]
        )
    row = books.add(
        "incidents",
        outage.incident_id,
        title="Outage on two clusters",
        began_at=stamp(outage.day, outage.began),
        ended_at=stamp(outage.day, outage.ended),
        summary=f"A storage fault took down {' and '.join(outage.clusters)}. The other clusters were not affected.",
    )
    books.tells(outage, "incidents", row, "summary")
    books.order("incidents", "began_at")


def _ticket(
    books: Books, dice: Dice, client: Client, queue: str, subject: str, day: date, said: Sequence[tuple[Person, str]]
) -> Record:
    """Adds a ticket and returns its row. `said` has the author and the text of each comment, in order."""
    minute, comments = dice.between(8 * 60, 12 * 60), []
    for author, text in said:
        comments.append({"posted_at": stamp(day, minute), "author": f"{author.name}, {author.title}", "text": text})
        minute += dice.between(15, 110)
    return books.add(
        "tickets", client_id=client.about, queue=queue, subject=subject, opened_on=day.isoformat(), comments=comments
    )


def _dispute(books: Books, dice: Dice, client: Client, dispute: Dispute) -> None:
    """Writes the ticket in which the client's buyer contests an invoice, and is answered."""
    number = dispute.invoice.invoice_id
    script = dice.pick(_scripts("billing"))
    subject = Slots(books.history, dice, client, dispute.answered_on, invoice=number).fill(script["subjects"])
    answer = books.word(dice, "dispute_accepted", dispute.agreed)
    raised = (
        contact_in(books.history, client.about, "buyer").person,
        books.word(dice, "dispute_raised", invoice=number),
    )
    row = _ticket(books, dice, client, "billing", subject, dispute.answered_on, [raised, (dispute.answered_by, answer)])
    books.tells(dispute, "tickets", row, "comments", answer)


def _ordinary(books: Books, dice: Dice, client: Client, queue: str, day: date, aside: str = "") -> Record:
    """Writes a ticket from a script, and returns its row.

    In the support queue, the engineer's first reply ends with the aside, or else with an idle remark.
    """
    history, firm, script = books.history, books.history.one(Firm), dice.pick(_scripts(queue))
    theirs = contact_in(history, client.about, "buyer" if queue == "billing" else "admin").person
    people = (theirs, firm.controller if queue == "billing" else dice.pick(firm.support))
    slots = Slots(history, dice, client, day, invoice=latest_invoice(history, client.about, day))
    texts = [slots.fill(variants) for variants in script["messages"]]
    if queue == "support":
        lead_in = dice.pick(ordinary("asides")["lead_ins"])
        texts[1] += f"\n\n{lead_in}{aside or slots.fill(ordinary('remarks')['engineer'])}"
    said = [(people[number % 2], text) for number, text in enumerate(texts)]
    return _ticket(books, dice, client, queue, slots.fill(script["subjects"]), day, said)
