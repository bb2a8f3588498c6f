"""What a world is made from: the public brief and the starting state. Both are plain, versioned data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import Discriminator

from arc_crm.core.canonical import Record, digest
from arc_crm.core.stored import Format, released_with


@released_with("name kind description choices required")
@dataclass(frozen=True)
class Field:
    """A field of the answer, or of a job's own table."""

    name: str
    kind: Literal["id", "integer", "date", "choice", "text"]
    description: str
    choices: Sequence[str] = ()
    required: bool = True


@released_with("")
@dataclass(frozen=True)
class Table:
    """A table that a job adds to the company. Each row is about one record of the table `per`."""

    name: str
    prefix: str
    """Its ids are this, a hyphen and a number."""
    description: str
    fields: Sequence[Field]
    write: str | None = None
    """The last word of the tool that sets a record's one row. None if the table is only read."""
    per: str = "clients"
    """What its rows are about: clients, deals, contracts, staff or contacts."""


@released_with("title text today currency agent_id start_at tools answer_fields")
@dataclass(frozen=True)
class Brief:
    """All that an agent is told. It never names the task, since a generated task's id holds its seed."""

    title: str
    text: str
    """Markdown."""
    today: str
    currency: str
    """The one that the company lists its prices in."""
    agent_id: str
    start_at: str
    """The record to open first."""
    tools: tuple[str, ...]
    answer_fields: tuple[Field, ...]
    budget: int | None = None
    """The reads that are allowed. None if they aren't counted."""
    cases: dict[str, str] | None = None
    """By id, the names of the cases that the text names. Empty if it names none, and None if there are no cases."""


@released_with("tool code lands record_id kind")
@dataclass(frozen=True)
class Fault:
    """A scripted failure: the first well-formed call of the tool that would succeed fails instead."""

    tool: str
    code: Literal["unavailable", "outcome_unknown"]
    lands: bool = False
    """Whether the write takes effect all the same. Only `outcome_unknown` may."""
    record_id: str | None = None
    """If given, only a write to this record fails."""
    kind: Literal["fault"] = "fault"


@released_with("table record_id values kind")
@dataclass(frozen=True)
class Edit:
    """A colleague changes the record just before the agent's first write to it that would succeed."""

    table: str
    record_id: str
    values: Record
    kind: Literal["edit"] = "edit"


@released_with("table record_id rows notice kind")
@dataclass(frozen=True)
class Arrival:
    """Rows that appear when a read first shows the record. That read's result then carries the notice."""

    table: str
    record_id: str
    rows: tuple[tuple[str, Record], ...]
    notice: str
    kind: Literal["arrival"] = "arrival"


Event = Annotated[Fault | Edit | Arrival, Discriminator("kind")]


@released_with("rows events")
@dataclass(frozen=True)
class StartingState:
    """The rows that a world starts with, by table, and its scripted events."""

    rows: dict[str, list[Record]]
    events: tuple[Event, ...] = ()

    @cached_property
    def indexes(self) -> dict[str, Any]:
        """By table, what has been built to search its rows. It is no part of the data."""
        return {}


@released_with("")
@dataclass(frozen=True)
class CaseReview:
    """What the review of a shift says of one case, whatever the agent did."""

    id: str
    due: str
    records: tuple[str, ...]
    """A line for each record that bears on it, in the record's own words."""
    rows: tuple[str, ...]
    """The ids of the rows in which to find what the agent left."""


@released_with("")
@dataclass(frozen=True)
class Shift:
    """One shift of a week. Its `text`, `budget` and `cases` take the place of the brief's."""

    text: str
    budget: int
    cases: dict[str, str]
    review: tuple[CaseReview, ...]
    """Empty for the last shift, which nobody comes back from."""


@released_with("")
@dataclass(frozen=True)
class Advice:
    """The rules that the mentor gives for any of these records."""

    rules: tuple[str, ...]
    record_ids: tuple[str, ...]


@released_with("")
@dataclass(frozen=True)
class Week:
    """What a week holds back until its time, or until it is asked for."""

    shifts: tuple[Shift, ...]
    advice: tuple[Advice, ...]


@released_with("brief seed")
@dataclass(frozen=True)
class Scenario:
    """The brief and the starting state: all of a task that a world needs, save for its native files."""

    brief: Brief
    seed: StartingState
    domain: str = "crm"
    """The name of its tables and tools. Version 1 knew only the first CRM."""
    tables: tuple[Table, ...] = ()
    """Those that the task adds to its domain."""
    week: Week | None = None
    """If there is one, the brief is that of its first shift."""

    @property
    def shifts(self) -> int:
        return len(self.week.shifts) if self.week else 1

    @property
    def budget(self) -> int | None:
        """The reads of all its shifts. None if they aren't counted."""
        return sum(shift.budget for shift in self.week.shifts) if self.week else self.brief.budget

    @cached_property
    def sha256(self) -> str:
        """The scenario's hash, which ties a snapshot to the key that may grade it."""
        # The rows are plain already, and converting them would take a quarter of the time to generate a task.
        plain = SCENARIO.as_released(replace(self, seed=replace(self.seed, rows={})))
        plain["seed"]["rows"] = self.seed.rows
        return digest(plain)


SCENARIO = Format(
    "arc-crm/scenario", 4, Scenario, upgrades={1: lambda body: body | {"domain": "crm"}, 2: dict, 3: dict}
)
