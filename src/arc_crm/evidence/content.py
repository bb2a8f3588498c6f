"""What the renderers need to know about text and tables, whatever the format."""

import re
import unicodedata
from decimal import Decimal

from arc_crm.core.errors import EvidenceError
from arc_crm.evidence.model import Cell, Grid


def split_lines(text: str) -> list[str]:
    # str.splitlines would also swallow form feeds and other control characters.
    return re.split(r"\r\n|\r|\n", text)


def describe(character: str) -> str:
    """A character as an error names it: with its code point and its Unicode name."""
    return f"{character!r} (U+{ord(character):04X} {unicodedata.name(character, 'unnamed')})"


def is_number(cell: Cell) -> bool:
    return isinstance(cell, int | Decimal)


def check_shape(table: Grid) -> None:
    """Raises EvidenceError unless the table has a column, and each row has as many cells as the header."""
    if not table.header:
        raise EvidenceError("A table needs at least one column.")
    for number, row in enumerate(table.rows, start=1):
        if len(row) != len(table.header):
            raise EvidenceError(f"Row {number} of the table {table.header} has {len(row)} cells.")


def number_columns(table: Grid) -> list[bool]:
    """For each column, whether it holds numbers, so that its header belongs on the right with them."""
    return [any(is_number(row[column]) for row in table.rows) for column in range(len(table.header))]
