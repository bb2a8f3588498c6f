"""Recorded calls. Each is an ordinary conversation, at the end of which the client's person adds an aside."""

from datetime import date

from arc_crm.assignments.history.clients import Client, Contact, contact_in
from arc_crm.assignments.history.history import workday_between
from arc_crm.assignments.history.letters import mail_began
from arc_crm.assignments.history.losses import Debrief, LostDeal, day_after_losing
from arc_crm.assignments.records.builder import RecordsBuilder
from arc_crm.assignments.records.texts import Slots, ordinary
from arc_crm.core.canonical import Record
from arc_crm.core.dice import Dice

_OPENINGS = ("Oh, one more thing.", "While I've got you.", "By the way.", "Before you go.", "Different subject.")


def write(builder: RecordsBuilder) -> None:
    history, dice = builder.history, builder.history.dice.fork("calls")
    for client in history.all(Client):
        if dice.chance(0.08 * history.size.chatter):
            day = workday_between(dice, mail_began(history, client.about), history.day(-1))
            _call(builder, dice, client, contact_in(history, client.about, dice.pick(("admin", "buyer"))), day)
    for deal in history.all(LostDeal):
        debriefs = history.of(Debrief, deal.about)
        for debrief in debriefs:
            key = "rival_corrected" if debrief.is_correction else "rival"
            words = builder.word(dice, key, debrief.settled, rival=debrief.called)
            row = _call(builder, dice, deal.client, deal.contact, debrief.said_on, words)
            builder.tells(debrief, "calls", row, "transcript", words)
        for _ in range(round(dice.between(1, 2) * history.size.chatter) - len(debriefs)):
            _call(builder, dice, deal.client, deal.contact, day_after_losing(dice, deal))
    builder.order("calls", "held_on")


def _call(builder: RecordsBuilder, dice: Dice, client: Client, contact: Contact, day: date, aside: str = "") -> Record:
    """Writes one call, and returns its row. It ends with the aside or, if none is given, with an idle remark."""
    script, people = dice.pick(ordinary("calls")["call"]), (client.owner, contact.person)
    slots = Slots(builder.history, dice, client, day)
    turns = [
        f"{people[number % 2].first}: {slots.fill(variants)}" for number, variants in enumerate(script["messages"])
    ]
    aside = aside or slots.fill(ordinary("remarks")[dice.pick(("caller", "rivals"))])
    aside = f"{dice.pick(_OPENINGS)} {aside}"
    # The aside runs on from the contact's turn if that is the last, and is otherwise a turn of its own.
    has_the_last_word = len(turns) % 2 == 0
    before_aside = " " if has_the_last_word else f"\n{contact.person.first}: "
    return builder.add(
        "calls",
        client_id=client.about,
        title=slots.fill(script["titles"]),
        held_on=day.isoformat(),
        speakers=", ".join(person.name for person in people),
        transcript="\n".join(turns) + before_aside + aside,
    )
