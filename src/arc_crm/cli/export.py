"""The command that writes supervised data."""

import json
import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arc_crm.cli.options import Chosen, Json, Workers
from arc_crm.cli.output import print_json, progress
from arc_crm.cli.results import name_damaged
from arc_crm.errors import InputError

if TYPE_CHECKING:
    from arc_crm.canonical import Record

_START = b'{"task_id": '
"""How every export begins."""


def export(
    chosen: Chosen,
    compute: Workers,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The JSON Lines file to write.")],
    run: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Export this run's strict passes, and not reference solutions.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Write supervised data: a line of task_id, messages and tools for each episode, as chat templates take them."""
    from arc_crm.catalog.suites import is_held_out
    from arc_crm.runs.export import reference_example, run_examples
    from arc_crm.runs.folder import RunFolder

    _require_replaceable(out)
    if run:
        folder = RunFolder(run)
        passes = [each for each in folder.results() if each.outcome == "pass"]
        passes = [each for each in passes if chosen.is_by_default or each.task_id in chosen.task_ids]
        name_damaged(folder)
        if not passes:
            raise InputError(f"{run} has no strict pass{'' if chosen.is_by_default else ' of those tasks'}.")
        count, examples = len(passes), run_examples(folder, chosen.catalog, passes)
    else:
        count = len(chosen.task_ids)
        examples = compute.each(partial(reference_example, chosen.catalog), chosen.task_ids)
    written = _write(out, progress(examples, count, "episodes"))
    tested = sum(1 for task_id in written if is_held_out(task_id))
    if tested:
        risk = "A model that is trained on them can't be scored fairly. Use the suite train or assignments-train."
        print(f"Warning: {tested:,} of these episodes are of test tasks. {risk}", file=sys.stderr)
    left_out = count - len(written)
    if as_json:
        print_json({"out": str(out), "episodes": len(written), "left_out": left_out, "of_test_tasks": tested})
    else:
        why = f", and left out {left_out:,} whose solution no agent could have found" if left_out else ""
        print(f"Wrote {len(written):,} episodes to {out}{why}.")


def _require_replaceable(out: Path) -> None:
    """Raises InputError if something is at `out` other than an earlier export or an empty file."""
    if out.is_file():
        with out.open("rb") as existing:
            if existing.read(len(_START)) in (_START, b""):
                return
    if out.exists():
        raise InputError(f"{out} exists and is not an export, so it was left alone.")


def _write(out: Path, examples: Iterable["Record | None"]) -> list[str]:
    """Writes the examples as JSON Lines, skipping each None, and gives the ids of their tasks.

    The file appears whole or not at all.
    """
    from arc_crm.stored import staging

    out.parent.mkdir(parents=True, exist_ok=True)
    written = []
    with staging(out) as staged, staged.open("w", encoding="utf-8", errors="replace") as file:
        for example in filter(None, examples):
            file.write(json.dumps(example, ensure_ascii=False) + "\n")
            written.append(example["task_id"])
        if not written:
            raise InputError("No agent could have found these solutions, as at `tight`, so there is nothing to export.")
    return written
