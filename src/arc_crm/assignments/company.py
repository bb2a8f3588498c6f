"""One company: its history, and the records that are written from it."""

from dataclasses import dataclass
from functools import lru_cache

from arc_crm.assignments.history.facts import Fact
from arc_crm.assignments.history.history import History, Size
from arc_crm.assignments.history.simulation import simulate
from arc_crm.assignments.records import chat, crm, handbook, ledger, mail, papers, support
from arc_crm.assignments.records.books import Books, Evidence
from arc_crm.assignments.records.texts import Pool
from arc_crm.world.seed import Seed

_SYSTEMS = (handbook, crm, papers, ledger, mail, chat, support)


@dataclass(frozen=True, eq=False)
class Company:
    history: History
    seed: Seed
    """Its records, as a world is made from them."""
    evidence: dict[Fact, list[Evidence]]
    """For each fact, every record that is needed to make sense of it."""


@lru_cache(maxsize=2)
def company_of(seed: str, size: Size, pool: Pool) -> Company:
    """The last few are kept, since the jobs and the large tiers of one seed share theirs."""
    books = Books(simulate(seed, size), pool)
    for system in _SYSTEMS:
        system.write(books)
    return Company(books.history, Seed(books.rows), books.evidence)
