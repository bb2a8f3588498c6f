"""Invoices, credit notes and credit holds, as the ledger has them. It knows only of payments that quoted an invoice."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta

from arc_crm.assignments.history.clients import Client
from arc_crm.assignments.history.contracts import Contract, seats_on
from arc_crm.assignments.history.facts import Fact
from arc_crm.assignments.history.firm import Firm, Product
from arc_crm.assignments.history.history import History, workday_between
from arc_crm.core.dates import add_months
from arc_crm.core.dice import Dice

_SERVICES = ("On-site training", "Data migration", "Report design", "Integration work", "Admin workshop")
_LONG_DUE_DAYS = 22
"""Well past the longest grace that a firm gives."""


@dataclass(frozen=True, eq=False)
class Invoice(Fact):
    """An invoice as the ledger has it."""

    in_crm = True
    invoice_id: str
    description: str
    issued_on: date
    amount: int
    paid_on: date | None
    is_long_due: bool = True
    """Whether it fell due weeks ago. Only such an invoice is ever past due."""
    by_debit: bool = False


@dataclass(frozen=True, eq=False)
class CreditStatus(Fact):
    """Whether the CRM has a client on credit hold."""

    in_crm = True
    held_for: int | None
    """The amount for which the client is on hold, or None if it isn't."""


@dataclass(frozen=True, eq=False)
class CreditNote(Fact):
    """A credit note that has been issued. Its kind is `service`, `goodwill` or `billing_error`."""

    kind: str
    issued_on: date
    amount: int


def draw(history: History) -> None:
    """Draws each client's invoices, which of them are unpaid, and whether it is on hold."""
    dice, amounts = history.dice.fork("ledger"), set[int]()
    for client in history.all(Client):
        invoices = sorted(_issue(history, dice, client, amounts), key=lambda invoice: invoice.issued_on)
        old = [position for position, invoice in enumerate(invoices) if invoice.is_long_due]
        held_for = None
        if old and history.befalls(dice, 0.4):
            behind = old[-dice.between(1, 2) :]
            for position in behind:
                invoices[position] = replace(invoices[position], paid_on=None)
            owed = [invoices[position].amount for position in behind]
            # A hold may date from when only the older invoice was due.
            held_for = dice.pick((None, None, sum(owed), owed[0]))
        elif old and history.befalls(dice, 0.05):
            # It paid late, and nobody has lifted the hold.
            paid_on = workday_between(dice, history.day(-5), history.day(-1))
            invoices[old[-1]] = replace(invoices[old[-1]], paid_on=paid_on)
            held_for = invoices[old[-1]].amount
        for invoice in invoices:
            history.add(invoice)
        history.add(CreditStatus(client.about, held_for))


def _issue(history: History, dice: Dice, client: Client, amounts: set[int]) -> Iterator[Invoice]:
    """Draws the invoices of the term so far, each paid in time: one a quarter, and perhaps one for a service."""
    contract, terms = history.one(Contract, client.about), timedelta(days=history.one(Firm).terms_days)
    product, by_debit, facts = history.one(Product, contract.sku).name, dice.chance(0.3), history.view()
    bills = []
    for quarter in range(4):
        if (day := add_months(contract.starts_on, 3 * quarter)) < history.today:
            seats = seats_on(facts, client.about, day)
            bills.append((f"{product}, {seats} seats, quarter {quarter + 1}", day, seats * contract.unit_price // 4))
    if dice.chance(0.6):
        day = workday_between(dice, contract.starts_on, history.day(-3))
        bills.append((dice.pick(_SERVICES), day, _unused_amount(dice, amounts)))
    for description, day, amount in bills:
        paid_on = workday_between(dice, day + timedelta(days=3), day + terms)
        paid, is_long_due = paid_on if paid_on < history.today else None, day + terms <= history.day(-_LONG_DUE_DAYS)
        yield Invoice(client.about, history.new_id("invoices"), description, day, amount, paid, is_long_due, by_debit)


def _unused_amount(dice: Dice, used: set[int]) -> int:
    """Draws a price for a service, and adds it to `used`. No two are the same, so that no payment fits two clients."""
    while True:
        amount = 500 * dice.between(120, 2400) + 100 * dice.between(0, 4)
        # There are only so many prices, so a company far beyond the tiers' sizes may repeat one.
        if amount not in used or len(used) >= 5000:
            used.add(amount)
            return amount
