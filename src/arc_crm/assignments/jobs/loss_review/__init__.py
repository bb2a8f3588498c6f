"""Correct to whom some deals were lost, and enrol those that may be won back."""

from pathlib import Path

from arc_crm.assignments.jobs.loss_review import decide, reader, story
from arc_crm.assignments.jobs.loss_review.facts import LossFigures, LostDeal
from arc_crm.assignments.jobs.loss_review.rules import DEBRIEF_IN, RULES
from arc_crm.authoring import RIVALS, Call, Facts, History, Job, read_wordings


class LossReview(Job):
    """The job of correcting each lost deal's competitor, and enrolling a contact where it may be won back."""

    name = "loss-review"
    title = "Review the lost deals"
    request = (
        "I don't trust what the CRM says of these losses: {clients}. Could you correct whom we lost each to, and "
        "enrol those that we may win back?"
    )
    case = "deal"
    article_title = "Lost deals"
    article = Path(__file__).with_name("article.md").read_text(encoding="utf-8")
    wordings = read_wordings(Path(__file__).with_name("wordings.toml"))
    rules = RULES
    figures = LossFigures
    writes = (decide.SET_COMPETITOR, decide.ENROL, "crm.campaigns.unenrol")
    reads = ("crm.campaigns.search",)
    easy_reads = ("crm.deals.search", "crm.contacts.search", "mail.threads.search", "mail.threads.get", DEBRIEF_IN)
    large_request = range(14, 19)

    draw = staticmethod(story.draw)
    write = staticmethod(story.write)
    read = staticmethod(reader.read)

    def eligible(self, history: History) -> list[LostDeal]:
        return history.all(LostDeal)

    def blanket(self, facts: Facts, deal_id: str) -> dict[str, list[Call]]:
        deal = facts.one(LostDeal, deal_id)
        blamed = [] if deal.competitor == RIVALS[0] else [decide.set_competitor(deal, RIVALS[0])]
        return {"enrol them all": [decide.enrol(deal, deal.contact)], "blame one rival for them all": blamed}

    decide = staticmethod(decide.decide)
