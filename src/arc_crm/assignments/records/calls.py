"""Recorded calls, each with its hellos and goodbyes."""

from itertools import groupby

from arc_crm.assignments.history.firm import Firm
from arc_crm.assignments.records.builder import RecordsBuilder


def write(builder: RecordsBuilder) -> None:
    firm, framing = builder.history.one(Firm), builder.framing(builder.history.dice.fork("calls"))
    for call in (exchange for exchange in builder.conversations if exchange.place == "call"):
        author, to, day, *_ = call.lines[0]
        assert to
        pair = (author, to) if author in firm.roles else (to, author)
        slots = {"me": pair[0].first, "first": pair[1].first, "firm": firm.short_name}
        hello, goodbye = (zip(pair, framing.pick(key, slots), strict=True) for key in ("hello", "goodbye"))
        turns = [*hello, *((line.author, line.words) for line in call.lines), *goodbye]
        speakers = dict.fromkeys(speaker for speaker, _ in turns)
        # Two people of one given name go by their full names.
        is_clear = len({person.first for person in speakers}) == len(speakers)
        transcript = "\n".join(
            f"{speaker.first if is_clear else speaker.name}: {' '.join(words for _, words in theirs)}"
            for speaker, theirs in groupby(turns, key=lambda turn: turn[0])
        )
        names = ", ".join(person.name for person in speakers)
        row = builder.add(
            "calls",
            client_id=call.client_id,
            title=call.subject,
            held_on=day,
            speakers=names,
            transcript=transcript,
        )
        builder.tells_all(call, "calls", row, "transcript")
    builder.order("calls", "held_on")
