"""The services deals that were won about last quarter, and what bears on whose commission they are."""

from dataclasses import dataclass
from datetime import date

from arc_crm.authoring import Client, Colleague, Fact, Person, Statement


@dataclass(frozen=True, eq=False)
class CommissionFigures(Fact):
    """The figures of the article on commission."""

    in_crm = True
    first: date
    last: date
    """`first` and `last` are the quarter's first and last days."""
    percent: int
    signing_days: int
    clawback_days: int
    least_minor: int
    delivery_lead: Person
    """Who looks after services orders once they are won."""


@dataclass(frozen=True, eq=False)
class WonDeal(Fact):
    """A won deal as the CRM has it. It is about its own id, and is filed under its owner's."""

    in_crm = True
    client: Client
    project: str
    amount: int
    closed_on: date
    owner: Colleague
    paper_id: str


@dataclass(frozen=True, eq=False)
class Countersigned(Fact):
    """When the client signed the order of a deal that closed near a quarter's end."""

    signed_on: date


@dataclass(frozen=True, eq=False)
class Reassigned(Fact):
    """A change of a deal's owner. It is about the deal, and is filed under the former owner."""

    former: Colleague
    changed_on: date


@dataclass(frozen=True, eq=False)
class LikeAnother(Fact):
    """A deal has the client, the day and the amount of an earlier one."""

    earlier: WonDeal
    is_the_same_order: bool


@dataclass(frozen=True, eq=False)
class Split(Statement):
    """Word that a colleague gets a share of a deal's commission. It is about the deal, and is filed under them."""

    sharer: Colleague
    percent: int


@dataclass(frozen=True, eq=False)
class Cancelled(Statement):
    """A client's word that it calls off its services order. It is about the deal."""

    ends_talk_of = ("visits",)


@dataclass(frozen=True, eq=False)
class RateChanged(Statement):
    """An announcement of an account manager's new rate of commission, from a given day. It is about them."""

    percent: int
    since: date
