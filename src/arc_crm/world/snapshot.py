"""All that the grader sees of an episode: the trace and the changed rows."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

from arc_crm.canonical import Record, canonical, digest, sha256
from arc_crm.stored import Format

Actor = Literal["agent", "event"]

INTERNAL = "internal"
"""The code in the trace of a call that hit a bug of ours."""


class Shown(NamedTuple):
    table: str
    ids: list[str]
    fields: list[str]


class Entry(NamedTuple):
    """One call. Its JSON stays as canonical text, since grading hashes all of it and reads little."""

    step: int
    surface: str
    tool: str
    kind: str
    """The tool's kind, or `unknown` if there is no such tool."""
    code: str | None
    arguments_json: str
    result_json: str
    shown: list[Shown]

    @property
    def arguments(self) -> Any:
        return json.loads(self.arguments_json)

    @property
    def result(self) -> Record:
        result: Record = json.loads(self.result_json)
        return result


@dataclass(frozen=True)
class Change:
    step: int
    actor: Actor
    table: str
    record_id: str
    before: Record | None
    after: Record | None


NetChanges = dict[tuple[str, str], tuple[Record | None, Record | None]]


@dataclass(frozen=True)
class _Call:
    step: int
    surface: str
    tool: str
    kind: str
    code: str | None
    arguments: Any
    result: Record
    shown: list[Shown]


@dataclass(frozen=True)
class _Stored:
    scenario_sha256: str
    trace: list[_Call]
    changes: tuple[Change, ...]


_SNAPSHOT = Format("arc-crm/snapshot", 1, _Stored)


@dataclass(frozen=True)
class Snapshot:
    scenario_sha256: str
    trace: tuple[Entry, ...]
    changes: tuple[Change, ...]

    @cached_property
    def net_changes(self) -> NetChanges:
        """Each row that differs from the seed, by table and id: as it was, and as it is."""
        net: NetChanges = {}
        for change in self.changes:
            row = (change.table, change.record_id)
            net[row] = (net[row][0] if row in net else change.before, change.after)
        return {row: net[row] for row in sorted(net) if net[row][0] != net[row][1]}

    @property
    def state_sha256(self) -> str:
        return digest([self.scenario_sha256, [[*row, after] for row, (_, after) in self.net_changes.items()]])

    @property
    def trace_sha256(self) -> str:
        # Of a failed call only the code counts: surfaces word a malformed request in their own ways.
        lines = [
            f"{entry.tool} {entry.code or f'{entry.arguments_json} {entry.result_json}'}\n" for entry in self.trace
        ]
        return sha256("".join(lines))

    def dumps(self) -> str:
        trace = [_Call(*entry[:5], entry.arguments, entry.result, entry.shown) for entry in self.trace]
        return _SNAPSHOT.dumps(_Stored(self.scenario_sha256, trace, self.changes))

    @classmethod
    def loads(cls, content: str | bytes, source: object) -> Self:
        stored = _SNAPSHOT.loads(content, source)
        trace = [
            Entry(
                *(call.step, call.surface, call.tool, call.kind, call.code),
                *(canonical(call.arguments), canonical(call.result), call.shown),
            )
            for call in stored.trace
        ]
        return cls(stored.scenario_sha256, tuple(trace), stored.changes)
