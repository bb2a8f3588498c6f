"""Asides: the remarks made in passing in each client's mail. Some tell facts, and the rest are small talk.

Small talk has the same writers as the facts, and is dated as they are, so that a thread's header says little.
"""

from collections.abc import Iterator
from datetime import date

from arc_crm.assignments.history.attendees import Correspondent, NewEmployer, NewSurname, day_before_the_event
from arc_crm.assignments.history.billing import PaymentPlan, chased, day_of_chasing
from arc_crm.assignments.history.clients import Client, Role, contact_in
from arc_crm.assignments.history.firm import Firm
from arc_crm.assignments.history.history import workday_between
from arc_crm.assignments.history.letters import Letter, NewBuyer, Notice, OptOut, Sale, SeatCut, Withdrawal, mail_began
from arc_crm.assignments.history.losses import Departure, LostDeal, day_after_losing
from arc_crm.assignments.history.names import Person
from arc_crm.assignments.history.outage import HandCredit, InTouch, Waiver, day_since_the_outage
from arc_crm.assignments.history.wins import Cancelled, CommissionRules, Split, WonDeal, day_after_closing
from arc_crm.assignments.records.builder import Aside, RecordsBuilder
from arc_crm.core.dates import spell_date
from arc_crm.core.money import CURRENCIES, major_units

_ORDINARY_ROLES: tuple[Role, ...] = ("signatory", "signatory", "signatory", "buyer", "buyer", "admin")
_CURRENCY_WORDS = {"GBP": "pounds", "EUR": "euros", "USD": "dollars"}
_FEWEST_DAYS_TO_DRAW_ON = 30


def asides_by_client(builder: RecordsBuilder) -> dict[Client, list[Aside]]:
    """The asides of each client's mail, one for each thread: those that tell facts, and then the small talk."""
    asides, clients = _Asides(builder), builder.history.all(Client)
    told = {client: [*asides.told(client), *builder.asides.get(client.about, ())] for client in clients}
    days = [aside.day for theirs in told.values() for aside in theirs if _is_about_the_contract(aside)]
    return {client: [*theirs, *asides.small_talk(client, theirs, days)] for client, theirs in told.items()}


def _is_about_the_contract(aside: Aside) -> bool:
    """Whether it is a letter of the kinds that any client may write, at any time of its term."""
    is_from_a_users_job = not aside.is_ours and not isinstance(aside.fact, Letter)
    return is_from_a_users_job or isinstance(aside.fact, Notice | Withdrawal | SeatCut | Sale | NewBuyer)


