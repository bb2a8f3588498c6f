"""Commands that describe and qualify tasks."""

from typing import Annotated

import typer

from arc_crm.cli.options import Chosen, Json, Known, TaskId, Workers
from arc_crm.cli.output import print_json, print_problems, print_table, progress, say

_RULES_LISTED = 10


def tasks(chosen: Chosen, as_json: Json = False) -> None:
    """List the tasks of a suite."""
    listed = [chosen.catalog.instance(task_id).described for task_id in chosen.task_ids]
    if as_json:
        print_json(listed)
    else:
        rows = [(task["task_id"], task["workflow"], task["tier"], " ".join(task["twists"])) for task in listed]
        print_table(("Task", "Workflow or job", "Tier", "Twists"), rows)


def show(task_id: TaskId, catalog: Known, as_json: Json = False) -> None:
    """Print a task's public brief."""
    task = catalog.load(task_id)
    if as_json:
        print_json({"title": task.title, "brief": task.brief})
    else:
        say(task.brief, end="")


def solution(task_id: TaskId, catalog: Known) -> None:
    """Print a task's reference calls, as a JSON array that replay takes."""
    print_json([{"tool": call.tool, "arguments": call.arguments} for call in catalog.load(task_id).solution])


def qualify(
    chosen: Chosen,
    compute: Workers,
    quick: Annotated[
        bool, typer.Option("--quick", help="Check only that the reference passes and is grounded.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Check that each task's solution passes, and that the grader tells right from wrong edits of it.

    It doesn't read the prose, so it can't show that a request is clear or leads to that solution.
    """
    from arc_crm.catalog.qualifying import qualify_each
    from arc_crm.tasks.qualification import REPORT, summarize

    found = progress(qualify_each(chosen.catalog, chosen.task_ids, compute, quick), len(chosen.task_ids), "tasks")
    report = summarize(found, chosen.task_ids)
    if as_json:
        print_json(REPORT.plain(report))
        raise typer.Exit(0 if report.qualified else 1)
    if not quick:
        floors = [(name, f"{floor.score:.1f}", f"{floor.dense_reward:.3f}") for name, floor in report.shortcuts.items()]
        print_table(("Shortcut", ">Mean score", ">Mean dense reward"), floors)
        say(f"\n{report.negative_controls:,} negative controls, {report.false_accepts} false accepts")
        say(f"{report.valid_variations:,} valid variations, {report.false_rejects} false rejects")
        say(f"{report.tamperings:,} changes injected into snapshots\n")
    rules = [(name, rule.decisions, rule.right, rule.by_chance) for name, rule in report.rules_of_thumb.items()]
    if rules:
        if len(rules) > _RULES_LISTED:
            say(f"Of {len(rules)} rules of thumb, these did best. --json has them all.")
            rules = sorted(rules, key=lambda rule: rule[3] - rule[2])[:_RULES_LISTED]
        print_table(("Rule of thumb", ">Decisions", ">Right", ">By chance"), rules)
        say()
    if report.opponents:
        scores = [(one.job, one.opponent, one.measure, f"{one.value:.3f}", one.bound) for one in report.opponents]
        print_table(("Job", "Opponent", "Measure", ">Gets", ">Bound"), scores)
        say()
    print_problems(report.problems)
    passed = "Solved and grounded" if quick else "Qualified"
    say(
        f"{passed}: all {len(report.tasks):,} tasks"
        if report.qualified
        else f"Not qualified: {len(report.problems):,} problems"
    )
    raise typer.Exit(0 if report.qualified else 1)
