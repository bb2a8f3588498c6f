"""Retakes the pictures in docs/images, with the Chromium that is on the PATH."""

import itertools
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

from playwright.sync_api import Page, sync_playwright

import arc_crm
from arc_crm.core.dice import Dice
from arc_crm.hosting.local import LocalServer

IMAGES = Path(__file__).parent.parent / "docs/images"
REPORTED = arc_crm.list_tasks("official")[:10]
_attempts = itertools.count()


@cache
def _tasks_by_brief() -> dict[str, arc_crm.Task]:
    return {task.brief: task for task in map(arc_crm.load_task, REPORTED)}


def _play(crm, slip_rate: float, tokens_a_call: int) -> None:
    """Plays the reference solution, and leaves out some of its calls at random: fewer in each shift."""
    dice = Dice(f"screenshots/{next(_attempts)}")
    for call in _tasks_by_brief()[crm.brief].solution:
        if call.tool == "hubbench.submit_answer":
            slip_rate *= 0.7
        elif dice.chance(slip_rate):
            continue
        crm.call(call.tool, call.arguments)
        crm.report_usage(input_tokens=tokens_a_call, output_tokens=tokens_a_call // 100)


def thorough(crm) -> None:
    _play(crm, 0.06, 9000)


def hasty(crm) -> None:
    _play(crm, 0.15, 4000)


def careless(crm) -> None:
    _play(crm, 0.3, 1500)


def _shoot(page: Page, url: str, name: str, width: int, height: int) -> None:
    page.set_viewport_size({"width": width, "height": height})
    page.goto(url)
    page.screenshot(path=IMAGES / name)


def _shoot_record(page: Page, task: arc_crm.Task, path: str, name: str, height: int) -> None:
    with arc_crm.Episode(task) as episode, LocalServer(("web",)).hosting(episode.world) as url:
        _shoot(page, url + path, name, 1100, height)


def _shoot_report(page: Page, folder: Path) -> None:
    command = [sys.executable, "-m", "arc_crm"]
    runs = [folder / agent.__name__ for agent in (thorough, hasty, careless)]
    for run in runs:
        options = ["--agent", f"scripts.screenshots:{run.name}", "-n", "1", "--price", "2,0.2,10"]
        subprocess.run([*command, "run", *REPORTED, *options, "--out", run], check=True, capture_output=True)
    subprocess.run([*command, "report", *runs, "--out", folder / "report.html"], check=True, capture_output=True)
    _shoot(page, (folder / "report.html").as_uri(), "report.png", 1280, 1500)


def _shows_off_mail(thread: dict[str, Any]) -> bool:
    """Whether a thread is about a renewal, fits the picture, and has somebody in copy and a quotation."""
    first, *replies = thread["messages"]
    return (
        "renewal" in thread["subject"].lower()
        and len(replies) == 1
        and bool(first["cc"])
        and "\n> " in replies[0]["body"]
    )


def main() -> None:
    workflow, assignment = arc_crm.load_task("arc-crm-004"), arc_crm.load_task("renewal-book-par-17")
    quote_id = next(call.arguments["quote_id"] for call in workflow.solution if call.tool == "arccrm.quotes.cancel")
    threads = assignment.blueprint.scenario.seed.rows["threads"]
    thread_id = next(thread["thread_id"] for thread in threads if _shows_off_mail(thread))
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        offline = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=offline).new_page()
        _shoot_record(page, workflow, f"/view/arccrm/quotes/get?quote_id={quote_id}", "web-app.png", 720)
        _shoot_record(page, assignment, f"/view/{thread_id}", "company.png", 960)
        _shoot_report(page, Path(folder))


if __name__ == "__main__":
    main()
