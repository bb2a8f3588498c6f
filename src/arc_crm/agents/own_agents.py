"""Running a user's own command or function as the agent, and deciding whose fault its failure is."""

import asyncio
import atexit
import inspect
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from arc_crm.agents.connection import OUTAGE_STATUS, Connection
from arc_crm.agents.meter import Meter
from arc_crm.agents.transcript import Transcript
from arc_crm.agents.usage import Usage, beyond, read_usage, total
from arc_crm.client import tool
from arc_crm.core.canonical import printable
from arc_crm.core.errors import EpisodeError, InputError
from arc_crm.core.redaction import redact, redact_setting
from arc_crm.core.stored import read_bytes
from arc_crm.hosting.calls_file import read_json_items

OUR_SECRETS = ("ARC_SECRET", "ARC_TOKEN")
"""The variables that lead to the tasks' keys and verdicts, and that no agent inherits."""
_KEPT_CHARACTERS = 100_000
_SECONDS_BETWEEN_LOOKS = 0.05
_CANNOT_RUN = (126, 127)
_running: set[int] = set()

_LAUNCHER = """
exec 3<&0
( (read -r _ <&3; rm -rf -- "$2"; kill -s KILL 0) & )
exec /bin/sh -c "$1" <"$ARC_BRIEF_FILE" 3<&-
"""
"""Runs a command beside a watcher of our pipe. However we die, the pipe closes, and the command's group ends."""


def _kill_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


@atexit.register
def _kill_running() -> None:
    """Ends the commands that are still running. Each has a process group of its own, which Ctrl-C doesn't reach."""
    for leader in list(_running):
        _kill_group(leader)


def run_command(command: str, seconds: float, connection: Connection, meter: Meter) -> None:
    """Runs the command in a shell, until it exits, its time is up or the run's money is spent."""
    if not hasattr(os, "killpg"):
        raise InputError("--agent-command needs a POSIX shell and process groups. Use Linux, macOS or WSL.")
    redact_setting(command)
    transcript = meter.transcript
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        usage = _UsageFile(folder / "usage.jsonl", meter)
        (folder / "brief.md").write_text(connection.brief, encoding="utf-8")
        (folder / "tool").write_text(
            f'#!/bin/sh\nexec {shlex.join([sys.executable, "-I", "-S", tool.__file__])} "$@"\n'
        )
        (folder / "tool").chmod(0o755)
        environment = {name: value for name, value in os.environ.items() if name not in OUR_SECRETS} | {
            "ARC_URL": connection.url,
            "ARC_EPISODE": connection.name,
            "ARC_BRIEF": connection.brief,
            "ARC_BRIEF_FILE": str(folder / "brief.md"),
            "ARC_USAGE_FILE": str(usage.path),
            "PATH": os.pathsep.join([name, *os.get_exec_path()]),
        }
        launch = ["/bin/sh", "-c", _LAUNCHER, "sh", command, name]
        with (
            (folder / "output").open("w+b") as output,
            subprocess.Popen(
                launch, stdin=subprocess.PIPE, stdout=output, stderr=output, env=environment, start_new_session=True
            ) as process,
        ):
            _running.add(process.pid)
            try:
                status = _watch(process, seconds, connection, usage)
            finally:
                _kill_group(process.pid)
                _running.discard(process.pid)
                process.wait()
                usage.count_new(is_finished=True)
                # More is read than is kept, so that the cut goes through no secret.
                output.seek(max(0, output.seek(0, os.SEEK_END) - 2 * _KEPT_CHARACTERS))
                transcript.output = redact(output.read().decode(errors="replace"))[-_KEPT_CHARACTERS:]
    if status:
        last_line = transcript.output.strip().rpartition("\n")[2][:300]
        words = f"The agent's command exited with {status}: {last_line}"
        if status in _CANNOT_RUN and not connection.has_called:
            raise InputError(words)
        _settle_failure(words, status == OUTAGE_STATUS, connection, transcript)


