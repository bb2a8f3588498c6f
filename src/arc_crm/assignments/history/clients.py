"""The clients: who they are, who owns them, and who works there."""

from dataclasses import dataclass, replace
from typing import Literal

from arc_crm.assignments.history.facts import Fact, Facts, Statement, Unknown
from arc_crm.assignments.history.firm import Firm
from arc_crm.assignments.history.history import History
from arc_crm.assignments.history.names import CITIES, SECTORS, Person
from arc_crm.core.dice import Dice
from arc_crm.core.errors import WorkflowError

Role = Literal["signatory", "buyer", "admin", "user"]
_TITLES: dict[Role, tuple[str, ...]] = {
    "signatory": ("Managing Director", "Finance Director", "Chief Operating Officer"),
    "buyer": ("Procurement Manager", "Purchasing Lead", "Commercial Manager"),
    "admin": ("IT Manager", "Systems Administrator", "Planning Lead"),
    "user": ("Operations Manager", "Contracts Officer", "Site Manager", "Finance Manager"),
}
_ROLES = (*_TITLES, "director", "controller", "product_head", "lead", "engineer", "manager", "owner")
_SHARE_IN_GROUPS = 0.3


@dataclass(frozen=True, eq=False)
class ClientGroup(Fact):
    """A parent company. It is about its own id."""

    name: str


@dataclass(frozen=True, eq=False)
class Client(Fact):
    """A client as the CRM has it. It is about its own id."""

    in_crm = True
    name: str
    short_name: str
    former_name: str | None
    sector: str
    city: str
    owner: Person
    group: ClientGroup | None


@dataclass(frozen=True, eq=False)
class Contact(Fact):
    """Someone who works at a client. It is about the client's id."""

    in_crm = True
    contact_id: str
    person: Person
    role: Role


@dataclass(frozen=True, eq=False)
class OptOut(Statement):
    """A contact's word that they want no more marketing."""

    ends_talk_of = ("marketing",)


def draw(history: History) -> None:
    """Draws the groups, the clients and their contacts. The account managers get clients in turn."""
    dice, managers, count = history.dice.fork("clients"), history.one(Firm).managers, history.size.clients
    parents: list[ClientGroup | None] = []
    while len(parents) < count * _SHARE_IN_GROUPS:
        name = f"{history.names.stem()} {dice.pick(('Holdings', 'Group', 'Industries'))}"
        parent = history.add(ClientGroup(history.new_id("groups"), name))
        subsidiaries = dice.between(2, 4)
        parents += [parent] * subsidiaries
    parents += [None] * (count - len(parents))
    for number, group in enumerate(dice.shuffled(parents)):
        _client(history, dice, managers[number % len(managers)], group)


def _client(history: History, dice: Dice, owner: Person, group: ClientGroup | None) -> None:
    sector, stem = dice.pick(list(SECTORS)), history.names.stem()
    trade = f"{dice.pick(SECTORS[sector])} {dice.pick(('Ltd', 'Ltd', 'plc', 'BV', 'SA', 'AB'))}"
    former_name = f"{history.names.stem()} {trade}" if dice.chance(0.2) else None
    client_id = history.new_id("clients")
    history.add(Client(client_id, f"{stem} {trade}", stem, former_name, sector, dice.pick(CITIES), owner, group))
    for role, titles in _TITLES.items():
        if role != "user" or dice.chance(0.7):
            person = history.names.person(dice.pick(titles), f"{stem.lower()}.example")
            history.add(Contact(client_id, history.new_id("contacts"), person, role))


def add_user(
    history: History, dice: Dice, client: Client, name: str | None = None, title: str | None = None
) -> Contact:
    """Adds one more of the client's people, who has no say in its contract."""
    title, domain = title or dice.pick(_TITLES["user"]), f"{client.short_name.lower()}.example"
    person = history.names.person(title, domain, name)
    if any(contact.person.email == person.email for contact in history.of(Contact, client.about)):
        person = replace(person, email=person.email.replace("@", "2@"))
    return history.add(Contact(client.about, history.new_id("contacts"), person, "user"))


def contact_in(facts: Facts | History, client_id: str, role: str) -> Contact:
    """The client's first contact in this role. Raises Unknown if none is known."""
    for contact in facts.of(Contact, client_id):
        if contact.role == role:
            return contact
    raise Unknown(f"The {role} of {client_id} is not known.")


def contact_of(facts: Facts | History, client_id: str, person: Person) -> Contact:
    """The CRM's record of one of the client's people. Raises Unknown if it isn't known."""
    for contact in facts.of(Contact, client_id):
        if contact.person is person:
            return contact
    raise Unknown(f"The contact {person.name} of {client_id} is not known.")


def has_say(facts: Facts, statement: Statement, who: str) -> bool:
    """Whether the statement's author is among `who`: "anyone", or roles such as "signatory or buyer".

    The role "owner" is that of the client's own account manager.
    """
    if who == "anyone":
        return True
    roles, author = who.split(" or "), statement.author
    if unknown := [role for role in roles if role not in _ROLES]:
        raise WorkflowError(f'There is no role "{unknown[0]}". The roles are: {", ".join(_ROLES)}.')
    role = facts.one(Firm).roles.get(author) or contact_of(facts, statement.filed_under, author).role
    if role == "manager" and "owner" in roles and role not in roles:
        return facts.one(Client, statement.filed_under).owner is author
    return role in roles
