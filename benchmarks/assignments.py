"""Figures for assignments."""

import gc
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from statistics import median

import arc_crm
from arc_crm.assignments.company import Company
from arc_crm.assignments.jobs import THE_SEVEN
from arc_crm.assignments.task import JOBS
from arc_crm.assignments.tiers import LARGE
from arc_crm.hosting.folder import save_episode
from arc_crm.world.blueprint import Blueprint
from arc_crm.world.world import World
from benchmarks.in_process import played, resident_mib, seconds

OPEN = "renewal-book-open-100"
_GROUP = 16


def generating_assignments() -> Iterator[str]:
    arc_crm.load_task("renewal-book-easy-0")
    for tier, count in (("easy", 30), ("medium", 4), ("open", 1)):
        times = []
        # Each has a seed of its own, so that no company is shared.
        for seed, job in enumerate([*JOBS] * count, start=2000):
            start = time.process_time()
            arc_crm.load_task(f"{job}-{tier}-{seed}")
            times.append(1000 * (time.process_time() - start))
        yield f"Generating an assignment at {tier}: {median(times):.0f} ms, and {max(times):.0f} ms at most"


def open_episodes() -> Iterator[str]:
    task = arc_crm.load_task(OPEN)
    start = seconds(lambda live=[]: live.append(arc_crm.Episode(task)), 200)
    played(task).close()
    gc.collect()
    before = resident_mib()
    live = [played(task, slice(-1)) for _ in range(100)]
    held = (resident_mib() - before) / len(live)
    yield f"Another open episode: starts in {1000 * start:.2f} ms, and holds {held:.2f} MiB after the reader's calls"
    with tempfile.TemporaryDirectory() as folder:
        save_episode(live[0], Path(folder))
        yield f"A saved open episode: {sum(path.stat().st_size for path in Path(folder).iterdir()) / 1e6:.2f} MB"


def searches() -> Iterator[str]:
    def times_at(scale: int) -> tuple[int, list[float]]:
        size = replace(LARGE, clients=LARGE.clients * scale)
        seed, template = Company("0", size, "train", THE_SEVEN).records.start, arc_crm.load_task(OPEN).blueprint
        client, times = seed.rows["clients"][0], []
        blueprint = Blueprint(template.domain, replace(template.scenario, seed=seed), {})
        filters = {
            "query": "renew",
            "client_id": client["client_id"],
            "since": seed.rows["posts"][200]["posted_at"][:10],
        }
        for tool in (each for each in blueprint.tools if each.name.endswith(".search")):
            for name in filters.keys() & tool.arguments.schema["properties"].keys():
                world = World(blueprint)
                times.append(1000 * seconds(lambda: world.call(tool.name, {name: filters[name]}, "python"), 20))  # noqa: B023
        return sum(map(len, seed.rows.values())), times

    (few, small), (many, large) = times_at(1), times_at(10)
    yield f"A search of {few:,} records: {median(small):.2f} ms, and {max(small):.1f} ms for the slowest kind"
    usual, slowest = median(large) / median(small), max(large) / max(small)
    yield f"At {many / few:.1f} x the records: {usual:.1f} x, and {slowest:.1f} x"


def rollouts() -> Iterator[str]:
    arc_crm.load_task("renewal-book-easy-0")
    for tier, groups in (("easy", 70), ("medium", 14), ("par", 7)):
        start = time.process_time()
        for seed, job in zip(range(3000, 3000 + groups), cycle(JOBS), strict=False):
            task = arc_crm.load_task(f"{job}-{tier}-{seed}")
            for _ in range(_GROUP):
                with arc_crm.Episode(task) as episode:
                    chat = arc_crm.Chat(episode)
                    for call in task.solution:
                        chat.step({"tool_calls": [{"name": call.tool, "arguments": call.arguments}]})
                    assert episode.grade().shaped_reward == 1
        rate = groups * _GROUP / (time.process_time() - start)
        yield f"Rollouts at {tier}, in groups of {_GROUP} on fresh tasks, generation included: {rate:.0f} a second"


BENCHMARKS = (generating_assignments, rollouts, open_episodes, searches)
