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
from arc_crm.assignments.jobs.job import Job, Mix, Request
from arc_crm.assignments.reader import Reader
from arc_crm.core.canonical import Record
from arc_crm.tasks.task import Call

_SET_CREDIT = "crm.clients.set_credit"


class CreditHolds(Job):
    """The job of holding each client that is really overdue, and releasing each that isn't."""

    name = "credit-holds"
    title = "Review the credit holds"
    request = (
        "Could you do the credit review for {clients}? Anyone who is really overdue should be on hold, and anyone who "
        "isn't should be released."
    )
    article_title = "Credit holds"
    writes = (_SET_CREDIT,)
    mix = Mix(
        fewest_items=14,
        most_items=16,
        look_alikes=4,
        spared=5,
        featured=[["longer-terms"], ["returned-debit"], ["paid-by-parent", "paid-under-former-name"]],
    )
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
        if _is_held(facts, client_id) == (overdue > 0):
            return []
        return [_hold(client_id, overdue) if overdue else _release(client_id)]

    def blanket(self, facts: Facts, client_id: str) -> dict[str, list[Call]]:
        if _is_held(facts, client_id):
            return {"hold them all": [], "release them all": [_release(client_id)]}
        overdue = sum(invoice.amount for invoice in _overdue(facts, client_id))
        return {"hold them all": [_hold(client_id, overdue)], "release them all": []}

    def read(self, reader: Reader, candidates: Sequence[str]) -> None:
        # A search has shown those that a filter lists.
        unseen = [client_id for client_id in candidates if not reader.facts.of(Client, client_id)]
        if reader.read_all_if_cheaper(len(unseen), "crm.clients.search", credit="on_hold") is None:
            for client_id in unseen:
                reader.read("crm.clients.get", client_id=client_id)
        invoices = reader.by_client(candidates, "billing.invoices.search", status="past_due")
        lines = reader.read_all("billing.bank.search", status="unapplied")
        for client_id in candidates:
            _follow_up_the_bank(reader, client_id, invoices[client_id], lines)
        _read_excuses(reader, candidates)


def _follow_up_the_bank(reader: Reader, client_id: str, invoices: list[Record], lines: list[Record]) -> None:
    """Makes the further reads that the bank's unapplied lines call for, for one client.

    A returned debit is of an invoice that looks paid, and a sum that fits may be from another name.
    """
    known = reader.facts.of(Client, client_id)
    name = (known[0].short_name if known else reader.named[client_id]).upper()
    if any(line["amount_minor"] < 0 and line["payer"].startswith(f"{name} ") for line in lines):
        reader.read_all("billing.invoices.search", client_id=client_id)
    sums = {sum(row["amount_minor"] for row in paid) for count in (1, 2) for paid in combinations(invoices, count)}
    if not known and any(line["amount_minor"] in sums for line in lines):
        reader.read("crm.clients.get", client_id=client_id)


def _read_excuses(reader: Reader, candidates: Sequence[str]) -> None:
    """Reads the papers, tickets and mail that could excuse an overdue invoice.

    They can do nothing but excuse one, so a client's are read only while it has one left to excuse.
    """

    def owing() -> list[str]:
        return [client_id for client_id in candidates if _overdue(reader.facts, client_id)]

    def open_each(tool: str, id_field: str, day_field: str, headers: dict[str, list[Record]]) -> None:
        """Opens each header that is no older than one of its client's overdue invoices."""
        for client_id, theirs in headers.items():
            for header in theirs:
                if any(bill.issued_on.isoformat() <= header[day_field] for bill in _overdue(reader.facts, client_id)):
                    reader.read(tool, **{id_field: header[id_field]})

    for paper in _amendments(reader, owing()):
        reader.read("legal.papers.get", paper_id=paper["paper_id"])
    tickets = reader.by_client(owing(), "support.tickets.search", queue="billing")
    open_each("support.tickets.get", "ticket_id", "opened_on", tickets)
    threads = reader.by_client(owing(), "mail.threads.search", sender=reader.facts.one(CreditRules).controller.name)
    open_each("mail.threads.get", "thread_id", "last_on", threads)


def _amendments(reader: Reader, client_ids: Sequence[str]) -> list[Record]:
    """The headers of the amendments that could give these clients longer to pay."""
    if client_ids and reader.is_offered("legal.papers.search"):
        found = reader.read_all("legal.papers.search", query="amendment invoices")
        return [paper for paper in found if paper["client_id"] in client_ids]
    papers = (paper for about in client_ids for paper in reader.read("crm.clients.get", client_id=about)["papers"])
    return [paper for paper in papers if paper["title"].startswith("Amendment")]


def _is_held(facts: Facts, client_id: str) -> bool:
    return any(status.held_for is not None for status in facts.of(CreditStatus, client_id))


def _hold(client_id: str, overdue: int) -> Call:
    return Call(_SET_CREDIT, {"client_id": client_id, "credit": "on_hold", "overdue_minor": overdue})


def _release(client_id: str) -> Call:
    return Call(_SET_CREDIT, {"client_id": client_id, "credit": "open"})


def _overdue(facts: Facts, client_id: str) -> list[Invoice]:
    """The client's unpaid invoices that are past their terms and grace, with no granted dispute or running plan."""
    rules = facts.one(CreditRules)

    def is_granted(reprieve: Reprieve, invoice: Invoice) -> bool:
        return reprieve.invoice is invoice and reprieve.agreed and reprieve.answered_by is rules.controller

    def is_overdue(invoice: Invoice) -> bool:
        amended = [
            new.days for new in facts.of(LongerTerms, client_id) if new.signed and new.dated <= invoice.issued_on
        ]
        return (
            rules.today > invoice.issued_on + timedelta(days=max([rules.terms_days, *amended]) + rules.grace_days)
            and not any(is_granted(dispute, invoice) for dispute in facts.of(Dispute, client_id))
            and not any(
                is_granted(plan, invoice) and plan.until >= rules.today for plan in facts.of(PaymentPlan, client_id)
            )
        )

    return list(filter(is_overdue, _unpaid(facts, client_id)))


def _names_of(client: Client) -> list[str]:
    """The names under which a client may pay: its own, its former one and its group's."""
    return [name for name in (client.name, client.former_name, client.group.name if client.group else None) if name]


def _unpaid(facts: Facts, client_id: str) -> list[Invoice]:
    """The client's invoices that are really unpaid, among those whose due day in the ledger has passed.

    A returned debit undoes a payment, and an unapplied payment settles the one or two invoices that it equals.
    """
    rules = facts.one(CreditRules)
    returned = [debit.invoice for debit in facts.of(ReturnedDebit, client_id) if debit.collected_again_on is None]
    unpaid = [invoice for invoice in facts.of(Invoice, client_id) if invoice.paid_on is None or invoice in returned]
    unpaid = [invoice for invoice in unpaid if invoice.issued_on + timedelta(days=rules.terms_days) < rules.today]
    payers = [name for client in facts.of(Client, client_id) for name in _names_of(client)]
    for payment in (unapplied for payer in payers for unapplied in facts.of(UnappliedPayment, payer)):
        choices = (*combinations(unpaid, 1), *combinations(unpaid, 2))
        paid = next((choice for choice in choices if sum(invoice.amount for invoice in choice) == payment.amount), ())
        unpaid = [invoice for invoice in unpaid if invoice not in paid]
    return unpaid
