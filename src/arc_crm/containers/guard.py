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
    """From the first file that exists: cgroup v2's, then v1's. No limit reads as infinity."""
    words = next(((cgroup / name).read_text().split() for name in names if (cgroup / name).exists()), ["max"])
    return [float("inf") if word in ("max", "-1") else float(word) for word in words]


def limit_faults(cgroup: Path, cpus: float, mebibytes: float, pids: float) -> Iterator[str]:
    quota, *period = _limit(cgroup, "cpu.max", "cpu/cpu.cfs_quota_us")
    found = {
        "CPUs": (quota / min((period or _limit(cgroup, "cpu/cpu.cfs_period_us"))[0], 10**6), cpus),
        "MiB of memory": (_limit(cgroup, "memory.max", "memory/memory.limit_in_bytes")[0] / 2**20, mebibytes),
        "processes": (_limit(cgroup, "pids.max", "pids/pids.max")[0], pids),
    }
    for noun, (actual, declared) in found.items():
        if actual > declared:
            yield f"it may use {actual:g} {noun}, and {declared:g} were declared"


def runtime_faults() -> Iterator[str]:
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
        Path("/tmp/guarded").touch()
        os.execvp(command[0], command)


if __name__ == "__main__":
    main(*sys.argv[1:])
