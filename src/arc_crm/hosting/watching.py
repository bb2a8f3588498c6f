"""Telling a person what an episode is doing while it runs."""

import select
import sys
import time

from arc_crm.core.canonical import excerpt, printable
from arc_crm.core.redaction import redact
from arc_crm.world.result import Result
from arc_crm.world.world import World

_LONGEST_PART = 120
FIRST_REPORT_SECONDS, _MOST_SECONDS_BETWEEN_REPORTS = 10, 60


def call_line(label: str, tool: object, arguments: object, result: Result) -> str:
    """One line for a call, with the start of its arguments and of its result."""
    if isinstance(arguments, bytes):
        arguments = arguments.decode(errors="replace")
    outcome = f"{result.error.code}: {result.error.message}" if result.error else result.data
    parts = (tool, arguments or {}, outcome)
    name, sent, got = (_short(part) for part in parts)
    return f"{label}: {name} {sent} -> {got}"


def _short(value: object) -> str:
    # Far more is redacted than is kept, so that the cut goes through no secret.
    text = redact(value[: 4 * _LONGEST_PART] if isinstance(value, str) else excerpt(value, 4 * _LONGEST_PART))
    return printable(" ".join(text.split())[:_LONGEST_PART]) + ("…" if len(text) > _LONGEST_PART else "")


def print_line(line: str) -> None:
    """Prints a line on standard error in one piece, since several episodes may be printing."""
    sys.stderr.write(f"{line}\n")
    sys.stderr.flush()


def print_line_if_read(line: str) -> None:
    """Like `print_line`, but drops the line if nobody is reading. A server must not wait for its log."""
    if select.select([], [2], [], 0)[1]:
        print_line(line)


class Heartbeat:
    """A watcher that says now and then how far a long episode has got. A short one passes in silence."""

    def __init__(self, label: str, world: World) -> None:
        self._label, self._world, self._calls = label, world, 0
        self._wait = FIRST_REPORT_SECONDS
        self._due = time.monotonic() + self._wait

    def __call__(self, tool: object, arguments: object, result: Result) -> None:
        self._calls += 1
        if time.monotonic() >= self._due:
            self._wait = min(2 * self._wait, _MOST_SECONDS_BETWEEN_REPORTS)
            self._due, shifts = time.monotonic() + self._wait, self._world.blueprint.scenario.shifts
            shift = f"shift {self._world.present.shift} of {shifts}, " if shifts > 1 else ""
            reads = "" if result.reads_left is None else f", {result.reads_left:,} reads left"
            print_line(f"{self._label}: {shift}{self._calls:,} calls so far{reads}")
