"""The command that reports on runs."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arc_crm.cli.gates import FailUnder, falls_short, print_against_baseline
from arc_crm.cli.options import Json
from arc_crm.cli.output import print_json, say
from arc_crm.cli.results import name_damaged
from arc_crm.core.canonical import Record
from arc_crm.core.errors import InputError

if TYPE_CHECKING:
    from arc_crm.report import Run


def report(
    folders: Annotated[
        list[Path],
        typer.Argument(metavar="DIR...", help="Runs, served episodes or Harbor jobs, to compare with the first."),
    ],
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: report.html in the first run.")] = None,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a row for each episode.")] = None,
    table: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the leaderboard, as Markdown.")] = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a test case for each task.")] = None,
    baseline: Annotated[
        Path | None,
        typer.Option(metavar="OLD", help="List the tasks that got worse, and exit 1 if the run is beyond chance."),
    ] = None,
    fail_under: FailUnder = None,
    regrade: Annotated[bool, typer.Option("--regrade", help="Grade again, with this release.")] = False,
    as_json: Json = False,
) -> None:
    """Write one self-contained HTML report on runs: a leaderboard, causes of failure, and every episode."""
    from arc_crm.report import (
        CSV,
        JUNIT,
        MARKDOWN,
        PAGE,
        as_csv,
        as_html,
        as_junit,
        as_markdown,
        default_page,
        open_run,
    )
    from arc_crm.runs.gate import against_baseline

    if baseline and len(folders) > 1:
        raise InputError("--baseline is compared with one run. Give only one DIR.")
    out = out or default_page(folders[0])
    wanted = ((out, PAGE, as_html), (csv, CSV, as_csv), (table, MARKDOWN, as_markdown), (junit, JUNIT, as_junit))
    outputs = [(path, kind, render) for path, kind, render in wanted if path]
    for path, kind, _ in outputs:
        kind.require_replaceable(path)
    if len({path.resolve() for path, _, _ in outputs}) < len(outputs):
        raise InputError("The report, --csv, --table and --junit each need a file of their own.")
    runs, older = [open_run(folder, regrade) for folder in folders], [open_run(baseline, regrade)] if baseline else []
    for run in (*older, *runs):
        name_damaged(run.folder.damaged)
    compared = against_baseline(older[0].tasks, runs[0].tasks) if older else None
    for path, kind, render in outputs:
        with kind.writing(path) as staged:
            # The baseline's failures are no news to a CI service.
            staged.write_bytes(render(runs if kind is JUNIT else [*older, *runs]))
    if as_json:
        gate = (
            {"regressed": [fall.task_id for fall in compared.falls], "baseline": asdict(compared)} if compared else {}
        )
        print_json({"report": str(out), **_figures(runs), **gate})
    else:
        if compared:
            print_against_baseline(compared)
        say(str(out))
    short = [falls_short(run.name, run.summary, fail_under) for run in runs]
    raise typer.Exit(1 if any(short) or (compared and compared.is_worse) else 0)


def _figures(runs: list["Run"]) -> Record:
    from arc_crm.report import comparisons, leaderboard

    standings = {standing.run: standing for standing in leaderboard(runs)}
    return {
        "runs": [
            run.summary.to_dict() | {"rank": standings[run].rank, "notes": standings[run].caveats} for run in runs
        ],
        "comparisons": [comparison and asdict(comparison) for _, comparison in comparisons(runs)],
    }
