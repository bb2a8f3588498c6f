"""Draft the renewal quotes for some ending contracts, or log why not."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from arc_crm.assignments.history.clients import Client, Contact, contact_in
from arc_crm.assignments.history.concessions import Concession, Delegation, ProductWithdrawn, Said, SectorConcession
from arc_crm.assignments.history.contracts import (
    SEASON_DAYS,
    Contract,
    RenewedEarly,
    SeatFloor,
    UpliftCap,
    is_in_season,
    real_end,
    seats_on,
)
from arc_crm.assignments.history.facts import Facts, Unknown
from arc_crm.assignments.history.firm import Firm, Product, RenewalRules
from arc_crm.assignments.history.history import History
from arc_crm.assignments.history.letters import NewBuyer, Notice, Sale, SeatCut, Withdrawal, binds
from arc_crm.assignments.jobs.job import Job, Mix, Request
from arc_crm.assignments.reader import Reader
from arc_crm.core.canonical import Record
from arc_crm.tasks.task import Call

_DRAFT, _DECLINE = "crm.renewals.draft", "crm.renewals.decline"
_POSTS = "chat.posts.search"
_MOST_SOUGHT_BY_NAME = 4
"""For more clients than this, it costs less to read all of the channel's posts that give a percentage."""


class RenewalBook(Job):
    """The job of drafting each ending contract's renewal quote, or declining it with a reason."""

    name = "renewal-book"
    title = "Draft the renewals"
    request = "Could you draft the renewal quote for {clients}? Where there shouldn't be one, log why."
    article_title = "Renewals"
    writes = (_DRAFT, _DECLINE, "crm.renewals.clear")
    mix = Mix(
        16,
        18,
        featured=[
            ["new-buyer"],
            ["subsidiary-sold"],
            ["notice-withdrawn"],
            ["seat-floor"],
            ["notice"],
            ["renewed-early"],
            ["seats-added", "sector-concession"],
        ],
    )
    own_reads = ("crm.renewals.search",)
    easy_reads = (
        "crm.clients.get",
        "legal.papers.get",
        "billing.prices.list",
        "mail.threads.search",
        "mail.threads.get",
        "chat.posts.search",
    )

    def eligible(self, history: History) -> list[Client]:
        return [client for client in history.all(Client) if is_in_season(history, client.about)]

    def by_filter(self, history: History) -> Iterator[Request]:
        ends = [(client, history.one(Contract, client.about).ends_on) for client in self.eligible(history)]
        for manager in history.one(Firm).managers:
            for until in map(history.day, (SEASON_DAYS, 90, 75, 60)):
                due = tuple(client.about for client, end in ends if client.owner is manager and end <= until)
                which = f"every contract of {manager.name}'s that the CRM shows as ending on or before {until}"
                yield Request(
                    self.request.format(clients=which), due, {"owner": manager.name, "until": until.isoformat()}
                )

    def find(self, reader: Reader, filters: Record) -> list[str]:
        return [row["client_id"] for row in reader.read_all("crm.contracts.search", **filters)]

    def decide(self, facts: Facts, client_id: str) -> list[Call]:
        contract = facts.one(Contract, client_id)
        if reason := _reason_to_decline(facts, client_id):
            return [Call(_DECLINE, {"contract_id": contract.contract_id, "reason": reason})]
        sku, hundredths = _price_before_concession(facts, contract)
        quote = {
            "contract_id": contract.contract_id,
            "sku": sku,
            "seats": _seats(facts, client_id),
            "unit_price_minor": hundredths * (100 - _concession(facts, client_id)) // 100**2,
            "starts_on": (real_end(facts, client_id) + timedelta(days=1)).isoformat(),
            "contact_id": _buyer(facts, client_id).contact_id,
        }
        return [Call(_DRAFT, quote)]

    def blanket(self, facts: Facts, client_id: str) -> dict[str, list[Call]]:
        decline = {"contract_id": facts.one(Contract, client_id).contract_id, "reason": "notice_given"}
        return {"decline them all": [Call(_DECLINE, decline)]}

    def read(self, reader: Reader, candidates: Sequence[str]) -> None:
        since = reader.facts.one(RenewalRules).season_opened.isoformat()
        reader.read_all(_POSTS, channel="announcements", since=since)
        for client_id in candidates:
            _read_client(reader, client_id)
        quoted = [client_id for client_id in candidates if not _reason_to_decline(reader.facts, client_id)]
        _read_concessions(reader, quoted, since)
        if any(_withdrawn(reader.facts, reader.facts.one(Contract, client_id)) for client_id in quoted):
            reader.read("billing.prices.list")


def _read_concessions(reader: Reader, client_ids: Sequence[str], since: str) -> None:
    """Reads the deal desk's posts about these clients' concessions.

    Each post about one has a percentage. The request names the client or its signatory, and a reply neither.
    """
    deal_desk = {"channel": "deal-desk", "since": since}
    if client_ids and (len(client_ids) > _MOST_SOUGHT_BY_NAME or not reader.is_offered("chat.posts.get")):
        reader.read_all(_POSTS, **deal_desk, query="%")
        return
    for client_id in client_ids:
        signatory = contact_in(reader.facts, client_id, "signatory")
        for name in (reader.facts.one(Client, client_id).short_name, signatory.person.name):
            for post in reader.read_all(_POSTS, **deal_desk, query=f"{name} %"):
                reader.read("chat.posts.get", post_id=post["post_id"])


