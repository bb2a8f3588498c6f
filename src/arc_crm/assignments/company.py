"""One company: its history, and the records that are written from it."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from arc_crm.assignments.history.facts import Fact
from arc_crm.assignments.history.history import History
from arc_crm.assignments.history.simulation import simulate
from arc_crm.assignments.records import calls, chat, crm, deals, handbook, ledger, mail, papers, support
from arc_crm.assignments.records.builder import RecordsBuilder, Source
from arc_crm.assignments.records.scribe import Scribe
from arc_crm.assignments.records.texts import WordingPool
from arc_crm.assignments.systems.domain import DOMAIN
from arc_crm.assignments.systems.own_tables import with_tables
from arc_crm.assignments.tiers import LARGE
from arc_crm.core.sharing import shared
from arc_crm.evidence.model import Document
from arc_crm.world.seed import StartingState
from arc_crm.world.shared import start_rows

if TYPE_CHECKING:
    from arc_crm.assignments.jobs.job import Job

LARGE_COMPANIES_KEPT = 2
_SYSTEMS = (handbook, crm, deals, papers, ledger, mail, chat, support, calls)


@dataclass(frozen=True)
class Records:
    """All that an agent can read, and where in it each fact is told."""

    start: StartingState
    sources: dict[Fact, list[Source]]
    """For each fact, every record that is needed to make sense of it."""
    documents: dict[str, Document] = field(default_factory=dict)


class Company:
    """A history, and the records that are written from it.

    The records are written when they are first needed, since a history may turn out not to suit the job.
    """

    def __init__(self, history: History, pool: WordingPool, job: "Job | None" = None) -> None:
        """A job with an article of its own adds to the company. Any other leaves it as it is."""
        self.history = history
        self.added_to_by = job if job and job.article else None
        self.tables = tuple(self.added_to_by.tables) if self.added_to_by else ()
        self.schema = with_tables(DOMAIN, self.tables).schema
        self._pool = pool
        if self.added_to_by:
            self.added_to_by.draw(history, history.dice.fork(f"job/{self.added_to_by.name}"))
        self._lock = threading.Lock()
        self._records: Records | None = None

    @property
    def records(self) -> Records:
        # Writing draws ids from the history, so it must happen once.
        with self._lock:
            self._records = self._records or self._write()
            return self._records

    def _write(self) -> Records:
        builder = RecordsBuilder(self.history, self.schema, self._pool)
        if job := self.added_to_by:
            scribe = Scribe(builder, self.tables, job.wordings)
            scribe.article(job.article_title, job.article)
            job.write(self.history, scribe)
        for system in _SYSTEMS:
            system.write(builder)
        return Records(StartingState(builder.rows), builder.sources)

    def records_with(self, write_inputs: Callable[[RecordsBuilder], None]) -> Records:
        """The company's records, plus what `write_inputs` writes for one request, such as a spreadsheet.

        A request's inputs fill only tables which were empty.
        """
        shared, builder = self.records, RecordsBuilder(self.history, self.schema, self._pool)
        write_inputs(builder)
        added = {table: rows for table, rows in builder.rows.items() if rows}
        if not added:
            return shared
        start = StartingState(shared.start.rows | added)
        for table in shared.start.rows.keys() - added.keys():
            start.indexes[table] = start_rows(self.schema, shared.start, table)
        return Records(start, shared.sources | builder.sources, builder.documents)


@shared(kept=LARGE_COMPANIES_KEPT)
def large_company(seed: str, pool: WordingPool) -> Company:
    """The large company of a seed.

    The last few are kept, since the jobs and the large tiers of one seed share theirs.
    """
    return Company(simulate(seed, LARGE), pool)
