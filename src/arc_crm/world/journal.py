"""All that has happened in a world: its trace and its change log."""

import json
from dataclasses import dataclass, field
from typing import NamedTuple

from arc_crm.world.snapshot import Change, Entry

_LEAST_FAILURE_BYTES = 32 * 1024
"""More than the trace keeps of a malformed call, which differs by surface. So every surface counts the same."""
_WEIGHT_OF_A_ROW = 8
"""A written row is also in its table, and folded for searching, which can make text many times as long."""


class Progress(NamedTuple):
    """How far an episode has got."""

    ended: tuple[Entry, ...] = ()
    """The answers that have each begun a further shift."""
    reads: int = 0
    """Those spent in the present shift."""
    other_calls: int = 0
    """Those of the present shift that cost no read."""
    seen: int = 0
    """How many calls it takes in."""


@dataclass
class Journal:
    """All that has happened in a world. With the starting rows, it gives the state."""

    trace: list[Entry] = field(default_factory=list)
    changes: list[tuple[int, str]] = field(default_factory=list)
    """Each one's step, and the rest as JSON, so that it shares nothing with a result that an agent might edit."""
    fired: list[int] = field(default_factory=list)
    """The scripted events that have fired, as their positions among the scenario's."""
    nonces: dict[str, tuple[int, str | None]] = field(default_factory=dict)
    """By nonce, a form's once-only token: the call's step, and the argument that it failed on."""
    _counted: tuple[int, int, int] = (0, 0, 0)
    """How many calls and changes `size` has seen, and their bytes."""
    _progress: Progress = Progress()  # noqa: RUF009

    @property
    def is_answered(self) -> bool:
        return bool(self.trace) and self.trace[-1].is_an_answer and not self.trace[-1].begins_a_shift

    def size(self) -> int:
        """The bytes that count towards the episode's limit. Ask only between calls, when no entry can be taken back."""
        calls, changes, size = self._counted
        for entry in self.trace[calls:]:
            sent = len(entry.arguments_json)
            if entry.code:
                size += max(sent, _LEAST_FAILURE_BYTES)
            else:
                size += sent + len(entry.result_json)
        for _, change in self.changes[changes:]:
            size += _WEIGHT_OF_A_ROW * len(change)
        self._counted = (len(self.trace), len(self.changes), size)
        return size

    def progress(self) -> Progress:
        """As with `size`, ask only while no entry can be taken back."""
        ended, reads, other_calls, seen = self._progress
        if seen < len(self.trace):
            for entry in self.trace[seen:]:
                reads, other_calls = reads + entry.reads, other_calls + (not entry.reads)
                if entry.begins_a_shift:
                    ended, reads, other_calls = (*ended, entry), 0, 0
            self._progress = Progress(ended, reads, other_calls, len(self.trace))
        return self._progress

    def lengths(self) -> list[int]:
        """How many calls, changes, fired events and nonces there are, in that order."""
        return [len(self.trace), len(self.changes), len(self.fired), len(self.nonces)]

    def copy(self) -> "Journal":
        return Journal([*self.trace], [*self.changes], [*self.fired], {**self.nonces})

    def decoded_changes(self) -> tuple[Change, ...]:
        return tuple([Change(step, *json.loads(text)) for step, text in self.changes])
