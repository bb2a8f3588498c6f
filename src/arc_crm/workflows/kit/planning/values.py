"""The values that a task asks to have reported, each with the way it is stated in a note and in the answer."""

from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from arc_crm.core.canonical import Record
from arc_crm.workflows.hubscore.key import Fact
from arc_crm.workflows.kit.staging.ledger import id_of
from arc_crm.world.seed import Field


class Money(NamedTuple):
    """An amount of money, in minor units."""

    minor: int
    currency: str


class Bps(NamedTuple):
    """A rate in basis points, of which 100 make one per cent."""

    points: int


class Percent(NamedTuple):
    """A whole percentage."""

    points: int


class Choice(NamedTuple):
    """One value of a fixed set, which the answer's field lists as its options."""

    value: str
    options: tuple[str, ...]


Value = Record | Money | Bps | Percent | Choice | int | date | str
"""Anything that can be reported. A record stands for its id, and a plain number for a count."""


@dataclass(frozen=True)
class Reported:
    """One thing to report: the note's fact, its meaning as the brief words it, and the answer's field."""

    fact: Fact
    meaning: str
    field: Field


def reported(label: str, field: str, value: Value, meaning: str) -> Reported:
    """Makes the note's fact and the answer's field for a value. The value's type decides their kinds."""

    def described(unit: str = "") -> str:
        return f"{meaning[0].upper()}{meaning[1:]}{unit}."

    match value:
        case dict():
            fact, answer = Fact(label, "id", id_of(value), names=_names(value)), Field(field, "id", described())
        case Money(minor, currency):
            fact = Fact(label, "money", minor, currency)
            answer = Field(field, "integer", described(", in minor units"))
        case Bps(points):
            fact, answer = Fact(label, "bps", points), Field(field, "integer", described(", in basis points"))
        case Percent(points):
            fact, answer = Fact(label, "percent", points), Field(field, "integer", described(", in percent"))
        case Choice(text, options):
            fact, answer = Fact(label, "text", text), Field(field, "choice", described(), options)
        case int():
            fact, answer = Fact(label, "count", value), Field(field, "integer", described())
        case date():
            fact, answer = Fact(label, "date", value.isoformat()), Field(field, "date", described())
        case str():
            fact, answer = Fact(label, "text", value), Field(field, "text", described())
    return Reported(fact, meaning, answer)


def _names(record: Record) -> tuple[str, ...]:
    """The words that may follow a record's id in brackets in the note, such as its name or its status."""
    names = [record.get(column) for column in ("name", "title", "file_name", "status")]
    if "first_name" in record:
        names.append(f"{record['first_name']} {record['last_name']}")
    if name := record.get("name"):
        # A deal is named "Client: what", and may go by the second part alone.
        names.append(name.rpartition(": ")[2])
    return tuple(dict.fromkeys(name for name in names if name))
