"""One company: its history, and the records that are written from it."""

import threading
from functools import lru_cache

from arc_crm.assignments.history.facts import Fact
from arc_crm.assignments.history.history import History
from arc_crm.assignments.history.simulation import simulate
from arc_crm.assignments.records import chat, crm, handbook, ledger, mail, papers, support
from arc_crm.assignments.records.books import Books, Evidence
from arc_crm.assignments.records.texts import Pool
from arc_crm.assignments.tiers import LARGE
from arc_crm.world.seed import Seed

_SYSTEMS = (handbook, crm, papers, ledger, mail, chat, support)


class Company:
    """Its records are written when they are first needed, since a history may turn out not to suit the job."""

    def __init__(self, history: History, pool: Pool) -> None:
        self.history = history
        self._pool = pool
        self._lock = threading.Lock()
        self._written: tuple[Seed, dict[Fact, list[Evidence]]] | None = None

    def _write(self) -> tuple[Seed, dict[Fact, list[Evidence]]]:
        # Writing draws ids from the history, so it must happen once.
        with self._lock:
            if self._written is None:
                books = Books(self.history, self._pool)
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
