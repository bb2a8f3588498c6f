"""How an expert finds out who won some lost deals, and whom to enrol."""

from collections.abc import Sequence

from arc_crm.assignments.jobs.loss_review import decide, rules
from arc_crm.assignments.jobs.loss_review.facts import Departure, LostDeal
from arc_crm.authoring import Reader, Record

_DEALS = "crm.deals.search"


def read(reader: Reader, candidates: Sequence[str]) -> None:
    facts = reader.facts
    if reader.read_all_if_cheaper(len(candidates), _DEALS, stage="closed_lost") is None:
        for deal_id in candidates:
            reader.read_all(_DEALS, query=deal_id)
    deals = [facts.one(LostDeal, deal_id) for deal_id in candidates]
    read_debriefs(reader, deals)
    hopeful = [deal for deal in deals if decide.may_be_won_back(facts, deal)]
    if hopeful and facts.rule(rules.SINCE_BOUGHT) != "no bar":
        since, clients = min(deal.closed_on for deal in hopeful).isoformat(), [deal.client.about for deal in hopeful]
        reader.by_client(clients, _DEALS, kind="services", stage="closed_won", since=since)
    for deal in hopeful:
        if decide.may_be_won_back(facts, deal):
            _read_whom_to_enrol(reader, deal)


def _mail_since(reader: Reader, deal: LostDeal) -> list[Record]:
    return reader.read_all("mail.threads.search", client_id=deal.client.about, since=deal.closed_on.isoformat())


def read_debriefs(reader: Reader, deals: Sequence[LostDeal]) -> None:
    """Reads what each client has said since the close until it names a winner, beginning where the word stands."""
    facts = reader.facts
    if facts.rule(rules.DEBRIEF_IN) == "call":
        since = min(deal.closed_on for deal in deals).isoformat()
        calls = reader.headers([deal.client.about for deal in deals], "call", since=since)
        said = [[row for row in calls[deal.client.about] if row["held_on"] >= str(deal.closed_on)] for deal in deals]
    else:
        said = [_mail_since(reader, deal) for deal in deals]
    for deal, headers in zip(deals, said, strict=True):
        latest_first = sorted(headers, key=lambda row: row.get("held_on") or row["began_on"], reverse=True)
        for header in latest_first if facts.rule(rules.TWO_RIVALS) == "last" else latest_first[::-1]:
            has_say = facts.rule(rules.DEBRIEF_FROM) == "anyone" or reader.may_be_from(header, deal.contact.person)
            if has_say and not decide.winners_named(facts, deal):
                reader.open(header)


def _read_whom_to_enrol(reader: Reader, deal: LostDeal) -> None:
    """Reads the mail that could say that the deal's contact is leaving, or that one who is in line has opted out."""
    facts, client_id, threads = reader.facts, deal.client.about, _mail_since(reader, deal)
    for thread in threads:
        if reader.may_be_from(thread, deal.contact.person) and not facts.settled(Departure, client_id):
            reader.open(thread)
    if facts.settled(Departure, client_id):
        needs_another = facts.rule(rules.WHEN_LEAVING) != "nobody"
    else:
        has_opted_out = decide.has_opted_out(facts, client_id, deal.contact.person)
        needs_another = has_opted_out and facts.rule(rules.WHEN_OPTED_OUT) == "buyer"
    if needs_another:
        reader.read_all("crm.contacts.search", client_id=client_id)
    for person in decide.in_line(facts, deal):
        for thread in threads:
            if reader.may_be_from(thread, person) and not decide.has_opted_out(facts, client_id, person):
                reader.open(thread)
        if not decide.has_opted_out(facts, client_id, person):
            return
