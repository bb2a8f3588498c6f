"""The firm's chat. A reply names the first post of its thread, and often makes no sense without it."""

import sys
from collections.abc import Sequence

from arc_crm.assignments.history.clients import Client
from arc_crm.assignments.history.contracts import mail_began
from arc_crm.assignments.history.firm import Firm
from arc_crm.assignments.history.history import workday_between
from arc_crm.assignments.records.builder import Line, RecordsBuilder, stamp
from arc_crm.assignments.records.scripts import Script, scripts_of
from arc_crm.core.dice import Dice

_THREADS_A_CLIENT = {"#deal-desk": 0.7, "#sales": 1.4, "#finance": 0.6, "#support": 0.6, "#random": 0.05}


def write(builder: RecordsBuilder) -> None:
    history, dice = builder.history, builder.history.dice.fork("chat")
    for exchange in builder.conversations:
        if exchange.is_chat:
            _thread(builder, dice, exchange.place, exchange.lines)
    scripts = scripts_of(history.pool)
    for channel, rate in _THREADS_A_CLIENT.items():
        for _ in range(round(rate * history.size.clients * history.size.chatter)):
            _ordinary(builder, dice, dice.pick(scripts[channel]))
    # An announcement is made once.
    for script in scripts["#announcements"]:
        if dice.chance(history.size.chatter):
            _ordinary(builder, dice, script)
    builder.order("posts", "posted_at")


def _thread(builder: RecordsBuilder, dice: Dice, place: str, lines: Sequence[Line]) -> None:
    """Writes a post and its replies. To know what a reply tells takes every post before it that tells anything."""
    minute, first_id, earlier, channel = dice.between(8 * 60, 15 * 60), None, [], sys.intern(place[1:])
    for author, _, day, words, fact, told in lines:
        posted_at = stamp(day, min(minute, 24 * 60 - 1))
        row = builder.add(
            "posts", channel=channel, posted_at=posted_at, author=author.name, reply_to=first_id, text=words
        )
        first_id, minute = first_id or row["post_id"], minute + dice.between(2, 50)
        if fact:
            earlier.append((row, told))
            for post, its_words in earlier:
                builder.tells(fact, "posts", post, "text", its_words)


def _ordinary(builder: RecordsBuilder, dice: Dice, script: Script) -> None:
    """Writes a thread that tells no fact, on any client and any day, unless that client's news has overtaken it."""
    history, firm = builder.history, builder.history.one(Firm)
    client = dice.pick(history.all(Client))
    day = workday_between(dice, mail_began(history, client.about), history.day(-1))
    if script.suits(history, client.about, day):
        cast, engineers = {"manager": client.owner, "lead": dice.pick(firm.leads)}, dice.sample(firm.engineers, 2)
        # An engineer who answers an engineer is another one.
        authors = (
            engineers[turn % 2] if role == "engineer" else cast.get(role) or getattr(firm, role)
            for turn, role in enumerate(script.speakers)
        )
        _, *turns = script.composed(history, dice, client.about, day)
        lines = [
            Line(author, None, day, builder.voices.reworded(author, script.place, words))
            for author, words in zip(authors, turns, strict=True)
        ]
        _thread(builder, dice, script.place, lines)
