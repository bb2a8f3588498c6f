"""What a job is made of."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from arc_crm.assignments.history.clients import Client
from arc_crm.assignments.history.facts import Facts
from arc_crm.assignments.history.history import History
from arc_crm.assignments.history.names import Person
from arc_crm.assignments.reader import Reader
from arc_crm.canonical import Record
from arc_crm.tasks.task import Call


@dataclass(frozen=True)
class Request:
    """A colleague's few words, and the clients that they are about."""

    text: str
    candidates: tuple[str, ...]
    """Their ids. The text names them, or gives the filters that list them."""
    filters: Record = field(default_factory=dict)


class Job(ABC):
    """A kind of work: how it is asked for, what the right result is, and how an expert finds it."""

    name: str
    title: str
    writes: tuple[str, ...]
    """The tools that change records. Every tool that reads is offered with them."""
    easy_reads: tuple[str, ...]
    """The only tools that read at `easy`, beside the context and the handbook."""

    @abstractmethod
    def requester(self, history: History) -> Person: ...

    @abstractmethod
    def eligible(self, history: History) -> list[Client]:
        """The clients that it would make sense to ask about."""

    @abstractmethod
    def by_filter(self, history: History) -> Iterator[Request]:
        """Every request that lists its candidates by a filter."""

    @abstractmethod
    def by_name(self, names: str) -> str:
        """The text of a request about these clients."""

    @abstractmethod
    def decide(self, facts: Facts, client_id: str) -> list[Call]:
        """The writes that are due for one candidate, one for each item. It is pure, and sees nothing but the facts."""

    @abstractmethod
    def blanket(self, facts: Facts, client_id: str) -> dict[str, list[Call]]:
        """For each way of treating every candidate alike, the writes for this one."""

    @abstractmethod
    def read(self, reader: Reader, filters: Record, named: Sequence[str]) -> list[str]:
        """Looks wherever the handbook says that something could change a candidate's result. Gives their ids.

        It is told what the brief says: the filters, or else the clients' ids. Its procedure is the same for every seed.
        """
