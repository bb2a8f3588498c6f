"""The company's records while they are written, and where in them each fact can be found."""

from dataclasses import dataclass, field
from datetime import date
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from arc_crm.assignments.history.facts import Fact, Statement
from arc_crm.assignments.history.history import History, Ids
from arc_crm.assignments.history.names import Person
from arc_crm.assignments.records.composing import shared_words
from arc_crm.assignments.records.voices import Voices
from arc_crm.assignments.records.wordings import WordingPicker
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


class Line(NamedTuple):
    """What one person says in a conversation. With no words, it is small talk that is yet to be drawn."""

    author: Person
    to: Person | None
    """In chat, it may be nobody."""
    day: date
    words: str = ""
    fact: Fact | None = None
    told: str = ""
    """Those of the words that tell the fact."""


@dataclass(eq=False)
class Exchange:
    """A mail thread, ticket, call or thread of chat that is yet to be written."""

    place: str
    client_id: str
    lines: list[Line]
    subject: str = ""
    has_a_script: bool = False
    """Whether it has been made an ordinary exchange, in which any fact comes in passing."""

    @property
    def is_chat(self) -> bool:
        return self.place.startswith("#")

    @property
    def is_about_its_news(self) -> bool:
        return self.is_chat or bool(self.subject and not self.has_a_script)


@dataclass
class RecordsBuilder:
    """The company's rows while they are written, with the sources of each fact."""

    history: History
    schema: Schema
    ids: Ids
    rows: dict[str, list[Record]] = field(default_factory=dict)
    sources: dict[Fact, tuple[Source, ...]] = field(default_factory=dict)
    conversations: list[Exchange] = field(default_factory=list)
    clauses: dict[tuple[str, str], list[tuple[Statement, str]]] = field(default_factory=dict)
    """By kind of paper and by client or group, the clauses that are yet to be written, with their words."""
    documents: dict[str, Document] = field(default_factory=dict)
    """By asset id, what the native files are made from."""
    by_id: dict[str, Record] = field(default_factory=dict)
    about_their_news: set[str] = field(default_factory=set)
    """The ids of the threads, tickets and calls whose subject is that of a fact or a twin."""

    @cached_property
    def voices(self) -> Voices:
        return Voices(self.history.pool, self.history.dice.fork("voices"))

    def framing(self, dice: Dice) -> WordingPicker:
        """Picks the words that surround the business of a mail or a call."""
        return WordingPicker(shared_words("framing"), self.history.pool, dice)

    def add(self, table: str, record_id: str | None = None, /, **values: Any) -> Record:
        """Adds a row to a table, and returns it. It takes every column but the id, which is drawn unless given."""
        record_id = record_id or self.ids.new(table)
        row = self.by_id[record_id] = {self.schema.layouts[table].key: record_id, **as_stored(values)}
        self.rows.setdefault(table, []).append(row)
        return row

    def tells(self, fact: Fact, table: str, row: Record, field: str, words: str = "") -> None:
        """Notes that this field of the row must be seen to know the fact, and in what words it tells it, if any."""
        source = Source(table, row[self.schema.layouts[table].key], field, words)
        self.sources[fact] = (*self.sources.get(fact, ()), source)

    def tells_all(self, exchange: Exchange, table: str, row: Record, field: str) -> None:
        """Notes that this field of the row tells each fact of the exchange."""
        for line in exchange.lines:
            if line.fact:
                self.tells(line.fact, table, row, field, line.told)
        if exchange.is_about_its_news:
            self.about_their_news.add(row[self.schema.layouts[table].key])

    def order(self, table: str, column: str, latest_first: bool = True) -> None:
        """Gives the table the order of its searches. Ties go by id, so that the order of writing leaves no trace."""
        key = self.schema.layouts[table].key
        self.rows.get(table, []).sort(key=lambda row: (row[column], row[key]), reverse=latest_first)


def as_stored(values: Record) -> Record:
    """The values as a row holds them, with each date as YYYY-MM-DD."""
    return {name: _iso(value) if isinstance(value, date) else value for name, value in values.items()}


# Thousands of rows share each text.
_iso = lru_cache(maxsize=4096)(date.isoformat)


def stamp(day: date, minute: int) -> str:
    """The day and the time, as YYYY-MM-DD HH:MM, for a number of minutes after midnight."""
    return f"{day.isoformat()} {minute // 60:02}:{minute % 60:02}"
