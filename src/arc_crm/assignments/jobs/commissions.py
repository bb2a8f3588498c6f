"""Enter last quarter's commission for some account managers."""

from collections.abc import Sequence
from datetime import date, timedelta
from itertools import takewhile

from arc_crm.assignments.history.facts import Facts
from arc_crm.assignments.history.history import History
from arc_crm.assignments.history.wins import (
    Cancelled,
    CommissionRules,
    Countersigned,
    LikeAnother,
    RateChanged,
    Reassigned,
    Seller,
    Split,
    WonDeal,
)
from arc_crm.assignments.jobs.job import Job, Mix
from arc_crm.assignments.reader import Reader
from arc_crm.core.canonical import Record
from arc_crm.tasks.task import Call

_ENTER = "people.commissions.enter"


class Commissions(Job):
    """The job of working out and entering each account manager's commission for last quarter."""

    name = "commissions"
    title = "Enter the commissions"
    request = "Payroll is asking for last quarter's commission. Could you work it out and enter it for {clients}?"
    article_title = "Commission"
    writes = (_ENTER,)
    own_reads = ("people.commissions.search",)
    easy_reads = (
        "crm.deals.search",
        "crm.deals.get",
        "legal.papers.get",
        "mail.threads.search",
        "mail.threads.get",
        "chat.posts.search",
    )
    mix = Mix(
        fewest_items=10,
        most_items=14,
        look_alikes=1,
        spared=1,
        featured=[["reassigned"], ["signed-in-another-quarter"]],
    )

    def eligible(self, history: History) -> list[Seller]:
        return history.all(Seller)

    def decide(self, facts: Facts, staff_id: str) -> list[Call]:
        earned = sum(_part(facts, deal, staff_id) for deal in _deals(facts, staff_id))
        return [Call(_ENTER, {"staff_id": staff_id, "amount_minor": earned})] if earned else []

    def blanket(self, facts: Facts, staff_id: str) -> dict[str, list[Call]]:
        return {"pay them all the same": [Call(_ENTER, {"staff_id": staff_id, "amount_minor": 123_456})]}

    def read(self, reader: Reader, candidates: Sequence[str]) -> None:
        rules = reader.facts.one(CommissionRules)
        earliest = (rules.first - timedelta(days=rules.signing_days)).isoformat()
        won = reader.each("crm.deals.search", kind="services", stage="closed_won", until=rules.last.isoformat())
        rows = list(takewhile(lambda row: row["close_date"] >= earliest, won))
        # Anybody's deal may once have been a candidate's, and its history then has a change of owner.
        if edited := [row["deal_id"] for row in rows if row["changed_on"] > row["close_date"]]:
            found = reader.read_all_if_cheaper(len(edited), "crm.deals.search", kind="services", query="owner")
            if found is not None:
                edited = [row["deal_id"] for row in found if row["deal_id"] in edited]
            for deal_id in edited:
                reader.read("crm.deals.get", deal_id=deal_id)
        _check_their_deals(reader, candidates)
        _read_splits(reader, candidates, rows)
        # A split may have given a candidate a share of another deal.
        _check_their_deals(reader, candidates)
        reader.read_all("chat.posts.search", channel="announcements", author=rules.director.name)


def _check_their_deals(reader: Reader, candidates: Sequence[str]) -> None:
    """Reads the orders and the mail that show whether a deal was signed in the quarter, and still stands.

    It does so for each deal that is so far known to pay a candidate.
    """
    rules = reader.facts.one(CommissionRules)

    def is_in_the_quarter(day: date) -> bool:
        return rules.first <= day <= rules.last

    deals = [
        deal for about in candidates for deal in _deals(reader.facts, about) if _percent_of(reader.facts, deal, about)
    ]
    for deal in deals:
        if is_in_the_quarter(deal.closed_on) != is_in_the_quarter(deal.closed_on + timedelta(rules.signing_days)):
            reader.read("legal.papers.get", paper_id=deal.paper_id)
    counted = {deal.client.about: deal for deal in deals if _counts(reader.facts, deal)}
    mail = reader.by_client(list(counted), "mail.threads.search", sender=rules.delivery_lead.name)
    for client_id, threads in mail.items():
        last = (counted[client_id].closed_on + timedelta(days=rules.clawback_days)).isoformat()
        for thread in threads:
            if thread["began_on"] <= last and _counts(reader.facts, counted[client_id]):
                reader.open_thread(thread)


def _read_splits(reader: Reader, candidates: Sequence[str], rows: Sequence[Record]) -> None:
    """Reads the mail that could split a commission.

    That is the director's mail about a deal that pays a candidate, or to a candidate about any deal that may count.
    """
    facts, names = reader.facts, [reader.named[seller_id] for seller_id in candidates]
    deals = {row["client_id"]: facts.one(WonDeal, row["deal_id"]) for row in rows}
    for thread in reader.read_all("mail.threads.search", sender=facts.one(CommissionRules).director.name):
        if deal := deals.get(thread["client_id"]):
            if _earner(facts, deal).about in candidates:
                could_matter = _counts(facts, deal)
            else:
                could_matter = any(name in thread["senders"] for name in names)
            if could_matter:
                reader.open_thread(thread)


def _deals(facts: Facts, staff_id: str) -> list[WonDeal]:
    """The deals that this person owns, once owned, or was promised a share of."""
    others: list[Reassigned | Split] = [*facts.of(Reassigned, staff_id), *facts.of(Split, staff_id)]
    deal_ids = dict.fromkeys([*(deal.about for deal in facts.of(WonDeal, staff_id)), *(fact.about for fact in others)])
    return [deal for deal_id in deal_ids for deal in facts.of(WonDeal, deal_id)]


def _earner(facts: Facts, deal: WonDeal) -> Seller:
    """Who owned the deal on the day that it closed."""
    since_closing = [move.former for move in facts.of(Reassigned, deal.about) if move.changed_on > deal.closed_on]
    return since_closing[0] if since_closing else deal.owner


def _counts(facts: Facts, deal: WonDeal) -> bool:
    """Whether the deal earns commission: signed in the quarter, not entered twice, and not cancelled in time."""
    rules = facts.one(CommissionRules)
    signed_on = next((signing.signed_on for signing in facts.of(Countersigned, deal.about)), deal.closed_on)
    deadline = deal.closed_on + timedelta(days=rules.clawback_days)
    return (
        rules.first <= signed_on <= rules.last
        and not any(likeness.is_the_same_order for likeness in facts.of(LikeAnother, deal.about))
        and not any(letter.settled and letter.sent_on <= deadline for letter in facts.of(Cancelled, deal.client.about))
    )


def _percent_of(facts: Facts, deal: WonDeal, staff_id: str) -> int:
    """This person's share of the deal's commission."""
    director = facts.one(CommissionRules).director
    splits = [split for split in facts.of(Split, deal.about) if split.settled and split.author is director]
    if _earner(facts, deal).about == staff_id:
        return 100 - sum(split.percent for split in splits)
    return sum(split.percent for split in splits if split.sharer.about == staff_id)


def _part(facts: Facts, deal: WonDeal, staff_id: str) -> int:
    """This person's commission on one deal, in minor units.

    Amounts and shares are drawn so that nothing need be rounded.
    """
    rules, share = facts.one(CommissionRules), _percent_of(facts, deal, staff_id)
    if not share or not _counts(facts, deal):
        return 0
    rates = [
        change.percent
        for change in facts.of(RateChanged, _earner(facts, deal).about)
        if change.settled and change.author is rules.director and change.since <= deal.closed_on
    ]
    rate = rates[-1] if rates else rules.percent
    return deal.amount * rate * share // 100**2
