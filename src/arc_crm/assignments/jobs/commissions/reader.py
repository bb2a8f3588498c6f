"""How an expert finds out what some account managers have earned."""

from collections.abc import Sequence
from datetime import date, timedelta
from itertools import takewhile

from arc_crm.assignments.jobs.commissions import decide, rules
from arc_crm.assignments.jobs.commissions.facts import Cancelled, CommissionFigures, WonDeal
from arc_crm.authoring import Contact, Firm, Reader

_DEALS = "crm.deals.search"


def read(reader: Reader, candidates: Sequence[str]) -> None:
    facts, figures = reader.facts, reader.facts.one(CommissionFigures)
    slack = figures.signing_days if facts.rule(rules.QUARTER_BY) == "signature" else 0
    earliest = (figures.first - timedelta(days=slack)).isoformat()
    won = reader.each(_DEALS, kind="services", stage="closed_won", until=figures.last.isoformat())
    rows = list(takewhile(lambda row: row["close_date"] >= earliest, won))
    rows = [row for row in rows if not decide.is_left_out(facts, facts.one(WonDeal, row["deal_id"]))]
    edited = [row["deal_id"] for row in rows if row["changed_on"] > row["close_date"]]
    # Anybody's deal may once have been a candidate's, and its history then has a change of owner.
    if facts.rule(rules.EARNED_BY) == "owner at the close":
        if (found := reader.read_all_if_cheaper(len(edited), _DEALS, kind="services", query="owner")) is not None:
            edited = [row["deal_id"] for row in found if row["deal_id"] in edited]
        for deal_id in edited:
            reader.read("crm.deals.get", deal_id=deal_id)
    _check_their_deals(reader, candidates)
    _read_splits(reader, candidates, [facts.one(WonDeal, row["deal_id"]) for row in rows])
    # A split may have given a candidate a share of another deal.
    _check_their_deals(reader, candidates)
    reader.read_all("chat.posts.search", channel="announcements", author=facts.one(Firm).director.name, query="%")


def _check_their_deals(reader: Reader, candidates: Sequence[str]) -> None:
    """Reads whether each deal that is so far known to pay a candidate was signed in the quarter, and still stands."""
    facts, figures = reader.facts, reader.facts.one(CommissionFigures)

    def is_in_the_quarter(day: date) -> bool:
        return figures.first <= day <= figures.last

    deals = [
        deal for about in candidates for deal in decide.deals_of(facts, about) if decide.share_of(facts, deal, about)
    ]
    for deal in deals if facts.rule(rules.QUARTER_BY) == "signature" else ():
        latest = deal.closed_on + timedelta(figures.signing_days)
        if is_in_the_quarter(deal.closed_on) != is_in_the_quarter(latest) and not decide.is_left_out(facts, deal):
            reader.read("legal.papers.get", paper_id=deal.paper_id)
    counted = {deal.client.about: deal for deal in deals if decide.counts(facts, deal)}
    for client_id, threads in reader.headers(list(counted), "mail", sender=figures.delivery_lead.name).items():
        deal = counted[client_id]
        last = (deal.closed_on + timedelta(days=figures.clawback_days)).isoformat()
        for thread in threads:
            is_in_time = deal.closed_on.isoformat() <= thread["last_on"] and thread["began_on"] <= last
            is_internal = reader.may_be_from(thread, *facts.one(Firm).managers)
            if is_in_time and not is_internal and not decide.is_cancelled(facts, deal):
                reader.open(thread)
                needs_a_role = facts.settled(Cancelled, deal.about) and facts.rule(rules.CANCELLED_BY) != "anyone"
                if needs_a_role and not facts.of(Contact, client_id):
                    reader.read_all("crm.contacts.search", client_id=client_id)


def _read_splits(reader: Reader, candidates: Sequence[str], deals: Sequence[WonDeal]) -> None:
    """Reads what those with the say have said of shares: of a deal that pays a candidate, or to a candidate."""
    facts, firm = reader.facts, reader.facts.one(Firm)
    names = [reader.named[staff_id] for staff_id in candidates]
    by_client = {deal.client.about: deal for deal in deals}
    for author in (firm.director, *(() if facts.rule(rules.SPLIT_FROM) == "director" else firm.leads)):
        if facts.rule(rules.SPLIT_IN) == "#sales":
            reader.read_all("chat.posts.search", channel="sales", author=author.name, query="%")
            continue
        for thread in reader.read_all("mail.threads.search", sender=author.name, query="%"):
            deal = by_client.get(thread["client_id"])
            if not deal or thread["last_on"] < deal.closed_on.isoformat():
                continue
            if decide.earner(facts, deal).about in candidates:
                is_gone = decide.is_cancelled(facts, deal) and facts.rule(rules.CLAWBACK) == "whole"
                could_matter = decide.counts(facts, deal) and not is_gone
            else:
                could_matter = any(name in thread["senders"] for name in names)
            if could_matter:
                reader.open(thread)
