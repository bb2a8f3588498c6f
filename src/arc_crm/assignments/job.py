"""A job: the class that says how a kind of work is asked for, what its right result is, and how an expert finds it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from types import MappingProxyType
from typing import NamedTuple, Protocol

from arc_crm.assignments.history.clients import Client
from arc_crm.assignments.history.facts import Fact, Facts, Rule
from arc_crm.assignments.history.history import History
from arc_crm.assignments.history.places import PLACES
from arc_crm.assignments.reader import Reader
from arc_crm.assignments.records.scribe import Scribe
from arc_crm.assignments.records.wordings import Wordings, check_wordings
from arc_crm.assignments.systems.domain import DOMAIN
from arc_crm.core.canonical import Record
from arc_crm.core.dice import Dice
from arc_crm.core.errors import WorkflowError
from arc_crm.tasks.task import Call
from arc_crm.world.seed import Table


class Candidate(Protocol):
    """What could be a case of a request: a client, a deal, a colleague, a row of a spreadsheet."""

    @property
    def about(self) -> str: ...

    @property
    def name(self) -> str: ...

    @property
    def short_name(self) -> str: ...


class Listing(NamedTuple):
    """Some clients that a request describes without naming them, and the search that lists them."""

    words: str
    client_ids: Sequence[str]
    tool: str
    filters: Record


class Job(ABC):
    """A kind of work. It adds its facts, its rules, its article and any tables to a company."""

    name: str
    title: str
    """The title of the brief."""
    request: str
    """What the colleague writes, with `{clients}` where the cases are named."""
    article: str
    """Markdown: what holds in every company, and where each kind of fact is recorded. The rules follow it."""
    easy_reads: Sequence[str | Rule]
    """The only reads at `easy`, beside the context and the handbook. A rule stands for the tools of its place."""
    rules: Sequence[Rule] = ()
    figures: type[Fact] | None = None
    """The kind of a fact about the firm, whose fields fill the slots of the article, the rules and the request."""
    wordings: Wordings = MappingProxyType({})
    tables: Sequence[Table] = ()
    writes: Sequence[str] = ()
    """Those of the company's tools that it changes records with. Its own tables bring their own."""
    reads: Sequence[str] = ()
    """Those of the company's tools that only some jobs offer, and that it does."""
    builds_on: Sequence["Job"] = ()
    """The jobs whose facts or rules it uses."""
    case = "client"
    """What the brief calls one case."""
    requester = "director"
    """The role of the colleague who asks."""
    large_request = range(14, 19)
    """How many cases a large request has, where the company has so many."""

    def draw(self, history: History, dice: Dice) -> None:  # noqa: B027
        """Adds the job's facts to the history, for every client at the same rates."""

    def write(self, history: History, scribe: Scribe) -> None:  # noqa: B027
        """Puts each of those facts into the records."""

    @abstractmethod
    def decide(self, facts: Facts, client_id: str, /) -> list[Call]:
        """The writes that are due for one case, one for each item. It is pure, and sees nothing but the facts."""

    @abstractmethod
    def blanket(self, facts: Facts, client_id: str, /) -> dict[str, list[Call]]:
        """For each way of treating every case alike, the writes for this one."""

    @abstractmethod
    def read(self, reader: Reader, candidates: Sequence[str]) -> None:
        """Makes the reader's calls for these cases.

        It looks wherever the article says that something could change a result, in the same way for every seed.
        """

    def eligible(self, history: History) -> Sequence[Candidate]:
        """All that it would make sense to ask about."""
        return history.all(Client)

    def listings(self, history: History) -> Iterator[Listing]:
        """The sets of clients that a request at `medium` may describe."""
        return iter(())

    def write_inputs(self, history: History, scribe: Scribe, candidates: Sequence[str], /) -> None:  # noqa: B027
        """Writes what comes with a request and lists its cases, such as a spreadsheet. The brief then names none."""

    def case_ids(self, history: History, about: str, /) -> Sequence[str]:
        """The id by which an agent knows a case that the brief doesn't name, and then any others that stand for it."""
        return (about,)

    def possible_writes(self, facts: Facts, about: str, /) -> list[Call]:
        """Writes that between them touch every row of this case. A change to such a row makes the case wrong."""
        return [call for calls in self.blanket(facts, about).values() for call in calls]

    @property
    def article_title(self) -> str:
        return self.title

    @property
    def easy_writes(self) -> Sequence[str]:
        return self.writes

    @property
    def has_inputs(self) -> bool:
        return type(self).write_inputs is not Job.write_inputs

    def figures_in(self, history: History) -> Fact | None:
        if self.figures and not history.of(self.figures):
            raise WorkflowError(f"`draw` of {self.name} must add its figures: one {self.figures.__name__}, about FIRM.")
        return history.one(self.figures) if self.figures else None


def check(job: Job) -> None:
    """Raises WorkflowError for the first thing that a job declares wrongly."""
    required = ("name", "title", "request", "easy_reads", "article")
    if missing := [name for name in required if not getattr(job, name, None)]:
        raise WorkflowError(f"The job {type(job).__name__} needs its `{missing[0]}`.")
    if not re.fullmatch(r"[a-z]+(-[a-z]+)*", job.name):
        raise WorkflowError(f'A job\'s name is lower-case words joined by hyphens, not "{job.name}".')
    if "{clients}" not in job.request and not job.has_inputs:
        raise WorkflowError(f"The request of {job.name} needs {{clients}}, where they are named.")
    if job.requester not in ("director", "controller"):
        raise WorkflowError(f'The requester of {job.name} is "director" or "controller", not {job.requester!r}.')
    for attribute, kind in (("tables", Table), ("rules", Rule)):
        listed = getattr(job, attribute)
        if not isinstance(listed, list | tuple) or not all(isinstance(entry, kind) for entry in listed):
            raise WorkflowError(f"`{attribute}` of {job.name} is a list of {kind.__name__}.")
    _check_tools(job)
    _check_rules(job)
    check_wordings(job.wordings)


def _check_tools(job: Job) -> None:
    for attribute, kind in (("easy_reads", "read"), ("reads", "read"), ("writes", "write")):
        known = [tool.name for tool in DOMAIN.tools if tool.kind == kind]
        for entry in getattr(job, attribute):
            if isinstance(entry, Rule) and not entry.options.keys() <= PLACES.keys():
                raise WorkflowError(f"The rule {entry.name} is in `{attribute}`, so its options must be places.")
            if not isinstance(entry, Rule) and entry not in known:
                raise WorkflowError(f'`{attribute}` of {job.name} is a list of {", ".join(known)}. It has "{entry}".')
    if not job.writes and not any(table.write for table in job.tables):
        raise WorkflowError(f"The job {job.name} can change nothing. Give one of its tables a `write`.")


def _check_rules(job: Job) -> None:
    names = [rule.name for rule in job.rules]
    for rule in job.rules:
        options = rule.options
        if not isinstance(options, dict) or not all(texts and not isinstance(texts, str) for texts in options.values()):
            raise WorkflowError(f'The options of the rule {rule.name} are a dict of lists, as in {{"mail": ["..."]}}.')
        if rule.held_out and rule.held_out not in options:
            raise WorkflowError(f'The rule {rule.name} holds out "{rule.held_out}", which is none of its options.')
        if not options.keys() - {rule.held_out}:
            raise WorkflowError(f"The rule {rule.name} needs an option that isn't held out.")
        if names.count(rule.name) > 1:
            raise WorkflowError(f"The job {job.name} has two rules named {rule.name}.")
