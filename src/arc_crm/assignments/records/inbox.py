"""The analyst's inbox: this morning's requests, and then the messages that follow them up."""

from collections.abc import Iterator, Sequence

from arc_crm.assignments.history.clients import Client
from arc_crm.assignments.history.inbox import Addressee, AlreadyDone, Ask, AskedByAnother, FollowUp, Misnamed, TakenBack
from arc_crm.assignments.history.outage import Outage
from arc_crm.assignments.records.builder import RecordsBuilder, stamp
from arc_crm.core.canonical import Record
from arc_crm.core.dice import Dice


def write(builder: RecordsBuilder, client_ids: Sequence[str]) -> None:
    history, dice = builder.history, builder.history.dice.fork("inbox/messages")
    for client_id in client_ids:
        ask, minute = history.one(Ask, client_id), dice.between(7 * 60, 9 * 60)
        slots = {"incident": history.one(Outage).incident_id, "rival": ask.rival.capitalize()}
        asked = builder.word(dice, f"{ask.work}_ask", client=ask.named.short_name, **slots)
        first = _message(builder, ask, ask.message_id, minute, asked)
        builder.tells(ask, "messages", first, "text", asked)
        for relayed in history.of(AskedByAnother, client_id):
            builder.tells(relayed, "messages", first, "sender", relayed.sender.name)
        for later, words in _follow_ups(builder, dice, history.one(Client, client_id)):
            row = _message(builder, ask, later.message_id, minute + dice.between(10, 110), words)
            builder.tells(later, "messages", row, "text", words)
    builder.order("messages", "received_at", latest_first=False)


def _follow_ups(builder: RecordsBuilder, dice: Dice, client: Client) -> Iterator[tuple[FollowUp, str]]:
    """Yields each follow-up about a client that is a message, with its words."""
    of, word, name = builder.history.of, builder.word, client.short_name
    for back in of(TakenBack, client.about):
        yield back, word(dice, "ask_withdrawn", back.settled, client=name)
    for slip in of(Misnamed, client.about):
        yield slip, word(dice, "ask_amended", slip.settled, client=name, other=slip.other.short_name)
    for addressee in of(Addressee, client.about):
        yield addressee, word(dice, "addressee", addressee.settled, client=name, person=addressee.contact.person.name)
    for done in of(AlreadyDone, client.about):
        if not done.settled:
            yield done, word(dice, "done_rumour", client=name)


def _message(builder: RecordsBuilder, ask: Ask, message_id: str, minute: int, text: str) -> Record:
    when = stamp(builder.history.today, minute)
    return builder.add("messages", message_id, received_at=when, sender=ask.sender.name, text=text, declined=None)
