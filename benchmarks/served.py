"""Figures for the server of many episodes, which runs in a process of its own."""

import http.client
import json
import re
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import arc_crm
from benchmarks.in_process import ROUNDS, core_tasks, played, resident_mib

SERVE = ("-m", "arc_crm", "serve", "--port", "0", "--token", "benchmark")
EMPTY_APP = """
import sys
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route
from arc_crm.surfaces import serving

async def empty(request):
    await request.body()
    return JSONResponse({})

listener = serving.listen("127.0.0.1", 0)
print(serving.url_of(listener), file=sys.stderr, flush=True)
serving.serve(Starlette(routes=[Route("/{path:path}", empty, methods=["POST"])]), listener)
"""


class Server:
    """With one kept-alive connection for each thread."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.pid = process.pid
        self._address = re.findall(r"http://(\S+)", process.stderr.readline())[0]
        self._local = threading.local()

    def send(self, path: str, body: object = None, method: str = "POST") -> Any:
        if not hasattr(self._local, "connection"):
            self._local.connection = http.client.HTTPConnection(self._address)
        headers = {"Authorization": "Bearer benchmark"}
        if path.endswith("/mcp"):
            headers |= {"Content-Type": "application/json", "Accept": "application/json"}
        self._local.connection.request(
            method, path, body if isinstance(body, bytes) else json.dumps(body).encode(), headers
        )
        response = self._local.connection.getresponse()
        content = response.read()
        if response.status >= 300:
            raise RuntimeError(f"{path}: {response.status} {content!r}")
        return content

    def create(self, task_id: str) -> str:
        return "/episodes/" + json.loads(self.send("/episodes", {"task_id": task_id}))["id"]

    def play(self, episode: str, calls: tuple[arc_crm.Call, ...]) -> None:
        for call in calls:
            self.send(f"{episode}/api/v1/tools/{call.tool}", call.arguments)


@contextmanager
def serving(*arguments: str) -> Iterator[Server]:
    command = arguments or SERVE
    with subprocess.Popen([sys.executable, *command], stderr=subprocess.PIPE, text=True) as process:
        try:
            yield Server(process)
        finally:
            process.terminate()


def rest() -> Iterator[str]:
    """The reference calls against the same requests to an empty route, from eight clients."""
    tasks = core_tasks() * 20
    with serving() as ours, serving("-c", EMPTY_APP) as empty, ThreadPoolExecutor(8) as clients:

        def rates(server: Server, episodes: list[str]) -> tuple[float, float]:
            wall, cpu = time.perf_counter(), _cpu_seconds(server.pid)
            list(clients.map(server.play, episodes, [task.solution for task in tasks]))
            calls = sum(len(task.solution) for task in tasks)
            return calls / (time.perf_counter() - wall), calls / (_cpu_seconds(server.pid) - cpu)

        rounds = []
        for _ in range(ROUNDS):
            episodes = [ours.create(task.id) for task in tasks]
            rounds.append((*rates(ours, episodes), *rates(empty, episodes)))
            for episode in episodes:
                ours.send(episode, method="DELETE")
    rate, by_cpu, empty_rate, empty_by_cpu = map(median, zip(*rounds, strict=True))
    yield f"REST calls a second: {rate:.0f}, {rate / empty_rate:.2f} x an empty route's {empty_rate:.0f}"
    yield f"  for each second of the server's CPU: {by_cpu:.0f}, {by_cpu / empty_by_cpu:.2f} x {empty_by_cpu:.0f}"


def _cpu_seconds(pid: int) -> float:
    # The clock that clock_getcpuclockid(3) gives for another process.
    return time.clock_gettime((~pid << 3) | 2)


def stall() -> Iterator[str]:
    with serving() as server, ThreadPoolExecutor(4) as creators:
        episode, waits = server.create("arc-crm-001"), []
        making = [creators.submit(server.create, f"bounded-quote-hard-{seed}") for seed in range(30)]
        while not all(each.done() for each in making):
            start = time.perf_counter()
            server.send(f"{episode}/api/v1/tools/desk.permissions.list", {})
            waits.append((time.perf_counter() - start) * 1000)
            time.sleep(0.005)
    yield f"A call while hard tasks are generated: {median(waits):.1f} ms, and {max(waits):.0f} ms at worst"


def load() -> Iterator[str]:
    tasks = core_tasks()
    expected = {task.id: played(task).grade().to_dict() for task in tasks}
    chosen = [tasks[number % 6] for number in range(2000)]
    with serving() as server, ThreadPoolExecutor(64) as clients:
        start, episodes = time.perf_counter(), list(clients.map(server.create, [task.id for task in chosen]))
        # Every episode takes a step before any takes its next, so all of them are live throughout.
        for step in range(max(len(task.solution) for task in tasks)):
            list(clients.map(server.play, episodes, [task.solution[step : step + 1] for task in chosen]))
        verdicts = list(clients.map(lambda episode: json.loads(server.send(f"{episode}/grade")), episodes))
        if verdicts != [expected[task.id] for task in chosen]:
            raise RuntimeError("A served verdict differs from the in-process one")
        elapsed = time.perf_counter() - start
        yield f"2,000 episodes, 64 clients: equal verdicts, {elapsed:.0f} s, {resident_mib(server.pid):.0f} MiB"


def churn() -> Iterator[str]:
    tasks = core_tasks()
    with serving() as server, ThreadPoolExecutor(8) as clients:

        def cycle(number: int) -> None:
            task = tasks[number % 6]
            episode = server.create(task.id)
            server.play(episode, task.solution if number % 25 == 0 else task.solution[:1])
            server.send(episode, method="DELETE")

        sizes = []
        for _ in range(5):
            list(clients.map(cycle, range(10_000)))
            sizes.append(f"{resident_mib(server.pid):.0f}")
    yield f"The server's MiB after each 10,000 of 50,000 episodes made and deleted: {', '.join(sizes)}"


def _counted_and_resident(server: Server) -> tuple[float, float]:
    return json.loads(server.send("/episodes", b"", "GET"))["memory_mib"], resident_mib(server.pid)


def _live_memory(task_ids: list[str], *options: str, extra: tuple[arc_crm.Call, ...] = ()) -> str:
    """What the server counts for each of these episodes, against what it takes. The first third only warm it up."""
    solution, warm = cache(lambda task_id: arc_crm.load_task(task_id).solution), len(task_ids) // 3
    with serving(*SERVE, *options) as server:
        for number, task_id in enumerate(task_ids):
            if number == warm:
                before = _counted_and_resident(server)
            episode = server.create(task_id)
            for call in (*extra, *solution(task_id)):
                # A hard task's scripted faults fail some of its reference calls.
                with suppress(RuntimeError):
                    server.play(episode, (call,))
        after = _counted_and_resident(server)
    counted, resident = ((late - early) / (len(task_ids) - warm) for early, late in zip(before, after, strict=True))
    return f"{counted:.2f} MiB counted and {resident:.2f} resident; {after[0]:.0f} and {after[1]:.0f} in all"


def accounting() -> Iterator[str]:
    """The memory that `--max-memory` counts, for episodes that have played their reference calls."""
    for tier, count in (("standard", 120), ("hard", 60), ("easy", 140), ("medium", 70), ("par", 15)):
        suite = "train" if tier in ("standard", "hard") else "assignments-train"
        kinds = [each.removesuffix("1000") for each in arc_crm.list_tasks(suite, tier=tier, count=7)]
        distinct = [f"{kinds[number % 7]}{1000 + number}" for number in range(count)]
        yield f"{tier}, a seed each: {_live_memory(distinct)}"
        with TemporaryDirectory() as folder:
            yield f"  on disk: {_live_memory(distinct, '--episodes', folder)}"
        yield f"  one task: {_live_memory(distinct[:1] * 150)}"
    yield f"par, a seed's seven jobs: {_live_memory(arc_crm.list_tasks('assignments-train', tier='par', count=42))}"
    searches = (arc_crm.Call("arccrm.clients.search", {"limit": 50}),) * 300
    yield f"hard, after 300 searches: {_live_memory(['bounded-quote-hard-1000'] * 15, extra=searches)}"


BENCHMARKS = (rest, stall, load, churn, accounting)
