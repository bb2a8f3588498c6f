"""How a job puts its facts into the company's records."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from arc_crm.assignments.history.clients import Client, ClientGroup, contact_in
from arc_crm.assignments.history.contracts import mail_began
from arc_crm.assignments.history.facts import Fact, Statement
from arc_crm.assignments.history.firm import Firm
from arc_crm.assignments.history.history import REMEMBERED_DAYS, workday_between
from arc_crm.assignments.history.names import Person
from arc_crm.assignments.history.places import PLACES
from arc_crm.assignments.records.builder import Exchange, RecordsBuilder, as_stored
from arc_crm.assignments.records.deals import Edit, add_deal
from arc_crm.assignments.records.papers import add_paper, signed_by
from arc_crm.assignments.records.scenes import Scenes
from arc_crm.assignments.records.wordings import WordingPicker, Wordings
from arc_crm.assignments.systems.own_tables import parent_key, row_id
from arc_crm.assignments.systems.tables import CHANNELS
from arc_crm.core.canonical import Record
from arc_crm.core.dates import spell_date
from arc_crm.core.dice import Dice
from arc_crm.core.errors import WorkflowError
from arc_crm.evidence.model import Block, Cell, Grid, Heading, Paragraph, Workbook
from arc_crm.world.seed import Table

_SENDERS = ("signatory", "buyer", "admin")
"""The roles of which every client has one person."""


class Scribe:
    """The writer of one job's records. Each method adds a record, and notes that it is needed to know the fact."""

    def __init__(self, builder: RecordsBuilder, dice: Dice, wordings: Wordings, tables: Sequence[Table] = ()) -> None:
        self.dice = dice
        self._builder, self._history = builder, builder.history
        self._firm = builder.history.one(Firm)
        self._wordings = WordingPicker(wordings, builder.history.pool, dice.fork("wordings"))
        self._tables = {table.name: table for table in tables}
        self._scenes = Scenes(builder, dice.fork("scenes"), self._wordings)

    def words(self, key: str, /, **slots: Any) -> str:
        """One of the job's wordings for this key, with its slots filled in."""
        return self._wordings.pick(key, slots)[0]

    def say(self, statement: Statement, key: str, /, **slots: Any) -> None:
        """Records a statement in its place, in a wording of the key or, if it isn't settled, of `<key>_twin`.

        A clause has no twin's wordings: its paper is left unsigned. A slot that is a date or a person is spelled out.
        """
        if statement.place not in PLACES:
            raise WorkflowError(f"A statement's place is one of {', '.join(PLACES)}, not {statement.place!r}.")
        if not isinstance(statement.author, Person):
            raise WorkflowError(
                f"A statement's author is a Person, such as a client's owner, not {statement.author!r}."
            )
        self._past(statement.day)
        slots = {name: _spelled(value) for name, value in slots.items()}
        if not statement.place.startswith("#"):
            self._party(ClientGroup if statement.place == "group agreement" else Client, statement.filed_under)
        if PLACES[statement.place].table == "papers":
            clauses = self._builder.clauses.setdefault((statement.place, statement.filed_under), [])
            clauses.append((statement, self.words(key, **slots)))
        else:
            self._scenes.add(statement, key, slots)

    def mail(
        self, fact: Fact, key: str, /, *, sender: str = "signatory", day: date | None = None, **slots: Any
    ) -> None:
        """Has the client's person of this role tell the fact in passing, in a thread on another subject."""
        self._party(Client, fact.about)
        if sender not in _SENDERS:
            raise WorkflowError(f"The sender of mail is one of {', '.join(_SENDERS)}, not {sender!r}.")
        author = contact_in(self._history, fact.about, sender).person
        day, owner = self._day(day, mail_began(self._history, fact.about)), self._history.one(Client, fact.about).owner
        lines = self._scenes.lines(fact, key, slots, "mail", author, owner, day)
        self._builder.conversations.append(Exchange("mail", fact.about, lines))

    def post(
        self, fact: Fact, key: str, /, *, author: str, channel: str, day: date | None = None, **slots: Any
    ) -> None:
        """Has the colleague of this role tell the fact in a post in chat."""
        if channel not in CHANNELS:
            raise WorkflowError(f"The channel is one of {', '.join(CHANNELS)}, not {channel!r}.")
        authors = {"director": self._firm.director, "controller": self._firm.controller}
        for client in self._history.of(Client, fact.about):
            authors["owner"] = client.owner
        if author not in authors:
            raise WorkflowError(f"The author of this post is one of {', '.join(authors)}, not {author!r}.")
        day = self._day(day, self._history.day(-REMEMBERED_DAYS))
        lines = self._scenes.lines(fact, key, slots, f"#{channel}", authors[author], None, day)
        self._builder.conversations.append(Exchange(f"#{channel}", fact.about, lines))

    def row(self, fact: Fact | None, table: str, /, **values: Any) -> None:
        """Tells the fact in a new row, whose first value is what gives it away. A column that isn't given is empty.

        A row of the job's own table is about what the fact is about. An id is drawn, unless it is among the values.
        """
        columns, values = self._columns(table), self._checked(table, values)
        record_id, first = values.pop(columns[0], None), _first_filled(values) or columns[0]
        if own := self._tables.get(table):
            parent = values.setdefault(parent_key(own), fact.about if fact else None)
            record_id = row_id(own, parent) if own.write else record_id
        row = self._builder.add(table, record_id, **dict.fromkeys(columns[1:]) | values)
        self._tell_by_value(fact, table, row, first)

    def edit(self, fact: Fact, table: str, record_id: str, /, **values: Any) -> None:
        """Tells the fact by setting columns of a row that is there already, such as a client's or a contract's."""
        values = self._checked(table, values)
        if (row := self._builder.by_id.get(record_id)) is None:
            raise WorkflowError(f"There is no row {record_id!r} of {table} to edit.")
        row |= values
        self._tell_by_value(fact, table, row, _first_filled(values) or self._columns(table)[0])

    def needs(self, fact: Fact, table: str, record_id: str, field: str, words: str = "") -> None:
        """Notes that this field of a record must also be seen to know the fact, and the words in it that matter."""
        self._builder.tells(fact, table, {self._columns(table)[0]: record_id}, field, words)

    def deal(
        self, deal_id: str, client: Client, what: str, stage: str, amount: int, day: date, edits: Sequence[Edit] = ()
    ) -> None:
        """Adds a services deal that closes on this day. `edit` or `needs` says which fact it tells."""
        add_deal(self._builder, self.dice, client, what, stage, amount, day, deal_id, edits)

    def paper(
        self, paper_id: str, client: Client, title: str, day: date, clauses: Sequence[str], signed_on: date
    ) -> str:
        """Adds a paper of the job's own, and returns the words of the client's signature, for `needs`."""
        signature = f"{signed_by(self._builder, client)} on {spell_date(signed_on)}"
        add_paper(self._builder, client, title, day, [(None, words) for words in clauses], signature, paper_id)
        return signature

    def spreadsheet(
        self, asset_id: str, title: str, day: date, tables: Mapping[str, Sequence[Sequence[Cell]]], footer: str = ""
    ) -> None:
        """Adds an XLSX file. `tables` has the rows under each heading, of which the first names the columns."""
        blocks: list[Block] = []
        for heading, (columns, *rows) in tables.items():
            blocks += [Heading(heading), Grid(tuple(map(str, columns)), tuple(map(tuple, rows)))]
        sheet = Workbook(self._firm.name, title, day, (*blocks, *([Paragraph(footer)] if footer else [])))
        self._builder.documents[asset_id] = sheet
        name = "_".join("".join(filter(str.isalnum, word)) for word in title.encode("ascii", "ignore").decode().split())
        self._builder.add("files", asset_id, file_name=f"{name}.xlsx", media_type=sheet.media_type, content=sheet.text)

    def _tell_by_value(self, fact: Fact | None, table: str, row: Record, field: str) -> None:
        if fact:
            self._builder.tells(fact, table, row, field, str(row[field]) if fact in self._history.marks else "")

    def _columns(self, table: str) -> Sequence[str]:
        if table not in (layouts := self._builder.schema.layouts):
            raise WorkflowError(f"There is no table {table!r}. The job's own are: {', '.join(self._tables) or 'none'}.")
        return layouts[table].columns

    def _checked(self, table: str, values: Record) -> Record:
        """The values as a row holds them. Raises WorkflowError for one that the table has no column for."""
        if unknown := values.keys() - (columns := self._columns(table)):
            raise WorkflowError(f"The table {table} has no field {min(unknown)}. It has: {', '.join(columns)}.")
        return as_stored(values)

    def _party(self, kind: type[Client | ClientGroup], party_id: str) -> None:
        if not self._history.of(kind, party_id):
            raise WorkflowError(f"This record is filed under a {kind.__name__}, and {party_id!r} is the id of none.")

    def _past(self, day: date) -> date:
        if day >= self._history.today:
            raise WorkflowError(f"Nothing can be written on {day}, since today is {self._history.today}.")
        return day

    def _day(self, given: date | None, earliest: date) -> date:
        """The given day, which must be before today, or else a workday drawn from `earliest` to yesterday."""
        return self._past(given) if given else workday_between(self.dice, earliest, self._history.day(-1))


def _spelled(value: object) -> object:
    if isinstance(value, Person):
        return value.name
    return spell_date(value) if isinstance(value, date) else value


def _first_filled(values: Record) -> str | None:
    return next((name for name, value in values.items() if value not in (None, "")), None)
