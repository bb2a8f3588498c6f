"""Exact arithmetic for a workflow's expected numbers, written so that qualification can check where each came from."""

import ast
import math
import operator
from collections.abc import Callable
from fractions import Fraction

from arc_crm.core.errors import WorkflowError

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
