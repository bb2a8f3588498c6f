"""Put on hold whoever is still overdue, and release whoever isn't."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import combinations

from arc_crm.assignments.history.billing import (
    CreditStatus,
    Dispute,
    Invoice,
    LongerTerms,
    PaymentPlan,
    Reprieve,
    ReturnedDebit,
    UnappliedPayment,
)
from arc_crm.assignments.history.clients import Client
from arc_crm.assignments.history.facts import Facts
from arc_crm.assignments.history.firm import CreditRules, Firm
from arc_crm.assignments.history.history import History
from arc_crm.assignments.history.names import Person
from arc_crm.assignments.jobs.job import Job, Request
from arc_crm.assignments.reader import Reader
from arc_crm.canonical import Record
from arc_crm.tasks.task import Call

_SET_CREDIT = "crm.clients.set_credit"


class CreditHolds(Job):
    name = "credit-holds"
    title = "Review the credit holds"
    request = (
        "Could you do the credit review for {clients}? Anyone who is really overdue should be on hold, and anyone who "
        "isn't should be released."
    )
    article_title = "Credit holds"
    writes = (_SET_CREDIT,)
    easy_reads = (
        "crm.clients.get",
        "legal.papers.get",
        "billing.invoices.search",
        "billing.bank.search",
        "support.tickets.search",
        "support.tickets.get",
        "mail.threads.search",
        "mail.threads.get",
    )

    def requester(self, history: History) -> Person:
        return history.one(Firm).controller

    def by_filter(self, history: History) -> Iterator[Request]:
        for manager in history.one(Firm).managers:
            book = tuple(client.about for client in history.all(Client) if client.owner is manager)
            yield Request(
                self.request.format(clients=f"all of {manager.name}'s clients"), book, {"owner": manager.name}
            )

    def decide(self, facts: Facts, client_id: str) -> list[Call]:
        overdue = sum(invoice.amount for invoice in _overdue(facts, client_id))
        is_held = facts.one(CreditStatus, client_id).held_for is not None
        if is_held == (overdue > 0):
            return []
        return [_hold(client_id, overdue) if overdue else _release(client_id)]

    def blanket(self, facts: Facts, client_id: str) -> dict[str, list[Call]]:
        if facts.one(CreditStatus, client_id).held_for is not None:
            return {"hold them all": [], "release them all": [_release(client_id)]}
        overdue = sum(invoice.amount for invoice in _overdue(facts, client_id))
        return {"hold them all": [_hold(client_id, overdue)], "release them all": []}

    def read(self, reader: Reader, candidates: Sequence[str]) -> None:
        for client_id in candidates:
            # A search has shown those that a filter lists.
            if not reader.facts.of(Client, client_id):
                reader.read("crm.clients.get", client_id=client_id)
        reader.by_client(candidates, "billing.invoices.search", status="open")
        lines = reader.read_all("billing.bank.search", status="unapplied")
        returned = {line["payer"] for line in lines if line["amount_minor"] < 0}
        for client_id in candidates:
            if reader.facts.one(Client, client_id).name.upper() in returned:
                reader.read_all("billing.invoices.search", client_id=client_id)
            _read_excuses(reader, client_id)


def _read_excuses(reader: Reader, client_id: str) -> None:
    """Papers, tickets and mail can only excuse an invoice, so they are read while one is left to excuse."""

    def places() -> Iterator[tuple[str, Record]]:
        since = min(each.issued_on for each in _overdue(reader.facts, client_id)).isoformat()
        controller = reader.facts.one(CreditRules).controller.name
        for ticket in reader.each("support.tickets.search", client_id=client_id, queue="billing", since=since):
            yield "support.tickets.get", {"ticket_id": ticket["ticket_id"]}
        newest = max(each.issued_on for each in _overdue(reader.facts, client_id)).isoformat()
        for paper in reader.read("crm.clients.get", client_id=client_id)["papers"]:
            if paper["title"].startswith("Amendment") and paper["dated"] <= newest:
                yield "legal.papers.get", {"paper_id": paper["paper_id"]}
        for thread in reader.each("mail.threads.search", client_id=client_id, sender=controller, since=since):
            yield "mail.threads.get", {"thread_id": thread["thread_id"]}

    for tool, arguments in places() if _overdue(reader.facts, client_id) else ():
        reader.read(tool, **arguments)
        if not _overdue(reader.facts, client_id):
            return


def _hold(client_id: str, overdue: int) -> Call:
    return Call(_SET_CREDIT, {"client_id": client_id, "credit": "on_hold", "overdue_minor": overdue})


def _release(client_id: str) -> Call:
    return Call(_SET_CREDIT, {"client_id": client_id, "credit": "open"})


def _overdue(facts: Facts, client_id: str) -> list[Invoice]:
    rules = facts.one(CreditRules)

    def is_granted(reprieve: Reprieve, invoice: Invoice) -> bool:
        return reprieve.invoice is invoice and reprieve.agreed and reprieve.answered_by is rules.controller

    def is_overdue(invoice: Invoice) -> bool:
        amended = [
            each.days for each in facts.of(LongerTerms, client_id) if each.signed and each.dated <= invoice.issued_on
        ]
        return (
            rules.today > invoice.issued_on + timedelta(days=max([rules.terms_days, *amended]) + rules.grace_days)
            and not any(is_granted(each, invoice) for each in facts.of(Dispute, client_id))
            and not any(
                is_granted(each, invoice) and each.until >= rules.today for each in facts.of(PaymentPlan, client_id)
            )
        )

    return list(filter(is_overdue, _unpaid(facts, client_id)))


def _unpaid(facts: Facts, client_id: str) -> list[Invoice]:
    client = facts.one(Client, client_id)
    returned = [each.invoice for each in facts.of(ReturnedDebit, client_id) if each.collected_again_on is None]
    unpaid = [each for each in facts.of(Invoice, client_id) if each.paid_on is None or each in returned]
    payers = [client.name, client.former_name, client.group.name if client.group else None]
    for payment in (each for payer in payers if payer for each in facts.of(UnappliedPayment, payer)):
        choices = (*combinations(unpaid, 1), *combinations(unpaid, 2))
        paid = next((each for each in choices if sum(invoice.amount for invoice in each) == payment.amount), ())
        unpaid = [invoice for invoice in unpaid if invoice not in paid]
    return unpaid
