"""The command that reports on runs."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from arc_crm.cli.options import Json
from arc_crm.cli.output import print_json
from arc_crm.cli.results import name_damaged
from arc_crm.errors import InputError


def report(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="Runs, to compare with the first.")],
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: report.html in the first run.")] = None,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a row for each episode.")] = None,
    table: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the leaderboard, as Markdown.")] = None,
    regrade: Annotated[bool, typer.Option("--regrade", help="Grade again, with this release.")] = False,
    as_json: Json = False,
) -> None:
    """Write one self-contained HTML report on runs: a leaderboard, causes of failure, and every episode."""
    from arc_crm.runs.folder import RunFolder
    from arc_crm.runs.report import Run, as_csv, as_html, as_markdown, comparisons, is_leaderboard
    from arc_crm.stored import read_bytes, write_atomically

    out = out or folders[0] / "report.html"
    for path, suffixes in ((out, (".html", ".htm")), (csv, (".csv",)), (table, (".md", ".markdown"))):
        if path and path.exists() and not (path.is_file() and path.suffix.lower() in suffixes):
            raise InputError(f"{path} exists and is not a {suffixes[0]} file, so it was left alone.")
    # A README has the same suffix as a leaderboard.
    if table and table.exists() and (content := read_bytes(table)) and not is_leaderboard(content):
        raise InputError(f"{table} holds something other than a leaderboard, so it was left alone.")
    paths = [path.resolve() for path in (out, csv, table) if path]
    if len(set(paths)) < len(paths):
        raise InputError("The report, --csv and --table each need a file of their own.")
    runs = [Run(folder, folder.regrade() if regrade else folder.results()) for folder in map(RunFolder, folders)]
    for run in runs:
        name_damaged(run.folder)
    for path, render in ((out, as_html), (csv, as_csv), (table, as_markdown)):
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, render(runs))
    if as_json:
        compared = [each and asdict(each) for _, each in comparisons(runs)]
        print_json({"report": str(out), "runs": [asdict(run.summary) for run in runs], "comparisons": compared})
    else:
        print(out)
