"""Mail threads, each filed under a client.

A thread with a subject of its own has a message for each of its lines. Any other is an ordinary exchange in which one
message has an aside, so a deciding thread has the subject, the length and the shape of any other.
"""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache

from arc_crm.assignments.history.clients import Client, contact_of
from arc_crm.assignments.history.firm import Firm
from arc_crm.assignments.history.history import next_workday
from arc_crm.assignments.history.names import Person
from arc_crm.assignments.records.builder import Exchange, Line, RecordsBuilder, stamp
from arc_crm.assignments.records.small_talk import Slots, ordinary
from arc_crm.core.canonical import Record


@dataclass(frozen=True)
class _Manner:
    """One person's habits in mail: how they greet, sign off and lead into an aside."""

    greeting: str
    sign_off: str
    lead_in: str


def write(builder: RecordsBuilder) -> None:
    writer = _MailWriter(builder)
    for conversation in writer.dice.shuffled(told for told in builder.conversations if told.place == "mail"):
        writer.thread(conversation)
    builder.order("threads", "last_on")


@cache
def _topics(desk: str, role: str) -> list[Record]:
    """The ordinary subjects that suit this desk of the firm's, and a correspondent in this role."""
    topics = (*ordinary("mail")["topic"], *ordinary("desks")["topic"])
    return [topic for topic in topics if topic["desk"] == desk and role in topic["roles"]]


@cache
def _remarks(speaker: str) -> list[str]:
    """The idle remarks that this kind of speaker makes, where there is no fact to tell."""
    return [*ordinary("asides").get(speaker, ()), *ordinary("remarks").get(speaker, ())]


class _MailWriter:
    """Writes mail threads, and keeps each person's manner the same in all of them."""

    def __init__(self, builder: RecordsBuilder) -> None:
        self.builder, self.history = builder, builder.history
        self.dice = self.history.dice.fork("mail")
        self._firm = self.history.one(Firm)
        self._stock = ordinary("asides")
        self._manners: dict[str, _Manner] = {}
        self._topics_used: set[tuple[str, int]] = set()

    def thread(self, conversation: Exchange) -> None:
        assert conversation.to
        subject, lines = conversation.subject, conversation.lines
        if not subject:
            subject, lines = self._round_an_aside(conversation, conversation.to)
        minutes = sorted(self.dice.between(8 * 60, 18 * 60) for _ in lines)
        client, messages = self.history.one(Client, conversation.client_id), []
        for number, (author, day, words, _) in enumerate(lines):
            reader = lines[0].author if author is not lines[0].author else conversation.to
            reader = conversation.lines[0].author if reader is author else reader
            manner, company = self._manner(author), self._firm.name if author in self._firm.roles else client.name
            greeting = manner.greeting.format(first=reader.first, full=reader.name)
            sign_off = manner.sign_off.format(first=author.first, full=author.name, title=author.title, company=company)
            body = "\n\n".join(filter(None, (greeting, words, sign_off)))
            sent_at = stamp(day, minutes[number] + number)
            messages.append({"sent_at": sent_at, "from": f"{author.name} <{author.email}>", "body": body})
        row = self.builder.add(
            "threads",
            client_id=client.about,
            subject=subject,
            senders=", ".join(dict.fromkeys(line.author.name for line in lines)),
            began_on=lines[0].day.isoformat(),
            last_on=lines[-1].day.isoformat(),
            messages=messages,
        )
        for line in conversation.lines:
            if line.fact:
                self.builder.tells(line.fact, "threads", row, "messages", line.words)

    def _round_an_aside(self, conversation: Exchange, to: Person) -> tuple[str, list[Line]]:
        """The subject and the messages of an ordinary exchange, in which one message carries the aside."""
        dice, (aside,), client_id = self.dice, conversation.lines, conversation.client_id
        ours, theirs = (aside.author, to) if aside.author in self._firm.roles else (to, aside.author)
        topics, remarks = self._setting(conversation, ours, theirs)
        # A client's topics don't come up again until all have.
        topic = dice.pick([fresh for fresh in topics if (client_id, id(fresh)) not in self._topics_used] or topics)
        self._topics_used.add((client_id, id(topic)))
        slots = Slots(self.history, dice, client_id, aside.day, conversation.invoice)
        texts = [slots.fill(variants) for variants in topic["messages"]]
        turns = (ours, theirs) if topic["starts"] == "us" else (theirs, ours)
        carrier = dice.pick(range(turns.index(aside.author), len(texts), 2))
        texts[carrier] += f"\n\n{self._manner(aside.author).lead_in}{aside.words or slots.fill(remarks)}"
        if carrier + 1 < len(texts) and dice.chance(0.25):
            texts[carrier + 1] += f"\n\n{dice.pick(self._stock['acknowledgements'])}"
        days = self._days(len(texts), carrier, aside.day)
        return slots.fill(topic["subjects"]), [Line(turns[n % 2], days[n], text) for n, text in enumerate(texts)]

    def _setting(self, conversation: Exchange, ours: Person, theirs: Person) -> tuple[list[Record], list[str]]:
        """The topics that suit these two, and the idle remarks that suit the one who makes the aside."""
        if theirs in self._firm.roles:
            return _topics("internal", "manager"), _remarks("internal")
        # Those who only use the product write of what its administrators do.
        role = contact_of(self.history, conversation.client_id, theirs).role.replace("user", "admin")
        desk = "finance" if ours is self._firm.controller else "account"
        is_chasing = conversation.invoice and role == "buyer"
        if conversation.lines[0].author is ours:
            speaker = "chasing" if is_chasing else "engineer" if ours in self._firm.engineers else desk
        else:
            speaker = "delivery" if ours in self._firm.leads else "client"
        return _topics("chasing" if is_chasing else desk, role), _remarks(speaker)

    def _days(self, count: int, carrier: int, day: date) -> list[date]:
        """Draws each message's day: that of the aside or, for those around it, perhaps the workday either side."""
        days, is_monday = [day] * count, day.weekday() == 0
        if carrier > 0 and not is_monday and self.dice.chance(0.5):
            days[:carrier] = [day - timedelta(days=1)] * carrier
        if next_workday(day) < self.history.today and self.dice.chance(0.5):
            days[carrier + 1 :] = [next_workday(day)] * (count - carrier - 1)
        return days

    def _manner(self, person: Person) -> _Manner:
        if person.name not in self._manners:
            habits = (self.dice.pick(self._stock[name]) for name in ("greetings", "sign_offs", "lead_ins"))
            self._manners[person.name] = _Manner(*habits)
        return self._manners[person.name]
