"""Playing steps in a fresh world, and the reference run from which every other case is derived."""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

from arc_crm.core.canonical import Record
from arc_crm.tasks.task import Task
from arc_crm.tasks.verdict import CheckKind, Verdict
from arc_crm.workflows.crm.tables import SCHEMA
from arc_crm.workflows.hubscore.key import Key, Step, resolve
from arc_crm.workflows.kit.staging.ledger import id_of
from arc_crm.world.seed import Arrival
from arc_crm.world.snapshot import Snapshot
from arc_crm.world.world import World

Steps = Sequence[Step]


@dataclass(frozen=True)
class Control:
    """A wrong way through the task. One of the target kinds of check must fail it."""

    name: str
    targets: tuple[CheckKind, ...]
    steps: Steps
    accepted: Steps = ()
    """Those of its steps that the world is claimed to permit."""
    if_accepted: bool = False
    """Whether it is tried only if the world answers each step as the step expects."""
    spares: tuple[CheckKind, ...] = ()
    """The kinds of check that it must still pass."""
    is_guess: bool = False
    """Whether it writes without a deciding read, and so must earn little."""


@dataclass(frozen=True)
class Variation:
    """Another right way through the task. It must pass."""

    name: str
    steps: Steps
    if_accepted: bool = False
    """Whether it is valid only if the world answers as it answered the reference."""


@dataclass(frozen=True)
class Played:
    """The outcome of playing some steps: the snapshot, and the grader's verdict on it."""

    snapshot: Snapshot
    verdict: Verdict

    @property
    def codes(self) -> list[str | None]:
        """Each call's error code, or None where it succeeded."""
        return [entry.code for entry in self.snapshot.trace]


class Reference:
    """The reference solution as played, with ways to edit it."""

    def __init__(self, task: Task, key: Key) -> None:
        self.task = task
        self.key = key
        self.solution = key.solution
        self.steps = self.solution.steps
        self.played = self.play(self.steps)
        start = task.blueprint.scenario.seed
        self.tables = {table: list(rows) for table, rows in start.rows.items()}
        """The starting rows by table, with the mail that arrives late."""
        for event in start.events:
            if isinstance(event, Arrival):
                for table, row in event.rows:
                    self.tables[table].append(row)
        self.records = {id_of(row): row for rows in self.tables.values() for row in rows}
        self._shown = [entry.shown for entry in self.played.snapshot.trace]
        self.first_write = next(index for index, step in enumerate(self.steps) if step.role in ("write", "note"))
        self.note = next(step for step in self.steps if step.role == "note")
        self.answer = self.steps[-1]

    def play(self, steps: Iterable[Step]) -> Played:
        """Plays steps in a fresh world, and grades them.

        New rows are named by the ids that they really got, as an agent would name them.
        """
        ids = dict(self.solution.planned_ids)
        with closing(World(self.task.blueprint)) as world:
            for step in steps:
                result = world.call(step.tool, resolve(step.arguments, ids), "python")
                if result.ok and step.role in ("write", "note") and step.write in ids:
                    ids[step.write] = id_of(result.data)
            snapshot = world.snapshot()
        return Played(snapshot, self.task.grader.grade(snapshot))

    def real(self, value: Any) -> Any:
        """The value, with each placeholder replaced by the id that the new row is planned to get."""
        return resolve(value, self.solution.planned_ids)

    def schema(self, step: Step) -> Record:
        """The JSON schema of the arguments of a step's tool. It is empty if the task has no such tool."""
        tool = self.task.blueprint.tool(step.tool)
        return tool.arguments.schema if tool else {}

    def offered(self, table: str, operation: str) -> str | None:
        """The name of the task's tool for an operation on a table, such as `get` on `quotes`, if it has one."""
        tools = self.task.blueprint.tools
        return next((tool.name for tool in tools if tool.name.endswith(f".{table}.{operation}")), None)

    def getting(self, record_id: str) -> Step | None:
        """The step that gets a record, if the id is of a table that the task has a `get` for."""
        table = SCHEMA.table_of(record_id)
        if not table:
            return None
        tool = self.offered(table.name, "get")
        return Step(tool, {SCHEMA.layouts[table.name].key: record_id}, "read") if tool else None

    def showing(self, ids: Collection[str], field: str) -> list[int]:
        """The positions of the steps that show this field of any of these records."""
        return [
            index
            for index, shown in enumerate(self._shown)
            if any(field in seen.fields and not set(ids).isdisjoint(seen.ids) for seen in shown)
        ]

    def unit(self, write: str) -> list[Step]:
        """The steps of one write: every attempt at it, with the looks between them."""
        return [step for step in self.steps if step.write == write and step.role in ("write", "recheck")]

    def without(self, positions: Collection[int]) -> list[Step]:
        """The reference steps, less those at these positions."""
        return [step for index, step in enumerate(self.steps) if index not in positions]

    def swapping(self, old: Steps, new: Steps) -> list[Step]:
        """The reference steps, with `old` taken out and `new` put where the first of them stood.

        The old steps are known by identity, since two steps can be equal.
        """
        gone = {id(step) for step in old}
        at = next(index for index, step in enumerate(self.steps) if id(step) in gone)
        return [*self.steps[:at], *new, *(step for step in self.steps[at:] if id(step) not in gone)]

    def with_note(self, **arguments: object) -> list[Step]:
        """The reference steps, with these arguments of the note changed."""
        return self.swapping([self.note], [edited(self.note, **arguments)])

    def mapped(self, change: Callable[[Step], Step]) -> list[Step]:
        """The reference steps, with `change` applied to each."""
        return [change(step) for step in self.steps]


def named_id(arguments: Record) -> str | None:
    """The id of the record that a call gets or changes: its first argument that is some table's key."""
    keys = {layout.key for layout in SCHEMA.layouts.values()}
    return next((value for name, value in arguments.items() if name in keys), None)


def edited(step: Step, /, **arguments: object) -> Step:
    """A copy of the step, with these arguments set."""
    return replace(step, arguments=step.arguments | arguments)


def with_writes(steps: Steps, calls: Steps) -> list[Step]:
    """The same reads and the same report, with other writes between them."""
    at = next(index for index, step in enumerate(steps) if step.role == "write")
    return [*steps[:at], *calls, *(step for step in steps[at:] if step.role not in ("write", "recheck"))]
