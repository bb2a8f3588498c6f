"""What became of the invoices that the ledger shows as past due, or as paid."""

from dataclasses import dataclass
from datetime import date

from arc_crm.authoring import Fact, Invoice, Statement


@dataclass(frozen=True, eq=False)
class CreditFigures(Fact):
    """The figures of the article on credit holds."""

    in_crm = True
    today: date
    grace_days: int
    least_minor: int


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
class Complaint(Statement):
    """A client's word that it contests an invoice."""

    invoice: Invoice


@dataclass(frozen=True, eq=False)
class Dispute(Statement):
    """A colleague's answer to a complaint. If it is settled, they accept it."""

    invoice: Invoice


@dataclass(frozen=True, eq=False)
class PaymentPlan(Statement):
    """A colleague's word that an invoice may wait until a given day."""

    invoice: Invoice
    until: date


@dataclass(frozen=True, eq=False)
class LongerTerms(Statement):
    """An amendment that gives more days to pay, for the invoices that are issued from its date on."""

    days: int
