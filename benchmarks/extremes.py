"""Figures for episodes on disk, and for the largest requests and episodes that the limits allow."""

import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import arc_crm
from arc_crm.world.durable import export
from benchmarks.in_process import core_tasks, hard_tasks, resident_mib
from benchmarks.served import SERVE, serving

SEARCH = "arccrm.notes.search"
VERIFY = """
import sys, pathlib
from arc_crm.containers.verifier import verify
verify(*map(pathlib.Path, sys.argv[1:]))
print(int(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0]) // 1024)
"""


def _note(task: arc_crm.Task, content: str) -> dict[str, object]:
    client_id = next(call.arguments["client_id"] for call in task.solution if call.tool == "arccrm.contacts.create")
    return {
        "entity_type": "client",
        "entity_id": client_id,
        "content": content,
        "reference_ids": [],
        "evidence_ids": [],
    }


def disk_memory() -> Iterator[str]:
    tasks = hard_tasks()[::4]
    for place in ("in memory", "on disk"):
        with (
            tempfile.TemporaryDirectory() as folder,
            serving(*SERVE, *(["--episodes", folder] if place == "on disk" else [])) as server,
        ):

            def add(count: int) -> float:
                for task in tasks * count:
                    episode = server.create(task.id)
                    for call in task.solution[:-1]:
                        # A task may script a failed call.
                        with suppress(RuntimeError):
                            server.play(episode, (call,))
                return resident_mib(server.pid)

            before, after = add(3), add(30)
        yield f"The server's memory for each live hard episode {place}: {(after - before) / (30 * len(tasks)):.2f} MiB"


def full_episode() -> Iterator[str]:
    """50 notes of 10,000 emoji, and then 40 searches that would return them all."""
    task = arc_crm.load_task("arc-crm-001")
    with arc_crm.Episode(task) as episode, tempfile.TemporaryDirectory() as name:
        for _ in range(50):
            episode.call("arccrm.notes.create", _note(task, "😀" * 10_000))
        for _ in range(40):
            episode.call(SEARCH, {"query": "😀", "limit": 50})
        episode.grade()
        key, snapshot = Path(name, "key.json"), Path(name, "snapshot.json")
        key.write_text(task.grader.dumps(), encoding="utf-8")
        with snapshot.open("w") as file:
            file.writelines(export(episode.world, "The world").pieces())
        verifier = int(subprocess.check_output([sys.executable, "-c", VERIFY, key, snapshot, name]))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    yield f"An episode at its limit: {peak} MiB to play, grade and export it, and {verifier} MiB to verify it"


def neighbours() -> Iterator[str]:
    """How long a call waits while another episode is sent the slowest requests that we know."""
    lists = {"query": [[]] * 250_000}
    rpc = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": SEARCH, "arguments": lists}}
    requests = {
        "40,000 combining marks": (f"/api/v1/tools/{SEARCH}", {"query": "a" + "\u0301" * 20_000 + "\u0316" * 20_000}),
        "1 MiB of lists": (f"/api/v1/tools/{SEARCH}", lists),
        "1 MiB of lists over MCP": ("/mcp", rpc),
        "a form's list of 100,000 ids": ("/app/arccrm/notes/create", b"reference_ids=" + b"a," * 100_000),
        "a form of 1 MiB of escapes": ("/app/arccrm/notes/create", b"content=" + b"%" * 1_000_000),
    }
    with serving() as server, ThreadPoolExecutor(1) as sender:
        for name, (path, body) in requests.items():
            noisy, quiet = (server.create(core_tasks()[0].id) for _ in range(2))
            content = body if isinstance(body, bytes) else json.dumps(body).encode()
            sent, waits = sender.submit(server.send, noisy + path, content), []
            while not (waits and sent.done()):
                start = time.perf_counter()
                server.send(f"{quiet}/api/v1/tools/desk.permissions.list", {})
                waits.append((time.perf_counter() - start) * 1000)
                time.sleep(0.005)
            yield f"A call beside {name}: {max(waits):.0f} ms at worst"


BENCHMARKS = (disk_memory, full_episode, neighbours)
