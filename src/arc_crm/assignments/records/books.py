"""The company's records while they are written, and where in them each fact can be found."""

from datetime import date
from typing import Any, NamedTuple

from arc_crm.assignments.history.facts import Fact
from arc_crm.assignments.history.history import History
from arc_crm.assignments.records.texts import Pool, wordings
from arc_crm.canonical import Record
from arc_crm.company.tables import SCHEMA
from arc_crm.dice import Dice


class Evidence(NamedTuple):
    """A record that must have been shown, with this field, before a fact can be understood."""

    table: str
    record_id: str
    field: str
    words: str
    """What the field says of the fact, if it says it in words."""


class Books:
    def __init__(self, history: History, pool: Pool) -> None:
        self.history = history
        self.rows: dict[str, list[Record]] = {table.name: [] for table in SCHEMA.tables}
        self.evidence: dict[Fact, list[Evidence]] = {}
        self._pool = pool
        self._undealt: dict[str, list[str]] = {}

    def add(self, table: str, record_id: str | None = None, /, **values: Any) -> Record:
        """Takes every column but the id, which is drawn unless it is given."""
        row = {SCHEMA.layouts[table].key: record_id or self.history.new_id(table), **values}
        self.rows[table].append(row)
        return row

    def tells(self, fact: Fact, table: str, row: Record, field: str, words: str = "") -> None:
        self.evidence.setdefault(fact, []).append(Evidence(table, row[SCHEMA.layouts[table].key], field, words))

    def word(self, dice: Dice, key: str, settled: bool = True, **slots: object) -> str:
        """One of the phrasebook's wordings for a fact or, if it isn't settled, for its twin."""
        key = key if settled else f"{key}_twin"
        # They are dealt like cards, so that none comes up again before all have.
        if not self._undealt.get(key):
            self._undealt[key] = dice.shuffled(wordings(key, self._pool))
        return self._undealt[key].pop().format_map(slots)

    def order(self, table: str, column: str, latest_first: bool = True) -> None:
        """Gives the table the order of its searches. Ties go by id, so that the order of writing leaves no trace."""
        key = SCHEMA.layouts[table].key
        self.rows[table].sort(key=lambda row: (row[column], row[key]), reverse=latest_first)


def stamp(day: date, minute: int) -> str:
    return f"{day.isoformat()} {minute // 60:02}:{minute % 60:02}"
