"""The company's records while they are written, and where in them each fact can be found."""

from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

from arc_crm.assignments.history.clients import Contact
from arc_crm.assignments.history.facts import Fact
from arc_crm.assignments.history.history import History
from arc_crm.assignments.history.names import Person
from arc_crm.assignments.records.texts import WordingPicker, WordingPool, phrasebook
from arc_crm.core.canonical import Record
from arc_crm.core.dice import Dice
from arc_crm.evidence.model import Document
from arc_crm.world.schema import Schema


class Source(NamedTuple):
    """A field of a record that must have been shown before a fact can be known."""

    table: str
    record_id: str
    field: str
    words: str
    """What the field says of the fact, if it says it in words."""


@dataclass(frozen=True)
class Aside:
    """Who writes to whom in a mail thread, on which day, and the fact that they tell, if any."""

    contact: Contact | Person
    """One of the client's people or, in mail between colleagues, an account manager."""
    colleague: Person
    day: date
    fact: Fact | None = None
    words: str = ""
    chased: str | None = None
    """The id of the overdue invoice that the thread is about."""
    is_ours: bool = False
    """Whether it is `colleague` who says it."""


class RecordsBuilder:
    """The company's rows while they are written, with the sources of each fact."""

    def __init__(self, history: History, schema: Schema, pool: WordingPool) -> None:
        self.history = history
        self.rows: dict[str, list[Record]] = {table.name: [] for table in schema.tables}
        self.sources: dict[Fact, list[Source]] = {}
        self.asides: dict[str, list[Aside]] = {}
        """By client, what a job wants said in mail, which is written later."""
        self.documents: dict[str, Document] = {}
        """By asset id, what the native files are made from."""
        self._schema = schema
        self.pool = pool
        self._wordings = WordingPicker(phrasebook(), pool)

    def add(self, table: str, record_id: str | None = None, /, **values: Any) -> Record:
        """Adds a row to a table, and returns it.

        It takes every column but the id, which is drawn unless it is given.
        """
        row = {self._schema.layouts[table].key: record_id or self.history.new_id(table, self._schema), **values}
        self.rows[table].append(row)
        return row

    def tells(self, fact: Fact, table: str, row: Record, field: str, words: str = "") -> None:
        """Notes that this field of the row must be seen to know the fact, and in what words it tells it, if any."""
        self.sources.setdefault(fact, []).append(Source(table, row[self._schema.layouts[table].key], field, words))

    def word(self, dice: Dice, key: str, settled: bool = True, /, **slots: object) -> str:
        """One of the phrasebook's wordings for a fact or, if it isn't settled, for its twin."""
        return self._wordings.pick(dice, key if settled else f"{key}_twin", slots)

    def order(self, table: str, column: str, latest_first: bool = True) -> None:
        """Gives the table the order of its searches. Ties go by id, so that the order of writing leaves no trace."""
        key = self._schema.layouts[table].key
        self.rows[table].sort(key=lambda row: (row[column], row[key]), reverse=latest_first)


def clock(minute: int) -> str:
    """The time of day, as HH:MM, for a number of minutes after midnight."""
    return f"{minute // 60:02}:{minute % 60:02}"


def stamp(day: date, minute: int) -> str:
    """The day and the time, as YYYY-MM-DD HH:MM."""
    return f"{day.isoformat()} {clock(minute)}"
