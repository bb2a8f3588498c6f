"""Whether a client should be on hold, and for how much, by the facts and the house rules."""

from datetime import timedelta
from itertools import combinations

from arc_crm.assignments.jobs.credit_holds import rules
from arc_crm.assignments.jobs.credit_holds.facts import (
    CreditFigures,
    Dispute,
    LongerTerms,
    PaymentPlan,
    ReturnedDebit,
    UnappliedPayment,
)
from arc_crm.authoring import Call, Client, CreditNote, CreditStatus, Facts, Firm, Invoice, Rule, has_say

SET_CREDIT = "crm.clients.set_credit"


def decide(facts: Facts, client_id: str) -> list[Call]:
    total, recorded = total_to_hold_for(facts, client_id), held_for(facts, client_id)
    if not total:
        return [] if recorded is None else [release(client_id)]
    if recorded is None or (recorded != total and facts.rule(rules.STANDING_HOLD) == "updated"):
        return [hold(client_id, total)]
    return []


def held_for(facts: Facts, client_id: str) -> int | None:
    return next((status.held_for for status in facts.of(CreditStatus, client_id)), None)


def hold(client_id: str, overdue: int) -> Call:
    return Call(SET_CREDIT, {"client_id": client_id, "credit": "on_hold", "overdue_minor": overdue})


def release(client_id: str) -> Call:
    return Call(SET_CREDIT, {"client_id": client_id, "credit": "open"})


def total_to_hold_for(facts: Facts, client_id: str) -> int:
    """The overdue total, or 0 if it calls for no hold."""
    total = sum(invoice.amount for invoice in overdue(facts, client_id))
    for note in facts.of(CreditNote, client_id) if total else ():
        if note.kind == "billing_error" and facts.rule(rules.CREDIT_NOTES) == "taken off":
            facts.explain(f"A credit note takes off {facts.money(note.amount)}.")
            total = max(0, total - note.amount)
    facts.explain(f"The overdue total is {facts.money(total)}.")
    return 0 if 0 < total < facts.one(CreditFigures).least_minor and facts.rule(rules.HOLD_FOR) == "large" else total


def overdue(facts: Facts, client_id: str) -> list[Invoice]:
    """The client's unpaid invoices that are past their terms and grace, and haven't been excused."""
    found = []
    for invoice in _unpaid(facts, client_id):
        excuse = _excuse(facts, invoice)
        facts.explain(f"{invoice.invoice_id}, for {facts.money(invoice.amount)}, {excuse or 'is overdue'}.")
        if not excuse:
            found.append(invoice)
    return found


def _excuse(facts: Facts, invoice: Invoice) -> str | None:
    """Why an unpaid invoice isn't overdue, if it isn't."""
    figures, client_id = facts.one(CreditFigures), invoice.about

    def counts(answer: Dispute | PaymentPlan, place: Rule) -> bool:
        return (
            answer.invoice is invoice
            and answer.place == facts.rule(place)
            and (has_say(facts, answer, "controller") or has_say(facts, answer, facts.rule(rules.EXCUSED_BY)))
        )

    amended = [terms.days for terms in facts.settled(LongerTerms, client_id) if terms.day <= invoice.issued_on]
    days = max([facts.one(Firm).terms_days, *amended])
    if figures.today <= invoice.issued_on + timedelta(days=days + figures.grace_days):
        return f"is within its {days} days and the grace"
    if any(counts(dispute, rules.DISPUTE_IN) for dispute in facts.settled(Dispute, client_id)):
        return "has an accepted dispute"
    for plan in facts.settled(PaymentPlan, client_id):
        if plan.until >= figures.today and counts(plan, rules.PLAN_IN):
            return f"may wait until {plan.until}"
    return None


def _unpaid(facts: Facts, client_id: str) -> list[Invoice]:
    """The client's invoices that are really unpaid, among those whose due day in the ledger has passed."""
    due_by = facts.one(CreditFigures).today - timedelta(days=facts.one(Firm).terms_days)
    invoices = [invoice for invoice in facts.of(Invoice, client_id) if invoice.issued_on < due_by]
    past_due = [invoice for invoice in invoices if invoice.paid_on is None]
    for client in facts.of(Client, client_id) if past_due else ():
        for payer in filter(None, (client.name, client.former_name, client.group.name if client.group else None)):
            for payment in facts.of(UnappliedPayment, payer):
                for paid in _paid_by(facts, client, payment, past_due):
                    facts.explain(f"{paid.invoice_id} is paid, by {facts.money(payment.amount)} from {payer}.")
                    past_due.remove(paid)
    returned = [debit.invoice for debit in facts.of(ReturnedDebit, client_id) if debit.collected_again_on is None]
    return [invoice for invoice in invoices if invoice in past_due or invoice in returned]


def _paid_by(facts: Facts, client: Client, payment: UnappliedPayment, past_due: list[Invoice]) -> tuple[Invoice, ...]:
    choices = (*combinations(past_due, 1), *combinations(past_due, 2))
    if exact := next((paid for paid in choices if sum(invoice.amount for invoice in paid) == payment.amount), ()):
        is_the_groups = client.group and payment.about == client.group.name
        return () if is_the_groups and facts.rule(rules.GROUP_PAYMENT) == "void" else exact
    nearly = [bill for bill in past_due if 98 * bill.amount <= 100 * payment.amount < 100 * bill.amount]
    if nearly and payment.about == client.name and facts.rule(rules.SHORT_PAYMENT) == "counts":
        return (nearly[0],)
    return ()
