"""Invoices, credit notes, and the bank feed's lines that paid an invoice."""

from datetime import timedelta

from arc_crm.assignments.history.clients import Client
from arc_crm.assignments.history.firm import Firm
from arc_crm.assignments.history.ledger import CreditNote, Invoice
from arc_crm.assignments.records.builder import RecordsBuilder


def write(builder: RecordsBuilder) -> None:
    history, dice = builder.history, builder.history.dice.fork("bank")
    terms = timedelta(days=history.one(Firm).terms_days)
    for client in history.all(Client):
        method = dice.pick(("", "", "PMT "))
        for invoice in history.of(Invoice, client.about):
            _invoice(builder, invoice, terms)
            if invoice.paid_on:
                builder.add(
                    "bank",
                    booked_on=invoice.paid_on,
                    payer=client.name.upper(),
                    reference=("DD " if invoice.by_debit else method) + invoice.invoice_id,
                    amount_minor=invoice.amount,
                    status="applied",
                )
    for note in history.all(CreditNote):
        row = builder.add(
            "credits",
            client_id=note.about,
            kind=note.kind,
            issued_on=note.issued_on,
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
        issued_on=invoice.issued_on,
        due_on=due_on,
        amount_minor=invoice.amount,
        status=status,
        paid_on=invoice.paid_on,
    )
    builder.tells(invoice, "invoices", row, "status")
