"""Invoices, and what became of them. The ledger knows only of the payments that quoted an invoice's number."""

from dataclasses import dataclass, replace
from datetime import date, timedelta

from arc_crm.assignments.history.clients import Client
from arc_crm.assignments.history.contracts import Clause, Contract, seats_on
from arc_crm.assignments.history.facts import Fact
from arc_crm.assignments.history.firm import CreditRules, Firm, Product
from arc_crm.assignments.history.history import History, next_workday, workday_between
from arc_crm.assignments.history.letters import Sale
from arc_crm.assignments.history.names import Person
from arc_crm.core.dates import add_months
from arc_crm.core.dice import Dice

_SERVICES = ("On-site training", "Data migration", "Report design", "Integration work", "Admin workshop")
_MARGIN_DAYS = 4
"""No invoice in trouble is this close to the end of its grace."""


@dataclass(frozen=True, eq=False)
class Invoice(Fact):
    """An invoice as the ledger has it."""

    in_crm = True
    invoice_id: str
    description: str
    issued_on: date
    amount: int
    paid_on: date | None


@dataclass(frozen=True, eq=False)
class CreditStatus(Fact):
    """Whether the CRM has a client on credit hold."""

    in_crm = True
    held_for: int | None
    """The amount for which the client is on hold, or None if it isn't."""


@dataclass(frozen=True, eq=False)
class UnappliedPayment(Fact):
    """Money that came without an invoice's number. It is about the payer's name."""

    booked_on: date
    amount: int


@dataclass(frozen=True, eq=False)
class ReturnedDebit(Fact):
    """A direct debit that the bank took back, though the ledger shows its invoice as paid."""

    invoice: Invoice
    returned_on: date
    collected_again_on: date | None


@dataclass(frozen=True, eq=False)
class Reprieve(Fact):
    """An answer of the firm's to a client that doesn't want to pay an invoice yet."""

    in_passing = True
    invoice: Invoice
    answered_by: Person
    answered_on: date
    agreed: bool


@dataclass(frozen=True, eq=False)
class Dispute(Reprieve):
    """The client contested the invoice, in a ticket."""


@dataclass(frozen=True, eq=False)
class PaymentPlan(Reprieve):
    """An answer, by mail, on whether the client may put off paying the invoice until a given day."""

    until: date


@dataclass(frozen=True, eq=False)
class LongerTerms(Clause):
    """An amendment that gives more days to pay, for the invoices that are issued from its date on."""

    days: int


