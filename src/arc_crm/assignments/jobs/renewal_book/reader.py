"""How an expert finds out what is due for some renewals."""

from collections.abc import Sequence

from arc_crm.assignments.jobs.renewal_book import decide, rules
from arc_crm.assignments.jobs.renewal_book.facts import RenewalFigures, Sale, UpliftCap
from arc_crm.authoring import Client, Contact, Contract, Firm, Reader, Record, contact_in

_POSTS = "chat.posts.search"


def read(reader: Reader, candidates: Sequence[str]) -> None:
    since = reader.facts.one(RenewalFigures).season_opened.isoformat()
    reader.read_all(_POSTS, channel="announcements", since=since)
    for client_id in candidates:
        _read_client(reader, client_id)
    quoted = [client_id for client_id in candidates if not decide.reason_to_decline(reader.facts, client_id)]
    if reader.facts.rule(rules.CONCESSION_IN) == "#deal-desk":
        _read_the_deal_desk(reader, quoted, since)
    if any(decide.is_at_list_price(reader.facts, reader.facts.one(Contract, client_id)) for client_id in quoted):
        reader.read("billing.prices.list")


def _read_client(reader: Reader, client_id: str) -> None:
    """Reads the papers and the mail that bear on one client's renewal.

    Amendments and mail come first, since what they say can make the other papers needless.
    """
    facts, papers = reader.facts, reader.read("crm.clients.get", client_id=client_id)["papers"]

    def titled(title: str) -> list[Record]:
        return [paper for paper in papers if paper["title"].startswith(title)]

    for paper in titled("Amendment"):
        reader.open(paper)
        if decide.reason_to_decline(facts, client_id):
            return
    if not _read_mail(reader, client_id):
        return
    contract = facts.one(Contract, client_id)
    has_uplift = not decide.is_at_list_price(facts, contract) and decide.has_uplift(facts, contract)
    group, prevails = facts.one(Client, client_id).group, facts.rule(rules.TWO_CAPS)

    def read_the_groups_cap() -> bool:
        if group and has_uplift and not facts.settled(Sale, client_id):
            for paper in titled("Group agreement"):
                reader.open(paper)
            return bool(facts.settled(UpliftCap, group.about))
        return False

    is_capped = prevails == "group" and read_the_groups_cap()
    if (has_uplift and not is_capped) or decide.seats_asked_for(facts, client_id):
        # Only one version of an order form is signed.
        any("For the Customer: signed" in reader.open(paper)["text"] for paper in titled("Order form"))
    if not (prevails == "order form" and facts.settled(UpliftCap, client_id)):
        read_the_groups_cap()


def _read_mail(reader: Reader, client_id: str) -> bool:
    """Reads the client's mail from whoever has a say, and returns whether there is a quote to draft."""
    facts, threads = reader.facts, reader.read_all("mail.threads.search", client_id=client_id)
    firm, contacts = facts.one(Firm), facts.of(Contact, client_id)

    def open_from(who: str) -> None:
        people = [contact.person for contact in contacts if who == "anyone" or contact.role in who.split(" or ")]
        for thread in threads:
            if reader.may_be_from(thread, *people):
                reader.open(thread)

    open_from(facts.rule(rules.NOTICE_FROM))
    if decide.reason_to_decline(facts, client_id):
        return False
    open_from("signatory or buyer")
    open_from(facts.rule(rules.CUT_FROM))
    if facts.rule(rules.CONCESSION_IN) == "mail":
        leads = () if facts.rule(rules.CONCESSION_FROM) == "director" else firm.leads
        since = facts.one(RenewalFigures).season_opened.isoformat()
        for thread in threads:
            if thread["last_on"] >= since and reader.may_be_from(thread, firm.director, *leads):
                reader.open(thread)
    return True


def _read_the_deal_desk(reader: Reader, client_ids: Sequence[str], since: str) -> None:
    """Reads the posts about these clients' concessions.

    Each post about one has a percentage. The request names the client or its signatory, and a reply neither.
    """
    deal_desk = {"channel": "deal-desk", "since": since}
    most = 2 * len(client_ids) if reader.is_offered("chat.posts.get") else 1000
    if not client_ids or reader.read_all_if_cheaper(most, _POSTS, **deal_desk, query="%") is not None:
        return
    for client_id in client_ids:
        signatory = contact_in(reader.facts, client_id, "signatory")
        for name in (reader.facts.one(Client, client_id).short_name, signatory.person.name):
            for post in reader.read_all(_POSTS, **deal_desk, query=f"{name} %"):
                reader.open(post)
