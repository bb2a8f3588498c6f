"""A table's rows in memory, and quick ways to select from them.

A selection is an integer whose bit n is set if the row at position n is in it. So filters combine with `&`, and
counting or paging a selection touches no row that isn't shown.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, chain
from operator import or_
from typing import Any, TypeVar

from arc_crm.core.canonical import Record, text_of
from arc_crm.world.spelling import loose

T = TypeVar("T")

END_OF_TEXT = "\0"
"""What follows each value in the text that is searched. No argument can hold it, so no phrase spans two values."""


class Rows:
    """A table's rows, in their order. Each index is built when it is first needed. Never edit a row that it gives."""

    def __init__(self, key: str, rows: Sequence[Record], original: "Rows | None" = None) -> None:
        self.key = key
        self.rows = rows
        self.everything = (1 << len(rows)) - 1
        self._original = original
        self._positions = {row[key]: position for position, row in enumerate(rows)}
        self._by_value: dict[str, dict[Any, list[int]]] = {}
        self._groups: dict[object, dict[Any, list[int]]] = {}
        self._by_day: dict[str, tuple[list[str], list[int]]] = {}
        self._texts: dict[tuple[str, ...], list[str]] = {}

    def find(self, record_id: str) -> Record | None:
        position = self._positions.get(record_id)
        return None if position is None else self.rows[position]

    def where(self, column: str, value: object) -> list[Record]:
        """The rows that have this value in the column."""
        return [self.rows[position] for position in self._index(column).get(value, ())]

    def values(self, column: str) -> Iterable[Any]:
        """The column's values, each once."""
        return self._index(column).keys()

    def equal_to(self, column: str, *values: object) -> int:
        """The selection of the rows that have one of these values in the column."""
        index = self._index(column)
        return self.selection(chain.from_iterable(index.get(value, ()) for value in values))

    def grouped(self, keys_of: Callable[[Record], Iterable[T]]) -> Mapping[T, list[int]]:
        """For each key that the function gives, the positions of the rows that have it. It is kept by the function."""
        if keys_of not in self._groups:
            self._groups[keys_of] = self._positions_by(lambda row: dict.fromkeys(keys_of(row)))
        return self._groups[keys_of]

    def since(self, column: str, day: str) -> int:
        """The selection of the rows whose date in the column is this day or later."""
        days, before = self._days(column)
        return self.everything & ~before[bisect_left(days, day)]

    def until(self, column: str, day: str) -> int:
        """The selection of the rows whose date in the column is this day or earlier."""
        days, before = self._days(column)
        return before[bisect_right(days, day)]

    def containing(self, columns: tuple[str, ...], *terms: str) -> int:
        """The selection of the rows that have all these loosely spelt terms in these columns, or nested in them."""
        texts = self._texts_of(columns)
        positions: Iterable[int] = range(len(texts))
        # A long term tends to leave few rows for the rest.
        for term in sorted(terms, key=len, reverse=True):
            positions = [position for position in positions if term in texts[position]]
        return self.selection(positions)

    def with_changes(self, changed: Mapping[str, Record | None]) -> "Rows":
        """A copy of the table with these changes, which are by id.

        A changed row keeps its place, a new one comes last, and None removes one.
        """
        kept = (changed.get(row[self.key], row) for row in self.rows)
        added = (row for record_id, row in changed.items() if record_id not in self._positions)
        return Rows(self.key, [row for row in (*kept, *added) if row is not None], self)

    def _texts_of(self, columns: tuple[str, ...]) -> list[str]:
        """The text of each row's columns, as it is searched. A copy works out only that of its changed rows."""
        if columns not in self._texts:
            original = self._original
            known = dict(zip(map(id, original.rows), original._texts_of(columns), strict=True)) if original else {}
            self._texts[columns] = [known.get(id(row)) or _searched(row, columns) for row in self.rows]
        return self._texts[columns]

    def _index(self, column: str) -> dict[Any, list[int]]:
        """For each value in the column, the positions of the rows that have it."""
        if column not in self._by_value:
            self._by_value[column] = self._positions_by(lambda row: (row.get(column),))
        return self._by_value[column]

    def _days(self, column: str) -> tuple[list[str], list[int]]:
        """The column's days in order, and the selection of the rows before each. A time may follow a day."""
        if column not in self._by_day:
            on = self._positions_by(lambda row: (row[column][:10],))
            days = sorted(on)
            self._by_day[column] = days, list(accumulate((self.selection(on[day]) for day in days), or_, initial=0))
        return self._by_day[column]

    def _positions_by(self, keys_of: Callable[[Record], Iterable[T]]) -> dict[T, list[int]]:
        positions: dict[T, list[int]] = {}
        for position, row in enumerate(self.rows):
            for key in keys_of(row):
                positions.setdefault(key, []).append(position)
        return positions

    def selection(self, positions: Iterable[int]) -> int:
        """The selection of the rows at these positions."""
        bits = bytearray(len(self.rows) // 8 + 1)
        for position in positions:
            bits[position >> 3] |= 1 << (position & 7)
        return int.from_bytes(bits, "little")


def positions_in(selection: int, start: int = 0) -> Iterator[int]:
    """The positions of a selection's rows, in order, from `start` on."""
    selection >>= start
    while selection:
        # `n & -n` is the lowest bit that is set in n.
        skipped = (selection & -selection).bit_length()
        start += skipped
        selection >>= skipped
        yield start - 1


def _searched(row: Record, columns: tuple[str, ...]) -> str:
    return loose(text_of([row.get(name) for name in columns], END_OF_TEXT)) + END_OF_TEXT
