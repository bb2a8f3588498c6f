"""Credit the clients that the outage hit."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import chain

from arc_crm.assignments.history.clients import Client
from arc_crm.assignments.history.facts import Facts
from arc_crm.assignments.history.firm import Firm
from arc_crm.assignments.history.history import History
from arc_crm.assignments.history.letters import binds
from arc_crm.assignments.history.names import Person
from arc_crm.assignments.history.outage import (
    OTHER_CLUSTER,
    BetterLevel,
    ClusterMove,
    CreditNote,
    DownLonger,
    EndCorrected,
    HandCredit,
    Hosting,
    Imported,
    Outage,
    ServiceRules,
    Waiver,
    was_a_client_then,
)
from arc_crm.assignments.jobs.job import Job, Mix
from arc_crm.assignments.reader import Reader
from arc_crm.core.canonical import Record
from arc_crm.tasks.task import Call

_DRAFT = "billing.credits.draft"


class OutageCredits(Job):
    """The job of drafting the credit that each client is still due for the outage."""

    name = "outage-credits"
    title = "Credit the outage"
    request = "We never settled up for the outage, {incident}. Could you draft whatever credit is due to {clients}?"
    article_title = "Outage credits"
    writes = (_DRAFT,)
    mix = Mix(15, 17, look_alikes=3, spared=5, featured=[["better-service-level"], ["credit-waived"]])
    easy_reads = (
        "crm.clients.get",
        "legal.papers.get",
        "support.incidents.search",
        "support.tickets.search",
        "support.tickets.get",
        "mail.threads.search",
        "mail.threads.get",
        "chat.posts.search",
    )

    def requester(self, history: History) -> Person:
        return history.one(Firm).controller

    def eligible(self, history: History) -> list[Client]:
        return [client for client in history.all(Client) if was_a_client_then(history, client.about)]

    def ask(self, history: History, names: str) -> str:
        return self.request.format(incident=history.one(Outage).incident_id, clients=names)

    def decide(self, facts: Facts, client_id: str) -> list[Call]:
        amount = _credit(facts, client_id) if _is_owed(facts, client_id) else 0
        return [_draft(facts, client_id, amount)] if amount > 0 else []

    def blanket(self, facts: Facts, client_id: str) -> dict[str, list[Call]]:
        return {"credit them all the same": [_draft(facts, client_id, 12_345)]}

    def read(self, reader: Reader, candidates: Sequence[str]) -> None:
        reader.read_all("support.incidents.search", query="outage")
        rules, since = reader.facts.one(ServiceRules), reader.facts.one(Outage).day.isoformat()
        for client_id in candidates:
            reader.read("crm.clients.get", client_id=client_id)
        tickets = reader.by_client(candidates, "support.tickets.search", queue="support", since=since)
        for ticket in chain(*tickets.values()):
            reader.read("support.tickets.get", ticket_id=ticket["ticket_id"])
        hit = [client_id for client_id in candidates if _is_owed(reader.facts, client_id)]
        threads = reader.by_client(hit, "mail.threads.search", sender=rules.controller.name, since=since)
        for thread in chain(*threads.values()):
            if _is_owed(reader.facts, thread["client_id"]):
                reader.open_thread(thread)
        if owed := [client_id for client_id in hit if _is_owed(reader.facts, client_id)]:
            # A correction must name its cluster.
            for cluster in sorted({_cluster_on_the_day(reader.facts, client_id) for client_id in owed}):
                reader.read_all("chat.posts.search", channel="support", author=rules.product_head.name, query=cluster)
            _read_papers(reader, owed)


def _read_papers(reader: Reader, client_ids: Sequence[str]) -> None:
    """Reads the order forms and amendments that could give these clients a better rate of credit."""
    papers: list[Record] = [
        paper
        for client_id in client_ids
        for paper in reader.read("crm.clients.get", client_id=client_id)["papers"]
        if paper["title"].startswith(("Order form", "Amendment"))
    ]
    if reader.is_offered("legal.papers.search") and len(papers) > len(client_ids):
        papers = list(chain(*reader.by_client(client_ids, "legal.papers.search", query="service credits").values()))
    for paper in papers:
        reader.read("legal.papers.get", paper_id=paper["paper_id"])


def _draft(facts: Facts, client_id: str, amount: int) -> Call:
    return Call(_DRAFT, {"client_id": client_id, "incident_id": facts.one(Outage).incident_id, "amount_minor": amount})


def _cluster_on_the_day(facts: Facts, client_id: str) -> str:
    current, day = facts.one(Hosting, client_id).cluster, facts.one(Outage).day
    has_moved = any(move.settled and move.told_on > day for move in facts.of(ClusterMove, client_id))
    return OTHER_CLUSTER[current] if has_moved else current


def _is_owed(facts: Facts, client_id: str) -> bool:
    """Whether the outage hit the client's cluster, and the client hasn't waived its credit."""
    was_hit = _cluster_on_the_day(facts, client_id) in facts.one(Outage).clusters
    return was_hit and not any(map(binds, facts.of(Waiver, client_id)))


def _whole_hours(facts: Facts, client_id: str) -> int:
    """How many whole hours the client was down. Its own end time beats a correction, which beats the incident's."""
    outage = facts.one(Outage)
    corrected = [post.ended for post in facts.of(EndCorrected, _cluster_on_the_day(facts, client_id)) if post.settled]
    their_own = [delay.ended for delay in facts.of(DownLonger, client_id) if delay.settled]
    ends = [outage.ended, *corrected, *their_own]
    return (ends[-1] - outage.began) // 60


def _credit(facts: Facts, client_id: str) -> int:
    """The credit that is left to draft, in minor units.

    It is what the hours earn, less what was credited by hand. What they earn is capped at a month's fees, less the
    earlier service credits.
    """
    holds_a_month = any(imported.holds_a_month for imported in facts.of(Imported, client_id))
    month = Fraction(facts.one(Hosting, client_id).value, 1 if holds_a_month else 12)
    better = [level.percent for level in facts.of(BetterLevel, client_id) if level.signed]
    earned = month * _whole_hours(facts, client_id) * max([facts.one(ServiceRules).percent_an_hour, *better]) / 100
    room = month - sum(note.amount for note in facts.of(CreditNote, client_id) if note.kind == "service")
    return int(min(earned, room) - sum(credit.amount for credit in facts.of(HandCredit, client_id) if credit.settled))
