"""One episode's state, and the one door to it: `call`. A call takes effect whole, or not at all."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from arc_crm.core.canonical import canonical, excerpt
from arc_crm.core.errors import EpisodeError, ToolError
from arc_crm.core.redaction import may_hold_secrets, redact
from arc_crm.world.audit import full_diff
from arc_crm.world.blueprint import Blueprint
from arc_crm.world.events import run_tool
from arc_crm.world.journal import Journal
from arc_crm.world.limits import (
    MAX_CALLS,
    MAX_EPISODE_BYTES,
    MAX_OTHER_CALLS,
    NO_READS_LEFT,
    TOO_FEW_READS_TO_ASK,
    TOO_MANY_BYTES,
    TOO_MANY_CALLS,
    TOO_MANY_OTHER_CALLS,
    parse_json,
    require_within_limits,
)
from arc_crm.world.machine import machine_fault
from arc_crm.world.result import Failure, Result
from arc_crm.world.session import BaseSession, Session
from arc_crm.world.shared import Overlay, SharedSession
from arc_crm.world.snapshot import Entry, NetChanges, Shown, Snapshot, price_of
from arc_crm.world.spoiling import spoil, whole_journal
from arc_crm.world.store import MemoryStore, Store
from arc_crm.world.tools import Tool
from arc_crm.world.weeks import Present, present_in

_LONGEST_KEPT_ARGUMENTS = 20_000
_MOST_QUICK_BYTES = 2 * 1024 * 1024


class World:
    """The state of one attempt at a task: its rows, its trace and its change log. Threads may share it."""

    def __init__(self, blueprint: Blueprint, store: Store | None = None) -> None:
        self.blueprint = blueprint
        self.brief = brief = blueprint.scenario.brief
        """As it was at the start. In a week, `present` has what changes by the shift."""
        self._lock = threading.RLock()
        self._store: Store | None = store or MemoryStore(blueprint)
        self._overlay = Overlay()
        self.watcher: Callable[[object, object, Result], None] | None = None
        """Told of each call once it is made: the tool's name and the arguments as they were sent, and the result."""
        self._reads_left = brief.budget
        self._present = Present(1, brief.text, brief.budget, brief.cases)

    def __del__(self) -> None:
        if store := getattr(self, "_store", None):
            store.db.close()

    @property
    def store(self) -> Store | None:
        """Where the state is kept, or None once closed. It takes no lock, so read the state itself in `viewing`."""
        return self._store

    @contextmanager
    def viewing(self) -> Iterator[Store]:
        """Locks the world and gives its store as it is at one instant, between calls."""
        with self._lock:
            if self._store is None:
                raise EpisodeError("The episode has been closed, and its state released.")
            try:
                self._store.begin("view")
                yield self._store
            finally:
                self._store.end_view()

    @property
    def done(self) -> bool:
        """True once the answer is in, the calls have run out, or the world has been closed."""
        with self._lock:
            if self._store is None:
                return True
            with self.viewing() as store:
                return store.journal.is_answered or self._spent_limit(store.journal) is not None

    @property
    def answered(self) -> bool:
        with self.viewing() as store:
            return store.journal.is_answered

    @property
    def present(self) -> Present:
        """The shift that the episode is in, or was last seen in before it was closed."""
        if self.blueprint.scenario.week:
            with self._lock:
                if self._store:
                    with self.viewing() as store:
                        self._present_by(store.journal)
        return self._present

    def _present_by(self, journal: Journal) -> Present:
        if (week := self.blueprint.scenario.week) and len(journal.progress().ended) + 1 != self._present.shift:
            self._present = present_in(week, journal)
        return self._present

    @property
    def reads_left(self) -> int | None:
        """What is left of the shift's reads, or None without a budget. It follows from the trace, so isn't in it."""
        with self._lock:
            if self.brief.budget is not None and self._store:
                with self.viewing() as store:
                    self._reads_left = self._reads_left_by(store.journal)
            return self._reads_left

    def _reads_left_by(self, journal: Journal) -> int | None:
        budget = self._present_by(journal).budget
        return None if budget is None else budget - journal.progress().reads

    def _spent_limit(self, journal: Journal) -> str | None:
        """The limit on calls that has ended the episode, if one has."""
        if self.brief.budget is None:
            return TOO_MANY_CALLS if len(journal.trace) >= MAX_CALLS else None
        return TOO_MANY_OTHER_CALLS if journal.progress().other_calls >= MAX_OTHER_CALLS else None

    def _session(self, store: Store) -> BaseSession:
        blueprint = self.blueprint
        if blueprint.schema.is_shared:
            return SharedSession(self._overlay, store.journal, blueprint.schema, self.brief, blueprint.scenario.seed)
        return Session(store.db, store.journal, blueprint.schema, self.brief, blueprint.files)

    def call(
        self, name: object, arguments: object, surface: str, server: str | None = None, nonce: str | None = None
    ) -> Result:
        """Calls a tool for the agent, and traces the call as made through `surface`.

        Never raises for an agent's mistake.

        With `server`, only that server's tools exist. With a `nonce` that was used before, the call is not made
        again, and its first result comes back.
        """
        with self._lock:
            result = self._transact(name, arguments, surface, server, nonce)
            if self.brief.budget is not None:
                result = Result(result.data | {"reads_left": self.reads_left}, result.error)
        if self.watcher:
            self.watcher(name, arguments, result)
        return result

    def _transact(self, name: object, arguments: object, surface: str, server: str | None, nonce: str | None) -> Result:
        """Makes the call in one transaction. A bug or a fault of the machine rolls it back, and spoils the episode."""
        tool = self.blueprint.tool(name)
        if tool and server not in (None, tool.server):
            tool = None
        with self._lock:
            store = self._store
            if store is None:
                return Result.failed(ToolError("closed", "The episode is over."))
            try:
                # A scripted event can change rows even during a read.
                may_write = self.blueprint.scenario.seed.events or (tool and tool.kind == "write")
                store.begin("write" if may_write else "read")
                if nonce in store.journal.nonces:
                    result = _recorded_call(store.journal, str(nonce))[1]
                else:
                    result = self._call(store, tool, name, arguments, surface)
                    if nonce:
                        failed_field = result.error.field if result.error else None
                        store.journal.nonces[nonce] = (len(store.journal.trace), failed_field)
                store.commit()
                return result
            except BaseException as error:
                store.rollback()
                if isinstance(error, ToolError):
                    return Result.failed(error)
                if isinstance(error, Exception):
                    spoil(store, error, tool.name if tool else "", surface)
                if cause := machine_fault(error):
                    raise EpisodeError(f"The call was lost, so the episode has no verdict: {cause}.") from error
                raise

    def call_if_quick(self, name: object, *rest: Any) -> Result | None:
        """Like `call`, but gives None and makes no call if it might wait for the disk, a renderer or another thread.

        Nor is a call quick once the episode is large, since a search could then go through much text.
        """
        store, tool = self._store, self.blueprint.tool(name)
        if (store and store.may_block) or (tool and tool.untraced) or not self._lock.acquire(blocking=False):
            return None
        try:
            return None if store and store.journal.size() > _MOST_QUICK_BYTES else self.call(name, *rest)
        finally:
            self._lock.release()

    def call_with_nonce(self, nonce: str) -> tuple[str, Result] | None:
        """The tool that was called under this nonce, and its result."""
        with self.viewing() as store:
            return _recorded_call(store.journal, nonce) if nonce in store.journal.nonces else None

    def _call(self, store: Store, tool: Tool | None, name: object, sent: object, surface: str) -> Result:
        """Checks the limits, reads the arguments, runs the tool and traces it. An untraced failure raises ToolError."""
        journal, blueprint = store.journal, self.blueprint
        if journal.is_answered:
            raise ToolError("closed", "The episode is over: its answer has been submitted.")
        if spent := self._spent_limit(journal):
            raise ToolError("limit", spent, is_spent=True)
        left = self._reads_left_by(journal)
        if left is not None and tool and tool.kind == "read" and left < price_of(tool.name):
            raise ToolError("limit", TOO_FEW_READS_TO_ASK if left else NO_READS_LEFT, is_spent=True)
        if journal.size() >= MAX_EPISODE_BYTES and not (tool and tool.kind == "answer"):
            raise ToolError("limit", TOO_MANY_BYTES, is_spent=True)
        if sent is None:
            sent = {}
        elif isinstance(sent, (str, bytes)):
            sent = parse_json(sent)
        if may_hold_secrets():
            # The trace and the rows are saved as they are, and their hashes rule out hiding anything later. The task's
            # own words are no secret, and hiding one would change the grade.
            require_within_limits(sent)
            name = redact(name, unless=blueprint.mentions) if isinstance(name, str) else name
            sent = redact(sent, unless=blueprint.mentions)

        shown: list[Shown] = []
        try:
            if tool is None:
                raise ToolError("not_found", f"There is no tool {excerpt(name)} here.")
            arguments = tool.arguments.read(sent, "")
        except ToolError as error:
            if error.code == "limit":
                raise
            require_within_limits(sent)
            result, arguments_json = Result.failed(error), _kept(sent)
        else:
            session = self._session(store)
            outcome = run_tool(tool, session, arguments, blueprint.scenario.seed.events)
            result = Result.failed(outcome) if isinstance(outcome, ToolError) else Result(outcome)
            arguments_json = canonical(arguments)
            if result.error is None and tool.kind == "read":
                shown = session.shown

        traced = result.data
        if tool and tool.untraced:
            traced = {field: value for field, value in traced.items() if field not in tool.untraced}
        label, kind = (tool.name, tool.kind) if tool else (excerpt(name).strip('"'), "unknown")
        code = result.error.code if result.error else None
        journal.trace.append(
            Entry(len(journal.trace) + 1, surface, label, kind, code, arguments_json, canonical(traced), shown)
        )
        return result

    def snapshot(self) -> Snapshot:
        with self.viewing() as store:
            return self._snapshot(whole_journal(store))

    def audit(self) -> tuple[Snapshot, NetChanges]:
        """A snapshot, and at the same instant a full diff against the start, which its change log must equal."""
        with self.viewing() as store:
            return self._snapshot(whole_journal(store)), full_diff(self.blueprint, store)

    def _snapshot(self, journal: Journal) -> Snapshot:
        return Snapshot(self.blueprint.scenario.sha256, tuple(journal.trace), journal.decoded_changes())

    def journal(self) -> Journal | None:
        """A copy of all that has happened, or None once the episode has been closed."""
        with self._lock:
            return None if self._store is None else self._copied_journal()

    def _copied_journal(self) -> Journal:
        with self.viewing() as store:
            return whole_journal(store).copy()

    def fork(self) -> "World":
        """An independent copy at this step, in memory."""
        return World(self.blueprint, MemoryStore(self.blueprint, self._copied_journal()))

    def close(self) -> None:
        with self._lock:
            store, self._store = self._store, None
            if store:
                store.close()


def _recorded_call(journal: Journal, nonce: str) -> tuple[str, Result]:
    step, field = journal.nonces[nonce]
    entry = journal.trace[step - 1]
    return entry.tool, Result(entry.result, Failure(**entry.result["error"], field=field) if entry.code else None)


def _kept(sent: object) -> str:
    """The JSON that the trace keeps of arguments that couldn't be read. It is for people, and is in no hash."""
    try:
        text = canonical(sent)
    except (TypeError, ValueError):
        return canonical(excerpt(sent, 2000))
    # `\ud` starts the escape of a surrogate, which may be a lone one that no file can hold.
    readable = len(text) <= _LONGEST_KEPT_ARGUMENTS and "\\ud" not in text
    return canonical(json.loads(text)) if readable else canonical(excerpt(sent, 2000))
