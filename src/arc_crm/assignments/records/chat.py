"""The firm's chat. A reply names the first post of its thread, and often makes no sense without it."""

from collections.abc import Sequence

from arc_crm.assignments.history.clients import Client
from arc_crm.assignments.history.firm import Firm
from arc_crm.assignments.history.history import REMEMBERED_DAYS, workday_between
from arc_crm.assignments.history.places import PLACES
from arc_crm.assignments.records.builder import Line, RecordsBuilder, stamp
from arc_crm.assignments.records.small_talk import Slots, ordinary
from arc_crm.core.canonical import Record
from arc_crm.core.dice import Dice

_THREADS_A_CLIENT = {"deal-desk": 0.8, "sales": 1.6, "finance": 0.7, "support": 0.7, "random": 0.1}


def write(builder: RecordsBuilder) -> None:
    history, dice = builder.history, builder.history.dice.fork("chat")
    for conversation in builder.conversations:
        if channel := PLACES[conversation.place].filters.get("channel"):
            _thread(builder, dice, channel, conversation.lines)
    scripts = ordinary("chat")["thread"]
    for channel, rate in _THREADS_A_CLIENT.items():
        of_channel = [script for script in scripts if script["channel"] == channel]
        for _ in range(round(rate * history.size.clients * history.size.chatter)):
            _ordinary(builder, dice, dice.pick(of_channel))
    # An announcement is made once.
    for script in scripts:
        if script["channel"] == "announcements" and dice.chance(history.size.chatter):
            _ordinary(builder, dice, script)
    builder.order("posts", "posted_at")


def _thread(builder: RecordsBuilder, dice: Dice, channel: str, lines: Sequence[Line]) -> None:
    """Writes a post and its replies. To know what a reply tells takes every post before it that tells anything."""
    minute, first_id, told = dice.between(8 * 60, 16 * 60), None, []
    for author, day, words, fact in lines:
        posted_at = stamp(day, min(minute, 24 * 60 - 1))
        row = builder.add(
            "posts", channel=channel, posted_at=posted_at, author=author.name, reply_to=first_id, text=words
        )
        first_id, minute = first_id or row["post_id"], minute + dice.between(2, 70)
        if fact:
            told.append(row)
            for post in told:
                builder.tells(fact, "posts", post, "text", post["text"])


def _ordinary(builder: RecordsBuilder, dice: Dice, script: Record) -> None:
    """Writes a thread that tells no fact, from a script, on any client and any day."""
    history, firm = builder.history, builder.history.one(Firm)
    client, day = dice.pick(history.all(Client)), workday_between(dice, history.day(-REMEMBERED_DAYS), history.day(-1))
    voices = {
        "manager": client.owner,
        "director": firm.director,
        "deputy": dice.pick(firm.leads),
        "finance": firm.controller,
        "support": dice.pick(firm.engineers),
        "product": firm.product_head,
        "ops": firm.operations,
    }
    slots, turns = Slots(history, dice, client.about, day), zip(script["voices"], script["messages"], strict=True)
    _thread(builder, dice, script["channel"], [Line(voices[voice], day, slots.fill(texts)) for voice, texts in turns])
