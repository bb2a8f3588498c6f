"""What the agent did, sorted against the key: which row answers which write, and which rows answer none."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from arc_crm.core.canonical import Record
from arc_crm.workflows.hubscore.key import NOTE, Key, Step, Write, resolve
from arc_crm.world.snapshot import Change, Entry, Snapshot

_CASELESS = ("document_url", "domain", "number_prefix")
"""The arguments whose letter case a tool settles only after the trace has taken them down."""


class Swallowed(NamedTuple):
    """A write that didn't land, and how its arguments were judged."""

    step: int
    aimed_at: list[str]
    """The names of the writes at which it may have been an attempt."""
    is_right: bool
    """Whether it would have made one of them, or a part of one, and nothing else."""


def judge(entry: Entry, key: Key, ids: Mapping[str, str], changes: Sequence[Change]) -> Swallowed:
    """Judges the call's arguments against the key's writes. If it matches none, it counts as aimed at them all."""
    sent = entry.arguments
    steps = {step.write: step for step in key.solution.steps if step.tool == entry.tool}
    aimed_at = [
        write for write in key.writes if write.name in steps and write.record_id in (None, sent.get(write.key_column))
    ]
    is_right = any(
        _is_right(sent, write, steps[write.name], ids, _as_it_stood(write, entry.step, changes)) for write in aimed_at
    )
    return Swallowed(entry.step, [write.name for write in aimed_at or key.writes], is_right)


def _is_right(sent: Record, write: Write, step: Step, ids: Mapping[str, str], row: Record) -> bool:
    """Whether the arguments would have made this write, or a part of it, and nothing else. `row` is as it stood."""
    wanted = resolve(step.arguments | write.values, ids)
    if write.record_id is None:
        return all(_is_same(name, sent.get(name), wanted.get(name)) for name in sent | step.arguments)
    columns = [name for name in sent if name not in (write.key_column, f"expected_{write.counter}")]
    # A change may be split over calls, and a call may repeat what the row already has.
    changed = [name for name in columns if not _is_same(name, sent[name], row.get(name))]
    if columns and not changed:
        return False
    return all(_is_same(name, sent[name], wanted.get(name)) for name in changed)


def _as_it_stood(write: Write, step: int, changes: Sequence[Change]) -> Record:
    """The write's row just before that step. A snapshot has nothing of a row that never changed."""
    history = [change for change in changes if change.record_id == write.record_id]
    earlier = [change.after for change in history if change.step < step]
    row = earlier[-1] if earlier else next((change.before for change in history), None)
    return row or {}


def _is_same(name: str, sent: Any, stored: Any) -> bool:
    """Whether the value sent for the argument `name` is the stored one, once the tool has put it in its form."""
    if isinstance(sent, list) and isinstance(stored, list):
        # A quote's lines come in any order, and are stored with their prices.
        return len(sent) == len(stored) and all(any(line.items() <= kept.items() for kept in stored) for line in sent)
    if name in _CASELESS:
        return str(sent).lower() == str(stored).lower()
    return bool(sent == stored)


MOST_NOTES = 2
_FAULTS = ("unavailable", "outcome_unknown")


@dataclass
class Row:
    """A row that the agent wrote, with its changes in order."""

    table: str
    record_id: str
    changes: list[Change] = field(default_factory=list)

    @property
    def final(self) -> Record:
        return self.changes[-1].after or {}

    @property
    def is_new(self) -> bool:
        return self.changes[0].before is None and self.changes[-1].after is not None

    @property
    def steps(self) -> list[int]:
        return [change.step for change in self.changes]


