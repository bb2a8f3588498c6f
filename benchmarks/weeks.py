"""Figures for weeks."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean, median

import arc_crm
from arc_crm.tasks.task import play

_UNSEEN = 500
"""The first of the seeds that the apprentice is tried on."""


def generating_weeks() -> Iterator[str]:
    arc_crm.load_task("first-week-easy-0")
    for tier, count in (("easy", 100), ("medium", 10), ("par", 7)):
        times = []
        for seed in range(2000, 2000 + count):
            start = time.process_time()
            arc_crm.load_task(f"first-week-{tier}-{seed}")
            times.append(1000 * (time.process_time() - start))
        yield f"Generating a week at {tier}: {median(times):.0f} ms, and {max(times):.0f} ms at most"


def apprentice() -> Iterator[str]:
    verdicts: dict[str, list[arc_crm.Verdict]] = {tier: [] for tier in ("easy", "medium", "open", "par", "tight")}
    for number in range(100):
        for tier in verdicts if number < 30 else ["par"]:
            task = arc_crm.load_task(f"first-week-{tier}-{_UNSEEN + number}")
            verdicts[tier].append(task.grader.grade(play(task.blueprint, task.apprentice_calls())))
    for tier, found in verdicts.items():
        signed = [case for verdict in found for case in verdict.cases if case.signed_off]
        nets = [verdict.net or 0 for verdict in found]
        by_shift = ", ".join(
            f"{fmean(shift):.2f}" for shift in zip(*(each.net_by_shift for each in found), strict=True)
        )
        yield (
            f"The apprentice in {len(found)} weeks at {tier}: {sum(not case.right for case in signed)} wrong of "
            f"{len(signed):,} signed off; net {fmean(nets):.2f}, at least {min(nets):.2f}; by shift {by_shift}"
        )


def reporting_weeks() -> Iterator[str]:
    command = [sys.executable, "-m", "arc_crm"]
    with tempfile.TemporaryDirectory() as name:
        runs, page = [Path(name, agent) for agent in ("apprentice", "careful", "oracle")], Path(name, "report.html")
        for run in runs:
            subprocess.run(
                [*command, "run", "--suite", "official", "--agent", run.name, "--out", run],
                check=True,
                capture_output=True,
            )
        start = time.monotonic()
        subprocess.run([*command, "report", *runs, "--out", page], check=True, capture_output=True)
        seconds = time.monotonic() - start
        yield f"A report on three runs of official: {seconds:.0f} s, and {page.stat().st_size / 1e6:.1f} MB"


BENCHMARKS = (generating_weeks, apprentice, reporting_weeks)
