"""Recorded calls. One without a subject of its own is an ordinary conversation, which ends with an aside."""

from arc_crm.assignments.history.firm import Firm
from arc_crm.assignments.records.builder import Exchange, Line, RecordsBuilder
from arc_crm.assignments.records.small_talk import Slots, ordinary
from arc_crm.core.dice import Dice

_OPENINGS = ("Oh, one more thing.", "While I've got you.", "By the way.", "Before you go.", "Different subject.")


def write(builder: RecordsBuilder) -> None:
    dice = builder.history.dice.fork("calls")
    for call in (told for told in builder.conversations if told.place == "call"):
        title, lines = (call.subject, call.lines) if call.subject else _round_an_aside(builder, dice, call)
        speakers = dict.fromkeys(line.author for line in lines)
        # Two people of one given name go by their full names.
        is_clear = len({person.first for person in speakers}) == len(speakers)
        turns = (f"{line.author.first if is_clear else line.author.name}: {line.words}" for line in lines)
        row = builder.add(
            "calls",
            client_id=call.client_id,
            title=title,
            held_on=lines[0].day.isoformat(),
            speakers=", ".join(person.name for person in speakers),
            transcript="\n".join(turns),
        )
        for line in call.lines:
            if line.fact:
                builder.tells(line.fact, "calls", row, "transcript", line.words)
    builder.order("calls", "held_on")


def _round_an_aside(builder: RecordsBuilder, dice: Dice, call: Exchange) -> tuple[str, list[Line]]:
    """The title and the turns of an ordinary call, in which our side speaks first."""
    assert call.to
    (aside,), script = call.lines, dice.pick(ordinary("calls")["call"])
    is_ours = aside.author in builder.history.one(Firm).roles
    turns = (aside.author, call.to) if is_ours else (call.to, aside.author)
    slots = Slots(builder.history, dice, call.client_id, aside.day, call.invoice)
    lines = [Line(turns[n % 2], aside.day, slots.fill(variants)) for n, variants in enumerate(script["messages"])]
    remarks = ordinary("remarks")["finance" if is_ours else dice.pick(("caller", "rivals"))]
    words = f"{dice.pick(_OPENINGS)} {aside.words or slots.fill(remarks)}"
    if lines[-1].author is aside.author:
        words = f"{lines.pop().words} {words}"
    return slots.fill(script["titles"]), [*lines, Line(aside.author, aside.day, words)]