class Work:
    """An episode's changes and calls, matched to a workflow's key. Every HubScore check reads this."""

    def __init__(self, key: Key, snapshot: Snapshot) -> None:
        self.key = key
        self.trace = snapshot.trace
        self.rows: dict[str, Row] = {}
        """By the name of the write that each answers."""
        self.ids: dict[str, str] = {}
        """The ids of those rows, by the same names."""

        unclaimed: dict[tuple[str, str], Row] = {}
        self.event_steps: dict[str, int] = {}
        """By record: the call during which an event added or changed it."""
        for change in snapshot.changes:
            if change.actor == "event" and change.record_id in key.scripted:
                self.event_steps[change.record_id] = change.step
            else:
                place = (change.table, change.record_id)
                unclaimed.setdefault(place, Row(*place)).changes.append(change)
        for write in key.writes:
            if row := self._row_for(write, unclaimed):
                self._claim(write.name, unclaimed.pop((row.table, row.record_id)))

        self._written = set(self.ids.values())
        notes = [row for row in unclaimed.values() if row.table == "notes" and row.is_new]
        if notes:
            self._claim(NOTE, notes[-1])
        for note in notes[-MOST_NOTES:]:
            if self.is_relevant(note.final["entity_id"]):
                self._written.add(unclaimed.pop((note.table, note.record_id)).record_id)
        self.strays = list(unclaimed.values())

        self._shown: dict[str, list[tuple[int, list[str], list[str]]]] = defaultdict(list)
        self.rejected: list[Entry] = []
        """The writes that broke a rule of the world."""
        self.swallowed: list[Swallowed] = []
        for entry in snapshot.trace:
            for table, ids, fields in entry.shown:
                self._shown[table].append((entry.step, ids, fields))
            if entry.code and entry.kind == "write":
                self._sort_failed_write(entry, snapshot.changes)

    def _sort_failed_write(self, entry: Entry, changes: tuple[Change, ...]) -> None:
        """Files a failed write as swallowed or rejected. One that landed, or was merely malformed, is neither."""
        actors = {change.actor for change in changes if change.step == entry.step}
        if "agent" in actors:
            # Only the reply was lost, and the row is judged like any other.
            return
        if entry.code in _FAULTS or entry.step in self.event_steps.values():
            self.swallowed.append(self._judge(entry, changes))
        elif entry.code in ("refused", "not_found"):
            self.rejected.append(entry)

    def _judge(self, entry: Entry, changes: tuple[Change, ...]) -> Swallowed:
        if any(step.role == "note" and step.tool == entry.tool for step in self.key.solution.steps):
            # Had it landed, a follow-up could have replaced it, so only its place can be wrong.
            return Swallowed(entry.step, [], self.is_relevant(entry.arguments["entity_id"]))
        return judge(entry, self.key, self.ids, changes)

    def is_relevant(self, record_id: str) -> bool:
        """Whether a note may be on, link or cite this record: the key allows it, or it was written for the task."""
        return record_id in self._written or record_id in self.key.handoff.relevant

    def _claim(self, name: str, row: Row) -> None:
        """Takes the row as the answer to the write of this name."""
        self.rows[name] = row
        self.ids[name] = row.record_id

    def _row_for(self, write: Write, unclaimed: dict[tuple[str, str], Row]) -> Row | None:
        """The row that answers the write. Of several attempts at a new row, it is the one with most values right."""
        if write.record_id:
            return unclaimed.get((write.table, write.record_id))
        expected = resolve(write.values, self.ids)
        attempts = [
            row
            for row in unclaimed.values()
            if row.table == write.table
            and row.is_new
            and all(row.final.get(column) == expected[column] for column in write.identity)
        ]
        return max(
            attempts,
            key=lambda row: sum(row.final.get(column) == value for column, value in expected.items()),
            default=None,
        )

    def shown_at(self, table: str, record_id: str, fields: tuple[str, ...], after: int = 0) -> int | None:
        """The step by which reads later than `after` had shown all these fields of the record."""
        missing = set(fields)
        for step, ids, shown in self._shown.get(table, ()):
            if step > after and record_id in ids:
                missing.difference_update(shown)
                if not missing:
                    return step
        return None
