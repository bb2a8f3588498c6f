"""Figures for the Python API. Each is a median of rounds that take turns with what they are compared to."""

import gc
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import median

import arc_crm
from arc_crm.workflows.built_in import WORKFLOWS
from arc_crm.workflows.task import WorkflowTask
from benchmarks import yardstick

ROUNDS = 9


def resident_mib(process: int | str = "self") -> float:
    status = Path(f"/proc/{process}/status").read_text()
    return int(status.partition("VmRSS:")[2].split()[0]) / 1024


def core_tasks() -> list[arc_crm.Task]:
    return [arc_crm.load_task(each) for each in arc_crm.list_tasks("core")]


def hard_tasks() -> list[arc_crm.Task]:
    return [arc_crm.load_task(f"{name}-hard-{seed}") for name in WORKFLOWS for seed in (100, 101)]


def played(task: arc_crm.Task, calls: slice = slice(None)) -> arc_crm.Episode:
    episode = arc_crm.Episode(task)
    for call in task.solution[calls]:
        episode.call(call.tool, call.arguments)
    return episode


def play_all(tasks: Sequence[arc_crm.Task]) -> None:
    for task in tasks:
        with played(task) as episode:
            if not episode.grade().strict_pass:
                raise RuntimeError(f"{task.id} didn't pass")


def seconds(work: Callable[[], object], times: int) -> float:
    work()
    start = time.process_time()
    for _ in range(times):
        work()
    return (time.process_time() - start) / times


def episodes() -> Iterator[str]:
    core, hard = core_tasks(), hard_tasks()
    rounds = [
        (yardstick.episodes_per_second(100), seconds(lambda: play_all(core), 30), seconds(lambda: play_all(hard), 3))
        for _ in range(ROUNDS)
    ]
    stick, core_time, hard_time = map(median, zip(*rounds, strict=True))
    core_calls, hard_calls = (sum(len(task.solution) for task in tasks) for tasks in (core, hard))
    yield f"Core episodes a second: {6 / core_time:.0f}, {6 / core_time / stick:.2f} x the yardstick's {stick:.0f}"
    core_rate, hard_rate = core_calls / core_time, hard_calls / hard_time
    yield f"Hard calls a second: {hard_rate:.0f}, {hard_rate / core_rate:.2f} x the core's {core_rate:.0f}"


def rows() -> Iterator[str]:
    def sized(clients: int) -> list[arc_crm.Task]:
        drafts = {name: each.generate("standard", "1", clients) for name, each in list(WORKFLOWS.items())[:6]}
        return [WorkflowTask(name, name, "standard", (), draft) for name, draft in drafts.items()]

    def measure(tasks: list[arc_crm.Task]) -> tuple[float, ...]:
        ended = [played(task) for task in tasks]
        client = {"client_id": tasks[0].blueprint.scenario.seed.rows["clients"][0]["client_id"]}
        with arc_crm.Episode(tasks[0]) as episode:
            get = seconds(lambda: episode.call("arccrm.clients.get", client), 1500)
        return seconds(lambda: [each.grade() for each in ended], 40), get, seconds(lambda: play_all(tasks), 15)

    small, large = sized(11), sized(240)
    counts = [
        sum(len(rows) for task in tasks for rows in task.blueprint.scenario.seed.rows.values())
        for tasks in (small, large)
    ]
    ratios = [[b / a for a, b in zip(measure(small), measure(large), strict=True)] for _ in range(ROUNDS)]
    grading, get, episode = map(median, zip(*ratios, strict=True))
    scale = counts[1] / counts[0]
    yield f"{scale:.1f} x the rows: grading {grading:.2f} x, a get {get:.2f} x, an episode {episode:.2f} x"


def _memory(tier: str, tasks: list[arc_crm.Task], count: int) -> Iterator[str]:
    play_all(tasks)
    gc.collect()
    before = resident_mib()
    live = [played(tasks[number % len(tasks)], slice(-1)) for number in range(count)]
    yield f"Memory for each live {tier} episode, at its last call: {(resident_mib() - before) / len(live):.2f} MiB"


def core_memory() -> Iterator[str]:
    return _memory("core", core_tasks(), 1200)


def hard_memory() -> Iterator[str]:
    return _memory("hard", hard_tasks(), 720)


def generation() -> Iterator[str]:
    times = [seconds(lambda name=name: arc_crm.load_task(f"{name}-hard-100"), 5) * 1000 for name in WORKFLOWS]
    yield f"Generating a hard task: {median(times):.0f} ms, and {max(times):.0f} ms for the slowest workflow"


def _wall_time(*arguments: str) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "arc_crm", *arguments], check=True, capture_output=True)
    return time.perf_counter() - start


def workers() -> Iterator[str]:
    for command in (("run", "--agent", "oracle", "--count", "720"), ("qualify", "--count", "48")):
        one, two = (_wall_time(*command, "--suite", "train", "--workers", count) for count in "12")
        yield f"Two workers against one, for {command[0]}: {one / two:.2f} x ({one:.1f} s and {two:.1f} s)"


BENCHMARKS = (episodes, rows, core_memory, hard_memory, generation, workers)
