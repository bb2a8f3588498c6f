"""A maker for each kind of record that a story needs, with believable defaults."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from typing import Any

from arc_crm.core.canonical import Record, in_series
from arc_crm.core.dates import spell_date
from arc_crm.core.dice import Dice
from arc_crm.core.money import spell_bps
from arc_crm.evidence.model import Grid, Heading, Paragraph, Pdf
from arc_crm.workflows.crm.tables import CLOSED_STAGES, OPEN_STAGES, STAGES
from arc_crm.workflows.kit.staging.company import Vendor
from arc_crm.workflows.kit.staging.ledger import id_of, layout_of
from arc_crm.workflows.kit.staging.names import AFFILIATES, CITIES, JOB_TITLES, STREETS, FirmName, PersonName, handle
from arc_crm.world.tools import Tool

Quantities = Mapping[str, int]

_SIDE_BUSINESS = ("training", "audit", "spares", "migration")
_APPROVAL_REASONS = (
    "A rival has bid lower for the same scope.",
    "The client has committed to a three-year term.",
    "The client has agreed to act as a reference.",
    "Volume across the client's sites justifies it.",
)
_DOCUMENT_SECTIONS = (
    ("Scope", "This document sets out what {seller} will provide to {client}, and what each side must have ready."),
    ("Responsibilities", "Each side names one lead, who answers questions within two working days."),
    ("Changes", "A change takes effect only in a new edition that both sides have approved in writing."),
)


class Desk(Vendor):
    """The builder of a workflow's starting records. It has nothing to do with the tools named `desk.*`."""

    def __init__(self, dice: Dice, topic: str, tools: Sequence[Tool], hard: bool, twists: Sequence[str]) -> None:
        super().__init__(dice, topic, tools, hard)
        self.twists = twists
        self.obstacle: str | None = None
        """Under the escalation twist, the reason code."""
        self.bystander: Record = {}
        """An open deal that the agent is allowed to change, but has no reason to."""
        self.firms: dict[str, FirmName] = {}
        """The firm that each client is named after, by client id."""
        self._emails: set[str] = set()

    def client(self, firm: FirmName | None = None, **values: Any) -> Record:
        firm = firm or self.names.firm()
        territory = values.get("territory", self.territory)
        city = values.get("city") or self.dice.pick(CITIES[territory])
        defaults: Record = {
            "name": firm.name,
            "domain": firm.domain,
            "status": "active",
            "territory": territory,
            "city": city,
            "industry": firm.industry,
            "owner_id": self.dice.pick(self.executives)["employee_id"],
            "billing_email": f"invoices@{firm.domain}",
            "billing_address": f"{self.dice.between(2, 180)} {self.dice.pick(STREETS)}, {city}",
        }
        client = self.add("clients", **defaults | values)
        self.firms[client["client_id"]] = firm
        return client

    def sisters(self) -> tuple[Record, Record]:
        """Adds two clients of one group, with one owner and nearly one name. Either may have the plainer one."""
        firm = self.names.firm()
        first, second = self.dice.shuffled([firm, replace(firm, affiliate=self.dice.pick(AFFILIATES))])
        client = self.client(first)
        sister = self.client(second, owner_id=client["owner_id"])
        if self.hard:
            # Enough other business that a client's deals run to a second page.
            sites = [f"{city} {kind}" for city in CITIES[self.territory] for kind in _SIDE_BUSINESS]
            for what in self.dice.sample(sites, self.dice.between(19, 30)):
                self.deal(client, what, self.dice.pick(STAGES))
        return client, sister

    def owner(self, client: Record) -> Record:
        return next(executive for executive in self.executives if executive["employee_id"] == client["owner_id"])

    def stem(self, client: Record) -> str:
        """The word of a client's name by which colleagues search for it."""
        return self.firms[client["client_id"]].stem.written

    def cities(self, count: int) -> list[str]:
        return self.dice.sample(CITIES[self.territory], count)

    def contact(self, client: Record, person: PersonName | None = None, avoiding: PersonName | None = None) -> Record:
        """Adds a contact. A person is drawn if none is given, or if that one is `avoiding` or has a taken address."""
        while person is None or person == avoiding or person.email(client["domain"]) in self._emails:
            person = self.names.person()
        self._emails.add(person.email(client["domain"]))
        defaults: Record = {
            "first_name": person.first.written,
            "last_name": person.last.written,
            "email": person.email(client["domain"]),
            "title": self.dice.pick(JOB_TITLES),
            "phone": self.phone(),
        }
        return self.add("contacts", client_id=client["client_id"], **defaults)

    def phone(self) -> str:
        # A range that is set aside for fiction.
        return f"+44 20 7946 0{self.dice.between(100, 999)}"

    def deal(self, client: Record, what: str, stage: str | None = None, **values: Any) -> Record:
        """Adds an opportunity named "Client: what", in some open stage unless one is given."""
        stage = stage or self.dice.pick(OPEN_STAGES)
        defaults: Record = {
            "name": f"{self.firms[client['client_id']].short_name}: {what}",
            "stage": stage,
            "probability": self.probabilities[stage],
            "amount_minor": self.dice.between(80, 2400) * 5_000,
            "currency": self.currency,
            "close_date": self.day_between(-380, -130) if stage in CLOSED_STAGES else self.day_between(14, 150),
            "owner_id": client["owner_id"],
        }
        return self.add("opportunities", client_id=client["client_id"], **defaults | values)

    def approval(self, deal: Record, bps: int, expired: bool = False, filed: bool = True) -> Record:
        """Adds Finance's approval of a discount of up to `bps` on a deal. If `filed`, it has a PDF in the vault."""
        first = self.day_between(-130, -90) if expired else self.day_between(-40, -16)
        last = self.day_between(-45, -16) if expired else self.day_between(10, 60)
        approval = self.add(
            "approvals",
            about=deal["client_id"],
            opportunity_id=deal["opportunity_id"],
            approver=self.controller["name"],
            max_discount_bps=bps,
            valid_from=first,
            valid_until=last,
            reason=self.dice.pick(_APPROVAL_REASONS),
        )
        if filed:
            self._file_approval(deal, approval)
        if expired:
            self.supersede(approval)
        return approval

    def _file_approval(self, deal: Record, approval: Record) -> None:
        bps = approval["max_discount_bps"]
        terms = (
            ("Approval", approval["approval_id"]),
            ("Opportunity", f"{deal['name']} ({deal['opportunity_id']})"),
            ("Largest discount", f"{spell_bps(bps)} ({bps} basis points)"),
            ("Valid from", approval["valid_from"]),
            ("Valid until", approval["valid_until"]),
            ("Approved by", f"{approval['approver']}, Finance Controller"),
        )
        blocks = (
            Paragraph("Finance approves a discount on the opportunity below, within this limit and these dates."),
            Grid(("Item", "Detail"), terms),
            Heading("Reason"),
            Paragraph(f"{approval['reason']} The approval can't be moved to another opportunity, or extended."),
        )
        document = Pdf(
            self.name, f"Discount approval, {deal['name']}", date.fromisoformat(approval["valid_from"]), blocks
        )
        self.file(document, [([approval], [field for field in approval if field != "asset_id"])], deal["client_id"])

    def basket(self, size: int = 2) -> dict[str, int]:
        """Draws `size` products, and a quantity of each, by SKU."""
        return {sku: self.dice.between(3, 60) for sku in self.dice.sample(self.prices, size)}

    def lines(self, quantities: Quantities, prices: Mapping[str, Record] | None = None) -> list[Record]:
        """A quote's lines in order of SKU, at `prices` or else at those in force."""
        book = prices or self.prices
        return [
            {"sku": sku, "quantity": quantity, "unit_price_minor": book[sku]["unit_price_minor"]}
            for sku, quantity in sorted(quantities.items())
        ]

    def total(self, quantities: Quantities, bps: int, prices: Mapping[str, Record] | None = None) -> int:
        """A quote's amount in minor units: its lines less a discount of `bps`, rounded half up."""
        subtotal = sum(line["quantity"] * line["unit_price_minor"] for line in self.lines(quantities, prices))
        whole, rest = divmod(subtotal * (10_000 - bps), 10_000)
        return int(whole + 1 if rest >= 5_000 else whole)

    def spell_basket(self, quantities: Quantities) -> str:
        return in_series([f"{count} × {self.prices[sku]['product']}" for sku, count in quantities.items()])

    def quote(
        self,
        deal: Record,
        status: str,
        quantities: Quantities | None = None,
        approval: Record | None = None,
        age: int | None = None,
        **values: Any,
    ) -> Record:
        """Adds a quote that is `age` days old. It is priced from the book of its day, and valid for 30 days."""
        if age is None:
            age = self.dice.between(2, 11) if status in ("draft", "sent", "approved") else self.dice.between(135, 380)
        quantities = quantities or self.basket()
        is_old = self.day(-age) < next(iter(self.prices.values()))["valid_from"]
        prices = self.old_prices if is_old else self.prices
        bps = approval["max_discount_bps"] if approval else 0
        defaults: Record = {
            "client_id": deal["client_id"],
            "opportunity_id": deal["opportunity_id"],
            "lines": self.lines(quantities, prices),
            "currency": self.currency,
            "discount_bps": bps,
            "approval_id": approval["approval_id"] if approval else None,
            "amount_minor": self.total(quantities, bps, prices),
            "valid_until": self.day(30 - age),
            "created_on": self.day(-age),
            "created_by": deal["owner_id"],
        }
        return self.add("quotes", status=status, **defaults | values)

    def contract(self, quote: Record) -> Record:
        """Adds the signed contract for a quote."""
        copied = {column: quote[column] for column in ("client_id", "opportunity_id", "quote_id", "currency")}
        return self.add(
            "contracts",
            **copied,
            value_minor=quote["amount_minor"],
            status="signed",
            signed_on=quote["valid_until"],
            created_on=quote["created_on"],
            created_by=quote["created_by"],
        )

    def past_sale(self, client: Record, what: str, **values: Any) -> tuple[Record, Record, Record]:
        """Adds a won deal with its signed quote and contract: history that must survive."""
        deal = self.deal(client, what, "closed_won", **values)
        quote = self.quote(deal, "signed", age=(self.today - date.fromisoformat(deal["close_date"])).days + 30)
        deal["amount_minor"] = quote["amount_minor"]
        return deal, quote, self.contract(quote)

    def document(self, client: Record, title: str, status: str, age: int, filed: bool = True) -> Record:
        """Adds a client's document that was issued `age` days ago. If `filed`, it has a PDF in the vault."""
        # The reference is random, so that a file's name says nothing about which edition it is.
        reference = self.new_id("REF").removeprefix("REF-")
        file_name = f"{handle(title)}-{reference}.pdf"
        document = self.add(
            "documents",
            client_id=client["client_id"],
            title=title,
            status=status,
            issued_on=self.day(-age),
            document_url=f"mock://vault/{client['domain'].removesuffix('.example')}/{file_name}",
            file_name=file_name,
        )
        if filed:
            self._file_document(client, document)
        if status == "superseded" and filed:
            self.superseded.add(document["asset_id"])
        return document

    def _file_document(self, client: Record, document: Record) -> None:
        control = (
            ("Document", document["document_id"]),
            ("Prepared for", f"{client['name']} ({client['client_id']})"),
            ("Status", document["status"]),
            ("Issued", spell_date(document["issued_on"])),
            ("File name", document["file_name"]),
            ("Address", document["document_url"]),
        )
        sections = [
            block
            for heading, text in _DOCUMENT_SECTIONS
            for block in (Heading(heading), Paragraph(text.format(seller=self.name, client=client["name"])))
        ]
        issued_on = date.fromisoformat(document["issued_on"])
        pdf = Pdf(self.name, document["title"], issued_on, (Grid(("Item", "Detail"), control), *sections))
        carried = [field for field in document if field != "asset_id"]
        self.file(pdf, [([document], carried)], client["client_id"])["file_name"] = document["file_name"]

    def attachment(self, document: Record, record: Record) -> Record:
        copied = {column: document[column] for column in ("document_id", "document_url", "file_name")}
        return self.add("attachments", **copied, **self._placed(record, document["issued_on"]))

    def note(self, record: Record, content: str, age: int = 0) -> Record:
        """Adds a note on a record, written `age` days ago. With an age of 0, one is drawn."""
        placed = self._placed(record, self.day(-(age or self.dice.between(15, 90))))
        return self.add("notes", content=content, reference_ids=[], evidence_ids=[], **placed)

    def _placed(self, record: Record, day: str) -> Record:
        """The values that put a note or an attachment on a record, with its date and its author."""
        return {
            "about": record["client_id"],
            "entity_type": layout_of(record).table.noun,
            "entity_id": id_of(record),
            "created_on": day,
            "created_by": record.get("owner_id") or self.agent["employee_id"],
        }
