"""The services deals that were lost: to whom, and whether there is anyone to win back."""

from dataclasses import dataclass
from datetime import date

from arc_crm.authoring import Client, Contact, Fact, Statement


@dataclass(frozen=True, eq=False)
class LossFigures(Fact):
    """The figures of the article on lost deals."""

    in_crm = True
    traits: str
    """A line for each rival, on how it may be described."""
    beatable: tuple[str, ...]
    """The names of the rivals from which a deal may be won back."""
    least_minor: int


@dataclass(frozen=True, eq=False)
class LostDeal(Fact):
    """A lost deal as the CRM has it. It is about its own id, and is filed under its client's."""

    in_crm = True
    client: Client
    project: str
    amount: int
    closed_on: date
    contact: Contact
    competitor: str

    @property
    def name(self) -> str:
        return f"{self.client.short_name}: {self.project}"

    @property
    def short_name(self) -> str:
        return self.client.short_name


@dataclass(frozen=True, eq=False)
class Debrief(Statement):
    """A client's word on who got the work. If it isn't settled, that rival didn't. It is about the deal."""

    rival: str
    called: str
    """The rival's name, or a description."""


@dataclass(frozen=True, eq=False)
class Departure(Statement):
    """A contact's word that they are leaving, and of who takes over."""

    successor: Contact


@dataclass(frozen=True, eq=False)
class LaterDeal(Fact):
    """Another services deal with the same client. It is about the lost one."""

    deal_id: str
    project: str
    is_won: bool
    closes_on: date
