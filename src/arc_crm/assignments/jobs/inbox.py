"""Clear today's inbox, whose small requests are drawn from the other jobs."""

from collections.abc import Sequence

from arc_crm.assignments.history.clients import Client
from arc_crm.assignments.history.facts import Facts
from arc_crm.assignments.history.history import History
from arc_crm.assignments.history.inbox import (
    Addressee,
    AlreadyDone,
    Ask,
    AskedByAnother,
    InboxRules,
    Misnamed,
    TakenBack,
    Work,
)
from arc_crm.assignments.history.losses import LostDeal
from arc_crm.assignments.jobs import loss_review
from arc_crm.assignments.jobs.credit_holds import CreditHolds
from arc_crm.assignments.jobs.job import Job, Mix
from arc_crm.assignments.jobs.outage_credits import OutageCredits
from arc_crm.assignments.jobs.renewal_book import RenewalBook
from arc_crm.assignments.reader import Reader
from arc_crm.assignments.records import inbox
from arc_crm.assignments.records.builder import RecordsBuilder
from arc_crm.assignments.systems.tables import SCHEMA
from arc_crm.assignments.systems.writes import attached_id
from arc_crm.tasks.task import Call

_DECLINE, _REOPEN = "inbox.messages.decline", "inbox.messages.reopen"
_JOBS: dict[Work, Job] = {"renewal": RenewalBook(), "credit": CreditHolds(), "outage": OutageCredits()}
"""The jobs whose candidates are clients. A request about a lost deal asks for only a part of that job."""


class Inbox(Job):
    """The job of doing, declining or leaving each of the morning's requests, as its sender and follow-ups require."""

    name = "inbox"
    title = "Clear the inbox"
    request = "A few people have written to you this morning. Could you clear today's inbox?"
    article_title = "The inbox"
    easy_writes = (_DECLINE, _REOPEN, loss_review.SET_COMPETITOR)
    writes = (*easy_writes, *(name for job in _JOBS.values() for name in job.writes))
    own_reads = ("inbox.messages.search", "crm.renewals.search")
    easy_reads = ("inbox.messages.search", "crm.deals.search", "phone.calls.search", "phone.calls.get")
    mix = Mix(
        fewest_items=9,
        most_items=9,
        look_alikes=0,
        spared=0,
        featured=[["request-withdrawn", "request-amended"], ["no-say"], ["already-done"], ["same-record"]],
    )

    def eligible(self, history: History) -> list[Client]:
        return [client for client in history.all(Client) if history.of(Ask, client.about)]

    def write_inputs(self, builder: RecordsBuilder, candidates: Sequence[str]) -> None:
        """Writes the messages about these clients, and the row of each renewal that has been dealt with already."""
        inbox.write(builder, candidates)
        for done in (note for about in candidates for note in builder.history.of(AlreadyDone, about) if note.settled):
            (call,) = _JOBS["renewal"].decide(builder.history.view(), done.about)
            contract_id = call.arguments["contract_id"]
            outcome = "declined" if "reason" in call.arguments else "quoted"
            blank = dict.fromkeys(SCHEMA.layouts["renewals"].columns[1:])
            values = blank | call.arguments | {"outcome": outcome}
            row = builder.add("renewals", attached_id("renewals", contract_id), **values)
            builder.tells(done, "renewals", row, "contract_id", contract_id)

    def decide(self, facts: Facts, client_id: str) -> list[Call]:
        ask = facts.one(Ask, client_id)
        if reason := _reason_to_decline(facts, ask):
            return [_decline(ask, reason)]
        if _is_taken_back(facts, ask):
            return []
        is_amended = any(misnaming.settled for misnaming in facts.of(Misnamed, client_id))
        calls = _work(facts, ask, client_id if is_amended else ask.named.about)
        for addressee in facts.of(Addressee, client_id):
            if addressee.settled and "contact_id" in calls[0].arguments:
                return [Call(calls[0].tool, calls[0].arguments | {"contact_id": addressee.contact.contact_id})]
        return calls

    def blanket(self, facts: Facts, client_id: str) -> dict[str, list[Call]]:
        return {"decline them all": [_decline(facts.one(Ask, client_id), "no_say")]}

    def read(self, reader: Reader, candidates: Sequence[str]) -> None:
        reader.read_all("inbox.messages.search")
        asks = [reader.facts.one(Ask, client_id) for client_id in candidates]
        asks = [ask for ask in asks if not _is_taken_back(reader.facts, ask)]
        if any(ask.work == "renewal" for ask in asks):
            reader.read_all("crm.renewals.search")
        due: dict[Work, list[str]] = {}
        for ask in asks:
            if _find_client(reader, ask) and not _reason_to_decline(reader.facts, ask):
                due.setdefault(ask.work, []).append(ask.about)
        for work, client_ids in due.items():
            if work in _JOBS:
                reader.open_article(_JOBS[work].article_title)
                _JOBS[work].read(reader, client_ids)
        if "loss" in due:
            reader.open_article(loss_review.LossReview.article_title)
            loss_review.read_calls(reader, [reader.facts.one(LostDeal, deal_id) for deal_id in due["loss"]])


def _find_client(reader: Reader, ask: Ask) -> bool:
    """Searches for the id and the owner of the client that a request is about, and returns whether it did.

    It reads nothing if it is plain already that the sender had no say.
    """
    if ask.work in ("credit", "outage") and _reason_to_decline(reader.facts, ask):
        return False
    name = next((misnaming.meant for misnaming in reader.facts.of(Misnamed, ask.about)), ask.named).short_name
    if ask.work not in _JOBS:
        reader.read_all("crm.deals.search", query=name, stage="closed_lost")
    else:
        reader.read_all("crm.contracts.search" if ask.work == "renewal" else "crm.clients.search", query=name)
    return True


def _reason_to_decline(facts: Facts, ask: Ask) -> str | None:
    if any(asked.sender is not facts.one(InboxRules).director for asked in facts.of(AskedByAnother, ask.about)):
        return "no_say"
    return "already_done" if any(done.settled for done in facts.of(AlreadyDone, ask.about)) else None


def _is_taken_back(facts: Facts, ask: Ask) -> bool:
    return any(retraction.settled for retraction in facts.of(TakenBack, ask.about))


def _decline(ask: Ask, reason: str) -> Call:
    return Call(_DECLINE, {"message_id": ask.message_id, "reason": reason})


def _work(facts: Facts, ask: Ask, client_id: str) -> list[Call]:
    """The writes that carry out a request for this client, by the rules of the job that it comes from."""
    if ask.work in _JOBS:
        return _JOBS[ask.work].decide(facts, client_id)
    deal = facts.one(LostDeal, client_id)
    return [loss_review.set_competitor(deal, ask.rival)] if ask.rival else loss_review.correction(facts, deal)
