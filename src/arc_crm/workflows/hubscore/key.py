"""The sealed part of a task: what must be true afterwards, and a reference solution. Plain, versioned data.

A row that is yet to be created is written `@{name}`, wherever its id would stand.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from arc_crm.core.canonical import Record
from arc_crm.core.stored import Format, released_with
from arc_crm.tasks.verdict import CheckKind

NOTE = "note"
"""The name of the handoff note among a task's writes."""
DONE_ALREADY = "do again what is done: "
"""How the name of a trap starts if it repeats a finished write. A field to say so would change released keys."""

FactKind = Literal["id", "money", "bps", "percent", "count", "date", "text"]

_PLACEHOLDER = re.compile(r"@\{(\w+)\}")


def placeholder(name: str) -> str:
    """What stands for the id of the row that the named write will create."""
    return f"@{{{name}}}"


def resolve(value: Any, ids: Mapping[str, str]) -> Any:
    """A copy of the value with ids for its placeholders. One without an id stays as it is, and so equals no real id."""
    if isinstance(value, str):
        return _PLACEHOLDER.sub(lambda found: ids.get(found[1], found[0]), value) if "@{" in value else value
    if isinstance(value, dict):
        return {name: resolve(item, ids) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [resolve(item, ids) for item in value]
    return value


@released_with("name label table key_column counter values record_id identity")
@dataclass(frozen=True)
class Write:
    """A row that must be created or changed."""

    name: str
    label: str
    table: str
    key_column: str
    counter: str | None
    values: Record
    """Of a new row, every column but the key and the counter. Of an old one, the columns that must change."""
    record_id: str | None = None
    """None for a new row."""
    identity: tuple[str, ...] = ()
    """The columns by which a new row is known as an attempt at this write, and not a stray."""


@released_with("label table ids fields before fresh")
@dataclass(frozen=True)
class Read:
    """Records whose deciding fields must have been shown before the named writes."""

    label: str
    table: str
    ids: tuple[str, ...]
    fields: tuple[str, ...]
    before: tuple[str, ...]
    fresh: bool = False
    """Whether only a read after a colleague's edit counts."""


@released_with("label kind value currency names")
@dataclass(frozen=True)
class NoteFact:
    """Something that the handoff note must state, on a line `label: value`."""

    label: str
    kind: FactKind
    value: Any
    currency: str | None = None
    names: tuple[str, ...] = ()
    """What may follow an id in brackets, such as the client's name."""


@released_with("label any_of")
@dataclass(frozen=True)
class Citation:
    """Something that the handoff note must link or cite, by any one of its ids."""

    label: str
    any_of: tuple[str, ...]
    """A record and its file are the same evidence."""


@released_with("values links cites facts relevant superseded")
@dataclass(frozen=True)
class Handoff:
    """What the note that reports the work must be on, link, cite and state."""

    values: Record
    """The note's entity, date and author."""
    links: tuple[Citation, ...]
    cites: tuple[Citation, ...]
    facts: tuple[NoteFact, ...]
    relevant: tuple[str, ...]
    """All that the note may link or cite: this client's records, and whatever is in force for every client."""
    superseded: tuple[str, ...]


@released_with("tool arguments role write decoys fails late")
@dataclass(frozen=True)
class Step:
    """One call of the reference solution or of a trap, and the part that it plays there."""

    tool: str
    arguments: Record
    role: Literal["read", "write", "recheck", "readback", "note", "answer"]
    """A recheck is the look between two attempts at one write."""
    write: str | None = None
    """The write that this step makes or reads back."""
    decoys: Record = field(default_factory=dict)
    """For some arguments, the wrong value that the task makes tempting."""
    fails: str | None = None
    """The code with which a scripted event answers this step."""
    late: bool = False
    """Whether it reads mail that arrives only during the episode."""


@released_with("name caught_by calls replaces_writes permitted")
@dataclass(frozen=True)
class Trap:
    """A wrong way through the task, and the kinds of check of which one must catch it."""

    name: str
    caught_by: tuple[CheckKind, ...]
    calls: tuple[Step, ...]
    replaces_writes: bool
    """Otherwise the calls come first, and the right writes follow."""
    permitted: bool
    """Whether the world accepts every call, so that only the grader can tell."""


@released_with("value formula rule")
@dataclass(frozen=True)
class Derivation:
    """How a number that nothing shows is worked out from numbers that are shown."""

    value: int
    formula: str
    rule: str
    """Words, in the brief or in something read, that state the rule."""


@released_with("label right candidates")
@dataclass(frozen=True)
class Decision:
    """A choice of one record among several, which no rule of thumb should be able to make."""

    label: str
    right: str
    candidates: tuple[str, ...]


@released_with("steps planned_ids derivations traps stale_twins decisions other_outcome")
@dataclass(frozen=True)
class Solution:
    """The reference solution, and what qualification needs to build the controls and variations from it."""

    steps: tuple[Step, ...]
    planned_ids: dict[str, str]
    """The ids that new rows get when the steps are played as they stand."""
    derivations: tuple[Derivation, ...]
    traps: tuple[Trap, ...]
    stale_twins: dict[str, str]
    """For a deciding record, the superseded one that could be read in its place."""
    decisions: tuple[Decision, ...] = ()
    other_outcome: tuple[Step, ...] = ()
    """Where the brief allows escalating: the steps that escalate if the work is due, or do it if it isn't."""


@released_with("task_id scenario_sha256 reads writes handoff answer solution escalation needed_topics scripted")
@dataclass(frozen=True)
class Key:
    """The right result of one workflow's task: its reads, writes, note and answer."""

    task_id: str
    scenario_sha256: str
    reads: tuple[Read, ...]
    writes: tuple[Write, ...]
    handoff: Handoff
    answer: Record
    solution: Solution
    escalation: NoteFact | None = None
    """The reason code, if the right thing is to change nothing."""
    needed_topics: tuple[str, ...] = ()
    scripted: tuple[str, ...] = ()
    """The records that events may add or change."""


KEY = Format("arc-crm/key", 1, Key)
