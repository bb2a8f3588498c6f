"""Commands that describe tasks."""

from arc_crm.cli.options import Json, Suite, TaskId, chosen_tasks
from arc_crm.cli.output import print_json, print_table


def tasks(suite: Suite = None, as_json: Json = False) -> None:
    """List the tasks of a suite."""
    from arc_crm.workflows.catalog import load_task

    listed = [
        {"task_id": task.id, "workflow": task.workflow, "tier": task.tier, "title": task.title}
        for task in map(load_task, chosen_tasks(None, suite))
    ]
    if as_json:
        print_json(listed)
    else:
        print_table(("Task", "Workflow", "Tier", "Title"), [list(task.values()) for task in listed])


def show(task_id: TaskId, as_json: Json = False) -> None:
    """Print a task's public brief."""
    from arc_crm.workflows.catalog import load_task

    task = load_task(task_id)
    if as_json:
        print_json({"title": task.title, "brief": task.brief})
    else:
        print(task.brief, end="")


def solution(task_id: TaskId, as_json: Json = False) -> None:
    """Print a task's reference calls, as a JSON array that replay takes."""
    from arc_crm.workflows.catalog import load_task

    print_json([{"tool": call.tool, "arguments": call.arguments} for call in load_task(task_id).solution])
