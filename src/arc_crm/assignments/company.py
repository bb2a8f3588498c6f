"""One company: its history, and the records that are written from it."""

import threading
from collections.abc import Sequence, Set
from dataclasses import dataclass, replace

from arc_crm.assignments.history import clients, contracts, firm, ledger
from arc_crm.assignments.history.facts import Fact, Rule
from arc_crm.assignments.history.history import History, Pool, Size
from arc_crm.assignments.job import Job
from arc_crm.assignments.records import calls, chat, crm, deals, handbook, mail, papers, small_talk, support
from arc_crm.assignments.records import ledger as ledger_rows
from arc_crm.assignments.records.builder import RecordsBuilder, Source
from arc_crm.assignments.records.composing import shared_words
from arc_crm.assignments.records.scribe import Scribe
from arc_crm.assignments.systems.domain import DOMAIN
from arc_crm.assignments.systems.own_tables import with_tables
from arc_crm.core.canonical import Record
from arc_crm.core.errors import WorkflowError
from arc_crm.evidence.model import Document
from arc_crm.world.seed import StartingState
from arc_crm.world.shared import start_rows

_TABLES = (
    "staff", "articles", "prices", "groups", "clients", "contacts", "deals", "contracts", "renewals", "papers",
    "invoices", "bank", "tickets", "incidents", "calls", "threads", "posts", "credits", "commissions", "enrolments",
    "files", "badges", "imports", "messages",
)  # fmt: skip
"""Those that every company has, even if empty. A table that the systems gain is only in the tasks that use it."""
_WRITTEN_LAST = (handbook, deals, papers, ledger_rows, small_talk, mail, chat, support, calls)
"""The writers that take in what the jobs have added."""


@dataclass(frozen=True)
class Records:
    """All that an agent can read, and where in it each fact and rule is told."""

    start: StartingState
    sources: dict[Fact, tuple[Source, ...]]
    """For each fact, every record that is needed to make sense of it."""
    rules: dict[Rule, Source]
    documents: dict[str, Document]
    about_their_news: Set[str]
    """The ids of the threads, tickets and calls whose subject is that of a fact or a twin."""


class Company:
    """A firm with its clients, and all that these jobs add to it.

    The records are written when they are first needed, since a history may turn out not to suit the job.
    """

    def __init__(self, seed: str, size: Size, pool: Pool, jobs: Sequence[Job]) -> None:
        self.jobs = jobs
        self.tables = tuple(table for job in jobs for table in job.tables)
        self.schema = with_tables(DOMAIN, self.tables).schema
        self.history = History(seed, size, pool, self.schema)
        for part in (firm, clients, contracts, ledger):
            part.draw(self.history)
        for job in jobs:
            job.draw(self.history, self.history.dice.fork(f"job/{job.name}"))
        self._lock = threading.Lock()
        self._records: Records | None = None

    @property
    def records(self) -> Records:
        # Writing draws ids from the history, so it must happen once.
        with self._lock:
            self._records = self._records or self._write()
            return self._records

    def _write(self) -> Records:
        history, rules = self.history, dict[Rule, Source]()
        tables = (*_TABLES, *(table.name for table in self.tables))
        builder = RecordsBuilder(history, self.schema, history.ids, {table: [] for table in tables})
        crm.write(builder)
        scribe = Scribe(builder, history.dice.fork("scribe"), shared_words("clauses") | shared_words("opt_out"))
        for added in history.all(contracts.SeatsAdded):
            scribe.say(added, "seats_added", seats=added.total)
        for opt_out in history.all(clients.OptOut):
            scribe.say(opt_out, "opt_out")
        for job in self.jobs:
            rules |= handbook.add_article(builder, job.article_title, job.article, job.rules, job.figures_in(history))
            job.write(history, Scribe(builder, history.dice.fork(f"scribe/{job.name}"), job.wordings, job.tables))
        for writer in _WRITTEN_LAST:
            writer.write(builder)
        start = StartingState(builder.rows)
        return Records(start, builder.sources, rules, builder.documents, builder.about_their_news)

    def records_for(self, job: Job, candidates: Sequence[str]) -> Records:
        """The company's records, and what comes with one request, such as a spreadsheet."""
        shared, history = self.records, self.history
        if not job.has_inputs:
            return shared
        builder = RecordsBuilder(history, self.schema, history.ids.further())
        job.write_inputs(history, Scribe(builder, history.dice.fork("inputs"), job.wordings, job.tables), candidates)
        if builder.conversations or builder.clauses:
            raise WorkflowError("What comes with a request is rows and spreadsheets. Say anything else in `write`.")
        rows = shared.start.rows
        start = self.start_with({table: [*rows.get(table, ()), *added] for table, added in builder.rows.items()})
        sources = {fact: (*shared.sources.get(fact, ()), *added) for fact, added in builder.sources.items()}
        documents = shared.documents | builder.documents
        return replace(shared, start=start, sources=shared.sources | sources, documents=documents)

    def start_with(self, tables: dict[str, list[Record]]) -> StartingState:
        """The company's rows, with these tables in place of its own. The other tables' indexes are shared."""
        shared = self.records.start
        start = StartingState(shared.rows | tables)
        for table in shared.rows.keys() - tables.keys():
            start.indexes[table] = start_rows(self.schema, shared, table)
        return start
