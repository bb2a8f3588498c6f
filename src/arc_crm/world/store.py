"""Where a world keeps its rows, its trace and its change log. In memory here; file_store.py has the durable kind."""

import json
import sqlite3
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Literal

from arc_crm.world.blueprint import Blueprint
from arc_crm.world.snapshot import Change, Entry

Purpose = Literal["view", "read", "write"]
"""A view is no call. A read is a call that can change no row."""

_LEAST_FAILURE_BYTES = 32 * 1024
"""More than the trace keeps of a malformed call, which differs by surface. So every surface counts the same."""
_WEIGHT_OF_A_ROW = 8
"""A written row is also in its table, and folded for searching, which can make text many times as long."""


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
    _reads: tuple[int, int] = (0, 0)
    """How many calls `reads` has seen, and how many of them were reads."""

    @property
    def is_answered(self) -> bool:
        return bool(self.trace) and self.trace[-1].kind == "answer" and self.trace[-1].code is None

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

    def reads(self) -> int:
        """How many calls have cost a read. As with `size`, ask only between calls."""
        seen, reads = self._reads
        self._reads = (len(self.trace), reads + sum(entry.costs_a_read for entry in self.trace[seen:]))
        return self._reads[1]

    def lengths(self) -> list[int]:
        """How many calls, changes, fired events and nonces there are, in that order."""
        return [len(self.trace), len(self.changes), len(self.fired), len(self.nonces)]

    def copy(self) -> "Journal":
        return Journal([*self.trace], [*self.changes], [*self.fired], {**self.nonces})

    def decoded_changes(self) -> tuple[Change, ...]:
        return tuple([Change(step, *json.loads(text)) for step, text in self.changes])


class Store(ABC):
    """The storage of a world's rows and its journal.

    A call goes from `begin` to `commit` or `rollback`. It reads the journal, and adds to it.
    """

    db: sqlite3.Connection
    journal: Journal
    may_block: bool
    _unsaved_fault: str | None = None

    def keep_unsaved_fault(self, cause: str) -> None:
        """Keeps, outside the journal, why a call was lost."""
        self._unsaved_fault = self._unsaved_fault or cause

    def unsaved_fault(self) -> str | None:
        """Why a call was lost, if one was and the journal couldn't record it."""
        return self._unsaved_fault

    @abstractmethod
    def begin(self, purpose: Purpose) -> None:
        """Starts a call or a view, and brings the journal up to date."""

    @abstractmethod
    def end_view(self) -> None: ...

    @abstractmethod
    def commit(self) -> None: ...

    @abstractmethod
    def rollback(self) -> None: ...

    @abstractmethod
    def close(self) -> None: ...


class MemoryStore(Store):
    """A store in memory, on a copy of the starting rows that it borrows from the blueprint.

    The whole episode is one SQLite transaction, so rolling it back leaves the connection fit for the next.
    """

    may_block = False

    def __init__(self, blueprint: Blueprint, journal: Journal | None = None) -> None:
        self._blueprint = blueprint
        self.db = blueprint.borrow()
        self.journal = journal or Journal()
        if not blueprint.schema.is_shared:
            for change in self.journal.decoded_changes():
                assert change.after
                blueprint.schema.layouts[change.table].put(self.db, change.after, is_new=change.before is None)
        self._writing = False

    def end_view(self) -> None:
        """Does nothing, since a view locks nothing here."""

    def begin(self, purpose: Purpose) -> None:
        self._marks = self.journal.lengths()
        if purpose == "write":
            self.db.execute("SAVEPOINT call")
            self._writing = True

    def commit(self) -> None:
        if self._writing:
            self.db.execute("RELEASE call")
            self._writing = False

    def rollback(self) -> None:
        if self._writing:
            self.db.execute("ROLLBACK TO call")
        self.commit()
        journal = self.journal
        calls, changes, fired, nonces = self._marks
        del journal.trace[calls:], journal.changes[changes:], journal.fired[fired:]
        while len(journal.nonces) > nonces:
            journal.nonces.popitem()

    def close(self) -> None:
        self._blueprint.take_back(self.db)