class _UsageFile:
    """The file in which a command reports its usage. What can't be read costs no verdict, only a known cost."""

    def __init__(self, path: Path, meter: Meter) -> None:
        self.path = path
        self.meter = meter
        self._seen = (0, 0)
        """The file's size and time of change, at the last look."""
        self._counted: list[object] = []
        self._is_rewritten = False

    def count_new(self, *, is_finished: bool = False) -> bool:
        """Counts what has been reported since the last look. Gives whether there was anything."""
        if not self.path.is_file():
            return False
        status = self.path.stat()
        if (status.st_size, status.st_mtime_ns) == self._seen and not is_finished:
            return False
        self._seen, content = (status.st_size, status.st_mtime_ns), read_bytes(self.path)
        try:
            reports = read_json_items(content, "ARC_USAGE_FILE")
        except InputError as error:
            # Until the command has ended, it may be in the middle of a line.
            if is_finished:
                self._count_unreadable(error)
            reports = list(_whole_lines(content))
        self._is_rewritten |= reports[: len(self._counted)] != self._counted[: len(reports)]
        new = reports if self._is_rewritten else reports[len(self._counted) :]
        usages = []
        for report in new:
            try:
                usages.append(read_usage(report))
            except InputError as error:
                self._count_unreadable(error)
        if self._is_rewritten:
            # The command keeps a running total in the file.
            usages = [growth] if (growth := beyond(total(usages), self.meter.used)).tokens or growth.cost else []
        else:
            self._counted += new
        for usage in usages:
            self.meter.count(usage)
        return bool(usages)

    def _count_unreadable(self, error: InputError) -> None:
        self.meter.transcript.detail = f"Some of its usage was not counted. {error}"
        self.meter.count(Usage())


def _whole_lines(content: bytes) -> Iterator[object]:
    """The reports on those lines of a broken file that can be read, since they were paid for too."""
    for line in content.splitlines():
        with suppress(InputError):
            yield from (report for report in read_json_items(line, "") if isinstance(report, dict))


def _watch(process: "subprocess.Popen[bytes]", seconds: float, connection: Connection, usage: _UsageFile) -> int:
    """Waits for the command, and counts its usage as it comes. Gives its status, or 0 if its time ran out."""
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        with suppress(subprocess.TimeoutExpired):
            return process.wait(min(left, _SECONDS_BETWEEN_LOOKS))
        if usage.count_new() and not connection.done:
            usage.meter.between_own_turns()
    if not connection.done:
        usage.meter.transcript.end = "time"
    return 0


def run_function(function: Callable[[Connection], object], name: str, connection: Connection, meter: Meter) -> None:
    """Calls a user's function, plain or async, with the connection. `name` is for a message."""
    transcript = meter.transcript
    connection.report_to(meter)
    try:
        if inspect.iscoroutine(returned := function(connection)):
            asyncio.run(returned)
    except (Exception, SystemExit, BaseExceptionGroup) as error:
        status = error.code if isinstance(error, SystemExit) else 1
        if status and transcript.end != "cost":
            transcript.output = traceback.format_exc().encode(errors="backslashreplace").decode()
            words = str(error) if isinstance(error, EpisodeError) else f"{name} raised {error!r}"
            is_outage = isinstance(error, EpisodeError) or status == OUTAGE_STATUS
            _settle_failure(words, is_outage, connection, transcript)


def _settle_failure(words: str, is_outage: bool, connection: Connection, transcript: Transcript) -> None:
    """Decides whether an episode whose agent failed is an error, or is graded as it stands.

    Raises EpisodeError if the episode isn't over, and the agent never got started or declared an outage. Otherwise the
    episode is graded: an agent that gives up by raising must not drop out of its own rate.
    """
    if not connection.done:
        if is_outage or not connection.has_called:
            raise EpisodeError(words)
        transcript.end = "crashed"
    transcript.detail = printable(redact(words)[:2000])
