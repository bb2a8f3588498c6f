"""The base class of a job, and the types of its requests."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Protocol

from arc_crm.assignments.history.clients import Client
from arc_crm.assignments.history.facts import Facts
from arc_crm.assignments.history.firm import Firm
from arc_crm.assignments.history.history import History
from arc_crm.assignments.history.names import Person
from arc_crm.assignments.reader import Reader
from arc_crm.assignments.records.builder import RecordsBuilder
from arc_crm.assignments.records.scribe import Scribe
from arc_crm.assignments.records.texts import POOLS, Phrasebook
from arc_crm.assignments.systems import reads, writes
from arc_crm.core.canonical import Record
from arc_crm.core.dice import Dice
from arc_crm.core.errors import WorkflowError
from arc_crm.tasks.task import Call
from arc_crm.world.seed import Table


class Candidate(Protocol):
    """What a request can be about: a client, a deal, a colleague, a row of a spreadsheet."""

    @property
    def about(self) -> str: ...

    @property
    def name(self) -> str: ...

    @property
    def short_name(self) -> str: ...


@dataclass(frozen=True)
class Mix:
    """How many items and candidates of each kind a large request has."""

    fewest_items: int = 12
    most_items: int = 15
    look_alikes: int = 7
    """Candidates that need nothing, though a twin makes it seem that they do."""
    spared: int = 3
    """Candidates that need nothing, though the CRM says that they do."""
    featured: Sequence[Sequence[str]] = ()
    """Lists of complications. A request has one from each, if the company has one, so no check is safe to skip."""


@dataclass(frozen=True)
class Request:
    """A colleague's few words, and the candidates that they are about."""

    text: str
    candidates: tuple[str, ...]
    """The candidates' ids. The text names them, gives the filters that list them, or points to its inputs."""
    filters: Record = field(default_factory=dict)
    named: dict[str, str] = field(default_factory=dict)
    """By id, what the text calls each candidate or file whose id it gives."""


class Job(ABC):
    """A kind of work: how it is asked for, what the right result is, and how an expert finds it.

    A job with an `article` adds to the company: that article, its `tables`, and the facts that it draws and writes.
    """

    name: str
    title: str
    """The title of the brief, and of the article if the job has its own."""
    request: str
    """What the colleague writes, with `{clients}` where they are named."""
    easy_reads: Sequence[str]
    """Those of the company's tools that the reader uses, beside the context and the handbook. `easy` has no others."""
    writes: Sequence[str] = ()
    """Those of the company's tools that change records. A job's own tables bring their own."""
    article: str = ""
    """Markdown: every rule that isn't common sense, and where each kind of fact is recorded."""
    tables: Sequence[Table] = ()
    wordings: Phrasebook = MappingProxyType({})
    own_reads: Sequence[str] = ()
    """The tools that read what only this job has or writes."""
    mix = Mix()

    def draw(self, history: History, dice: Dice) -> None:  # noqa: B027
        """Adds the job's own facts to the history, for every client at the same rates."""

    def write(self, history: History, scribe: Scribe) -> None:  # noqa: B027
        """Puts each of those facts into the records."""

    @abstractmethod
    def decide(self, facts: Facts, client_id: str, /) -> list[Call]:
        """The writes that are due for one candidate, one for each item. It is pure, and sees nothing but the facts."""

    @abstractmethod
    def blanket(self, facts: Facts, client_id: str, /) -> dict[str, list[Call]]:
        """For each way of treating every candidate alike, the writes for this one."""

    @abstractmethod
    def read(self, reader: Reader, candidates: Sequence[str]) -> None:
        """Makes the reader's calls for these candidates.

        It looks wherever the article says that something could change a result, in the same way for every seed.
        """

    def eligible(self, history: History) -> Sequence[Candidate]:
        """The candidates that it would make sense to ask about."""
        return history.all(Client)

    def ask(self, history: History, names: str) -> str:
        """The colleague's words, for the candidates of these names."""
        return self.request.replace("{clients}", names)

    def named(self, history: History, names: dict[str, str]) -> dict[str, str]:
        """The request's `named`, given the candidates' names by id. A request with inputs names no candidate."""
        return {} if self.has_inputs else names

    def write_inputs(self, builder: RecordsBuilder, candidates: Sequence[str]) -> None:  # noqa: B027
        """Writes the request's inputs, such as a spreadsheet. The history is shared, so it may draw no ids."""

    @property
    def has_inputs(self) -> bool:
        """Whether its candidates come with the request, so that the world holds no others."""
        return type(self).write_inputs is not Job.write_inputs

    @property
    def easy_writes(self) -> Sequence[str]:
        """The tools that change records and are offered at `easy`."""
        return self.writes

    def requester(self, history: History) -> Person:
        """The colleague who asks for the work."""
        return history.one(Firm).director

    @property
    def article_title(self) -> str:
        """The title of the handbook's article that has the job's rules."""
        return self.title

    def by_filter(self, history: History) -> Iterator[Request]:
        """Every request that lists its candidates by a filter, and doesn't name them."""
        return iter(())

    def find(self, reader: Reader, filters: Record) -> list[str]:
        """The ids of the candidates that such a request's filters list."""
        return [row["client_id"] for row in reader.read_all("crm.clients.search", **filters)]


def check_own(job: Job) -> None:
    """Raises WorkflowError for the first thing that a user's job declares wrongly."""
    required = ("name", "title", "request", "easy_reads", "article")
    if missing := [name for name in required if not getattr(job, name, None)]:
        raise WorkflowError(f"The job {type(job).__name__} needs its `{missing[0]}`.")
    if not re.fullmatch(r"[a-z]+(-[a-z]+)*", job.name):
        raise WorkflowError(f'A job\'s name is lower-case words joined by hyphens, not "{job.name}".')
    if "{clients}" not in job.request:
        raise WorkflowError(f"The request of {job.name} needs {{clients}}, where they are named.")
    for attribute, tools in (("easy_reads", reads.TOOLS), ("writes", writes.TOOLS)):
        known = [tool.name for tool in tools]
        if unknown := [name for name in getattr(job, attribute) if name not in known]:
            raise WorkflowError(f'`{attribute}` of {job.name} is a list of {", ".join(known)}. It has "{unknown[0]}".')
    if not isinstance(job.tables, list | tuple) or not all(isinstance(table, Table) for table in job.tables):
        raise WorkflowError(f"`tables` of {job.name} is a list of Table.")
    if not job.writes and not any(table.write for table in job.tables):
        raise WorkflowError(f"The job {job.name} can change nothing. Give one of its tables a `write`.")
    for key, pools in job.wordings.items():
        if not (
            isinstance(pools, dict) and all(pools.get(pool) and not isinstance(pools[pool], str) for pool in POOLS)
        ):
            raise WorkflowError(f'The wordings of "{key}" are two lists, as in {{"held_out": [...], "train": [...]}}.')
