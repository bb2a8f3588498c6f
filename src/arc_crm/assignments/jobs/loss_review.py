"""Correct to whom some deals were lost, and enrol those that may be won back."""

from collections.abc import Sequence

from arc_crm.assignments.history.clients import Contact
from arc_crm.assignments.history.facts import Facts, Unknown
from arc_crm.assignments.history.history import History
from arc_crm.assignments.history.letters import has_opted_out
from arc_crm.assignments.history.losses import Debrief, Departure, LaterDeal, LossRules, LostDeal
from arc_crm.assignments.jobs.job import Job, Mix
from arc_crm.assignments.reader import Reader
from arc_crm.assignments.systems.tables import RIVALS
from arc_crm.tasks.task import Call

SET_COMPETITOR = "crm.deals.set_competitor"
_ENROL, _DEALS = "crm.campaigns.enrol", "crm.deals.search"


class LossReview(Job):
    """The job of correcting each lost deal's competitor, and enrolling a contact where it may be won back."""

    name = "loss-review"
    title = "Review the lost deals"
    request = (
        "I don't trust what the CRM says of these losses: {clients}. Could you correct whom we lost each to, and "
        "enrol those that we may win back?"
    )
    article_title = "Lost deals"
    writes = (SET_COMPETITOR, _ENROL, "crm.campaigns.unenrol")
    own_reads = ("crm.campaigns.search",)
    easy_reads = (
        _DEALS,
        "crm.contacts.search",
        "phone.calls.search",
        "phone.calls.get",
        "mail.threads.search",
        "mail.threads.get",
    )
    mix = Mix(
        16, 18, look_alikes=3, spared=6, featured=[["successor-opted-out"], ["since-bought"], ["rival-corrected"]]
    )

    def eligible(self, history: History) -> list[LostDeal]:
        return history.all(LostDeal)

    def decide(self, facts: Facts, deal_id: str) -> list[Call]:
        deal = facts.one(LostDeal, deal_id)
        calls = correction(facts, deal)
        if _may_be_won_back(facts, deal):
            contact = _successor(facts, deal) or deal.contact
            if not has_opted_out(facts, contact):
                calls.append(_enrol(deal, contact))
        return calls

    def blanket(self, facts: Facts, deal_id: str) -> dict[str, list[Call]]:
        deal = facts.one(LostDeal, deal_id)
        blamed = [] if deal.competitor == RIVALS[0] else [set_competitor(deal, RIVALS[0])]
        return {"enrol them all": [_enrol(deal, deal.contact)], "blame one rival for them all": blamed}

    def read(self, reader: Reader, candidates: Sequence[str]) -> None:
        if reader.read_all_if_cheaper(len(candidates), _DEALS, stage="closed_lost") is None:
            for deal_id in candidates:
                reader.read_all(_DEALS, query=deal_id)
        deals = [reader.facts.one(LostDeal, deal_id) for deal_id in candidates]
        read_calls(reader, deals)
        hopeful = [deal for deal in deals if _may_be_won_back(reader.facts, deal)]
        if hopeful:
            since = min(deal.closed_on for deal in hopeful).isoformat()
            clients = [deal.client.about for deal in hopeful]
            reader.by_client(clients, _DEALS, kind="services", stage="closed_won", since=since)
        for deal in hopeful:
            if _may_be_won_back(reader.facts, deal):
                _read_mail(reader, deal)


def read_calls(reader: Reader, deals: Sequence[LostDeal]) -> None:
    """Reads the recorded calls with each deal's contact, until one settles who won.

    It takes the latest first, since the last word stands.
    """
    since = min(deal.closed_on for deal in deals).isoformat()
    calls = reader.by_client([deal.client.about for deal in deals], "phone.calls.search", since=since)
    for deal in deals:
        for call in calls[deal.client.about]:
            is_known = any(debrief.settled for debrief in reader.facts.of(Debrief, deal.about))
            if deal.contact.person.name in call["speakers"] and not is_known:
                reader.read("phone.calls.get", call_id=call["call_id"])


def _read_mail(reader: Reader, deal: LostDeal) -> None:
    """Reads the mail that could say that the deal's contact has left, or that they or their successor opted out."""
    threads = reader.read_all("mail.threads.search", client_id=deal.client.about, since=deal.closed_on.isoformat())

    def leaving() -> list[Departure]:
        return [departure for departure in reader.facts.of(Departure, deal.client.about) if departure.settled]

    for thread in threads:
        if deal.contact.person.name in thread["senders"] and not leaving():
            reader.open_thread(thread)
    for successor in (departure.successor for departure in leaving()):
        for thread in threads:
            if successor.person.name in thread["senders"] and not has_opted_out(reader.facts, successor):
                reader.open_thread(thread)
        if not has_opted_out(reader.facts, successor):
            reader.read_all("crm.contacts.search", client_id=deal.client.about)


def correction(facts: Facts, deal: LostDeal) -> list[Call]:
    """The write that puts the deal's competitor right, if it is wrong."""
    winner = _winner(facts, deal)
    return [] if winner == deal.competitor else [set_competitor(deal, winner)]


def set_competitor(deal: LostDeal, rival: str) -> Call:
    return Call(SET_COMPETITOR, {"deal_id": deal.about, "competitor": rival})


def _enrol(deal: LostDeal, contact: Contact) -> Call:
    return Call(_ENROL, {"deal_id": deal.about, "contact_id": contact.contact_id})


def _winner(facts: Facts, deal: LostDeal) -> str:
    """The rival that won the deal: the last that a call settled, or else the one in the CRM."""
    named = [debrief.rival for debrief in facts.of(Debrief, deal.about) if debrief.settled]
    return named[-1] if named else deal.competitor


def _may_be_won_back(facts: Facts, deal: LostDeal) -> bool:
    """Whether the winner is a beatable rival, and the client hasn't since bought the same project from us."""
    return _winner(facts, deal) in facts.one(LossRules).beatable and not any(
        later.is_won and later.project == deal.project for later in facts.of(LaterDeal, deal.about)
    )


def _successor(facts: Facts, deal: LostDeal) -> Contact | None:
    """Who took over from the deal's contact, or None if that contact hasn't left.

    Raises Unknown if the successor could be enrolled, and their id is not known.
    """
    successor = next((letter.successor for letter in facts.of(Departure, deal.client.about) if letter.settled), None)
    if successor and not has_opted_out(facts, successor) and successor not in facts.of(Contact, deal.client.about):
        raise Unknown(f"The id of {successor.person.name} is not known.")
    return successor
