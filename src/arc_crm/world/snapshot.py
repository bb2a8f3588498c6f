"""All that the grader sees of an episode: the trace and the changed rows."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from pydantic import TypeAdapter

from arc_crm.core.canonical import Record, canonical, digest, sha256_of_pieces
from arc_crm.core.errors import InputError
from arc_crm.core.stored import Format

Actor = Literal["agent", "event"]

INTERNAL = "internal"
"""The code in the trace of a call that hit a bug of ours."""
HAND_BACK = "hand_back"
"""The answer's argument that lists the cases that are not signed off."""
NOTEBOOK = "notebook"
"""In a week, the answer's argument that holds the agent's notes."""
NEXT_SHIFT = "next_shift"
"""In a week, the field of an answer's result that holds the next brief."""
ASK_MENTOR, READS_A_QUESTION = "people.mentor.ask", 3


def price_of(read: str) -> int:
    """How many reads a call of this read tool costs."""
    return READS_A_QUESTION if read == ASK_MENTOR else 1


class Shown(NamedTuple):
    """Records of one table that a call showed to the agent, and which of their fields it showed."""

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

    @property
    def reads(self) -> int:
        """What the call counts against a budget of reads.

        A read that finds nothing has still told something, and a malformed one hasn't.
        """
        return price_of(self.tool) if self.kind == "read" and self.code != "invalid" else 0

    @property
    def is_an_answer(self) -> bool:
        """Whether it is an answer that was taken, and so ended the episode or one of its shifts."""
        return self.kind == "answer" and self.code is None

    @property
    def begins_a_shift(self) -> bool:
        return self.is_an_answer and NEXT_SHIFT in self.result


@dataclass(frozen=True)
class Change:
    """One write to one row. A new row has no `before`, and a removed one has no `after`."""

    step: int
    actor: Actor
    table: str
    record_id: str
    before: Record | None
    after: Record | None

    @property
    def columns(self) -> list[str]:
        """The columns that differ between `before` and `after`."""
        before, after = self.before or {}, self.after or {}
        return [column for column in before | after if before.get(column) != after.get(column)]


NetChanges = dict[tuple[str, str], tuple[Record | None, Record | None]]


@dataclass(frozen=True)
class _Call:
    """An `Entry` as a file holds it, with its arguments and its result parsed."""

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
    """The body of a snapshot's file."""

    scenario_sha256: str
    trace: list[_Call]
    changes: tuple[Change, ...]


_SNAPSHOT = Format("arc-crm/snapshot", 1, _Stored)
_CALL = TypeAdapter(_Call)


@dataclass(frozen=True)
class Snapshot:
    """An episode's trace and change log at one instant, with the hash of the scenario that it started from."""

    scenario_sha256: str
    trace: tuple[Entry, ...]
    changes: tuple[Change, ...]

    @cached_property
    def net_changes(self) -> NetChanges:
        """Each row that differs from how it started, by table and id: as it was, and as it is."""
        net: NetChanges = {}
        for change in self.changes:
            row = (change.table, change.record_id)
            net[row] = (net[row][0] if row in net else change.before, change.after)
        return {row: net[row] for row in sorted(net) if net[row][0] != net[row][1]}

    @property
    def state_sha256(self) -> str:
        """The hash of the final state: the scenario, and each row that differs from how it started."""
        return digest([self.scenario_sha256, [[*row, after] for row, (_, after) in self.net_changes.items()]])

    @property
    def trace_sha256(self) -> str:
        """The hash of the calls and their results, whichever surface they came through."""
        # Of a failed call only the code counts: surfaces word a malformed request in their own ways.
        return sha256_of_pieces(
            f"{entry.tool} {entry.code or f'{entry.arguments_json} {entry.result_json}'}\n" for entry in self.trace
        )

    def pieces(self) -> Iterator[str]:
        """The text of its file, a call at a time. Each call is a line, so that `load` can read them one by one."""
        parts = (self.scenario_sha256, [vars(change) for change in self.changes], self.trace)
        checksum = sha256_of_pieces(_body(*parts))
        yield f'{{"format":"{_SNAPSHOT.name}","version":{_SNAPSHOT.version},"sha256":"{checksum}","body":'
        yield from _body(*parts, line_break="\n")
        yield "}\n"

    def dumps(self) -> str:
        return "".join(self.pieces())

    @classmethod
    def loads(cls, content: str | bytes, source: object) -> Self:
        stored = _SNAPSHOT.loads(content, source)
        return cls(stored.scenario_sha256, tuple(map(_entry, stored.trace)), stored.changes)

    @classmethod
    def load(cls, path: Path, source: object) -> Self:
        """Reads a snapshot's file a line at a time. Parsed whole, it would be many times the size of the episode."""
        trace, other_lines = [], []
        try:
            with path.open("rb") as file, _SNAPSHOT.reading(source):
                for line in file:
                    if line.startswith(b'{"arguments":'):
                        trace.append(_entry(_CALL.validate_python(json.loads(line.rstrip(b",\r\n")))))
                    else:
                        other_lines.append(line)
        except OSError as error:
            raise InputError(f"Can't read {path}: {error.strerror}.") from error
        rest = b"".join(other_lines)
        if not trace:
            # It is laid out in another way, as earlier releases did.
            return cls.loads(rest, source)
        stored = _SNAPSHOT.loads(
            rest, source, checksum=lambda body: sha256_of_pieces(_body(body["scenario_sha256"], body["changes"], trace))
        )
        return cls(stored.scenario_sha256, tuple(trace), stored.changes)


def _entry(call: _Call) -> Entry:
    arguments, result = canonical(call.arguments), canonical(call.result)
    return Entry(call.step, call.surface, call.tool, call.kind, call.code, arguments, result, call.shown)


def _body(
    scenario_sha256: str, changes: Sequence[Record], trace: Sequence[Entry], line_break: str = ""
) -> Iterator[str]:
    """The canonical JSON of a `_Stored`, save for the line breaks."""
    yield '{"changes":['
    for index, change in enumerate(changes):
        yield f"{',' if index else ''}{canonical(change)}"
    yield f'],"scenario_sha256":{canonical(scenario_sha256)},"trace":['
    for index, entry in enumerate(trace):
        fields = {name: canonical(getattr(entry, name)) for name in ("step", "surface", "tool", "kind", "code")}
        fields |= {"arguments": entry.arguments_json, "result": entry.result_json, "shown": canonical(entry.shown)}
        members = ",".join(f'"{name}":{fields[name]}' for name in sorted(fields))
        yield f"{',' if index else ''}{line_break}{{{members}}}"
    yield f"{line_break}]}}"
