"""One episode's state, and the one door to it: `call`. A call is one transaction, with its trace entry."""

import json
import logging
import sqlite3
import threading
from dataclasses import dataclass
from typing import Self

from arc_crm.canonical import Record, canonical, excerpt
from arc_crm.errors import EpisodeError, ToolError
from arc_crm.world import journal
from arc_crm.world.blueprint import Blueprint, connect
from arc_crm.world.events import run_tool
from arc_crm.world.limits import MAX_CALLS, TOO_MANY_CALLS, parse_json, require_within_limits
from arc_crm.world.session import Session
from arc_crm.world.snapshot import INTERNAL, Entry, NetChanges, Snapshot
from arc_crm.world.tools import Tool

logger = logging.getLogger("arc_crm")

_LONGEST_KEPT_ARGUMENTS = 20_000


class Failure(dict[str, str]):
    """`{"code", "message"}`, which also reads as `.code` and `.message`. `.field` is the argument at fault."""

    def __init__(self, code: str, message: str, field: str | None = None) -> None:
        super().__init__(code=code, message=message)
        self.code = code
        self.message = message
        self.field = field


@dataclass(frozen=True)
class Result:
    data: Record
    """What goes back to the agent: the tool's result, or `{"error": {"code", "message"}}`."""
    error: Failure | None = None

    @property
    def ok(self) -> bool:
        return self.error is None

    @classmethod
    def failed(cls, error: ToolError) -> Self:
        failure = Failure(error.code, error.message, error.field)
        return cls({"error": dict(failure)}, failure)


