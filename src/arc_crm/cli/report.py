"""The command that reports on runs."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from arc_crm.cli.options import Json
from arc_crm.cli.output import print_json, say
from arc_crm.cli.results import name_damaged
from arc_crm.core.errors import InputError


def report(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="Runs, to compare with the first.")],
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: report.html in the first run.")] = None,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a row for each episode.")] = None,
    table: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the leaderboard, as Markdown.")] = None,
    regrade: Annotated[bool, typer.Option("--regrade", help="Grade again, with this release.")] = False,
    as_json: Json = False,
) -> None:
    """Write one self-contained HTML report on runs: a leaderboard, causes of failure, and every episode."""
    from arc_crm.report import CSV, MARKDOWN, PAGE, Run, as_csv, as_html, as_markdown, comparisons, leaderboard
    from arc_crm.runs.folder import RunFolder

    out = out or folders[0] / "report.html"
    wanted = ((out, PAGE, as_html), (csv, CSV, as_csv), (table, MARKDOWN, as_markdown))
    outputs = [(path, kind, render) for path, kind, render in wanted if path]
    for path, kind, _ in outputs:
        kind.require_replaceable(path)
    if len({path.resolve() for path, _, _ in outputs}) < len(outputs):
        raise InputError("The report, --csv and --table each need a file of their own.")
    runs = [Run(folder, folder.regrade() if regrade else folder.results()) for folder in map(RunFolder, folders)]
    for run in runs:
        name_damaged(run.folder)
    for path, kind, render in outputs:
        with kind.writing(path) as staged:
            staged.write_bytes(render(runs))
    if as_json:
        standings = {standing.run: standing for standing in leaderboard(runs)}
        listed = [
            run.summary.to_dict() | {"rank": standings[run].rank, "notes": standings[run].caveats} for run in runs
        ]
        compared = [comparison and asdict(comparison) for _, comparison in comparisons(runs)]
        print_json({"report": str(out), "runs": listed, "comparisons": compared})
    else:
        say(str(out))
