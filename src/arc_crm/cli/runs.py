"""Commands that run many episodes, and report on them."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arc_crm.cli.agent_options import Contestant
from arc_crm.cli.options import Chosen, Json, Workers
from arc_crm.cli.output import inform, print_json, print_table, progress
from arc_crm.errors import InputError

if TYPE_CHECKING:
    from arc_crm.runs.records import EpisodeResult, Settings

_MOST_ROWS = 48
_MODEL_THREADS = 4


def run(
    chosen: Chosen,
    entry: Contestant,
    compute: Workers,
    attempts: Annotated[int, typer.Option("-k", "--attempts", min=1, help="Attempts at each task.")] = 1,
    threads: Annotated[
        int | None,
        typer.Option("-n", "--concurrency", min=1, help="Episodes at once, in one process. Default for a model: 4."),
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Keep the episodes here, and resume from it.")] = None,
    as_json: Json = False,
) -> None:
    """Run an agent or a model on tasks, and grade each episode."""
    from arc_crm.runs import runner
    from arc_crm.runs.folder import resume_or_start

    if threads and compute.ray:
        raise InputError("Give -n or --ray, not both: a cluster plays one episode on each of its cores.")
    if not (threads or compute.workers or compute.ray):
        threads = _MODEL_THREADS if entry.model else None if entry.is_baseline else 1
    settings = entry.settings(chosen, attempts)
    with resume_or_start(out, settings) if out else nullcontext() as folder:
        played = runner.run(settings, entry.agent, chosen.catalog, folder, compute, threads)
        try:
            results = list(progress(played, len(settings.tasks) * attempts, "episodes"))
        except KeyboardInterrupt:
            inform(f"Stopped. {out} has the finished episodes, and the same command resumes." if out else "Stopped.")
            raise
    order = {task_id: index for index, task_id in enumerate(settings.tasks)}
    print_results(settings, sorted(results, key=lambda result: (order[result.task_id], result.attempt)), as_json)


def print_results(settings: "Settings", results: Sequence["EpisodeResult"], as_json: bool) -> None:
    """Exits 1 if any episode ended in error."""
    from arc_crm.agents.kinds import BASELINES
    from arc_crm.runs.summary import summarize

    summary = summarize(results)
    if as_json:
        print_json(asdict(summary) | {"isolated": settings.isolated, "results": [each.to_dict() for each in results]})
        raise typer.Exit(1 if summary.errors else 0)
    if len(results) <= _MOST_ROWS:
        rows = [
            (
                each.task_id,
                each.attempt,
                each.calls,
                each.end or "",
                f"{each.verdict.score:g}" if each.verdict else "",
                each.outcome,
            )
            for each in results
        ]
        print_table(("Task", ">Attempt", ">Calls", "End", ">Score", "Result"), rows)
    else:
        groups = [
            (name, each.episodes, each.errors, *((f"{rate.value:.0%}", f"{each.mean_score:.1f}") if rate else ("", "")))
            for name, each in summary.by_workflow.items()
            for rate in [each.strict_pass_rate]
        ]
        print_table(("Workflow", ">Episodes", ">Errors", ">Strict passes", ">Mean score"), groups)
    print(f"\n{summary.strict_passes} strict passes in {summary.episodes} episodes, {summary.errors} errors")
    if rate := summary.strict_pass_rate:
        print(f"Strict pass rate {rate.value:.1%} (95% interval {rate.low:.1%} to {rate.high:.1%}), errors aside")
    if (k := max(summary.pass_at_k, default=1)) > 1:
        print(f"pass@{k} {summary.pass_at_k[k]:.1%}, pass^{k} {summary.pass_all_k[k]:.1%}")
    if not (settings.isolated or settings.agent in BASELINES):
        print("Not isolated: the agent ran on this machine, where it could read the key.")
    for error in list(dict.fromkeys(each.error for each in results if each.error))[:3]:
        inform(f"Error: {error}")
    raise typer.Exit(1 if summary.errors else 0)


def report(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="Runs, to compare with the first.")],
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: report.html in the first run.")] = None,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write a row for each episode.")] = None,
    regrade: Annotated[bool, typer.Option("--regrade", help="Grade again, with this release.")] = False,
    as_json: Json = False,
) -> None:
    """Write one self-contained HTML report on runs."""
    from arc_crm.runs.folder import RunFolder
    from arc_crm.runs.report import Run, as_csv, as_html, comparisons
    from arc_crm.stored import write_atomically

    out = out or folders[0] / "report.html"
    for path, suffixes in ((out, (".html", ".htm")), (csv, (".csv",))):
        if path and path.exists() and not (path.is_file() and path.suffix.lower() in suffixes):
            raise InputError(f"{path} exists and is not a {suffixes[0]} file, so it was left alone.")
    runs = [Run(folder, folder.regrade() if regrade else folder.results()) for folder in map(RunFolder, folders)]
    for path, render in ((out, as_html), (csv, as_csv)):
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, render(runs))
    if as_json:
        compared = [each and asdict(each) for _, each in comparisons(runs)]
        print_json({"report": str(out), "runs": [asdict(run.summary) for run in runs], "comparisons": compared})
    else:
        print(out)