class World:
    def __init__(self, blueprint: Blueprint, db: sqlite3.Connection | None = None) -> None:
        if db is None:
            db = connect()
            blueprint.copy_seed(db)
        self.blueprint = blueprint
        self.brief = blueprint.scenario.brief
        self._connection: sqlite3.Connection | None = db
        self._lock = threading.RLock()

    def __del__(self) -> None:
        if db := getattr(self, "_connection", None):
            db.close()

    @property
    def _db(self) -> sqlite3.Connection:
        if self._connection is None:
            raise EpisodeError("The episode has been closed, and its state released.")
        return self._connection

    @property
    def done(self) -> bool:
        with self._lock:
            if self._connection is None:
                return True
            calls, answered = journal.progress(self._db)
        return answered or calls >= MAX_CALLS

    @property
    def answered(self) -> bool:
        with self._lock:
            return journal.progress(self._db)[1]

    def call(
        self, name: object, arguments: object, surface: str, server: str | None = None, receipt: str | None = None
    ) -> Result:
        """Never raises for an agent's mistake.

        With `server`, only that server's tools exist. With a `receipt` that was used before, the call is not made
        again, and its first result comes back.
        """
        tool = self.blueprint.tool(name)
        if tool and server not in (None, tool.server):
            tool = None
        with self._lock:
            db = self._connection
            if db is None:
                return Result.failed(ToolError("closed", "The episode is over."))
            # Another process may serve the same file, so the state is read inside the write lock, every time.
            db.execute("BEGIN IMMEDIATE")
            try:
                if receipt and (earlier := self.receipted(receipt)):
                    result = earlier[1]
                else:
                    result = self._call(db, tool, name, arguments, surface)
                    if receipt:
                        journal.record_receipt(db, receipt, result.error.field if result.error else None)
                db.execute("COMMIT")
                return result
            except BaseException as error:
                if db.in_transaction:
                    db.execute("ROLLBACK")
                if isinstance(error, ToolError):
                    return Result.failed(error)
                if isinstance(error, Exception):
                    self._spoil(error, tool.name if tool else "", surface)
                raise

    def receipted(self, receipt: str) -> tuple[str, Result] | None:
        """The tool that was called under this receipt, and its result."""
        with self._lock:
            found = journal.receipted(self._db, receipt)
        if found is None:
            return None
        entry, field = found
        return entry.tool, Result(entry.result, Failure(**entry.result["error"], field=field) if entry.code else None)

    def _spoil(self, error: Exception, tool: str, surface: str) -> None:
        """Records a bug of ours, so that the episode is reported as an error and never as the agent's failure."""
        logger.error("A call of %s failed inside arc-crm", tool or "an unknown tool", exc_info=error)
        result = canonical({"error": {"code": INTERNAL, "message": f"{type(error).__name__}: {error}"}})
        with self._lock, self._db as db:
            db.execute("BEGIN IMMEDIATE")
            calls, answered = journal.progress(db)
            if not answered:
                journal.record_call(db, Entry(calls + 1, surface, tool, "unknown", INTERNAL, "null", result, "[]"))

    def _call(self, db: sqlite3.Connection, tool: Tool | None, name: object, sent: object, surface: str) -> Result:
        """Raises ToolError for the failures that aren't traced."""
        calls, answered = journal.progress(db)
        if answered:
            raise ToolError("closed", "The episode is over: its answer has been submitted.")
        if calls >= MAX_CALLS:
            raise ToolError("limit", TOO_MANY_CALLS)
        if sent is None:
            sent = {}
        elif isinstance(sent, str | bytes):
            sent = parse_json(sent)
        step, shown = calls + 1, "[]"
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
            session = Session(db, self.blueprint.schema, self.brief, self.blueprint.files, step)
            outcome = run_tool(db, tool, session, arguments, self.blueprint.scenario.seed.events)
            result = Result.failed(outcome) if isinstance(outcome, ToolError) else Result(outcome)
            arguments_json = canonical(arguments)
            if result.ok and tool.kind == "read":
                shown = canonical(session.shown)
        traced = result.data
        if tool and tool.untraced:
            traced = {field: value for field, value in traced.items() if field not in tool.untraced}
        label, kind = (tool.name, tool.kind) if tool else (excerpt(name).strip('"'), "unknown")
        code = result.error.code if result.error else None
        journal.record_call(db, Entry(step, surface, label, kind, code, arguments_json, canonical(traced), shown))
        return result

    def snapshot(self) -> Snapshot:
        with self._lock, self._db as db:
            db.execute("BEGIN")
            return self._snapshot(db)

    def audit(self) -> tuple[Snapshot, NetChanges]:
        """A snapshot, and at the same instant a full diff against the seed, which its change log must equal."""
        found: NetChanges = {}
        with self._lock, self._db as db:
            db.execute("BEGIN")
            for table, layout in self.blueprint.schema.layouts.items():
                seeded = {record[layout.key]: record for record in self.blueprint.scenario.seed.rows.get(table, ())}
                current = {values[0]: layout.record(values) for values in db.execute(layout.select)}
                for record_id in seeded.keys() | current.keys():
                    if seeded.get(record_id) != current.get(record_id):
                        found[table, record_id] = (seeded.get(record_id), current.get(record_id))
            return self._snapshot(db), found

    def _snapshot(self, db: sqlite3.Connection) -> Snapshot:
        return Snapshot(self.blueprint.scenario.sha256, journal.trace(db), journal.changes(db))

    def copy_to(self, target: sqlite3.Connection) -> None:
        with self._lock:
            self._db.backup(target)

    def fork(self) -> "World":
        db = connect()
        self.copy_to(db)
        return World(self.blueprint, db)

    def close(self) -> None:
        with self._lock:
            if self._connection is not None:
                self._connection.close()
                self._connection = None


def _kept(sent: object) -> str:
    """Arguments that couldn't be read, for whoever reads the trace. They are in no hash."""
    try:
        text = canonical(sent)
    except (TypeError, ValueError):
        return canonical(excerpt(sent, 2000))
    readable = len(text) <= _LONGEST_KEPT_ARGUMENTS and "\\ud" not in text
    return canonical(json.loads(text)) if readable else canonical(excerpt(sent, 2000))
