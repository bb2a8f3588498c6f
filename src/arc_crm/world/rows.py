"""A table's rows in memory, and quick ways to select from them.

A selection is an integer whose bit n is set if the row at position n is in it. So filters combine with `&`, and
counting or paging a selection touches no row that isn't shown.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate
from operator import or_
from typing import Any

from arc_crm.core.canonical import Record, fold


class Rows:
    """A table's rows, in their order. Each index is built when it is first needed. Never edit a row that it gives."""

    def __init__(self, key: str, rows: Sequence[Record]) -> None:
        self.key = key
        self.rows = rows
        self.everything = (1 << len(rows)) - 1
        self._positions = {row[key]: position for position, row in enumerate(rows)}
        self._by_value: dict[str, dict[object, list[int]]] = {}
        self._by_day: dict[str, tuple[list[str], list[int]]] = {}
        self._texts: dict[tuple[str, ...], tuple[bytes, list[int]]] = {}

    def find(self, record_id: str) -> Record | None:
        position = self._positions.get(record_id)
        return None if position is None else self.rows[position]

    def where(self, column: str, value: object) -> list[Record]:
        """The rows that have this value in the column."""
        return [self.rows[position] for position in self._index(column).get(value, ())]

    def equal_to(self, column: str, value: object) -> int:
        """The selection of the rows that have this value in the column."""
        return self._selection(self._index(column).get(value, ()))

    def since(self, column: str, day: str) -> int:
        """The selection of the rows whose date in the column is this day or later."""
        days, before = self._days(column)
        return self.everything & ~before[bisect_left(days, day)]

    def until(self, column: str, day: str) -> int:
        """The selection of the rows whose date in the column is this day or earlier."""
        days, before = self._days(column)
        return before[bisect_right(days, day)]

    def containing(self, columns: tuple[str, ...], word: str) -> int:
        """The selection of the rows that have this folded word anywhere in these columns, or nested in them."""
        if columns not in self._texts:
            texts = [fold(text_of([row.get(name) for name in columns])).encode() + b"\n" for row in self.rows]
            self._texts[columns] = b"".join(texts), list(accumulate(map(len, texts)))
        # All the rows are one text, and `ends` has the offset at which each of them ends.
        text, ends = self._texts[columns]
        sought = word.encode()
        positions: list[int] = []
        at = text.find(sought)
        while at >= 0:
            positions.append(bisect_right(ends, at))
            at = text.find(sought, ends[positions[-1]])
        return self._selection(positions)

    def with_changes(self, changed: Mapping[str, Record | None]) -> "Rows":
        """A copy of the table with these changes, which are by id.

        A changed row keeps its place, a new one comes last, and None removes one.
        """
        kept = (changed.get(row[self.key], row) for row in self.rows)
        added = (row for record_id, row in changed.items() if record_id not in self._positions)
        return Rows(self.key, [row for row in (*kept, *added) if row is not None])

    def _index(self, column: str) -> dict[object, list[int]]:
        """For each value in the column, the positions of the rows that have it."""
        if column not in self._by_value:
            index: dict[object, list[int]] = {}
            for position, row in enumerate(self.rows):
                index.setdefault(row.get(column), []).append(position)
            self._by_value[column] = index
        return self._by_value[column]

    def _days(self, column: str) -> tuple[list[str], list[int]]:
        """The column's days in order, and the selection of the rows before each. A time may follow a day."""
        if column not in self._by_day:
            on: dict[str, list[int]] = {}
            for position, row in enumerate(self.rows):
                on.setdefault(row[column][:10], []).append(position)
            days = sorted(on)
            self._by_day[column] = days, list(accumulate((self._selection(on[day]) for day in days), or_, initial=0))
        return self._by_day[column]

    def _selection(self, positions: Iterable[int]) -> int:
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


def text_of(value: Any) -> str:
    """All the text in a value, however it is nested."""
    if isinstance(value, dict):
        return text_of(list(value.values()))
    if isinstance(value, list):
        return " ".join(map(text_of, value))
    return "" if value is None else str(value)