def _read_client(reader: Reader, client_id: str) -> None:
    """Reads the papers and the mail that bear on one client's renewal.

    Amendments and mail come first, since what they say can make the other papers needless.
    """
    papers = reader.read("crm.clients.get", client_id=client_id)["papers"]

    def open_papers(title: str) -> Iterator[str]:
        """Yields the text of each paper whose title starts so. A paper is read only when it is reached."""
        for paper in papers:
            if paper["title"].startswith(title):
                yield reader.read("legal.papers.get", paper_id=paper["paper_id"])["text"]

    for _ in open_papers("Amendment"):
        if _reason_to_decline(reader.facts, client_id):
            return
    threads = reader.read_all("mail.threads.search", client_id=client_id)
    # The buyer's mail can change a quote, but only the signatory's decides whether there is one.
    for role in ("signatory", "buyer"):
        name = contact_in(reader.facts, client_id, role).person.name
        if _reason_to_decline(reader.facts, client_id):
            continue
        for thread in threads:
            if name in thread["senders"]:
                reader.open_thread(thread)
    facts = reader.facts
    if _reason_to_decline(facts, client_id):
        return
    has_uplift = not _withdrawn(facts, facts.one(Contract, client_id))
    if has_uplift or any(map(binds, facts.of(SeatCut, client_id))):
        # Only one version of an order form is signed.
        for text in open_papers("Order form"):
            if "For the Customer: signed" in text:
                break
    if has_uplift and not any(sale.settled for sale in facts.of(Sale, client_id)):
        list(open_papers("Group agreement"))  # The generator reads nothing until it is consumed.


def _reason_to_decline(facts: Facts, client_id: str) -> str | None:
    if any(renewal.signed for renewal in facts.of(RenewedEarly, client_id)):
        return "already_renewed"
    deadline = real_end(facts, client_id) - timedelta(days=facts.one(RenewalRules).notice_days)
    has_notice = any(binds(notice) and notice.sent_on <= deadline for notice in facts.of(Notice, client_id))
    return "notice_given" if has_notice and not any(map(binds, facts.of(Withdrawal, client_id))) else None


def _seats(facts: Facts, client_id: str) -> int:
    """The seats to quote: the latest binding cut, though not below a signed floor, or else the present number."""
    cuts = [cut.seats for cut in facts.of(SeatCut, client_id) if binds(cut)]
    if not cuts:
        return seats_on(facts, client_id)
    return max([cuts[-1], *(floor.seats for floor in facts.of(SeatFloor, client_id) if floor.signed)])


def _buyer(facts: Facts, client_id: str) -> Contact:
    """The contact that the quote goes to: the latest new buyer that mail has settled, or else the CRM's buyer."""
    named = [change.buyer for change in facts.of(NewBuyer, client_id) if change.settled]
    for contact in facts.of(Contact, client_id):
        is_buyer = (contact is named[-1]) if named else (contact.role == "buyer")
        if is_buyer:
            return contact
    raise Unknown(f"The buyer of {client_id} is not known.")


def _withdrawn(facts: Facts, contract: Contract) -> ProductWithdrawn | None:
    """The head of product's settled word that the contract's product is withdrawn, if there is any."""
    head = facts.one(RenewalRules).product_head
    return next(
        (post for post in facts.of(ProductWithdrawn, contract.sku) if post.settled and post.author is head), None
    )


def _price_before_concession(facts: Facts, contract: Contract) -> tuple[str, int]:
    """The SKU, and the price of a seat in hundredths of a minor unit, so that nothing is rounded yet."""
    if withdrawn := _withdrawn(facts, contract):
        return withdrawn.successor, 100 * facts.one(Product, withdrawn.successor).list_price
    caps, group = facts.of(UpliftCap, contract.about), facts.one(Client, contract.about).group
    if group and not any(sale.settled for sale in facts.of(Sale, contract.about)):
        caps = [*caps, *facts.of(UpliftCap, group.about)]
    uplift = min([facts.one(RenewalRules).uplift_percent, *(cap.percent for cap in caps if cap.signed)])
    return contract.sku, contract.unit_price * (100 + uplift)


def _concession(facts: Facts, client_id: str) -> int:
    """The percentage off: the client's latest standing concession or its sector's, whichever is larger, or else 0."""

    def stands(said: Said) -> bool:
        """Whether it was settled by the director, or by a delegate during their delegation."""
        return said.settled and (
            said.author is facts.one(RenewalRules).director
            or any(
                cover.settled and cover.delegate is said.author and cover.first <= said.said_on <= cover.last
                for cover in facts.of(Delegation)
            )
        )

    own = [concession.percent for concession in facts.of(Concession, client_id) if stands(concession)]
    of_sector = [
        post.percent for post in facts.of(SectorConcession, facts.one(Client, client_id).sector) if stands(post)
    ]
    return max([0, *own[-1:], *of_sector])
