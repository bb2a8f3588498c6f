"""Commands that run many episodes."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from arc_crm.cli.options import Chosen, Json, one_of
from arc_crm.cli.output import print_json, print_table


def run(
    agent: Annotated[str, typer.Option(help="oracle or idle.")],
    chosen: Chosen,
    surface: Annotated[str, typer.Option(help="python, cli, rest, mcp or web.")] = "python",
    attempts: Annotated[int, typer.Option("-k", "--attempts", min=1, help="Attempts at each task.")] = 1,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Keep the episodes here, and resume from it.")] = None,
    as_json: Json = False,
) -> None:
    """Run an agent on tasks, and grade each episode."""
    from arc_crm.agents.baselines import BASELINES
    from arc_crm.cli.output import progress
    from arc_crm.grading.verdict import GRADER_VERSION
    from arc_crm.runs import runner
    from arc_crm.runs.folder import resume_or_start
    from arc_crm.runs.records import Settings

    agent = one_of("--agent", agent, tuple(BASELINES))
    surface = one_of("--surface", surface, ("python", "cli", "rest", "mcp", "web"))
    settings = Settings(agent, surface, attempts, chosen.task_ids, GRADER_VERSION)
    with resume_or_start(out, settings) if out else nullcontext() as folder:
        results = list(
            progress(runner.run(settings, BASELINES[agent], folder), len(settings.tasks) * attempts, "episodes")
        )
    results.sort(key=lambda result: (settings.tasks.index(result.task_id), result.attempt))
    passes = sum(bool(result.verdict and result.verdict.strict_pass) for result in results)
    errors = sum(result.verdict is None for result in results)
    if as_json:
        print_json(
            {
                "episodes": len(results),
                "strict_passes": passes,
                "errors": errors,
                "results": [result.to_dict() for result in results],
            }
        )
    else:
        rows = [
            (
                each.task_id,
                each.attempt,
                each.calls,
                f"{each.verdict.score:g}" if each.verdict else "",
                each.error or ("pass" if each.verdict and each.verdict.strict_pass else "fail"),
            )
            for each in results
        ]
        print_table(("Task", ">Attempt", ">Calls", ">Score", "Result"), rows)
        print(f"\n{passes} strict passes in {len(results)} episodes, {errors} errors")
    raise typer.Exit(1 if errors else 0)
