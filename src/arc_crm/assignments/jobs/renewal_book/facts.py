"""What bears on a renewal: the clauses of its papers, the client's letters, and what colleagues have granted."""

from dataclasses import dataclass
from datetime import date

from arc_crm.authoring import Contact, Fact, Person, Statement


@dataclass(frozen=True, eq=False)
class RenewalFigures(Fact):
    """The figures of the article on renewals."""

    in_crm = True
    uplift_percent: int
    notice_days: int
    season_opened: date
    large_seats: int
    spared_sectors: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class UpliftCap(Statement):
    """A limit on how far the price may rise: in a client's order form or, if it is about a group, in its agreement."""

    percent: int


@dataclass(frozen=True, eq=False)
class SeatFloor(Statement):
    """The fewest seats that a renewal may be for."""

    seats: int


@dataclass(frozen=True, eq=False)
class EndMoved(Statement):
    """An amendment that extends the term to a later day."""

    ends_on: date


@dataclass(frozen=True, eq=False)
class RenewedEarly(Statement):
    """An amendment that takes the next term already."""

    ends_talk_of = ("renewal",)


@dataclass(frozen=True, eq=False)
class Notice(Statement):
    """A client's word that it won't renew."""

    ends_talk_of = ("renewal", "plans")


@dataclass(frozen=True, eq=False)
class Withdrawal(Statement):
    """A client's word that it takes its notice back."""


@dataclass(frozen=True, eq=False)
class SeatCut(Statement):
    """A client's word that it will renew with only this many seats."""

    ends_talk_of = ("plans",)
    seats: int


@dataclass(frozen=True, eq=False)
class Sale(Statement):
    """A client's word that it has left its group."""

    acquirer: str


@dataclass(frozen=True, eq=False)
class NewBuyer(Statement):
    """A client's word that another of its people now does the buying."""

    ends_talk_of = ("renewal",)
    buyer: Contact


@dataclass(frozen=True, eq=False)
class StandIn(Statement):
    """The director's word that another has the say over concessions for some days."""

    person: Person
    first: date
    last: date


@dataclass(frozen=True, eq=False)
class ConcessionAsked(Statement):
    """A colleague's request for a percentage off a client's renewal."""

    percent: int
    by_signatory: bool = False
    """Whether it names the client only by way of its signatory."""


@dataclass(frozen=True, eq=False)
class Concession(Statement):
    """A reply to such a request. A later reply replaces an earlier one."""

    percent: int


@dataclass(frozen=True, eq=False)
class SectorConcession(Statement):
    """A percentage off every renewal in a sector. It is about the sector."""

    percent: int


@dataclass(frozen=True, eq=False)
class ProductWithdrawn(Statement):
    """An announcement that a product gives way to its successor. It is about the product's SKU."""

    successor: str
