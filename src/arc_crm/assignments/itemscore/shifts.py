"""Cutting an episode into its shifts, each of which is judged as it stood when it ended."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from arc_crm.assignments.itemscore.key import Case, ItemKey
from arc_crm.world.snapshot import Entry, Snapshot


class PlayedShift(NamedTuple):
    """One shift's part of a key and of an episode. Any task but a week has just the one."""

    number: int
    key: ItemKey
    snapshot: Snapshot
    """The trace from the very start to this shift's end, and the changes that this shift answers for."""
    answer: Entry | None
    reviewed: tuple[Case, ...]
    """The cases of earlier shifts."""


def shifts_of(key: ItemKey, snapshot: Snapshot) -> Iterator[PlayedShift]:
    """Yields every shift of the key, also those that were never reached.

    A shift answers for its cases' rows, and for any other row that was written during it. That leaves out the rows of
    earlier shifts' cases. A later shift's case is nothing to the agent yet, so writing to it is a stray like any other.
    """
    answers = [entry for entry in snapshot.trace if entry.is_an_answer]
    if key.shifts == 1:
        yield PlayedShift(1, key, snapshot, next(iter(answers), None), ())
        return
    began = 0
    for number in range(1, key.shifts + 1):
        answer = answers[number - 1] if number <= len(answers) else None
        end = answer.step if answer else len(snapshot.trace)
        cases = tuple(case for case in key.cases if case.shift == number)
        reviewed = tuple(case for case in key.cases if case.shift < number)
        own = {row for case in cases for row in case.rows}
        rows = {change.record_id for change in snapshot.changes if began < change.step <= end}
        rows = rows - {row for case in reviewed for row in case.rows} | (own if number <= len(answers) + 1 else set())
        changes = tuple(change for change in snapshot.changes if change.step <= end and change.record_id in rows)
        part = replace(key, items=tuple(item for item in key.items if item.record_id in own), cases=cases)
        so_far = replace(snapshot, trace=snapshot.trace[:end], changes=changes)
        yield PlayedShift(number, part, so_far, answer, reviewed)
        began = end
