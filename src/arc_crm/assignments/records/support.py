"""Tickets and minor incidents."""

from arc_crm.assignments.history.history import REMEMBERED_DAYS, workday_between
from arc_crm.assignments.history.places import PLACES
from arc_crm.assignments.records.builder import Exchange, RecordsBuilder, stamp
from arc_crm.assignments.records.composing import shared_words
from arc_crm.core.dice import Dice


def write(builder: RecordsBuilder) -> None:
    history, dice = builder.history, builder.history.dice.fork("support")
    for exchange in builder.conversations:
        if queue := PLACES[exchange.place].filters.get("queue"):
            _ticket(builder, dice, exchange, queue)
    for incident in shared_words("incidents")["incident"]:
        day, minute = workday_between(dice, history.day(-REMEMBERED_DAYS), history.day(-1)), dice.between(360, 960)
        began_at, ended_at = stamp(day, minute), stamp(day, minute + dice.between(20, 200))
        builder.add(
            "incidents", title=incident["title"], began_at=began_at, ended_at=ended_at, summary=incident["summary"]
        )
    builder.order("tickets", "opened_on")
    builder.order("incidents", "began_at")


def _ticket(builder: RecordsBuilder, dice: Dice, ticket: Exchange, queue: str) -> None:
    minute, comments = dice.between(8 * 60, 12 * 60), []
    for author, _, day, words, *_ in ticket.lines:
        comments.append({"posted_at": stamp(day, minute), "author": author.byline, "text": words})
        minute += dice.between(15, 90)
    row = builder.add(
        "tickets",
        client_id=ticket.client_id,
        queue=queue,
        subject=ticket.subject,
        opened_on=ticket.lines[0].day,
        comments=comments,
    )
    builder.tells_all(ticket, "tickets", row, "comments")
