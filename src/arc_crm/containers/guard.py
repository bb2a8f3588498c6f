"""Checks a container from inside, and then runs its command. It fails closed. Standard library only.

guard.py FOLDER DIGEST                  at build: the payload is the one that was frozen
guard.py FOLDER DIGEST COMMAND...       at start: so are the user, the limits and the private paths
"""

import hashlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

SUMS = "SHA256SUMS"


def payload_faults(folder: Path, digest: str) -> Iterator[str]:
    """Each way in which the folder differs from the payload whose `SHA256SUMS` has this digest."""
    sums = (folder / SUMS).read_bytes()
    if hashlib.sha256(sums).hexdigest() != digest:
        yield f"{folder} holds another task's files"
    listed = {name: expected for expected, name in (line.split("  ", 1) for line in sums.decode().splitlines())}
    for name, expected in listed.items():
        if hashlib.sha256((folder / name).read_bytes()).hexdigest() != expected:
            yield f"{folder / name} is not the file that was frozen"
    for path in folder.rglob("*"):
        if path.is_file() and path.relative_to(folder).as_posix() not in (SUMS, *listed):
            yield f"{path} was not frozen"


def _limit(cgroup: Path, *names: str) -> list[float]:
    """The numbers in the first of these cgroup files that exists: v2's, then v1's. No limit reads as infinity."""
    for name in names:
        if (cgroup / name).exists():
            words = (cgroup / name).read_text().split()
            return [float("inf") if word in ("max", "-1") else float(word) for word in words]
    return [float("inf")]


def limit_faults(cgroup: Path, cpus: float, mebibytes: float, pids: float) -> Iterator[str]:
    """Each limit of the cgroup that is looser than the one declared."""
    quota, *period = _limit(cgroup, "cpu.max", "cpu/cpu.cfs_quota_us")
    if not period:
        # Version 2 has the period beside the quota, and version 1 has it in a file of its own.
        period = _limit(cgroup, "cpu/cpu.cfs_period_us")
    found = {
        # A period is a second at most. A missing one reads as infinity, which would make any quota look small.
        "CPUs": (quota / min(period[0], 10**6), cpus),
        "MiB of memory": (_limit(cgroup, "memory.max", "memory/memory.limit_in_bytes")[0] / 2**20, mebibytes),
        "processes": (_limit(cgroup, "pids.max", "pids/pids.max")[0], pids),
    }
    for noun, (actual, declared) in found.items():
        if actual > declared:
            yield f"it may use {actual:g} {noun}, and {declared:g} were declared"


def runtime_faults() -> Iterator[str]:
    """Each way in which the running container breaks what `ARC_UID`, `ARC_LIMITS` and `ARC_PRIVATE` declare."""
    if os.getuid() != int(os.environ["ARC_UID"]):
        yield f"it runs as UID {os.getuid()}, not {os.environ['ARC_UID']}"
    yield from limit_faults(Path("/sys/fs/cgroup"), *map(float, os.environ["ARC_LIMITS"].split()))
    for path in os.environ["ARC_PRIVATE"].split():
        if os.path.lexists(path):
            yield f"the private path {path} exists"


def main(folder: str, digest: str, *command: str) -> None:
    try:
        faults = list(payload_faults(Path(folder), digest))
        if command:
            faults += runtime_faults()
    except (OSError, KeyError, ValueError) as error:
        faults = [f"it can't be checked: {error!r}"]
    if faults:
        sys.exit(f"arc-crm guard: this container must not run, since {'; '.join(faults)}.")
    if command:
        # The health check of the agent's container waits for this file.
        Path("/tmp/guarded").touch()
        os.execvp(command[0], command)


if __name__ == "__main__":
    main(*sys.argv[1:])
