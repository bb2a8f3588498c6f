"""Invoices, credit notes and the bank feed."""

from datetime import date, timedelta

from arc_crm.assignments.history.billing import Invoice, ReturnedDebit, UnappliedPayment
from arc_crm.assignments.history.clients import Client
from arc_crm.assignments.history.firm import CreditRules
from arc_crm.assignments.history.history import History
from arc_crm.assignments.history.outage import CreditNote
from arc_crm.assignments.records.builder import RecordsBuilder
from arc_crm.core.canonical import Record

_USELESS_REFERENCES = ("", "", "PAYMENT", "SUPPLIER PMT", "SOFTWARE", "AP RUN", "ON ACCOUNT")
_RETURNS = ("RETURNED DD", "DD UNPAID", "DEBIT RECALLED")


def write(builder: RecordsBuilder) -> None:
    history, dice = builder.history, builder.history.dice.fork("ledger")
    terms = timedelta(days=history.one(CreditRules).terms_days)
    for client in history.all(Client):
        returns = history.of(ReturnedDebit, client.about)
        method = "DD " if returns or dice.chance(0.3) else dice.pick(("", "", "PMT "))
        for invoice in history.of(Invoice, client.about):
            _invoice(builder, invoice, terms)
            if invoice.paid_on:
                _line(builder, invoice.paid_on, client.name, method + invoice.invoice_id, invoice.amount, "applied")
        for debit in returns:
            number, amount = debit.invoice.invoice_id, debit.invoice.amount
            reference = f"{dice.pick(_RETURNS)} {number}"
            row = _line(builder, debit.returned_on, client.name, reference, -amount, "unapplied")
            builder.tells(debit, "bank", row, "reference", reference)
            if debit.collected_again_on:
                row = _line(
                    builder, debit.collected_again_on, client.name, f"DD REPRESENTED {number}", amount, "unapplied"
                )
                builder.tells(debit, "bank", row, "reference", row["reference"])
    for payment in history.all(UnappliedPayment):
        row = _line(
            builder, payment.booked_on, payment.about, dice.pick(_USELESS_REFERENCES), payment.amount, "unapplied"
        )
        builder.tells(payment, "bank", row, "payer", row["payer"])
    for note in history.all(CreditNote):
        row = builder.add(
            "credits",
            client_id=note.about,
            kind=note.kind,
            issued_on=note.issued_on.isoformat(),
            incident_id=None,
            amount_minor=note.amount,
        )
        builder.tells(note, "credits", row, "kind", note.kind)
    builder.order("credits", "issued_on")
    builder.order("invoices", "issued_on")
    builder.order("bank", "booked_on")


def _invoice(builder: RecordsBuilder, invoice: Invoice, terms: timedelta) -> None:
    due_on = invoice.issued_on + terms
    if invoice.paid_on:
        status = "paid"
    elif due_on < builder.history.today:
        status = "past_due"
    else:
        status = "open"
    row = builder.add(
        "invoices",
        invoice.invoice_id,
        client_id=invoice.about,
        description=invoice.description,
        issued_on=invoice.issued_on.isoformat(),
        due_on=due_on.isoformat(),
        amount_minor=invoice.amount,
        status=status,
        paid_on=invoice.paid_on.isoformat() if invoice.paid_on else None,
    )
    builder.tells(invoice, "invoices", row, "status")


def _line(builder: RecordsBuilder, day: date, payer: str, reference: str, amount: int, status: str) -> Record:
    """Adds a line to the bank feed, and returns it."""
    return builder.add(
        "bank", booked_on=day.isoformat(), payer=payer.upper(), reference=reference, amount_minor=amount, status=status
    )


def latest_invoice(history: History, client_id: str, day: date) -> str:
    """The id of the client's latest invoice up to a day, or else of its first, for an ordinary message to mention."""
    invoices = history.of(Invoice, client_id)
    return next((invoice for invoice in reversed(invoices) if invoice.issued_on <= day), invoices[0]).invoice_id
