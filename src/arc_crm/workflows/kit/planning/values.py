"""The values that a task asks to have reported: how each is stated, and the exact arithmetic that gives a number."""

import ast
import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from fractions import Fraction
from typing import NamedTuple

from arc_crm.core.canonical import Record
from arc_crm.core.errors import WorkflowError
from arc_crm.workflows.hubscore.key import NoteFact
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

    fact: NoteFact
    meaning: str
    field: Field


def reported(label: str, field: str, value: Value, meaning: str) -> Reported:
    """Makes the note's fact and the answer's field for a value. The value's type decides their kinds."""

    def described(unit: str = "") -> str:
        return f"{meaning[0].upper()}{meaning[1:]}{unit}."

    match value:
        case dict():
            fact, answer = NoteFact(label, "id", id_of(value), names=_names(value)), Field(field, "id", described())
        case Money(minor, currency):
            fact = NoteFact(label, "money", minor, currency)
            answer = Field(field, "integer", described(", in minor units"))
        case Bps(points):
            fact, answer = NoteFact(label, "bps", points), Field(field, "integer", described(", in basis points"))
        case Percent(points):
            fact, answer = NoteFact(label, "percent", points), Field(field, "integer", described(", in percent"))
        case Choice(text, options):
            fact, answer = NoteFact(label, "text", text), Field(field, "choice", described(), options)
        case int():
            fact, answer = NoteFact(label, "count", value), Field(field, "integer", described())
        case date():
            fact, answer = NoteFact(label, "date", value.isoformat()), Field(field, "date", described())
        case str():
            fact, answer = NoteFact(label, "text", value), Field(field, "text", described())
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


_OPERATORS: dict[type, Callable[[Fraction, Fraction], Fraction]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}


def evaluate(formula: str) -> int:
    """Works out a formula of numbers, `+ - * /`, brackets and `half_up(x)`, exactly. The result must be whole."""
    value = _value(_parse(formula))
    if value.denominator != 1:
        raise WorkflowError(f"The formula {formula} doesn't give a whole number.")
    return int(value)


def operands(formula: str) -> list[str]:
    """The numbers that a formula holds, as text."""
    return [str(node.value) for node in ast.walk(_parse(formula)) if isinstance(node, ast.Constant)]


def _parse(formula: str) -> ast.expr:
    try:
        return ast.parse(formula, mode="eval").body
    except SyntaxError as error:
        raise WorkflowError(f"The formula {formula} can't be read: {error.msg}.") from error


def _value(node: ast.expr) -> Fraction:
    match node:
        case ast.Constant(value=int() | float() as number):
            return Fraction(str(number))
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_value(left), _value(right))
        case ast.Call(func=ast.Name(id="half_up"), args=[inner]):
            return Fraction(math.floor(_value(inner) + Fraction(1, 2)))
    raise WorkflowError(f"A formula can't hold {ast.unparse(node)}.")
