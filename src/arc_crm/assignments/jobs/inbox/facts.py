"""What colleagues might ask about each client today. Each fact is about the client that was meant."""

from dataclasses import dataclass
from typing import Literal

from arc_crm.authoring import Client, Contact, Fact, Person, Statement

Work = Literal["renewal", "credit", "outage", "loss", "rival"]
"""For a lost deal, `loss` asks who won it, and `rival` says who did."""
OF_FINANCE = ("credit", "outage")


@dataclass(frozen=True, eq=False)
class Ask(Fact):
    """A request as it was first written."""

    in_crm = True
    message_id: str
    sender: Person
    work: Work
    named: Client
    rival: str = ""


@dataclass(frozen=True, eq=False)
class AskedByAnother(Fact):
    """The request is not from the colleague who usually asks for such work."""

    role: str
    """The sender's: "director", "lead", the client's "owner", or another "manager"."""


@dataclass(frozen=True, eq=False)
class TakenBack(Statement):
    """A later message that withdraws the request."""

    message_id: str


@dataclass(frozen=True, eq=False)
class Addressee(Statement):
    """A later message that says to whom the renewal's quote should go."""

    message_id: str
    contact: Contact


@dataclass(frozen=True, eq=False)
class Misnamed(Fact):
    """A later message on which client was meant. If there was a slip, the request named `other`."""

    message_id: str
    is_a_slip: bool
    meant: Client
    other: Client


@dataclass(frozen=True, eq=False)
class AlreadyDone(Fact):
    """The renewal has been dealt with or, if it isn't so, a later message only wonders whether it has."""

    message_id: str
    is_so: bool
