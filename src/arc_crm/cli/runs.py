"""The command that runs many episodes."""

from contextlib import ExitStack
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arc_crm.cli.agent_options import Contestant, Entry, finite
from arc_crm.cli.options import Chosen, Json, Selection, Workers
from arc_crm.cli.output import inform, print_json, progress
from arc_crm.cli.results import print_results
from arc_crm.errors import InputError
from arc_crm.money import spell_dollars

if TYPE_CHECKING:
    from arc_crm.parallel import Compute

_MODEL_THREADS = 4


def run(
    chosen: Chosen,
    entry: Contestant,
    compute: Workers,
    attempts: Annotated[
        int, typer.Option("-k", "--attempts", min=1, help="Attempts at each task. A resumed run may raise it.")
    ] = 1,
    threads: Annotated[
        int | None,
        typer.Option("-n", "--concurrency", min=1, help="Episodes at once, in one process. Default for a model: 4."),
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Keep the episodes here, and resume from it.")] = None,
    max_cost: Annotated[
        float | None,
        typer.Option(metavar="DOLLARS", min=0, callback=finite, help="Start no episode once the run has cost this."),
    ] = None,
    estimate: Annotated[
        bool, typer.Option("--estimate", help="Print the tokens and cost of the reference calls, and ask no model.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Run an agent or a model on tasks, and grade each episode."""
    from arc_crm.runs.player import Player
    from arc_crm.runs.resuming import begun_run, resume_or_start
    from arc_crm.runs.runner import Runner

    if estimate:
        _print_estimate(chosen, entry, attempts, compute, as_json)
        return
    if out and (begun := begun_run(out)):
        entry = entry.resuming(begun)
    agent, compute = entry.agent(), _with_threads(compute, threads, entry)
    if entry.model and max_cost is not None and entry.price is None:
        raise InputError("--max-cost needs a price, and this model's isn't known. Give --price IN,CACHED,OUT.")
    if entry.model and (better := entry.model.endpoint.better_api):
        inform(f"Over --api chat, this provider's models may lack reasoning and the prompt cache. Try --api {better}.")
    settings = entry.settings(chosen, attempts)
    planned = len(settings.tasks) * attempts
    player = Player(chosen.catalog, agent, entry.name, entry.surface, entry.given_price, keeps_files=out is not None)
    with ExitStack() as stack:
        folder, kept = stack.enter_context(resume_or_start(out, settings, inform)) if out else (None, [])
        runner = Runner(settings, player, folder, kept, max_cost)
        try:
            played = runner.play(compute)
            results = list(progress(played, planned, "episodes", lambda: spell_dollars(runner.spent or None, "")))
        except KeyboardInterrupt:
            inform(f"Stopped. {out} has the finished episodes, and the same command resumes." if out else "Stopped.")
            raise
    failed = print_results(settings, runner.results, as_json)
    if max_cost is not None and any(each.cost is None and each.verdict for each in results):
        inform("Some episodes reported no cost, so --max-cost didn't count them.")
    if len(results) < planned:
        how = "Raise it, and the same command resumes." if out else "With --out, such a run can be resumed."
        inform(
            f"Stopped at {spell_dollars(runner.spent)} by --max-cost, with {planned - len(results):,} of {planned:,} "
            f"episodes left to play. {how}"
        )
    raise typer.Exit(1 if failed or len(results) < planned else 0)


def _with_threads(compute: "Compute", threads: int | None, entry: Entry) -> "Compute":
    """The compute with its number of threads: the one given, or else a default for this kind of agent.

    A model mostly waits, so it gets several. A user's agent may not be fit for threads, so it gets one. There is no
    default for a baseline, or with --workers or --ray.
    """
    from arc_crm.agents.kinds import BASELINES

    if threads and compute.ray:
        raise InputError("Give -n or --ray, not both: a cluster plays one episode on each of its cores.")
    if not (threads or compute.workers or compute.ray or entry.function in BASELINES):
        threads = _MODEL_THREADS if entry.model else 1
    return replace(compute, threads=threads)


def _print_estimate(chosen: Selection, entry: Entry, attempts: int, compute: "Compute", as_json: bool) -> None:
    from arc_crm.runs.estimate import estimate, reference_turns

    tasks = compute.each(partial(reference_turns, chosen.catalog), chosen.task_ids)
    found = estimate(progress(tasks, len(chosen.task_ids), "tasks"), attempts, entry.price)
    if as_json:
        print_json(asdict(found))
        return
    print(f"Playing the reference calls takes {found.turns:,} turns in {found.episodes:,} episodes.")
    print(f"Tokens: about {found.input_tokens:,} in and {found.output_tokens:,} out.")
    if found.cost is None:
        print("Cost: unknown, since the model's price is. Give --price IN,CACHED,OUT.")
    else:
        cached = spell_dollars(found.cost_with_cache)
        print(f"Cost: about {spell_dollars(found.cost)}, or {cached} if the prompt cache always hits.")
    print("A model's reasoning and its further reads come on top.")
