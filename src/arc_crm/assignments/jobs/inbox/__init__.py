"""Clear today's inbox, whose small requests are drawn from the other jobs."""

from collections.abc import Sequence
from pathlib import Path

from arc_crm.assignments.jobs.inbox import story
from arc_crm.assignments.jobs.inbox.facts import (
    OF_FINANCE,
    Addressee,
    AlreadyDone,
    Ask,
    AskedByAnother,
    Misnamed,
    TakenBack,
    Work,
)
from arc_crm.assignments.jobs.inbox.rules import ADDRESSEE, ALREADY_DONE, FINANCE_ASKED_BY, RULES, may_ask
from arc_crm.assignments.jobs.loss_review import decide as losses
from arc_crm.assignments.jobs.loss_review.facts import LostDeal
from arc_crm.assignments.jobs.loss_review.reader import read_debriefs
from arc_crm.assignments.jobs.loss_review.rules import DEBRIEF_IN
from arc_crm.authoring import RIVALS, Call, Client, Facts, History, Job, Reader, read_wordings

_DECLINE, _REOPEN = "inbox.messages.decline", "inbox.messages.reopen"


class Inbox(Job):
    """The job of doing, declining or leaving each of the morning's requests, as its sender and follow-ups require."""

    name = "inbox"
    title = "Clear the inbox"
    request = "A few people have written to you this morning. Could you clear today's inbox?"
    case = "request (by the id of any of its messages)"
    article_title = "The inbox"
    article = Path(__file__).with_name("article.md").read_text(encoding="utf-8")
    wordings = read_wordings(Path(__file__).with_name("wordings.toml"))
    rules = RULES
    easy_writes = (_DECLINE, _REOPEN, losses.SET_COMPETITOR)
    reads = ("inbox.messages.search", "crm.renewals.search")
    easy_reads = ("inbox.messages.search", "crm.deals.search", DEBRIEF_IN)
    large_request = range(10, 11)

    draw = staticmethod(story.draw)
    write_inputs = staticmethod(story.write_inputs)

    def __init__(self, renewals: Job, holds: Job, credits: Job, loss_review: Job) -> None:
        self._jobs: dict[Work, Job] = {"renewal": renewals, "credit": holds, "outage": credits}
        """The jobs whose cases are clients. A request about a lost deal asks for only a part of that job."""
        self._loss_review = loss_review
        self.builds_on = (*self._jobs.values(), loss_review)
        self.writes = (*self.easy_writes, *(name for job in self._jobs.values() for name in job.writes))

    def eligible(self, history: History) -> list[Client]:
        return [client for client in history.all(Client) if history.of(Ask, client.about)]

    def case_ids(self, history: History, client_id: str) -> list[str]:
        messages = (history.one(Ask, client_id), *story.follow_ups(history, client_id))
        return [message.message_id for message in messages]

    def decide(self, facts: Facts, client_id: str) -> list[Call]:
        ask = facts.one(Ask, client_id)
        if not _has_say(facts, ask):
            facts.explain(f"{ask.sender.name} may not ask for this.")
            return [_decline(ask, "no_say")]
        if _is_done(facts, ask):
            facts.explain("The renewal has been dealt with already.")
            return [_decline(ask, "already_done")] if facts.rule(ALREADY_DONE) == "declined" else []
        if facts.settled(TakenBack, client_id):
            facts.explain("The request was taken back.")
            return []
        is_amended = any(misnaming.is_a_slip for misnaming in facts.of(Misnamed, client_id))
        calls = self._work(facts, ask, client_id if is_amended else ask.named.about)
        for addressee in facts.settled(Addressee, client_id):
            if "contact_id" in calls[0].arguments and facts.rule(ADDRESSEE) == "as asked":
                facts.explain(f"The sender wants the quote to go to {addressee.contact.person.name} instead.")
                return [Call(calls[0].tool, calls[0].arguments | {"contact_id": addressee.contact.contact_id})]
        return calls

    def _work(self, facts: Facts, ask: Ask, client_id: str) -> list[Call]:
        """The writes that carry out a request for this client, by the rules of the job that it comes from."""
        if ask.work in self._jobs:
            return self._jobs[ask.work].decide(facts, client_id)
        deal = facts.one(LostDeal, client_id)
        if not ask.rival:
            return losses.correction(facts, deal)
        facts.explain(f"The sender says that it was lost to {ask.rival.capitalize()}.")
        return [losses.set_competitor(deal, ask.rival)]

    def blanket(self, facts: Facts, client_id: str) -> dict[str, list[Call]]:
        return {"decline them all": [_decline(facts.one(Ask, client_id), "no_say")]}

    def possible_writes(self, facts: Facts, client_id: str) -> list[Call]:
        ask = facts.one(Ask, client_id)
        calls = super().possible_writes(facts, client_id)
        for about in dict.fromkeys((client_id, ask.named.about)):
            if ask.work in self._jobs:
                calls += self._jobs[ask.work].possible_writes(facts, about)
            else:
                deal = facts.one(LostDeal, about)
                calls += [losses.set_competitor(deal, rival) for rival in RIVALS]
        return calls

    def read(self, reader: Reader, candidates: Sequence[str]) -> None:
        reader.read_all("inbox.messages.search")
        facts, due = reader.facts, dict[Work, list[str]]()
        for ask in (facts.one(Ask, client_id) for client_id in candidates if not facts.settled(TakenBack, client_id)):
            if _find_client(reader, ask) and _has_say(facts, ask):
                if ask.work == "renewal":
                    reader.read_all("crm.renewals.search")
                if not _is_done(facts, ask):
                    due.setdefault(ask.work, []).append(ask.about)
        for work, job in self._jobs.items():
            if work in due:
                reader.open_article(job.article_title)
                job.read(reader, due[work])
        if "loss" in due:
            reader.open_article(self._loss_review.article_title)
            read_debriefs(reader, [facts.one(LostDeal, client_id) for client_id in due["loss"]])


def _find_client(reader: Reader, ask: Ask) -> bool:
    """Searches for the id and the owner of the client that a request is about, and returns whether it did.

    It reads nothing if it is plain already that the sender had no say.
    """
    facts = reader.facts
    roles = [asked.role for asked in facts.of(AskedByAnother, ask.about)]
    turns_on_the_owner = ask.work not in OF_FINANCE or facts.rule(FINANCE_ASKED_BY) != "controller"
    if not _has_say(facts, ask) and not (roles == ["manager"] and turns_on_the_owner):
        return False
    name = next((misnaming.meant for misnaming in facts.of(Misnamed, ask.about)), ask.named).short_name
    if ask.work in ("loss", "rival"):
        reader.read_all("crm.deals.search", query=name, stage="closed_lost")
    else:
        reader.read_all("crm.clients.search", query=name)
    return True


def _has_say(facts: Facts, ask: Ask) -> bool:
    return all(may_ask(facts, asked.role, ask.work) for asked in facts.of(AskedByAnother, ask.about))


def _is_done(facts: Facts, ask: Ask) -> bool:
    return any(done.is_so for done in facts.of(AlreadyDone, ask.about))


def _decline(ask: Ask, reason: str) -> Call:
    return Call(_DECLINE, {"message_id": ask.message_id, "reason": reason})
