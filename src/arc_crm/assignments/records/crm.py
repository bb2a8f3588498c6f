"""The CRM's own rows: staff, prices, groups, clients, contacts and contracts."""

from arc_crm.assignments.history.clients import Client, ClientGroup, Contact
from arc_crm.assignments.history.contracts import Contract
from arc_crm.assignments.history.firm import Colleague, Firm, Product
from arc_crm.assignments.history.ledger import CreditStatus
from arc_crm.assignments.records.builder import RecordsBuilder


def write(builder: RecordsBuilder) -> None:
    history = builder.history
    # The handbook names whoever has a say, so knowing who is who takes no record.
    builder.sources[history.one(Firm)] = ()
    for colleague in history.all(Colleague):
        person = colleague.person
        row = builder.add("staff", colleague.about, name=person.name, title=person.title, email=person.email)
        builder.tells(colleague, "staff", row, "name")
    for product in history.all(Product):
        row = builder.add("prices", sku=product.about, name=product.name, list_price_minor=product.list_price)
        builder.tells(product, "prices", row, "list_price_minor")
    for group in history.all(ClientGroup):
        builder.add("groups", group.about, name=group.name)
    for client in history.all(Client):
        _client(builder, client)
        _contract(builder, client, history.one(Contract, client.about))
    for table in ("staff", "groups", "clients", "contacts"):
        builder.order(table, "name", latest_first=False)
    builder.order("contracts", "ends_on", latest_first=False)


def _client(builder: RecordsBuilder, client: Client) -> None:
    """Writes a client's row, and those of its contacts."""
    status = builder.history.one(CreditStatus, client.about)
    row = builder.add(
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
    builder.tells(client, "clients", row, "sector")
    builder.tells(status, "clients", row, "credit")
    for contact in builder.history.of(Contact, client.about):
        person = contact.person
        row = builder.add(
            "contacts",
            contact.contact_id,
            client_id=client.about,
            name=person.name,
            title=person.title,
            role=contact.role,
            email=person.email,
        )
        builder.tells(contact, "contacts", row, "role")


def _contract(builder: RecordsBuilder, client: Client, contract: Contract) -> None:
    row = builder.add(
        "contracts",
        contract.contract_id,
        client_id=client.about,
        client=client.name,
        owner=client.owner.name,
        sku=contract.sku,
        product=builder.history.one(Product, contract.sku).name,
        seats=contract.seats,
        unit_price_minor=contract.unit_price,
        starts_on=contract.starts_on,
        ends_on=contract.ends_on,
        value_minor=contract.seats * contract.unit_price,
        source="native",
        cluster=None,
    )
    builder.tells(contract, "contracts", row, "ends_on")
