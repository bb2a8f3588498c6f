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
from arc_crm.agents.transcript import Transcript
from arc_crm.client import tool
from arc_crm.errors import EpisodeError, InputError

_KEPT_BYTES = 100_000
_CANNOT_RUN = (126, 127)
_running: set[int] = set()


def _kill_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


@atexit.register
def _kill_running() -> None:
    """Each has a process group of its own, which Ctrl-C doesn't reach."""
    for leader in list(_running):
        _kill_group(leader)


def run_command(command: str, seconds: float, connection: Connection, transcript: Transcript) -> None:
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
            "PATH": os.pathsep.join([name, *os.get_exec_path()]),
        }
        with (folder / "brief.md").open("rb") as brief, (folder / "output").open("w+b") as output:
            process = subprocess.Popen(
                command, shell=True, stdin=brief, stdout=output, stderr=output, env=environment, start_new_session=True
            )
            _running.add(process.pid)
            try:
                status = process.wait(seconds)
            except subprocess.TimeoutExpired:
                status, transcript.end = 0, "time"
            finally:
                _kill_group(process.pid)
                _running.discard(process.pid)
                process.wait()
            output.seek(max(0, output.seek(0, os.SEEK_END) - _KEPT_BYTES))
            transcript.output = output.read().decode(errors="replace")
    last_line = transcript.output.strip().rpartition("\n")[2][:300]
    if status and not connection.done:
        kind = InputError if status in _CANNOT_RUN else EpisodeError
        raise kind(f"The agent's command exited with {status}: {last_line}")
