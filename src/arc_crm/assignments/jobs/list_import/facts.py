"""Who came to the firm's latest event, and who they really are. Each fact about a row is about its badge's id."""

from dataclasses import dataclass
from datetime import date

from arc_crm.authoring import Client, Contact, Fact, Person, Statement


@dataclass(frozen=True, eq=False)
class ImportFigures(Fact):
    """The figures of the article on lists, and of the request."""

    in_crm = True
    prospects_owner: Person
    consent_from: date
    event: str
    held_on: date
    file: str


@dataclass(frozen=True, eq=False)
class Attendee(Fact):
    """A row of the spreadsheet, as they filled it in."""

    in_crm = True
    person: Person
    company: str

    @property
    def name(self) -> str:
        return self.person.name

    short_name = name


@dataclass(frozen=True, eq=False)
class Listed(Fact):
    """The first contact with the row's address, or else with its name and company, letter for letter."""

    in_crm = True
    contact: Contact


@dataclass(frozen=True, eq=False)
class Resembles(Fact):
    """A contact whose name is like the row's, or the same."""

    contact: Contact
    is_the_same: bool


@dataclass(frozen=True, eq=False)
class WorksAt(Fact):
    """The row's company is this client's name."""

    in_crm = True
    client: Client


@dataclass(frozen=True, eq=False)
class OldName(Fact):
    """The row's company is this client's former name, or another firm's that is like it."""

    client: Client
    is_the_same: bool


@dataclass(frozen=True, eq=False)
class NewSurname(Statement):
    """A contact's word that their surname has changed to the row's."""

    surname: str


@dataclass(frozen=True, eq=False)
class NewEmployer(Statement):
    """A contact's word that they are moving to the row's company."""

    employer: str


@dataclass(frozen=True, eq=False)
class SecondRow(Fact):
    """The person is further down the sheet again: with another badge, or as a booking that got none."""

    badge_id: str | None


@dataclass(frozen=True, eq=False)
class StandingOrder(Statement):
    """An announcement of who owns the new contacts in a sector. It is about the sector."""

    owner: Person


def badge_number(badge_id: str) -> int:
    return int(badge_id.partition("-")[2])
