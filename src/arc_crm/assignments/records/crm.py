"""The CRM's own rows: staff, prices, groups, clients, contacts, contracts and deals."""

from datetime import date, timedelta
from itertools import pairwise

from arc_crm.assignments.history.billing import CreditStatus
from arc_crm.assignments.history.clients import Client, Contact, Group
from arc_crm.assignments.history.contracts import Contract
from arc_crm.assignments.history.firm import Firm, Product
from arc_crm.assignments.history.history import workday_between
from arc_crm.assignments.records.books import Books
from arc_crm.dice import Dice

_STAGES = ("discovery", "proposal", "negotiation")
_PROJECTS = ("training package", "integration project", "report pack", "onboarding for a new site")


def write(books: Books) -> None:
    history, dice = books.history, books.history.dice.fork("crm")
    for person in history.one(Firm).staff:
        books.add("staff", name=person.name, title=person.title, email=person.email)
    for product in history.all(Product):
        row = books.add("prices", sku=product.about, name=product.name, list_price_minor=product.list_price)
        books.tells(product, "prices", row, "list_price_minor")
    for group in history.all(Group):
        books.add("groups", group.about, name=group.name)
    for client in history.all(Client):
        _client(books, client)
        _contract(books, dice, client, history.one(Contract, client.about))
    for table in ("staff", "groups", "clients", "contacts"):
        books.order(table, "name", latest_first=False)
    books.order("contracts", "ends_on", latest_first=False)
    books.order("deals", "close_date")


def _client(books: Books, client: Client) -> None:
    status = books.history.one(CreditStatus, client.about)
    row = books.add(
        "clients",
        client.about,
        name=client.name,
        former_name=client.former_name,
        sector=client.sector,
        city=client.city,
        owner=client.owner.name,
        group_id=client.group.about if client.group else None,
        group=client.group.name if client.group else None,
        credit="open" if status.held_for is None else "on_hold",
        overdue_minor=status.held_for,
    )
    books.tells(client, "clients", row, "sector")
    books.tells(status, "clients", row, "credit")
    for contact in books.history.of(Contact, client.about):
        person = contact.person
        row = books.add(
            "contacts",
            contact.contact_id,
            client_id=client.about,
            name=person.name,
            title=person.title,
            role=contact.role,
            email=person.email,
        )
        books.tells(contact, "contacts", row, "role")


def _contract(books: Books, dice: Dice, client: Client, contract: Contract) -> None:
    history = books.history
    product = history.one(Product, contract.sku).name
    row = books.add(
        "contracts",
        contract.contract_id,
        client_id=client.about,
        client=client.name,
        owner=client.owner.name,
        sku=contract.sku,
        product=product,
        seats=contract.seats,
        unit_price_minor=contract.unit_price,
        starts_on=contract.starts_on.isoformat(),
        ends_on=contract.ends_on.isoformat(),
    )
    books.tells(contract, "contracts", row, "ends_on")
    won_on = workday_between(dice, contract.starts_on - timedelta(days=3), contract.starts_on)
    _deal(
        books,
        dice,
        client,
        f"{product}, {contract.seats} seats",
        "closed_won",
        contract.seats * contract.unit_price,
        won_on,
    )
    for project in dice.sample(_PROJECTS, int(dice.between(0, 2) * history.size.chatter)):
        is_lost = dice.chance(0.5)
        closes = workday_between(dice, *map(history.day, (-300, -10) if is_lost else (10, 90)))
        _deal(
            books,
            dice,
            client,
            project,
            "closed_lost" if is_lost else dice.pick(_STAGES),
            25_000 * dice.between(6, 60),
            closes,
        )


def _deal(books: Books, dice: Dice, client: Client, what: str, stage: str, amount: int, closes: date) -> None:
    stages = [*_STAGES[: _STAGES.index(stage) if stage in _STAGES else dice.between(2, 3)], stage]
    day, history = min(closes, books.history.day(-dice.between(2, 9))), []
    for before, after in reversed(list(pairwise(stages))):
        history.append({"changed_on": day.isoformat(), "field": "stage", "from": before, "to": after})
        day -= timedelta(weeks=dice.between(1, 4))
    books.add(
        "deals",
        client_id=client.about,
        name=f"{client.short_name}: {what}",
        owner=client.owner.name,
        stage=stage,
        amount_minor=amount,
        close_date=closes.isoformat(),
        history=history[::-1],
    )
