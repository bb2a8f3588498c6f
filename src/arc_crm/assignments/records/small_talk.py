"""Ordinary traffic, which decides nothing: its scripts, their details, and who has it with whom."""

import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta
from functools import cache
from importlib.resources import files
from typing import Any

from arc_crm.assignments.history.clients import Client, contact_in
from arc_crm.assignments.history.contracts import Contract, mail_began
from arc_crm.assignments.history.firm import Firm, Product
from arc_crm.assignments.history.history import History, next_workday, workday_between
from arc_crm.assignments.history.ledger import Invoice
from arc_crm.assignments.records.builder import Exchange, Line, RecordsBuilder
from arc_crm.assignments.systems.tables import RIVALS
from arc_crm.core.canonical import Record
from arc_crm.core.dates import MONTHS, spell_date
from arc_crm.core.dice import Dice

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday")
_WRITERS = ("signatory", "signatory", "signatory", "buyer", "buyer", "admin")
_FEWEST_DAYS_TO_DRAW_ON = 30
_NEAR = timedelta(days=14)


@cache
def ordinary(name: str) -> Record:
    """The contents of one file of ordinary traffic, such as "mail" or "chat"."""
    return tomllib.loads((files(__package__) / "ordinary" / f"{name}.toml").read_text(encoding="utf-8"))


def write(builder: RecordsBuilder) -> None:
    """Adds conversations that tell nothing. They have the writers and dates of those that do, so headers say little."""
    history, dice = builder.history, builder.history.dice.fork("small talk")
    asides = [told for told in builder.conversations if told.to and not told.subject]
    to_owners = [told for told in asides if told.place == "mail" and told.to in history.one(Firm).managers]
    days, counts = [told.lines[0].day for told in to_owners], Counter(told.client_id for told in to_owners)
    for told in asides:
        if dice.chance(0.3 * history.size.chatter):
            author, day, *_ = told.lines[0]
            first, last = max(day - _NEAR, mail_began(history, told.client_id)), min(day + _NEAR, history.day(-1))
            near = workday_between(dice, first, last) if (last - first).days > 2 else day
            builder.conversations.append(replace(told, lines=[Line(author, near)]))
    for client in history.all(Client):
        builder.conversations += _of_any_client(history, dice, client, days, counts[client.about])


def _of_any_client(
    history: History, dice: Dice, client: Client, days: Sequence[date], threads_told: int
) -> Iterator[Exchange]:
    """Yields a client's everyday mail, tickets and calls. `days` are those on which clients wrote of what matters."""
    firm, began, chatter = history.one(Firm), mail_began(history, client.about), history.size.chatter

    def any_day() -> date:
        return workday_between(dice, began, history.day(-1))

    for _ in range(max(1, round(dice.between(1, 3) * chatter)) - threads_told):
        day = dice.pick(days) if len(days) >= _FEWEST_DAYS_TO_DRAW_ON else date.min
        theirs = contact_in(history, client.about, dice.pick(_WRITERS)).person
        author, to = (client.owner, theirs) if dice.chance(0.2) else (theirs, client.owner)
        yield Exchange("mail", client.about, to, [Line(author, day if day >= began else any_day())])
    admin, buyer = (contact_in(history, client.about, role).person for role in ("admin", "buyer"))
    for _ in range(round(dice.between(0, 2) * chatter)):
        yield Exchange("support ticket", client.about, admin, [Line(dice.pick(firm.engineers), any_day())])
    if dice.chance(0.1 * chatter):
        yield Exchange("billing ticket", client.about, buyer, [Line(firm.controller, any_day())])
    if dice.chance(0.1 * chatter):
        yield Exchange("call", client.about, client.owner, [Line(dice.pick((admin, buyer)), any_day())])


class Slots(dict[str, object]):
    """The details of one ordinary exchange. Each is drawn when a text first asks for it, and then stays."""

    def __init__(self, history: History, dice: Dice, client_id: str, day: date, invoice: str | None = None) -> None:
        super().__init__({"invoice": invoice} if invoice else {})
        self._history, self._dice, self._client, self._day = history, dice, history.one(Client, client_id), day

    def __missing__(self, name: str) -> object:
        self[name] = value = self._draw(name)
        return value

    def _draw(self, name: str) -> object:
        history, dice, client = self._history, self._dice, self._client
        match name:
            case "firm":
                return history.one(Firm).name.partition(" ")[0]
            case "client":
                return client.short_name
            case "product":
                return history.one(Product, history.one(Contract, client.about).sku).name
            case "invoice":
                invoices = history.of(Invoice, client.about)
                return next((bill for bill in invoices[::-1] if bill.issued_on <= self._day), invoices[0]).invoice_id
            case "city":
                return client.city
            case "weekday":
                return dice.pick(_WEEKDAYS)
            case "soon":
                soon = next_workday(self._day + timedelta(days=dice.between(10, 22)))
                return f"{soon.day} {MONTHS[soon.month - 1]}"
            case "ahead":
                return spell_date(workday_between(dice, history.day(6), history.day(45)))
            case "rival":
                return dice.pick(RIVALS).capitalize()
            case "number":
                return dice.between(3, 9)
            case "percent":
                return f"{dice.between(5, 15)}%"
            case "colleague":
                return dice.pick(history.one(Firm).consultants).first
            case "po":
                return f"PO-{dice.between(10_000, 99_999)}"
        raise KeyError(name)

    def fill(self, variants: Sequence[Any]) -> str:
        """Draws one of the variants, and fills it in."""
        return str(self._dice.pick(variants)).format_map(self)
