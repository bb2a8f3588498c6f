"""How an expert finds out what credit is due."""

from collections.abc import Sequence
from itertools import chain

from arc_crm.assignments.jobs.outage_credits import rules
from arc_crm.assignments.jobs.outage_credits.decide import cluster_on_the_day, is_owed
from arc_crm.assignments.jobs.outage_credits.facts import ClusterMove, DownLonger, Outage
from arc_crm.authoring import Contact, Firm, Reader, Record


def read(reader: Reader, candidates: Sequence[str]) -> None:
    reader.read_all("support.incidents.search", query="outage")
    facts, since = reader.facts, reader.facts.one(Outage).day.isoformat()
    pages = {client_id: reader.read("crm.clients.get", client_id=client_id) for client_id in candidates}

    def owed() -> list[str]:
        return [client_id for client_id in candidates if is_owed(facts, client_id)]

    for ticket in chain(*reader.headers(candidates, "support ticket", since=since).values()):
        client_id = ticket["client_id"]
        if not facts.settled(ClusterMove, client_id) or _may_have_waited(reader, client_id, "support ticket"):
            reader.open(ticket)
    _read_mail(reader, owed(), since)
    # A correction must name its cluster.
    for cluster in sorted({cluster_on_the_day(facts, client_id) for client_id in owed()}):
        reader.read_all("chat.posts.search", channel="support", author=facts.one(Firm).product_head.name, query=cluster)
    _read_papers(reader, {client_id: pages[client_id]["papers"] for client_id in owed()}, since)


def _may_have_waited(reader: Reader, client_id: str, place: str) -> bool:
    """Whether this place could still tell of a later end for the client."""
    facts = reader.facts
    is_known = any(delay.place == place for delay in facts.settled(DownLonger, client_id))
    return facts.rule(rules.LATER_END_IN) == place and is_owed(facts, client_id) and not is_known


def _read_mail(reader: Reader, client_ids: Sequence[str], since: str) -> None:
    facts, firm = reader.facts, reader.facts.one(Firm)
    writers = (firm.controller, *(firm.engineers if facts.rule(rules.LATER_END_IN) == "mail" else ()))
    # A search for each writer costs a page or a few, and one for each client a page.
    searches = [{"sender": writer.name} for writer in writers] if len(client_ids) > 2 * len(writers) else [{}]
    found = [reader.headers(client_ids, "mail", since=since, **filters) for filters in searches]
    for client_id in client_ids:
        threads = [thread for by_client in found for thread in by_client[client_id]]
        waivers = facts.rule(rules.WAIVER_FROM).split(" or ")
        people = [contact.person for contact in facts.of(Contact, client_id) if contact.role in waivers]
        for thread in threads:
            could_matter = facts.rule(rules.BY_HAND) != "on top" or reader.may_be_from(thread, *people)
            if reader.may_be_from(thread, firm.controller) and could_matter and is_owed(facts, client_id):
                reader.open(thread)
        for thread in threads:
            if reader.may_be_from(thread, *firm.engineers) and _may_have_waited(reader, client_id, "mail"):
                reader.open(thread)


def _read_papers(reader: Reader, papers: dict[str, list[Record]], outage_day: str) -> None:
    """Reads those of each client's papers that could give it a better rate or, where that matters, more seats."""
    theirs = [paper for paper in chain(*papers.values()) if paper["title"].startswith(("Order form", "Amendment"))]
    if reader.facts.rule(rules.FEES) == "as amended":
        for paper in theirs:
            if paper["title"].startswith("Amendment") and paper["dated"] < outage_day:
                reader.open(paper)
    if reader.is_offered("legal.papers.search") and len(theirs) > len(papers):
        theirs = list(chain(*reader.by_client(list(papers), "legal.papers.search", query="service credits").values()))
    for paper in theirs:
        reader.open(paper)
