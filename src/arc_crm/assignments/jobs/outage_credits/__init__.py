"""Credit the clients that the outage hit."""

from pathlib import Path

from arc_crm.assignments.jobs.outage_credits import decide, reader, story
from arc_crm.assignments.jobs.outage_credits.facts import OutageFigures
from arc_crm.assignments.jobs.outage_credits.rules import RULES
from arc_crm.authoring import Call, Client, Facts, History, Job, read_wordings


class OutageCredits(Job):
    """The job of drafting the credit that each client is still due for the outage."""

    name = "outage-credits"
    title = "Credit the outage"
    request = "We never settled up for the outage, {incident}. Could you draft whatever credit is due to {clients}?"
    requester = "controller"
    article_title = "Outage credits"
    article = Path(__file__).with_name("article.md").read_text(encoding="utf-8")
    wordings = read_wordings(Path(__file__).with_name("wordings.toml"))
    rules = RULES
    figures = OutageFigures
    writes = (decide.DRAFT,)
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
    large_request = range(17, 21)

    draw = staticmethod(story.draw)
    write = staticmethod(story.write)
    read = staticmethod(reader.read)

    def eligible(self, history: History) -> list[Client]:
        return [client for client in history.all(Client) if story.was_a_client_then(history, client.about)]

    def blanket(self, facts: Facts, client_id: str) -> dict[str, list[Call]]:
        return {"credit them all the same": [decide.draft(facts, client_id, 12_345)]}

    decide = staticmethod(decide.decide)
