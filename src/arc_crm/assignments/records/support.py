"""Tickets, incidents and recorded calls."""

from collections.abc import Sequence
from datetime import date, timedelta

from arc_crm.assignments.history.billing import Dispute
from arc_crm.assignments.history.clients import Client, contact_in
from arc_crm.assignments.history.firm import Firm
from arc_crm.assignments.history.history import REMEMBERED_DAYS, workday_between
from arc_crm.assignments.history.letters import mail_began
from arc_crm.assignments.history.names import Person
from arc_crm.assignments.records.books import Books, stamp
from arc_crm.assignments.records.ledger import latest_invoice
from arc_crm.assignments.records.texts import Slots, ordinary
from arc_crm.canonical import Record
from arc_crm.dice import Dice


def write(books: Books) -> None:
    history, dice = books.history, books.history.dice.fork("support")
    for client in history.all(Client):
        for dispute in history.of(Dispute, client.about):
            _dispute(books, dice, client, dispute)
        for _ in range(int(dice.between(0, 3) * history.size.chatter + 0.25)):
            _ordinary_ticket(books, dice, client)
        if dice.chance(0.6 * history.size.chatter):
            _call(books, dice, client)
    for incident in ordinary("tickets")["incident"]:
        day, minute = workday_between(dice, history.day(-REMEMBERED_DAYS), history.day(-1)), dice.between(360, 960)
        began_at, ended_at = stamp(day, minute), stamp(day, minute + dice.between(20, 200))
        books.add(
            "incidents", title=incident["title"], began_at=began_at, ended_at=ended_at, summary=incident["summary"]
        )
    books.order("tickets", "opened_on")
    books.order("incidents", "began_at")
    books.order("calls", "held_on")


def _ticket(
    books: Books, dice: Dice, client: Client, queue: str, subject: str, day: date, said: Sequence[tuple[Person, str]]
) -> Record:
    minute, comments = dice.between(8 * 60, 12 * 60), []
    for author, text in said:
        comments.append({"posted_at": stamp(day, minute), "author": f"{author.name}, {author.title}", "text": text})
        minute += dice.between(15, 110)
    return books.add(
        "tickets", client_id=client.about, queue=queue, subject=subject, opened_on=day.isoformat(), comments=comments
    )


def _dispute(books: Books, dice: Dice, client: Client, dispute: Dispute) -> None:
    number = dispute.invoice.invoice_id
    script = dice.pick([each for each in ordinary("tickets")["ticket"] if each["queue"] == "billing"])
    subject = Slots(books.history, dice, client, dispute.answered_on, invoice=number).fill(script["subjects"])
    answer = books.word(dice, "dispute_accepted", dispute.agreed)
    raised = (
        contact_in(books.history, client.about, "buyer").person,
        books.word(dice, "dispute_raised", invoice=number),
    )
    row = _ticket(books, dice, client, "billing", subject, dispute.answered_on, [raised, (dispute.answered_by, answer)])
    books.tells(dispute, "tickets", row, "comments", answer)


def _ordinary_ticket(books: Books, dice: Dice, client: Client) -> None:
    history, firm, script = books.history, books.history.one(Firm), dice.pick(ordinary("tickets")["ticket"])
    day, is_billing = (
        workday_between(dice, mail_began(history, client.about), history.day(-1)),
        script["queue"] == "billing",
    )
    theirs = contact_in(history, client.about, "buyer" if is_billing else "admin").person
    people = (theirs, firm.controller if is_billing else dice.pick(firm.support))
    slots = Slots(history, dice, client, day, invoice=latest_invoice(history, client.about, day))
    said = [(people[number % 2], slots.fill(variants)) for number, variants in enumerate(script["messages"])]
    _ticket(books, dice, client, script["queue"], slots.fill(script["subjects"]), day, said)


def _call(books: Books, dice: Dice, client: Client) -> None:
    history, script = books.history, dice.pick(ordinary("calls")["call"])
    day = workday_between(dice, mail_began(history, client.about), history.today - timedelta(days=1))
    people = (client.owner, contact_in(history, client.about, dice.pick(("admin", "buyer"))).person)
    slots = Slots(history, dice, client, day)
    turns = [
        f"{people[number % 2].first}: {slots.fill(variants)}" for number, variants in enumerate(script["messages"])
    ]
    books.add(
        "calls",
        client_id=client.about,
        title=slots.fill(script["titles"]),
        held_on=day.isoformat(),
        speakers=", ".join(person.name for person in people),
        transcript="\n".join(turns),
    )
