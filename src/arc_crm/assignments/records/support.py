"""Tickets and minor incidents. As in mail, a ticket without a subject of its own is an ordinary one with an aside."""

from functools import cache

from arc_crm.assignments.history.firm import Firm
from arc_crm.assignments.history.history import REMEMBERED_DAYS, workday_between
from arc_crm.assignments.history.places import PLACES
from arc_crm.assignments.records.builder import Exchange, Line, RecordsBuilder, stamp
from arc_crm.assignments.records.small_talk import Slots, ordinary
from arc_crm.core.canonical import Record
from arc_crm.core.dice import Dice


def write(builder: RecordsBuilder) -> None:
    history, dice = builder.history, builder.history.dice.fork("support")
    for conversation in builder.conversations:
        if queue := PLACES[conversation.place].filters.get("queue"):
            _ticket(builder, dice, conversation, queue)
    for incident in ordinary("tickets")["incident"]:
        day, minute = workday_between(dice, history.day(-REMEMBERED_DAYS), history.day(-1)), dice.between(360, 960)
        began_at, ended_at = stamp(day, minute), stamp(day, minute + dice.between(20, 200))
        builder.add(
            "incidents", title=incident["title"], began_at=began_at, ended_at=ended_at, summary=incident["summary"]
        )
    builder.order("tickets", "opened_on")
    builder.order("incidents", "began_at")


@cache
def _scripts(queue: str) -> list[Record]:
    return [ticket for ticket in ordinary("tickets")["ticket"] if ticket["queue"] == queue]


def _ticket(builder: RecordsBuilder, dice: Dice, ticket: Exchange, queue: str) -> None:
    subject, lines = (ticket.subject, ticket.lines) if ticket.subject else _round_an_aside(builder, dice, ticket, queue)
    minute, comments = dice.between(8 * 60, 12 * 60), []
    for author, day, words, _ in lines:
        comments.append({"posted_at": stamp(day, minute), "author": f"{author.name}, {author.title}", "text": words})
        minute += dice.between(15, 110)
    opened_on = lines[0].day.isoformat()
    row = builder.add(
        "tickets", client_id=ticket.client_id, queue=queue, subject=subject, opened_on=opened_on, comments=comments
    )
    for line in ticket.lines:
        if line.fact:
            builder.tells(line.fact, "tickets", row, "comments", line.words)


def _round_an_aside(builder: RecordsBuilder, dice: Dice, ticket: Exchange, queue: str) -> tuple[str, list[Line]]:
    """The subject and the comments of an ordinary ticket. The client writes first."""
    assert ticket.to
    (aside,), script = ticket.lines, dice.pick(_scripts(queue))
    is_ours = aside.author in builder.history.one(Firm).roles
    turns = (ticket.to, aside.author) if is_ours else (aside.author, ticket.to)
    slots = Slots(builder.history, dice, ticket.client_id, aside.day, ticket.invoice)
    texts = [slots.fill(variants) for variants in script["messages"]]
    speaker = "client" if not is_ours else "engineer" if queue == "support" else "finance"
    words = aside.words or slots.fill(ordinary("remarks")[speaker])
    texts[turns.index(aside.author)] += f"\n\n{dice.pick(ordinary('asides')['lead_ins'])}{words}"
    return slots.fill(script["subjects"]), [Line(turns[n % 2], aside.day, text) for n, text in enumerate(texts)]
