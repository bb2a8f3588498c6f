"""Writes that a scripted fault kept from landing. They left no row to judge, so their arguments are judged."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from arc_crm.core.canonical import Record
from arc_crm.workflows.hubscore.key import Key, Step, Write, resolve
from arc_crm.world.snapshot import Change, Entry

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
        return len(sent) == len(stored) and all(any(line.items() <= each.items() for each in stored) for line in sent)
    if name in _CASELESS:
        return str(sent).lower() == str(stored).lower()
    return bool(sent == stored)
