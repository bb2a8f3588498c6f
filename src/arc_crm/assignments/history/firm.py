"""The firm itself: its people and its products."""

from dataclasses import dataclass
from functools import cached_property

from arc_crm.assignments.history.facts import FIRM, Fact
from arc_crm.assignments.history.history import History
from arc_crm.assignments.history.names import PRODUCTS, SUCCESSORS, Person


@dataclass(frozen=True, eq=False)
class Firm(Fact):
    """The firm that the agent works for: its name, its staff and its terms of payment."""

    in_crm = True
    name: str
    terms_days: int
    analyst: Person
    """The agent."""
    director: Person
    leads: tuple[Person, ...]
    controller: Person
    product_head: Person
    operations: Person
    engineers: tuple[Person, ...]
    consultants: tuple[Person, ...]
    """Others speak of them, and they write nothing themselves."""
    managers: tuple[Person, ...]

    @property
    def short_name(self) -> str:
        return self.name.partition(" ")[0]

    @cached_property
    def roles(self) -> dict[Person, str]:
        """All the staff, each with the role by which a rule names them."""
        heads = ("analyst", "director", "controller", "product_head", "operations")
        teams = {"lead": self.leads, "engineer": self.engineers, "consultant": self.consultants}
        roles = {getattr(self, role): role for role in heads}
        return roles | {person: role for role, team in (teams | {"manager": self.managers}).items() for person in team}


@dataclass(frozen=True, eq=False)
class Colleague(Fact):
    """A member of the firm's staff. It is about their own id."""

    in_crm = True
    person: Person

    @property
    def name(self) -> str:
        return self.person.name

    short_name = name


@dataclass(frozen=True, eq=False)
class Product(Fact):
    """One of the firm's products, with the yearly list price of a seat. It is about its SKU."""

    in_crm = True
    name: str
    list_price: int
    successor: str | None = None
    """The SKU of the product that could take its place."""


def draw(history: History) -> None:
    """Draws the firm, its staff and its products."""
    dice, stem = history.dice.fork("firm"), history.names.stem()
    first_names: set[str] = set()

    def hire(title: str) -> Person:
        # Colleagues go by their first names, so each has another for as long as there are enough.
        person = history.names.person(title, f"{stem.lower()}.example")
        while person.first in first_names and len(first_names) < 60:
            person = history.names.person(title, f"{stem.lower()}.example")
        first_names.add(person.first)
        return history.add(Colleague(history.new_id("staff"), person)).person

    firm = Firm(
        FIRM,
        name=f"{stem} {dice.pick(('Software', 'Systems', 'Cloud'))}",
        terms_days=dice.pick((14, 21, 30)),
        analyst=hire("Sales Operations Analyst"),
        director=hire("Sales Director"),
        leads=(hire("Sales Team Lead"), hire("Sales Team Lead")),
        controller=hire("Credit Controller"),
        product_head=hire("Head of Product"),
        operations=hire("Office Manager"),
        engineers=tuple(hire("Support Engineer") for _ in range(3)),
        consultants=tuple(hire("Solutions Consultant") for _ in range(3)),
        managers=tuple(hire("Account Manager") for _ in range(history.size.managers)),
    )
    history.add(firm)
    for older, newer in SUCCESSORS.items():
        monthly = dice.between(20, 60)
        history.add(Product(older, PRODUCTS[older], 1200 * monthly, newer))
        history.add(Product(newer, PRODUCTS[newer], 1200 * (monthly + dice.between(2, 6))))
