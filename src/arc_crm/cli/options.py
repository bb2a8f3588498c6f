"""Arguments and options that several commands share."""

from collections.abc import Sequence
from typing import Annotated

import typer

from arc_crm.canonical import excerpt
from arc_crm.errors import InputError

TaskId = Annotated[str, typer.Argument(metavar="TASK", help="Such as arc-crm-003 or bounded-quote-standard-17.")]
TaskIds = Annotated[list[str] | None, typer.Argument(metavar="[TASK]...", help="Tasks, by id.", show_default=False)]
Suite = Annotated[str | None, typer.Option(help="A suite of tasks. Default: core, if no task is named.")]
Json = Annotated[bool, typer.Option("--json", help="Print only JSON.")]


def one_of(option: str, value: str, options: Sequence[str]) -> str:
    if (normal := value.strip().lower()) not in options:
        raise InputError(f"{option} takes one of {', '.join(options)}, not {excerpt(value)}.")
    return normal


def chosen_tasks(task_ids: list[str] | None, suite: str | None) -> tuple[str, ...]:
    from arc_crm.workflows.catalog import list_tasks, normal_id

    from_suite = list_tasks(suite or "core") if suite is not None or not task_ids else []
    return tuple(dict.fromkeys([*map(normal_id, task_ids or ()), *from_suite]))
