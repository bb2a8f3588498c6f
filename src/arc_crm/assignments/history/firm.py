"""The firm itself: its people, its products and its rules."""

from dataclasses import dataclass
from datetime import date

from arc_crm.assignments.history.facts import FIRM, Fact
from arc_crm.assignments.history.history import History, workday_between
from arc_crm.assignments.history.names import PRODUCTS, SUCCESSORS, Person


@dataclass(frozen=True, eq=False)
class Firm(Fact):
    """The firm that the agent works for: its name, its currency and its staff."""

    name: str
    currency: str
    analyst: Person
    """The agent."""
    director: Person
    deputies: tuple[Person, ...]
    controller: Person
    product_head: Person
    operations: Person
    support: tuple[Person, ...]
    consultants: tuple[Person, ...]
    """Others speak of them, and they write nothing themselves."""
    managers: tuple[Person, ...]

    @property
    def staff(self) -> list[Person]:
        heads = [self.analyst, self.director, self.controller, self.product_head, self.operations]
        return [*heads, *self.deputies, *self.support, *self.consultants, *self.managers]


@dataclass(frozen=True, eq=False)
class Product(Fact):
    """One of the firm's products, with the yearly list price of a seat. It is about its SKU."""

    in_crm = True
    name: str
    list_price: int


@dataclass(frozen=True, eq=False)
class RenewalRules(Fact):
    """The figures and the people that the handbook's article on renewals names."""

    in_crm = True
    uplift_percent: int
    notice_days: int
    season_opened: date
    """Concessions for the coming renewals have been given since this day."""
    director: Person
    product_head: Person


@dataclass(frozen=True, eq=False)
class CreditRules(Fact):
    """The rules of the credit review: the days to pay, the days of grace, and who may excuse an invoice."""

    in_crm = True
    today: date
    terms_days: int
    grace_days: int
    controller: Person


def draw(history: History) -> None:
    """Draws the firm, its products, and its rules on renewals and credit."""
    dice, stem = history.dice.fork("firm"), history.names.stem()
    first_names: set[str] = set()

    def hire(title: str) -> Person:
        # Colleagues go by their first names, so each has another for as long as there are enough.
        person = history.names.person(title, f"{stem.lower()}.example")
        while person.first in first_names and len(first_names) < 60:
            person = history.names.person(title, f"{stem.lower()}.example")
        first_names.add(person.first)
        return person

    firm = Firm(
        FIRM,
        name=f"{stem} {dice.pick(('Software', 'Systems', 'Cloud'))}",
        currency=dice.pick(("GBP", "EUR", "USD")),
        analyst=hire("Sales Operations Analyst"),
        director=hire("Sales Director"),
        deputies=(hire("Sales Team Lead"), hire("Sales Team Lead")),
        controller=hire("Credit Controller"),
        product_head=hire("Head of Product"),
        operations=hire("Office Manager"),
        support=tuple(hire("Support Engineer") for _ in range(3)),
        consultants=tuple(hire("Solutions Consultant") for _ in range(3)),
        managers=tuple(hire("Account Manager") for _ in range(history.size.managers)),
    )
    history.add(firm)
    for older, newer in SUCCESSORS.items():
        monthly = dice.between(20, 60)
        history.add(Product(older, PRODUCTS[older], 1200 * monthly))
        history.add(Product(newer, PRODUCTS[newer], 1200 * (monthly + dice.between(2, 6))))
    season_opened = workday_between(dice, history.day(-80), history.day(-66))
    uplift, notice = dice.between(5, 9), dice.pick((30, 45, 60))
    history.add(RenewalRules(FIRM, uplift, notice, season_opened, firm.director, firm.product_head))
    history.add(CreditRules(FIRM, history.today, dice.pick((14, 21, 30)), dice.pick((5, 7, 10, 14)), firm.controller))
