"""The analyst's inbox: this morning's requests, and then the messages that follow them up."""

from collections.abc import Iterator, Sequence

from arc_crm.assignments.history.clients import Client
from arc_crm.assignments.history.inbox import Addressee, AlreadyDone, Ask, AskedByAnother, FollowUp, Misnamed, TakenBack
from arc_crm.assignments.history.outage import Outage
from arc_crm.assignments.records.books import Books, stamp
from arc_crm.core.canonical import Record
from arc_crm.core.dice import Dice


def write(books: Books, client_ids: Sequence[str]) -> None:
    history, dice = books.history, books.history.dice.fork("inbox/messages")
    for client_id in client_ids:
        ask, minute = history.one(Ask, client_id), dice.between(7 * 60, 9 * 60)
        slots = {"incident": history.one(Outage).incident_id, "rival": ask.rival.capitalize()}
        asked = books.word(dice, f"{ask.work}_ask", client=ask.named.short_name, **slots)
        first = _message(books, ask, ask.message_id, minute, asked)
        books.tells(ask, "messages", first, "text", asked)
        for relayed in history.of(AskedByAnother, client_id):
            books.tells(relayed, "messages", first, "sender", relayed.sender.name)
        for later, words in _follow_ups(books, dice, history.one(Client, client_id)):
            row = _message(books, ask, later.message_id, minute + dice.between(10, 110), words)
            books.tells(later, "messages", row, "text", words)
    books.order("messages", "received_at", latest_first=False)


def _follow_ups(books: Books, dice: Dice, client: Client) -> Iterator[tuple[FollowUp, str]]:
    """Yields each follow-up about a client that is a message, with its words."""
    of, word, name = books.history.of, books.word, client.short_name
    for back in of(TakenBack, client.about):
        yield back, word(dice, "ask_withdrawn", back.settled, client=name)
    for slip in of(Misnamed, client.about):
        yield slip, word(dice, "ask_amended", slip.settled, client=name, other=slip.other.short_name)
    for addressee in of(Addressee, client.about):
        yield addressee, word(dice, "addressee", addressee.settled, client=name, person=addressee.contact.person.name)
    for done in of(AlreadyDone, client.about):
        if not done.settled:
            yield done, word(dice, "done_rumour", client=name)


def _message(books: Books, ask: Ask, message_id: str, minute: int, text: str) -> Record:
    received_at = stamp(books.history.today, minute)
    return books.add("messages", message_id, received_at=received_at, sender=ask.sender.name, text=text, declined=None)
