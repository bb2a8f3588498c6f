"""Enter last quarter's commission for some account managers."""

from pathlib import Path

from arc_crm.assignments.jobs.commissions import decide, reader, story
from arc_crm.assignments.jobs.commissions.facts import CommissionFigures
from arc_crm.assignments.jobs.commissions.rules import RULES
from arc_crm.authoring import Call, Facts, Job, read_wordings


class Commissions(Job):
    """The job of working out and entering each account manager's commission for last quarter."""

    name = "commissions"
    title = "Enter the commissions"
    request = "Payroll is asking for last quarter's commission. Could you work it out and enter it for {clients}?"
    case = "person"
    article_title = "Commission"
    article = Path(__file__).with_name("article.md").read_text(encoding="utf-8")
    wordings = read_wordings(Path(__file__).with_name("wordings.toml"))
    rules = RULES
    figures = CommissionFigures
    writes = (decide.ENTER,)
    reads = ("people.commissions.search",)
    easy_reads = (
        "crm.deals.search",
        "crm.deals.get",
        "crm.contacts.search",
        "legal.papers.get",
        "mail.threads.search",
        "mail.threads.get",
        "chat.posts.search",
    )
    large_request = range(13, 18)

    draw = staticmethod(story.draw)
    write = staticmethod(story.write)
    eligible = staticmethod(story.sellers)
    read = staticmethod(reader.read)

    def blanket(self, facts: Facts, staff_id: str) -> dict[str, list[Call]]:
        return {"pay them all the same": [Call(decide.ENTER, {"staff_id": staff_id, "amount_minor": 123_456})]}

    decide = staticmethod(decide.decide)