class _Asides:
    """Draws the asides of a company's mail."""

    def __init__(self, builder: RecordsBuilder) -> None:
        self._builder, self._history = builder, builder.history
        self._dice = builder.history.dice.fork("asides")
        self._firm = builder.history.one(Firm)

    def told(self, client: Client) -> Iterator[Aside]:
        """Yields an aside for each of the client's facts that is told in mail."""
        history, dice, word = self._history, self._dice, self._builder.word
        for letter, key, slots in self._letters(client):
            words = word(dice, key, letter.settled, **slots)
            yield Aside(letter.sender, self._recipient(client, letter), letter.sent_on, letter, words)
        buyer = contact_in(history, client.about, "buyer")
        for plan in history.of(PaymentPlan, client.about):
            invoice = plan.invoice.invoice_id
            words = word(dice, "payment_plan", plan.agreed, invoice=invoice, date=spell_date(plan.until))
            chased_by_controller = invoice if plan.answered_by is self._firm.controller else None
            yield Aside(buyer, plan.answered_by, plan.answered_on, plan, words, chased_by_controller, is_ours=True)
        for credit in history.of(HandCredit, client.about):
            words = word(dice, "credited", credit.settled, amount=self._in_words(credit.amount))
            yield Aside(buyer, self._firm.controller, credit.told_on, credit, words, is_ours=True)
        for deal in history.of(WonDeal, client.about):
            for split in history.of(Split, deal.about):
                words = word(dice, "split", split.settled, client=client.short_name, percent=f"{split.percent}%")
                yield Aside(split.sharer.person, split.author, split.said_on, split, words, is_ours=True)

    def _recipient(self, client: Client, letter: Letter) -> Person:
        if isinstance(letter, Cancelled):
            return self._history.one(CommissionRules).delivery_lead
        return self._firm.controller if isinstance(letter, Waiver) else client.owner

    def _letters(self, client: Client) -> list[tuple[Letter, str, dict[str, str]]]:
        """The client's letters, each with the key of its wordings and the values of their slots."""
        of, about, group = self._history.of, client.about, client.group.name if client.group else ""
        return [
            *((letter, "notice", {}) for letter in of(Notice, about)),
            *((letter, "withdrawal", {}) for letter in of(Withdrawal, about)),
            *((cut, "seat_cut", {"seats": str(cut.seats)}) for cut in of(SeatCut, about)),
            *((sale, "sold", {"group": group, "acquirer": sale.acquirer}) for sale in of(Sale, about)),
            *((letter, "new_buyer", {"person": letter.buyer.person.name}) for letter in of(NewBuyer, about)),
            *((letter, "waived", {}) for letter in of(Waiver, about)),
            *((letter, "cancelled", {}) for letter in of(Cancelled, about)),
            *((letter, "departure", {"person": letter.successor.person.name}) for letter in of(Departure, about)),
            *((letter, "opt_out", {}) for letter in of(OptOut, about)),
            *((letter, "new_surname", {"surname": letter.surname}) for letter in of(NewSurname, about)),
            *((letter, "new_employer", {"employer": letter.employer}) for letter in of(NewEmployer, about)),
        ]

    def _in_words(self, amount: int) -> str:
        """Spells an amount of money in one of several ways, so that no one search finds every sum."""
        currency = self._firm.currency
        sum_ = f"{major_units(amount, currency):,.0f}"
        return self._dice.pick(
            (f"{sum_} {_CURRENCY_WORDS[currency]}", f"{CURRENCIES[currency].sign}{sum_}", f"{currency} {sum_}")
        )

    def small_talk(self, client: Client, told: list[Aside], days: list[date]) -> Iterator[Aside]:
        """Yields asides that tell nothing: for each pair of writers, a drawn number less those that tell a fact.

        `days` are those on which clients wrote about their contracts.
        """
        history, dice, controller, about = self._history, self._dice, self._firm.controller, client.about
        began, buyer = mail_began(history, about), contact_in(history, about, "buyer")
        for _ in range(max(1, self._threads(1, 3)) - sum(map(_is_about_the_contract, told))):
            day = dice.pick(days) if len(days) >= _FEWEST_DAYS_TO_DRAW_ON else None
            if day is None or day < began:
                day = workday_between(dice, began, history.day(-1))
            contact = contact_in(history, about, dice.pick(_ORDINARY_ROLES))
            yield Aside(contact, client.owner, day, is_ours=dice.chance(0.2))
        if invoice := chased(history, about):
            for _ in range(self._threads(0, 1) - len(history.of(PaymentPlan, about))):
                day = day_of_chasing(history, dice, invoice)
                yield Aside(buyer, controller, day, chased=invoice.invoice_id, is_ours=True)
        if history.of(InTouch, about):
            for _ in range(self._threads(0, 1) - sum(isinstance(aside.fact, HandCredit | Waiver) for aside in told)):
                contact = contact_in(history, about, dice.pick(("buyer", "buyer", "signatory")))
                yield Aside(contact, controller, day_since_the_outage(history, dice), is_ours=contact is buyer)
        if won := history.of(WonDeal, about):
            yield from self._after_a_win(won[0])
        for lost in history.of(LostDeal, about):
            for _ in range(self._threads(0, 2) - sum(aside.contact is lost.contact for aside in told)):
                yield Aside(lost.contact, client.owner, day_after_losing(dice, lost))
        for writer in history.of(Correspondent, about):
            for _ in range(self._threads(1, 2) - sum(aside.contact is writer.contact for aside in told)):
                yield Aside(writer.contact, client.owner, day_before_the_event(history, dice, about))

    def _after_a_win(self, deal: WonDeal) -> Iterator[Aside]:
        """Yields the small talk that hides a won deal's cancellation or split."""
        history, dice, client = self._history, self._dice, deal.client
        for _ in range(self._threads(0, 1) - len(history.of(Cancelled, client.about))):
            sender = contact_in(history, client.about, dice.pick(("signatory", "buyer", "admin")))
            yield Aside(sender, history.one(CommissionRules).delivery_lead, day_after_closing(history, dice, deal))
        if dice.chance(0.2 * history.size.chatter):
            manager = dice.pick([other for other in self._firm.managers if other is not client.owner])
            yield Aside(manager, self._firm.director, day_after_closing(history, dice, deal), is_ours=True)

    def _threads(self, fewest: int, most: int) -> int:
        """Draws a number of threads, scaled by the company's chatter."""
        return round(self._dice.between(fewest, most) * self._history.size.chatter)