class _Account:
    """One client's invoices, while their fate is drawn."""

    def __init__(self, history: History, dice: Dice, client: Client, amounts: set[int]) -> None:
        self.history, self.dice, self.client = history, dice, client
        self.rules = history.one(CreditRules)
        self.invoices = sorted(self._issue(amounts), key=lambda invoice: invoice.issued_on)
        self.late_after = timedelta(days=self.rules.terms_days + self.rules.grace_days)
        cutoff = history.day(-2 * _MARGIN_DAYS) - self.late_after
        self.old = [bill for bill in self.invoices if bill.issued_on <= cutoff]
        """Those that would be well overdue if they weren't paid, oldest first."""

    def _issue(self, amounts: set[int]) -> list[Invoice]:
        """Draws the invoices of the term so far: one a quarter, and perhaps one for a service.

        None is paid late yet.
        """
        history, dice, contract = self.history, self.dice, self.history.one(Contract, self.client.about)
        product = history.one(Product, contract.sku).name
        bills = []
        for quarter in range(4):
            if (day := add_months(contract.starts_on, 3 * quarter)) < history.today:
                seats = seats_on(history, contract.about, day)
                bills.append(
                    (f"{product}, {seats} seats, quarter {quarter + 1}", day, seats * contract.unit_price // 4)
                )
        if dice.chance(0.6):
            amount = _unused_amount(dice, amounts)
            bills.append((dice.pick(_SERVICES), workday_between(dice, contract.starts_on, history.day(-3)), amount))
        invoices = []
        for description, day, amount in bills:
            paid_on = workday_between(dice, day + timedelta(days=3), day + timedelta(days=self.rules.terms_days))
            paid = paid_on if paid_on < history.today else None
            invoices.append(Invoice(contract.about, history.new_id("invoices"), description, day, amount, paid))
        return invoices

    def settle(self, invoice: Invoice, paid_on: date | None) -> Invoice:
        """Sets the day on which an old invoice was paid, or None for unpaid, and returns the changed invoice."""
        changed = replace(invoice, paid_on=paid_on)
        self.invoices[self.invoices.index(invoice)] = changed
        self.old[self.old.index(invoice)] = changed
        return changed

    def day_after(self, invoice: Invoice) -> date:
        return day_of_chasing(self.history, self.dice, invoice)


def day_of_chasing(history: History, dice: Dice, invoice: Invoice) -> date:
    """Draws a day on which something is done about an unpaid invoice, before the next quarter's is issued."""
    first = invoice.issued_on + timedelta(days=history.one(CreditRules).terms_days - 3)
    return workday_between(dice, first, min(first + timedelta(days=25), history.day(-6)))


def chased(history: History, client_id: str) -> Invoice | None:
    """The client's newest invoice that the ledger shows as well overdue."""
    rules = history.one(CreditRules)
    cutoff = history.day(-2 * _MARGIN_DAYS - rules.terms_days - rules.grace_days)
    behind = [bill for bill in history.of(Invoice, client_id) if bill.paid_on is None and bill.issued_on <= cutoff]
    return behind[-1] if behind else None


def draw(history: History) -> None:
    """Draws each client's invoices, what became of them, and whether it is on hold."""
    dice, amounts = history.dice.fork("billing"), set[int]()
    for client in history.all(Client):
        account, held_for = _Account(history, dice, client, amounts), None
        if account.old and history.befalls(dice, 0.38):
            held_for = _fall_behind(account)
        elif account.old and history.befalls(dice, 0.1):
            # It paid late, and nobody has lifted the hold.
            held_for = account.settle(account.old[-1], workday_between(dice, history.day(-5), history.day(-1))).amount
        elif account.old and history.befalls(dice, 0.13 * history.size.eventfulness):
            _return_debit(account)
        for invoice in account.invoices:
            history.add(invoice)
        history.add(CreditStatus(client.about, held_for))


def _unused_amount(dice: Dice, used: set[int]) -> int:
    """Draws a price for a service, and adds it to `used`.

    No two are the same, so that a payment can't fit two clients.
    """
    while True:
        amount = 500 * dice.between(120, 2400) + 100 * dice.between(0, 4)
        # There are only so many prices, so a company far beyond the tiers' sizes may repeat one.
        if amount not in used or len(used) >= 5000:
            used.add(amount)
            return amount


def _fall_behind(account: _Account) -> int | None:
    """Leaves an invoice or two overdue in the ledger, perhaps wrongly. Returns the amount of any hold."""
    history, dice, client = account.history, account.dice, account.client
    behind = [account.settle(invoice, None) for invoice in account.old[-dice.between(1, 2) :]]
    # Where two are alike, the rules take a payment for the older. Every other excuse is for the newer.
    has_parent = client.group and not history.of(Sale, client.about)
    excuses = {
        _dispute: 2,
        _payment_plan: 2,
        _longer_terms: 1,
        _pay_as_parent: 2 if has_parent else 0,
        _pay_under_former_name: 3 if client.former_name else 0,
        _pay_both: 2 if len(behind) == 2 else 0,
    }
    is_real = history.happens(dice, 0.62)
    if is_real or history.happens(dice, 0.7):
        dice.weighted(excuses)(account, behind, is_real)
    return sum(invoice.amount for invoice in behind) if dice.chance(0.5) else None


def _pay_as_parent(account: _Account, behind: list[Invoice], is_real: bool) -> None:
    """Adds a payment of the older invoice from the client's group. The twin's amount doesn't fit."""
    assert account.client.group
    amount = behind[0].amount + (0 if is_real else 10 * account.dice.between(700, 9000) + 5)
    payment = UnappliedPayment(account.client.group.name, account.day_after(behind[0]), amount)
    account.history.add(payment, "paid-by-parent", not is_real)


def _pay_under_former_name(account: _Account, behind: list[Invoice], is_real: bool) -> None:
    """Adds a payment of the older invoice under the client's former name. The twin's is from a namesake."""
    former = str(account.client.former_name)
    namesake = f"{former.partition(' ')[0]} {account.dice.pick(('Estates', 'Motors', 'Print'))} Ltd"
    payment = UnappliedPayment(former if is_real else namesake, account.day_after(behind[0]), behind[0].amount)
    account.history.add(payment, "paid-under-former-name", not is_real)


def _pay_both(account: _Account, behind: list[Invoice], is_real: bool) -> None:
    """Adds one payment for both invoices. The twin's amount falls short."""
    amount = sum(invoice.amount for invoice in behind) + (0 if is_real else -10 * account.dice.between(700, 4000) + 5)
    payment = UnappliedPayment(account.client.name, account.day_after(behind[-1]), amount)
    account.history.add(payment, "one-payment-for-two", not is_real)


def _dispute(account: _Account, behind: list[Invoice], is_real: bool) -> None:
    """Adds a dispute that the controller accepts. The twin's is refused, or accepted only by an engineer."""
    controller, engineer = account.rules.controller, account.dice.pick(account.history.one(Firm).support)
    by, agreed = (controller, True) if is_real else account.dice.pick(((controller, False), (engineer, True)))
    dispute = Dispute(account.client.about, behind[-1], by, account.day_after(behind[-1]), agreed)
    account.history.add(dispute, "dispute-accepted", not is_real)


def _payment_plan(account: _Account, behind: list[Invoice], is_real: bool) -> None:
    """Adds a plan that the controller agrees. The twin's is refused, agreed only by the owner, or has lapsed."""
    history, dice, controller = account.history, account.dice, account.rules.controller
    answered_on, until = account.day_after(behind[-1]), workday_between(dice, history.day(6), history.day(45))
    twins = [(controller, False, until), (account.client.owner, True, until)]
    lapsed = history.day(-account.rules.grace_days - 2 * _MARGIN_DAYS)
    if lapsed > answered_on + timedelta(days=10):
        twins.append((controller, True, lapsed))
    by, agreed, until = (controller, True, until) if is_real else dice.pick(twins)
    history.add(
        PaymentPlan(account.client.about, behind[-1], by, answered_on, agreed, until), "payment-plan", not is_real
    )


def _longer_terms(account: _Account, behind: list[Invoice], is_real: bool) -> None:
    """Adds an amendment under which the newest invoice isn't overdue yet.

    The twin's is unsigned. Where it can't be dated between that invoice and an earlier one, a dispute is added instead.
    """
    history, newest = account.history, behind[-1]
    age = (history.today - newest.issued_on).days
    days = next(
        term for term in (45, 60, 75, 90, 120, 150, 180) if term + account.rules.grace_days > age + _MARGIN_DAYS
    )
    earlier = [invoice.issued_on for invoice in account.invoices if invoice.issued_on < newest.issued_on]
    earliest = max(newest.issued_on - timedelta(days=20), *earlier, date.min) + timedelta(days=1)
    if not earlier or (newest.issued_on - earliest).days < _MARGIN_DAYS:
        _dispute(account, behind, is_real)
        return
    dated = workday_between(account.dice, earliest, newest.issued_on - timedelta(days=1))
    history.add(LongerTerms(account.client.about, dated, is_real, days), "longer-terms", not is_real)


def _return_debit(account: _Account) -> None:
    """Has the bank return the payment of the latest old invoice. The twin's is collected again."""
    invoice = account.old[-1]
    assert invoice.paid_on
    returned_on = next_workday(next_workday(invoice.paid_on))
    again = None if account.dice.chance(0.6) else next_workday(next_workday(returned_on))
    account.history.add(ReturnedDebit(invoice.about, invoice, returned_on, again), "returned-debit", again is not None)
