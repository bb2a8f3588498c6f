"""How a job puts its own facts into the company's records."""

from datetime import date
from typing import Any, Literal, get_args

from arc_crm.assignments.history.clients import Client, contact_in
from arc_crm.assignments.history.facts import Fact
from arc_crm.assignments.history.firm import Firm
from arc_crm.assignments.history.history import REMEMBERED_DAYS, workday_between
from arc_crm.assignments.history.letters import mail_began
from arc_crm.assignments.records.builder import Aside, RecordsBuilder
from arc_crm.assignments.records.chat import post
from arc_crm.assignments.records.texts import Phrasebook, WordingPicker
from arc_crm.assignments.systems.own_tables import row_id
from arc_crm.assignments.systems.tables import CHANNELS
from arc_crm.core.errors import WorkflowError
from arc_crm.world.seed import Table

Sender = Literal["signatory", "buyer", "admin"]
"""The roles of which every client has one person."""


class Scribe:
    """The writer of a job's own mail, posts and rows.

    `mail`, `post` and `row` each add a record, and note that it is needed to know the fact.
    """

    def __init__(self, builder: RecordsBuilder, tables: tuple[Table, ...], wordings: Phrasebook) -> None:
        self._builder, self._history = builder, builder.history
        self._dice = builder.history.dice.fork("scribe")
        self._wordings = WordingPicker(wordings, builder.pool)
        self._tables = {table.name: table for table in tables}
        firm = builder.history.one(Firm)
        self._heads = {"director": firm.director, "controller": firm.controller}

    def article(self, title: str, text: str) -> None:
        """Adds the job's article to the handbook. In it, `{director}` and `{controller}` stand for their names."""
        for role, person in self._heads.items():
            text = text.replace(f"{{{role}}}", person.name)
        self._builder.add("articles", title=title, text=text.strip())

    def mail(
        self, fact: Fact, wording: str, /, *, sender: Sender = "signatory", day: date | None = None, **slots: Any
    ) -> None:
        """Tells the fact in mail.

        The client's person of that role says it in passing, in a thread on another subject.
        """
        clients = self._history.of(Client, fact.about)
        if not clients:
            raise WorkflowError(f"Mail is about a client, and this {type(fact).__name__} is about {fact.about!r}.")
        if sender not in (roles := get_args(Sender)):
            raise WorkflowError(f"The sender of mail is one of {', '.join(roles)}, not {sender!r}.")
        day = self._day(day, mail_began(self._history, fact.about))
        words = self._wordings.pick(self._dice, wording, slots)
        aside = Aside(contact_in(self._history, fact.about, sender), clients[0].owner, day, fact, words)
        self._builder.asides.setdefault(fact.about, []).append(aside)

    def post(
        self, fact: Fact, wording: str, /, *, author: str, channel: str, day: date | None = None, **slots: Any
    ) -> None:
        """Tells the fact in a colleague's post in chat."""
        if channel not in CHANNELS:
            raise WorkflowError(f"The channel is one of {', '.join(CHANNELS)}, not {channel!r}.")
        clients = self._history.of(Client, fact.about)
        authors = self._heads | ({"owner": clients[0].owner} if clients else {})
        if author not in authors:
            raise WorkflowError(f"The author of this post is one of {', '.join(authors)}, not {author!r}.")
        words = self._wordings.pick(self._dice, wording, slots)
        day = self._day(day, self._history.day(-REMEMBERED_DAYS))
        row = post(self._builder, self._dice, channel, day, authors[author], words)
        self._builder.tells(fact, "posts", row, "text", words)

    def row(self, fact: Fact, table: str, /, **values: Any) -> None:
        """Tells the fact in a row of one of the job's own tables, for the client that the fact is about."""
        if (own := self._tables.get(table)) is None:
            raise WorkflowError(f"The job has no table {table!r}. It has: {', '.join(self._tables) or 'none'}.")
        blank = dict.fromkeys(field.name for field in own.fields)
        if unknown := values.keys() - blank.keys():
            raise WorkflowError(f"The table {table} has no field {min(unknown)}. It has: {', '.join(blank)}.")
        plain = {name: value.isoformat() if isinstance(value, date) else value for name, value in values.items()}
        record_id = row_id(own, fact.about) if own.write else None
        row = self._builder.add(table, record_id, client_id=fact.about, **blank | plain)
        first_value = next(iter(plain.values()), "")
        self._builder.tells(fact, table, row, "client_id", str(first_value))

    def _day(self, given: date | None, earliest: date) -> date:
        """The given day, which must be before today, or else a workday drawn from `earliest` to yesterday."""
        if given and given >= self._history.today:
            raise WorkflowError(f"Nothing can be written on {given}, since today is {self._history.today}.")
        return given or workday_between(self._dice, earliest, self._history.day(-1))
