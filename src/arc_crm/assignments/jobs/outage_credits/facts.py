"""The one big outage, and what bears on each client's credit for it. A time of day is in minutes after midnight."""

from dataclasses import dataclass
from datetime import date

from arc_crm.authoring import Fact, Statement

OTHER_CLUSTER = {"north-1": "north-2", "north-2": "north-1", "south-1": "south-2", "south-2": "south-1"}
"""A tenant only ever moves within its region."""


@dataclass(frozen=True, eq=False)
class OutageFigures(Fact):
    """The figures of the article on outage credits, and of the request."""

    in_crm = True
    percent_an_hour: int
    incident: str


@dataclass(frozen=True, eq=False)
class Outage(Fact):
    """The outage, as its incident entry has it."""

    in_crm = True
    day: date
    began: int
    ended: int
    clusters: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Hosting(Fact):
    """What the CRM's contract says of where a client runs today, and of what it is worth."""

    in_crm = True
    cluster: str
    value: int


@dataclass(frozen=True, eq=False)
class Imported(Fact):
    """The contract came from an older system, so its value may be a month's and not a year's."""

    holds_a_month: bool


@dataclass(frozen=True, eq=False)
class EndCorrected(Statement):
    """A post that gives another time for the end of the outage. It is about a cluster."""

    ended: int


@dataclass(frozen=True, eq=False)
class BetterLevel(Statement):
    """A clause that gives the client a higher percentage for each hour of an outage."""

    percent: int


@dataclass(frozen=True, eq=False)
class ClusterMove(Statement):
    """An engineer's word that the client's tenant went to the other cluster on that day."""


@dataclass(frozen=True, eq=False)
class DownLonger(Statement):
    """An engineer's word that the client's own service came back later than the others'."""

    ended: int


@dataclass(frozen=True, eq=False)
class HandCredit(Statement):
    """The controller's word that they have already credited the client this amount by hand."""

    amount: int


@dataclass(frozen=True, eq=False)
class Waiver(Statement):
    """A client's word that it wants no credit."""


def clock(minute: int) -> str:
    return f"{minute // 60:02}:{minute % 60:02}"
