"""The values that a task asks to have reported, each with the way it is stated in a note and in the answer."""

from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from arc_crm.canonical import Record
from arc_crm.grading.key import Fact
from arc_crm.workflows.kit.staging.ledger import id_of
from arc_crm.world.seed import Field


class Money(NamedTuple):
    minor: int
    currency: str


class Bps(NamedTuple):
    points: int


class Percent(NamedTuple):
    points: int


class Choice(NamedTuple):
    value: str
    options: tuple[str, ...]


Value = Record | Money | Bps | Percent | Choice | int | date | str
"""A record stands for its id, and a plain number for a count."""


@dataclass(frozen=True)
class Reported:
    fact: Fact
    meaning: str
    field: Field


def reported(label: str, field: str, value: Value, meaning: str) -> Reported:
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
    names = [record.get(column) for column in ("name", "title", "file_name", "status")]
    if "first_name" in record:
        names.append(f"{record['first_name']} {record['last_name']}")
    if name := record.get("name"):
        names.append(name.rpartition(": ")[2])
    return tuple(dict.fromkeys(name for name in names if name))
