"""Mail threads, each filed under a client.

Every thread is an ordinary exchange in which one message has an aside. Where there is a fact to tell, the aside tells
it. So a deciding thread has the subject, the length and the shape of any other.
"""

from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache

from arc_crm.assignments.history.clients import Client, Contact
from arc_crm.assignments.history.firm import Firm
from arc_crm.assignments.history.history import next_workday
from arc_crm.assignments.history.names import Person
from arc_crm.assignments.history.wins import CommissionRules
from arc_crm.assignments.records.asides import asides_by_client
from arc_crm.assignments.records.builder import Aside, RecordsBuilder, stamp
from arc_crm.assignments.records.ledger import latest_invoice
from arc_crm.assignments.records.texts import Slots, ordinary
from arc_crm.core.canonical import Record
from arc_crm.core.dice import Dice


@dataclass(frozen=True)
class _Manner:
    """One person's habits in mail: how they greet, sign off and lead into an aside."""

    greeting: str
    sign_off: str
    lead_in: str


def write(builder: RecordsBuilder) -> None:
    writer = _MailWriter(builder)
    for client, asides in asides_by_client(builder).items():
        used: list[Record] = []
        for aside in writer.dice.shuffled(asides):
            writer.thread(client, aside, used)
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
        self.dice: Dice = self.history.dice.fork("mail")
        self._firm = self.history.one(Firm)
        self._delivery_lead = self.history.one(CommissionRules).delivery_lead
        self._stock = ordinary("asides")
        self._manners: dict[str, _Manner] = {}

    def _setting(self, aside: Aside) -> tuple[Person, list[Record], list[str]]:
        """The other party, the topics that suit the two, and the idle remarks that suit who makes the aside."""
        if not isinstance(aside.contact, Contact):
            return aside.contact, _topics("internal", "manager"), _remarks("internal")
        desk = "finance" if aside.colleague is self._firm.controller else "account"
        # Those who only use the product write of what its administrators do.
        topics = _topics("chasing" if aside.chased else desk, aside.contact.role.replace("user", "admin"))
        speaker = desk if aside.is_ours else "client"
        # Some remarks have the words and the kind of date of the facts that these two would tell.
        if self.dice.chance(0.6) and (aside.chased or aside.colleague is self._delivery_lead):
            speaker = "chasing" if aside.chased else "delivery"
        return aside.contact.person, topics, _remarks(speaker)

    def thread(self, client: Client, aside: Aside, used: list[Record]) -> None:
        """Writes one thread, in which one message carries the aside.

        `used` has the client's topics so far, which don't come up again until all have. This one is added to it.
        """
        dice, (other, topics, remarks) = self.dice, self._setting(aside)
        topic = dice.pick([fresh for fresh in topics if not any(fresh is earlier for earlier in used)] or topics)
        used.append(topic)
        invoice = aside.chased or latest_invoice(self.history, client.about, aside.day)
        slots = Slots(self.history, dice, client, aside.day, invoice=invoice)
        ours_first = topic["starts"] == "us"
        # The two take turns. `sides` says of each message whether it is ours, and `carrier` which has the aside.
        sides = [(number % 2 == 0) == ours_first for number in range(len(topic["messages"]))]
        carrier = dice.pick([number for number, is_ours in enumerate(sides) if is_ours == aside.is_ours])
        words = aside.words or slots.fill(remarks)

        messages, times = [], self._times(len(sides), carrier, aside.day)
        for number, (is_ours, variants) in enumerate(zip(sides, topic["messages"], strict=True)):
            writer, reader = (aside.colleague, other) if is_ours else (other, aside.colleague)
            manner, paragraphs = self._manner(writer), [slots.fill(variants)]
            if number == carrier:
                paragraphs.append(manner.lead_in + words)
            elif number == carrier + 1 and dice.chance(0.25):
                paragraphs.append(dice.pick(self._stock["acknowledgements"]))
            company = self._firm.name if is_ours or other is aside.contact else client.name
            greeting = manner.greeting.format(first=reader.first, full=reader.name)
            sign_off = manner.sign_off.format(first=writer.first, full=writer.name, title=writer.title, company=company)
            body = "\n\n".join(filter(None, (greeting, *paragraphs, sign_off)))
            messages.append({"sent_at": times[number], "from": f"{writer.name} <{writer.email}>", "body": body})
        row = self.builder.add(
            "threads",
            client_id=client.about,
            subject=slots.fill(topic["subjects"]),
            senders=", ".join(dict.fromkeys(message["from"].partition(" <")[0] for message in messages)),
            began_on=times[0][:10],
            last_on=times[-1][:10],
            messages=messages,
        )
        if aside.fact:
            self.builder.tells(aside.fact, "threads", row, "messages", words)

    def _times(self, count: int, carrier: int, day: date) -> list[str]:
        """Draws when each message is sent.

        The one with the aside is sent on its day, and those around it on that day or the workdays either side.
        """
        dice, days = self.dice, [day] * count
        is_monday = day.weekday() == 0
        if carrier > 0 and not is_monday and dice.chance(0.5):
            days[:carrier] = [day - timedelta(days=1)] * carrier
        if next_workday(day) < self.history.today and dice.chance(0.5):
            days[carrier + 1 :] = [next_workday(day)] * (count - carrier - 1)
        minutes = sorted(dice.between(8 * 60, 18 * 60) for _ in range(count))
        return [stamp(when, minute + number) for number, (when, minute) in enumerate(zip(days, minutes, strict=True))]

    def _manner(self, person: Person) -> _Manner:
        if person.name not in self._manners:
            habits = (self.dice.pick(self._stock[name]) for name in ("greetings", "sign_offs", "lead_ins"))
            self._manners[person.name] = _Manner(*habits)
        return self._manners[person.name]
