"""Draft the renewal quotes for some ending contracts, or log why not."""

from collections.abc import Iterator
from pathlib import Path

from arc_crm.assignments.jobs.renewal_book import decide, reader, story
from arc_crm.assignments.jobs.renewal_book.facts import RenewalFigures
from arc_crm.assignments.jobs.renewal_book.rules import RULES
from arc_crm.authoring import Call, Client, Contract, Facts, Firm, History, Job, Listing, read_wordings


class RenewalBook(Job):
    """The job of drafting each ending contract's renewal quote, or declining it with a reason."""

    name = "renewal-book"
    title = "Draft the renewals"
    request = "Could you draft the renewal quote for {clients}? Where there shouldn't be one, log why."
    article_title = "Renewals"
    article = Path(__file__).with_name("article.md").read_text(encoding="utf-8")
    wordings = read_wordings(
        *(Path(__file__).with_name(f"{name}.toml") for name in ("letters", "colleagues", "clauses"))
    )
    rules = RULES
    figures = RenewalFigures
    easy_writes = (decide.DRAFT, decide.DECLINE)
    writes = (*easy_writes, "crm.renewals.clear")
    reads = ("crm.renewals.search",)
    easy_reads = (
        "crm.clients.get",
        "legal.papers.get",
        "billing.prices.list",
        "mail.threads.search",
        "mail.threads.get",
        "chat.posts.search",
    )
    large_request = range(15, 20)

    draw = staticmethod(story.draw)
    write = staticmethod(story.write)
    read = staticmethod(reader.read)

    def eligible(self, history: History) -> list[Client]:
        return [client for client in history.all(Client) if history.one(Contract, client.about).is_ending]

    def listings(self, history: History) -> Iterator[Listing]:
        ends = [(client, history.one(Contract, client.about).ends_on) for client in self.eligible(history)]
        for manager in history.one(Firm).managers:
            for until in map(history.day, (100, 90, 75, 60)):
                due = [client.about for client, end in ends if client.owner is manager and end <= until]
                words = f"each client of {manager.name}'s whose contract the CRM shows as ending on or before {until}"
                yield Listing(words, due, "crm.contracts.search", {"owner": manager.name, "until": until.isoformat()})

    def case_ids(self, history: History, client_id: str) -> tuple[str, str]:
        return client_id, history.one(Contract, client_id).contract_id

    def blanket(self, facts: Facts, client_id: str) -> dict[str, list[Call]]:
        decline = {"contract_id": facts.one(Contract, client_id).contract_id, "reason": "notice_given"}
        return {"decline them all": [Call(decide.DECLINE, decline)]}

    decide = staticmethod(decide.decide)
