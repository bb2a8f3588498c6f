"""The options that make a command a gate, and what it prints of one."""

import math
from typing import TYPE_CHECKING, Annotated

import typer

from arc_crm.cli.output import inform, print_table, say
from arc_crm.core.canonical import counted

if TYPE_CHECKING:
    from arc_crm.runs.gate import AgainstBaseline
    from arc_crm.runs.summary import Summary


def _a_fraction(value: float | None) -> float | None:
    if value is not None and not (math.isfinite(value) and value <= 1):
        raise typer.BadParameter(f"{value:g} is not a fraction, such as 0.8. No figure is over 1.")
    return value


FailUnder = Annotated[
    float | None,
    typer.Option(
        metavar="X",
        callback=_a_fraction,
        help="Exit 1 if the net (or, without one, the strict pass rate) is under this, or an episode has no verdict.",
    ),
]


def falls_short(name: str, summary: "Summary", least: float | None) -> bool:
    """Whether the run fails --fail-under. If so, it says why."""
    from arc_crm.runs.gate import shortfall

    if least is None or (why := shortfall(summary, least)) is None:
        return False
    inform(f"{name} fails --fail-under. {why}")
    return True


def print_against_baseline(found: "AgainstBaseline") -> None:
    from arc_crm.runs.gate import spelled

    name = found.figure.replace("_", " ")
    if found.falls:
        rows = [
            (fall.task_id, spelled(found.figure, fall.before), spelled(found.figure, fall.after))
            for fall in found.falls
        ]
        print_table(("Got worse", ">Baseline", ">Now"), rows)
    before, after = (spelled(found.figure, value) for value in (found.before, found.after))
    ruling = f"{'worse' if found.is_worse else 'not worse'} beyond chance (p = {found.chance:.4f})"
    say(f"On {counted(found.tasks, 'task')}, the {name} went from {before} to {after}: {ruling}.")
