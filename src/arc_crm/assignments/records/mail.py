"""Mail threads between a client and the firm.

Every thread is an ordinary exchange in which one message has an aside. Where there is a fact to tell, the aside tells
it. So a deciding thread has the subject, the length and the shape of any other.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache

from arc_crm.assignments.history.billing import PaymentPlan
from arc_crm.assignments.history.clients import Client, Role, contact_in
from arc_crm.assignments.history.firm import Firm
from arc_crm.assignments.history.history import next_workday, workday_between
from arc_crm.assignments.history.letters import NewBuyer, Notice, Sale, SeatCut, Withdrawal, mail_began
from arc_crm.assignments.history.names import Person
from arc_crm.assignments.records.books import Aside, Books, stamp
from arc_crm.assignments.records.ledger import latest_invoice
from arc_crm.assignments.records.texts import Slots, ordinary
from arc_crm.canonical import Record
from arc_crm.dates import spell_date
from arc_crm.dice import Dice

_ORDINARY_ROLES: tuple[Role, ...] = ("signatory", "signatory", "signatory", "buyer", "buyer", "admin")


@dataclass(frozen=True)
class _Manner:
    greeting: str
    sign_off: str
    lead_in: str


def write(books: Books) -> None:
    history, writer = books.history, _Writer(books)
    for client in history.all(Client):
        asides = [*writer.told(client), *books.asides.get(client.about, ())]
        count = max(1, round(writer.dice.between(2, 6) * history.size.chatter))
        asides += [writer.small_talk(client) for _ in range(count - len(asides))]
        used: list[Record] = []
        for aside in writer.dice.shuffled(asides):
            writer.thread(client, aside, used)
    books.order("threads", "last_on")


@cache
def _topics(desk: str, role: Role) -> list[Record]:
    return [topic for topic in ordinary("mail")["topic"] if topic["desk"] == desk and role in topic["roles"]]


class _Writer:
    def __init__(self, books: Books) -> None:
        self.books, self.history = books, books.history
        self.dice: Dice = self.history.dice.fork("mail")
        self._firm = self.history.one(Firm)
        self._stock = ordinary("asides")
        self._manners: dict[str, _Manner] = {}

    def told(self, client: Client) -> Iterator[Aside]:
        history, word = self.history, self.books.word
        group = client.group.name if client.group else ""
        letters = [
            *((each, "notice", {}) for each in history.of(Notice, client.about)),
            *((each, "withdrawal", {}) for each in history.of(Withdrawal, client.about)),
            *((each, "seat_cut", {"seats": str(each.seats)}) for each in history.of(SeatCut, client.about)),
            *((each, "sold", {"group": group, "acquirer": each.acquirer}) for each in history.of(Sale, client.about)),
            *((each, "new_buyer", {"person": each.buyer.person.name}) for each in history.of(NewBuyer, client.about)),
        ]
        for letter, key, slots in letters:
            words = word(self.dice, key, letter.settled, **slots)
            yield Aside(letter.sender, client.owner, False, letter.sent_on, letter, words)
        for plan in history.of(PaymentPlan, client.about):
            words = word(
                self.dice, "payment_plan", plan.agreed, invoice=plan.invoice.invoice_id, date=spell_date(plan.until)
            )
            buyer = contact_in(history, client.about, "buyer")
            yield Aside(buyer, plan.answered_by, True, plan.answered_on, plan, words)

    def small_talk(self, client: Client) -> Aside:
        history, dice = self.history, self.dice
        day = workday_between(dice, mail_began(history, client.about), history.day(-1))
        if dice.chance(0.17):
            return Aside(contact_in(history, client.about, "buyer"), self._firm.controller, dice.chance(0.7), day)
        return Aside(contact_in(history, client.about, dice.pick(_ORDINARY_ROLES)), client.owner, dice.chance(0.2), day)

    def thread(self, client: Client, aside: Aside, used: list[Record]) -> None:
        """`used` has the client's topics so far, which don't come up twice."""
        dice, desk = self.dice, "finance" if aside.colleague is self._firm.controller else "account"
        topics = _topics(desk, aside.contact.role)
        topic = dice.pick([each for each in topics if not any(each is other for other in used)] or topics)
        used.append(topic)
        slots = Slots(
            self.history, dice, client, aside.day, invoice=latest_invoice(self.history, client.about, aside.day)
        )
        ours_first = topic["starts"] == "us"
        sides = [(number % 2 == 0) == ours_first for number in range(len(topic["messages"]))]
        carrier = dice.pick([number for number, is_ours in enumerate(sides) if is_ours == aside.is_ours])
        words = aside.words or slots.fill(self._stock[desk if aside.is_ours else "client"])

        messages, times = [], self._times(len(sides), carrier, aside.day)
        for number, (is_ours, variants) in enumerate(zip(sides, topic["messages"], strict=True)):
            people = (aside.colleague, aside.contact.person)
            writer, reader = people if is_ours else people[::-1]
            manner, paragraphs = self._manner(writer), [slots.fill(variants)]
            if number == carrier:
                paragraphs.append(manner.lead_in + words)
            elif number == carrier + 1 and dice.chance(0.25):
                paragraphs.append(dice.pick(self._stock["acknowledgements"]))
            company = self._firm.name if is_ours else client.name
            greeting = manner.greeting.format(first=reader.first, full=reader.name)
            sign_off = manner.sign_off.format(first=writer.first, full=writer.name, title=writer.title, company=company)
            body = "\n\n".join(filter(None, (greeting, *paragraphs, sign_off)))
            messages.append({"sent_at": times[number], "from": f"{writer.name} <{writer.email}>", "body": body})
        row = self.books.add(
            "threads",
            client_id=client.about,
            subject=slots.fill(topic["subjects"]),
            senders=", ".join(dict.fromkeys(each["from"].partition(" <")[0] for each in messages)),
            began_on=times[0][:10],
            last_on=times[-1][:10],
            messages=messages,
        )
        if aside.fact:
            self.books.tells(aside.fact, "threads", row, "messages", words)

    def _times(self, count: int, carrier: int, day: date) -> list[str]:
        """The message with the aside is sent on its day, and those around it on that day or the next workdays."""
        dice, days = self.dice, [day] * count
        if carrier and day.weekday() and dice.chance(0.5):
            days[:carrier] = [day - timedelta(days=1)] * carrier
        if next_workday(day) < self.history.today and dice.chance(0.5):
            days[carrier + 1 :] = [next_workday(day)] * (count - carrier - 1)
        minutes = sorted(dice.between(8 * 60, 18 * 60) for _ in range(count))
        return [stamp(each, minute + number) for number, (each, minute) in enumerate(zip(days, minutes, strict=True))]

    def _manner(self, person: Person) -> _Manner:
        if person.name not in self._manners:
            habits = (self.dice.pick(self._stock[name]) for name in ("greetings", "sign_offs", "lead_ins"))
            self._manners[person.name] = _Manner(*habits)
        return self._manners[person.name]
