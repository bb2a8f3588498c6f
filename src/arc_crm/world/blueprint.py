"""What all episodes of one task share: its tools, its files, and its starting rows loaded into SQLite."""

import sqlite3
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from arc_crm.core.canonical import canonical
from arc_crm.core.errors import InputError, WorkflowError
from arc_crm.world.schema import Schema
from arc_crm.world.seed import SCENARIO, Scenario, Table
from arc_crm.world.tools import Tool, answer_tool, wire_name
from arc_crm.world.weeks import week_tools

_MOST_IDLE_CONNECTIONS = 4


@dataclass(frozen=True)
class View:
    """How the web app draws a table's records, where labelled values won't do. Other columns are still shown."""

    look: Literal["mail", "comments", "chat", "paper", "markdown"]
    text: str
    """The field that holds the words: of the record or, with `messages`, of each message."""
    messages: str = ""
    """For mail and comments, the column that lists them."""
    author: str = ""
    time: str = ""
    channel: str = ""
    reply_to: str = ""
    readers: tuple[str, ...] = ()
    """For mail, the fields that say to whom a message went."""


@dataclass(frozen=True)
class ToolLink:
    """A link from a read's page to another tool. A task that doesn't offer the tool has no such link."""

    tool: str
    arguments: Mapping[str, str] = field(default_factory=dict)
    """What the link fills in. `{name}` stands for that field of the page's result."""
    title: str = ""
    """In place of the tool's own."""


@dataclass(frozen=True)
class Screens:
    """The web app's settings, for what it can't work out from names and results. A table or a tool needs no entry."""

    sections: Mapping[str, str] = field(default_factory=dict)
    """By server, its heading in the menu. Servers may share one."""
    titles: Mapping[str, str] = field(default_factory=dict)
    """By tool."""
    views: Mapping[str, View] = field(default_factory=dict)
    """By table."""
    buttons: Mapping[str, tuple[ToolLink, ...]] = field(default_factory=dict)
    """By read, the forms that its page offers, besides the writes whose first argument is its record's id."""
    searches: Mapping[str, tuple[ToolLink, ...]] = field(default_factory=dict)
    """By read, the searches for what belongs to its record, besides those that have a filter for its id."""
    bookmarks: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By read, the lists in its result that the menu links to, and their titles there."""
    searched_ids: Mapping[str, str] = field(default_factory=dict)
    """By the prefix of ids that have no table, the search whose `query` opens one."""


@dataclass(frozen=True)
class Domain:
    """The tables and tools of one kind of world. A task offers some of each."""

    schema: Schema
    tools: tuple[Tool, ...]
    file_tool: str | None = None
    """The read that a download is traced as. It takes an `asset_id`."""
    screens: Screens = field(default_factory=Screens)
    with_tables: "Callable[[Domain, tuple[Table, ...]], Domain] | None" = None
    """Gives the domain with a task's own tables, and their tools. None if it takes none."""


def connect(database: str = ":memory:") -> sqlite3.Connection:
    """Opens SQLite as the engine needs it: with foreign keys on, and with no implicit transactions."""
    if sqlite3.sqlite_version_info < (3, 37):
        raise InputError(f"arc-crm needs SQLite 3.37 or later, and this Python has {sqlite3.sqlite_version}.")
    # Whoever owns a connection guards it with a lock, so any thread may use it.
    db = sqlite3.connect(database, timeout=60, isolation_level=None, check_same_thread=False, uri=True)
    db.execute("PRAGMA foreign_keys = ON")
    return db


class Blueprint:
    """A scenario with its tools and files, ready to start worlds from. It lends each one a copy of the rows."""

    def __init__(self, domain: Domain, scenario: Scenario, files: Mapping[str, bytes]) -> None:
        if scenario.tables and domain.with_tables:
            domain = domain.with_tables(domain, scenario.tables)
        self.domain = domain
        if unknown := [name for name in scenario.seed.rows if name not in domain.schema.layouts]:
            raise InputError(f"The task needs the table {unknown[0]}, which this release of arc-crm lacks.")
        self.schema = domain.schema.as_in(scenario.seed.rows)
        """A table or column that the domain gained after the task was made is not in its world."""
        self.scenario = scenario
        self.files = files
        declared = {tool.name: tool for tool in domain.tools}
        if unknown := [name for name in scenario.brief.tools if name not in declared]:
            raise InputError(f"The task needs the tool {unknown[0]}, which this release of arc-crm lacks.")
        brief = scenario.brief
        last = week_tools(scenario.week) if scenario.week else (answer_tool(brief.answer_fields, brief.cases),)
        self.tools = (*(declared[name] for name in brief.tools), *last)
        self.servers = sorted({tool.server for tool in self.tools})
        self._by_name = {name: tool for tool in self.tools for name in (tool.name, tool.wire_name)}
        self._lock = threading.Lock()
        self._template: sqlite3.Connection | None = None
        self._idle: list[sqlite3.Connection] = []

    def __del__(self) -> None:
        if template := getattr(self, "_template", None):
            for db in (template, *self._idle):
                db.close()

    def tool(self, name: object) -> Tool | None:
        """The tool of this name, in any letter case and with dots or underscores. None if the task offers none such."""
        if not isinstance(name, str):
            return None
        return self._by_name.get(name) or self._by_name.get(wire_name(name.strip().lower()))

    @property
    def file_tool(self) -> str | None:
        """The read that a download is traced as. None if the task doesn't offer it, and so has no downloads."""
        return self.domain.file_tool if self.tool(self.domain.file_tool) else None

    def mentions(self, text: str) -> bool:
        """Whether the brief, a record or a tool's description has this text."""
        return text.lower() in self._all_words

    @cached_property
    def _all_words(self) -> str:
        return (SCENARIO.dumps(self.scenario) + canonical([tool.describe() for tool in self.tools])).lower()

    def borrow(self) -> sqlite3.Connection:
        """A private copy of the starting rows, in an open transaction."""
        with self._lock:
            if self._idle:
                db = self._idle.pop()
            else:
                self._template = self._template or self._load_starting_rows()
                self._template.backup(db := connect())
        db.execute("BEGIN")
        return db

    def take_back(self, db: sqlite3.Connection) -> None:
        """Takes back a borrowed copy, and rolls it back for the next episode, unless enough copies are idle.

        Rolling back costs what was changed, where a new copy costs the size of the world.
        """
        is_restorable = db.in_transaction
        db.rollback()
        with self._lock:
            if is_restorable and len(self._idle) < _MOST_IDLE_CONNECTIONS:
                self._idle.append(db)
                return
        db.close()

    def _load_starting_rows(self) -> sqlite3.Connection:
        """Builds the database that every borrowed copy is made from."""
        db = connect()
        if self.schema.is_shared:
            # It stays empty. A saved episode's journal is written into a copy of it.
            db.execute("VACUUM")
            return db
        # Each table takes a page at least, and a row that overflows a smaller one would take another.
        db.executescript("PRAGMA page_size = 2048;" + self.schema.sql)
        try:
            db.executescript("BEGIN; PRAGMA defer_foreign_keys = ON")
            for table, records in self.scenario.seed.rows.items():
                layout = self.schema.layouts[table]
                db.executemany(layout.insert, map(layout.values, records))
            db.execute("COMMIT")
            # Every live episode holds a copy, so the pages are packed.
            db.execute("VACUUM")
        except sqlite3.IntegrityError as error:
            db.close()
            raise WorkflowError(f"The task's starting rows break the schema: {error}.") from error
        return db
