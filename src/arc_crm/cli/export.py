"""The command that writes supervised data."""

import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arc_crm.cli.options import Json, TaskOptions, WhichTasks, Workers
from arc_crm.cli.output import inform, print_json, progress, say
from arc_crm.cli.results import name_damaged
from arc_crm.core.canonical import counted
from arc_crm.core.errors import InputError

if TYPE_CHECKING:
    from arc_crm.core.canonical import Record


def export(
    choice: WhichTasks,
    compute: Workers,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The JSON Lines file to write.")],
    run: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Export this run's strict passes, and not reference solutions.")
    ] = None,
    test_seeds: Annotated[
        bool, typer.Option("--test-seeds", help="Allow held-out and private tasks, which are otherwise refused.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Write supervised data: a line of task_id, messages and tools for each episode, as chat templates take them.

    A week has a line for each shift. Without --suite or --test-seeds, the tasks are those of train or
    assignments-train.
    """
    from arc_crm.catalog.suites import is_held_out
    from arc_crm.runs.export import EXPORT, reference_examples, run_examples
    from arc_crm.runs.folder import RunFolder

    EXPORT.require_replaceable(out)
    if run:
        folder = RunFolder(run)
        passes = [result for result in folder.results() if result.outcome == "pass"]
        name_damaged(folder.damaged)
        chosen = set(choice.selection().task_ids if choice.failed_in else choice.among(passes))
        task_ids: Sequence[str] = [result.task_id for result in passes if result.task_id in chosen]
        if not task_ids:
            raise InputError(f"{run} has no strict pass{' of those tasks' if passes else ''}.")
        examples = run_examples(folder, (result for result in passes if result.task_id in chosen))
    else:
        selection = choice.selection() if test_seeds else _public(choice).selection(for_training=True)
        task_ids = selection.task_ids
        examples = compute.each(partial(reference_examples, selection.catalog), task_ids)
    if not test_seeds and (held_out := [task_id for task_id in task_ids if is_held_out(task_id)]):
        raise InputError(
            f"{counted(len(held_out), 'episode')} would be of held-out or private tasks, such as {held_out[0]}. "
            "A model that is trained on them can't be scored fairly. Choose training tasks, or give --test-seeds."
        )
    if choice.catalog.secret and not (test_seeds or run or choice.named):
        inform("These tasks are public ones. The secret applies only with --test-seeds.")
    with EXPORT.writing(out) as staged:
        written = _write(staged, progress(examples, len(task_ids), "episodes"))
    left_out, tested = len(task_ids) - len(written), sum(map(is_held_out, written))
    if as_json:
        print_json({"out": str(out), "episodes": len(written), "left_out": left_out, "of_test_tasks": tested})
    else:
        why = f", and left out {left_out:,} whose solution no agent could have found" if left_out else ""
        say(f"Wrote {len(written):,} episodes to {out}{why}.")


def _public(choice: TaskOptions) -> TaskOptions:
    """The choice without a secret that only happens to be in the environment, and that asks for no private task."""
    if choice.named or choice.failed_in or not choice.catalog.secret or not os.environ.get("ARC_SECRET"):
        return choice
    return replace(choice, catalog=replace(choice.catalog, secret=None))


def _write(path: Path, examples: Iterable[list["Record"]]) -> list[str]:
    """Writes each episode's examples as JSON Lines, and gives the task's id of each episode that has any."""
    written = []
    with path.open("w", encoding="utf-8", errors="replace") as file:
        for lines in filter(None, examples):
            file.writelines(json.dumps(example, ensure_ascii=False) + "\n" for example in lines)
            written.append(lines[0]["task_id"])
    if not written:
        raise InputError("No agent could have found these solutions, as at `tight`, so there is nothing to export.")
    return written
