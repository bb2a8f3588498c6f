"""Every check on one assignment."""

from collections.abc import Iterator

from arc_crm.assignments.design import Design
from arc_crm.assignments.qualification.fairness import not_deciding, too_obvious, unreachable, without_twins
from arc_crm.assignments.qualification.plays import Plays
from arc_crm.assignments.qualification.tells import trials
from arc_crm.assignments.qualification.wordings import wording_problems
from arc_crm.assignments.itemscore.key import ItemKey
from arc_crm.tasks.qualification import Case, TaskReport
from arc_crm.tasks.task import Task, play


def qualify(task: Task, made: Design, key: ItemKey, sibling: Task | None) -> TaskReport:
    """Runs every check on an assignment, and reports its problems.

    It stops early if the reference solution fails. `sibling` is the same job at another seed. Without one, the grader's
    controls and variations are left out.
    """
    report = TaskReport(task.id, key.scenario_sha256)
    snapshots = [play(task.blueprint, task.solution) for _ in range(2)]
    report.replays = [Case.valid("the reference solution", task.grader.grade(each)) for each in snapshots]
    report.problems += [
        f"Call {entry.step} of the reference solution ({entry.tool}) came back {entry.code}."
        for entry in snapshots[0].trace
        if entry.code
    ]
    if len(snapshots[0].trace) < len(task.solution):
        report.problems.append(f"The reference solution doesn't fit the budget of {task.budget} reads.")
    report.problems += _unsolved(report)
    if report.problems:
        return report
    report.problems += [*unreachable(task, made), *not_deciding(task, made, key), *too_obvious(task, made)]
    report.problems += [*without_twins(made), *wording_problems(made.job.wordings)]
    report.trials += trials(task, made)
    if sibling:
        Plays(task, made, key, report).try_all(sibling)
    return report


def _unsolved(report: TaskReport) -> Iterator[str]:
    """Yields a problem if the reference solution fails, or if its two replays differ."""
    if report.replays[0].outcome != "passed":
        yield "The reference solution doesn't pass."
    if report.replays[0] != report.replays[1]:
        yield "The reference solution gives other hashes when it is played again."
