"""How an expert finds out who should be on hold."""

from collections.abc import Sequence
from itertools import chain, combinations

from arc_crm.assignments.jobs.credit_holds import decide, rules
from arc_crm.assignments.jobs.credit_holds.facts import Dispute, PaymentPlan
from arc_crm.authoring import Client, Firm, Reader, Record, Statement


def read(reader: Reader, candidates: Sequence[str]) -> None:
    # A search has shown those that a request describes.
    unseen = [client_id for client_id in candidates if not reader.facts.of(Client, client_id)]
    if reader.read_all_if_cheaper(len(unseen), "crm.clients.search", credit="on_hold") is None:
        for client_id in unseen:
            _open_client(reader, client_id)
    invoices = reader.by_client(candidates, "billing.invoices.search", status="past_due")
    lines = reader.read_all("billing.bank.search", status="unapplied")
    for client_id in candidates:
        _follow_up_the_bank(reader, client_id, invoices[client_id], lines)
    _read_excuses(reader, candidates)


def _open_client(reader: Reader, client_id: str) -> Record:
    return reader.read("crm.clients.get", client_id=client_id)


def _follow_up_the_bank(reader: Reader, client_id: str, invoices: list[Record], lines: list[Record]) -> None:
    """Makes the further reads that the bank's unapplied lines call for, for one client.

    A returned debit is of an invoice that looks paid, and only the client's row has the names that it may pay under.
    """
    facts, known = reader.facts, reader.facts.of(Client, client_id)
    name = (known[0].short_name if known else reader.named[client_id]).upper()
    own = [line["amount_minor"] for line in lines if line["payer"].startswith(f"{name} ")]
    if sum(amount < 0 for amount in own) > sum(-amount in own for amount in own if amount > 0):
        reader.read_all("billing.invoices.search", client_id=client_id)
    sums = {sum(row["amount_minor"] for row in paid) for count in (1, 2) for paid in combinations(invoices, count)}
    may_be_short = any(amount > 0 for amount in own) and invoices and facts.rule(rules.SHORT_PAYMENT) == "counts"
    if not known and (may_be_short or any(line["amount_minor"] in sums for line in lines)):
        _open_client(reader, client_id)


def _read_excuses(reader: Reader, candidates: Sequence[str]) -> None:
    """Reads what could excuse an overdue invoice or lessen the total, for as long as a client has a total to lessen."""
    facts = reader.facts

    def owing() -> list[str]:
        return [client_id for client_id in candidates if decide.total_to_hold_for(facts, client_id)]

    for place in dict.fromkeys((facts.rule(rules.DISPUTE_IN), facts.rule(rules.PLAN_IN))):
        _read_answers(reader, owing(), place)
    for paper in _amendments(reader, owing()):
        reader.open(paper)
    if facts.rule(rules.CREDIT_NOTES) == "taken off":
        # A client's page has its credit notes.
        unopened = [client_id for client_id in owing() if not reader.has_read("crm.clients.get", client_id=client_id)]
        reader.by_client(unopened, "billing.credits.search")


def _read_answers(reader: Reader, client_ids: Sequence[str], place: str) -> None:
    """Reads what a colleague with the say has said in this place of these clients' overdue invoices."""
    facts, controller = reader.facts, reader.facts.one(Firm).controller
    is_the_controllers = facts.rule(rules.EXCUSED_BY) == "controller"
    filters = {"sender": controller.name} if is_the_controllers and place == "mail" else {}
    for header in chain(*reader.headers(client_ids, place, query="INV", **filters).values()):
        client_id, day = header["client_id"], header.get("last_on") or header.get("opened_on") or header["held_on"]
        if is_the_controllers and not reader.may_be_from(header, controller):
            continue
        overdue = decide.overdue(facts, client_id) if decide.total_to_hold_for(facts, client_id) else []
        if any(bill.issued_on.isoformat() <= day for bill in overdue):
            reader.open(header)
            answers: list[Statement] = [*facts.settled(Dispute, client_id), *facts.settled(PaymentPlan, client_id)]
            needs_owner = not is_the_controllers and any(answer.author is not controller for answer in answers)
            if needs_owner and not facts.of(Client, client_id):
                _open_client(reader, client_id)


def _amendments(reader: Reader, client_ids: Sequence[str]) -> list[Record]:
    """The headers of the amendments that could give these clients longer to pay."""
    if client_ids and reader.is_offered("legal.papers.search"):
        found = reader.read_all("legal.papers.search", query="amendment invoices")
        return [paper for paper in found if paper["client_id"] in client_ids]
    papers = (paper for client_id in client_ids for paper in _open_client(reader, client_id)["papers"])
    return [paper for paper in papers if paper["title"].startswith("Amendment")]
