"""Put on hold whoever is still overdue, and release whoever isn't."""

from collections.abc import Iterator
from pathlib import Path

from arc_crm.assignments.jobs.credit_holds import decide, reader, story
from arc_crm.assignments.jobs.credit_holds.facts import CreditFigures
from arc_crm.assignments.jobs.credit_holds.rules import DISPUTE_IN, PLAN_IN, RULES
from arc_crm.authoring import Call, Client, Facts, Firm, History, Job, Listing, read_wordings


class CreditHolds(Job):
    """The job of holding each client that is really overdue, and releasing each that isn't."""

    name = "credit-holds"
    title = "Review the credit holds"
    request = (
        "Could you do the credit review for {clients}? Anyone who is really overdue should be on hold, and anyone who "
        "isn't should be released."
    )
    requester = "controller"
    article_title = "Credit holds"
    article = Path(__file__).with_name("article.md").read_text(encoding="utf-8")
    wordings = read_wordings(Path(__file__).with_name("wordings.toml"))
    rules = RULES
    figures = CreditFigures
    writes = (decide.SET_CREDIT,)
    easy_reads = (
        "crm.clients.get",
        "legal.papers.get",
        "billing.invoices.search",
        "billing.bank.search",
        DISPUTE_IN,
        PLAN_IN,
    )
    large_request = range(20, 25)

    draw = staticmethod(story.draw)
    write = staticmethod(story.write)
    read = staticmethod(reader.read)

    def listings(self, history: History) -> Iterator[Listing]:
        for manager in history.one(Firm).managers:
            book = [client.about for client in history.all(Client) if client.owner is manager]
            yield Listing(f"all of {manager.name}'s clients", book, "crm.clients.search", {"owner": manager.name})

    def blanket(self, facts: Facts, client_id: str) -> dict[str, list[Call]]:
        if decide.held_for(facts, client_id) is not None:
            return {"hold them all": [], "release them all": [decide.release(client_id)]}
        return {
            "hold them all": [decide.hold(client_id, decide.total_to_hold_for(facts, client_id))],
            "release them all": [],
        }

    decide = staticmethod(decide.decide)
