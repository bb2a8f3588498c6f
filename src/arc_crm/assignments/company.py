"""One company: its history, and the records that are written from it."""

import threading
from functools import lru_cache
from typing import TYPE_CHECKING

from arc_crm.assignments.history.facts import Fact
from arc_crm.assignments.history.history import History
from arc_crm.assignments.history.simulation import simulate
from arc_crm.assignments.records import chat, crm, handbook, ledger, mail, papers, support
from arc_crm.assignments.records.books import Books, Evidence
from arc_crm.assignments.records.scribe import Scribe
from arc_crm.assignments.records.texts import Pool
from arc_crm.assignments.tiers import LARGE
from arc_crm.company.domain import DOMAIN
from arc_crm.company.own_tables import with_tables
from arc_crm.world.seed import Seed

if TYPE_CHECKING:
    from arc_crm.assignments.jobs.job import Job

_SYSTEMS = (handbook, crm, papers, ledger, mail, chat, support)


class Company:
    """Its records are written when they are first needed, since a history may turn out not to suit the job."""

    def __init__(self, history: History, pool: Pool, job: "Job | None" = None) -> None:
        """`job` is one that adds to the company."""
        self.history = history
        self.tables = tuple(job.tables) if job else ()
        self._pool = pool
        self._job = job
        if job:
            job.draw(history, history.dice.fork(f"job/{job.name}"))
        self._lock = threading.Lock()
        self._written: tuple[Seed, dict[Fact, list[Evidence]]] | None = None

    def _write(self) -> tuple[Seed, dict[Fact, list[Evidence]]]:
        # Writing draws ids from the history, so it must happen once.
        with self._lock:
            if self._written is None:
                job, schema = self._job, with_tables(DOMAIN, self.tables).schema
                books = Books(self.history, schema, self._pool)
                if job:
                    scribe = Scribe(books, self.tables, job.wordings)
                    scribe.article(job.article_title, job.article)
                    job.write(self.history, scribe)
                for system in _SYSTEMS:
                    system.write(books)
                self._written = Seed(books.rows), books.evidence
            return self._written

    @property
    def seed(self) -> Seed:
        """Its records, as a world is made from them."""
        return self._write()[0]

    @property
    def evidence(self) -> dict[Fact, list[Evidence]]:
        """For each fact, every record that is needed to make sense of it."""
        return self._write()[1]


@lru_cache(maxsize=2)
def large_company(seed: str, pool: Pool) -> Company:
    """The last few are kept, since the jobs and the large tiers of one seed share theirs."""
    return Company(simulate(seed, LARGE), pool)
