"""Where a world keeps its rows, its trace and its change log. In memory here; file_store.py has the durable kind."""

import sqlite3
from abc import ABC, abstractmethod
from typing import Literal

from arc_crm.world.blueprint import Blueprint
from arc_crm.world.journal import Journal

Purpose = Literal["view", "read", "write"]
"""A view is no call. A read is a call that can change no row."""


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
