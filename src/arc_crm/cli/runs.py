"""The command that runs many episodes."""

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
