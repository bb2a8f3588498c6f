"""A user's own program as the agent."""

import atexit
import os
import shlex
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from arc_crm.agents.connection import Connection
from arc_crm.agents.own_agents import OUTAGE_STATUS, settle_failure
from arc_crm.agents.transcript import Transcript
from arc_crm.agents.usage import read_usage
from arc_crm.client import tool
from arc_crm.errors import InputError
from arc_crm.hosting.calls_file import read_json_items
from arc_crm.stored import read_bytes

_KEPT_BYTES = 100_000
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


def run_command(command: str, seconds: float, connection: Connection, transcript: Transcript) -> None:
    """Runs the command in a shell, until it exits or its time is up."""
    if not hasattr(os, "killpg"):
        raise InputError("--agent-command needs a POSIX shell and process groups. Use Linux, macOS or WSL.")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "brief.md").write_text(connection.brief, encoding="utf-8")
        (folder / "tool").write_text(
            f'#!/bin/sh\nexec {shlex.join([sys.executable, "-I", "-S", tool.__file__])} "$@"\n'
        )
        (folder / "tool").chmod(0o755)
        environment = {name: value for name, value in os.environ.items() if name != "ARC_SECRET"} | {
            "ARC_URL": connection.url,
            "ARC_BRIEF": connection.brief,
            "ARC_BRIEF_FILE": str(folder / "brief.md"),
            "ARC_USAGE_FILE": str(folder / "usage.jsonl"),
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
                status = process.wait(seconds)
            except subprocess.TimeoutExpired:
                status, transcript.end = 0, "time"
            finally:
                _kill_group(process.pid)
                _running.discard(process.pid)
                process.wait()
            size = output.seek(0, os.SEEK_END)
            output.seek(max(0, size - _KEPT_BYTES))
            transcript.output = output.read().decode(errors="replace")
        _read_usage_file(folder / "usage.jsonl", transcript)
    if status:
        last_line = transcript.output.strip().rpartition("\n")[2][:300]
        words = f"The agent's command exited with {status}: {last_line}"
        if status in _CANNOT_RUN and not connection._has_called:
            raise InputError(words)
        settle_failure(words, status == OUTAGE_STATUS, connection, transcript)


def _read_usage_file(path: Path, transcript: Transcript) -> None:
    """Adds the usage that the command reported to the transcript.

    A file that can't be read costs the episode its usage, and never its verdict.
    """
    if not path.is_file():
        return
    try:
        reports = read_json_items(read_bytes(path), "ARC_USAGE_FILE")
        transcript.usage += [read_usage(report) for report in reports]
    except InputError as error:
        transcript.detail = f"Its usage was not counted. {error}"
