"""The command that runs many episodes."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arc_crm.cli.agent_options import AgentOptions, WhoPlays, finite
from arc_crm.cli.gates import FailUnder, falls_short
from arc_crm.cli.options import Json, Selection, TaskOptions, WhichTasks, Workers
from arc_crm.cli.output import inform, print_json, progress, say
from arc_crm.cli.results import print_line_to_quote, print_results
from arc_crm.core.canonical import counted
from arc_crm.core.errors import ArcCrmError, InputError
from arc_crm.core.money import spell_dollars

if TYPE_CHECKING:
    from arc_crm.core.parallel import Compute
    from arc_crm.runs.records import Settings

_MODEL_THREADS = 4
_MOST_ATTEMPTS = 10_000
_MOST_EPISODES = 10_000_000


def run(
    choice: WhichTasks,
    entry: WhoPlays,
    compute: Workers,
    attempts: Annotated[
        int,
        typer.Option(
            "-k", "--attempts", min=1, max=_MOST_ATTEMPTS, help="Attempts at each task. A resumed run may raise it."
        ),
    ] = 1,
    threads: Annotated[
        int | None,
        typer.Option("-n", "--concurrency", min=1, help="Episodes at once, in one process. Default for a model: 4."),
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Keep the episodes here, and resume from it.")] = None,
    label: Annotated[str | None, typer.Option(metavar="NAME", help="The agent's name in every table.")] = None,
    max_cost: Annotated[
        float | None,
        typer.Option(metavar="DOLLARS", min=0, callback=finite, help="Start no turn once the run has cost this."),
    ] = None,
    fail_under: FailUnder = None,
    watch: Annotated[bool, typer.Option("--watch", help="Print each call and the start of its result.")] = False,
    estimate: Annotated[
        bool, typer.Option("--estimate", help="Print the tokens and cost of the reference calls, and ask no model.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Run an agent or a model on tasks, and grade each episode."""
    from arc_crm.agents.kinds import Model
    from arc_crm.runs.player import Player
    from arc_crm.runs.resuming import begun_run, resume_or_start
    from arc_crm.runs.runner import Runner
    from arc_crm.runs.summary import served_models, summarize

    chosen = choice.selection()
    if (planned := len(chosen.task_ids) * attempts) > _MOST_EPISODES:
        raise InputError(f"A run has {_MOST_EPISODES:,} episodes at most, and this one would have {planned:,}.")
    if estimate:
        _print_estimate(chosen, entry, attempts, compute, as_json)
        return
    if watch and compute.ray:
        raise InputError("Give --watch or --ray, not both: a cluster's nodes print nothing here.")
    if out and (begun := begun_run(out)):
        entry, chosen = entry.resuming(begun), _tasks_for_resuming(choice, chosen, begun.settings)
    with ExitStack() as stack:
        stack.enter_context(_without_our_secrets())
        agent, compute = entry.agent(), _with_threads(compute, threads, entry)
        if entry.model and max_cost is not None and entry.price is None:
            raise InputError("--max-cost needs a price, and this model's isn't known. Give --price IN,CACHED,OUT.")
        settings = entry.settings(chosen, attempts, label)
        folder, kept = stack.enter_context(resume_or_start(out, settings, inform)) if out else (None, [])
        settings = folder.settings if folder else settings
        if isinstance(agent, Model) and len(earlier := served_models(kept)) == 1:
            agent = replace(agent, served_as=earlier[0])
        name = settings.label or entry.name
        player = Player(chosen.catalog, agent, name, entry.surface, entry.given_price, out is not None, watch)
        runner = Runner(settings, player, folder, kept, max_cost)
        try:
            played = runner.play(compute)
            results = list(progress(played, planned, "episodes", lambda: spell_dollars(runner.spent or None, "")))
        except (KeyboardInterrupt, ArcCrmError) as error:
            if runner.spent:
                inform(f"The run has cost {spell_dollars(runner.spent)} so far.")
            if isinstance(error, KeyboardInterrupt):
                inform(
                    f"Stopped. {out} has the finished episodes, and the same command resumes." if out else "Stopped."
                )
            raise
    summary = summarize(settings, runner.results, 0, runner.spending)
    print_results(settings, summary, runner.results, as_json, played=runner.played, reused=runner.reused)
    if runner.reused and not as_json:
        played_now = counted(runner.played, "episode") if runner.played else "nothing"
        say(f"Played {played_now}, and reused {counted(runner.reused, 'episode')} from {out}.")
    if left := planned - sum(result.end != "cost" for result in results):
        how = "A run with a higher cap, or none, resumes." if out else "With --out, such a run can be resumed."
        inform(f"{runner.why_out_of_money} {left:,} of {planned:,} episodes are left to play. {how}")
    is_short = falls_short("The run", summary, fail_under)
    if not as_json:
        print_line_to_quote(settings, summary)
    raise typer.Exit(1 if summary.ungraded or is_short else 0)


def _tasks_for_resuming(choice: TaskOptions, chosen: Selection, stored: "Settings") -> Selection:
    """The tasks to resume with. An earlier release's --count took other tasks, and its run keeps them if they fit."""
    from arc_crm.catalog.suites import is_in_suite

    if stored.run_id or choice.count is None or choice.failed_in or len(stored.tasks) != len(chosen.task_ids):
        return chosen
    filters = choice.filters.checked(chosen.catalog)

    def fits(task_id: str) -> bool:
        in_suite = choice.suite is None or is_in_suite(task_id, choice.suite)
        return task_id in chosen.task_ids or (in_suite and filters.admits(chosen.catalog.instance(task_id)))

    return replace(chosen, task_ids=stored.tasks) if all(map(fits, stored.tasks)) else chosen


@contextmanager
def _without_our_secrets() -> Iterator[None]:
    """Takes the suite's secret and the server's token out of the environment, which agents and workers inherit."""
    from arc_crm.agents.own_agents import OUR_SECRETS

    taken = {name: os.environ.pop(name) for name in OUR_SECRETS if name in os.environ}
    try:
        yield
    finally:
        os.environ.update(taken)


def _with_threads(compute: "Compute", threads: int | None, entry: AgentOptions) -> "Compute":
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


def _print_estimate(chosen: Selection, entry: AgentOptions, attempts: int, compute: "Compute", as_json: bool) -> None:
    from arc_crm.runs.estimate import estimate, reference_turns

    tasks = compute.each(partial(reference_turns, chosen.catalog, entry.memory or "notebook"), chosen.task_ids)
    found = estimate(progress(tasks, len(chosen.task_ids), "tasks"), attempts, entry.price)
    if as_json:
        print_json(asdict(found))
        return
    say(f"Playing the reference calls takes {found.turns:,} turns in {found.episodes:,} episodes.")
    say(f"Tokens: about {found.input_tokens:,} in and {found.output_tokens:,} out.")
    if found.cost is None:
        say("Cost: unknown, since the model's price is. Give --price IN,CACHED,OUT.")
    else:
        cached = spell_dollars(found.cost_with_cache)
        say(f"Cost: about {spell_dollars(found.cost)}, or {cached} if the prompt cache always hits.")
    say("A model's reasoning and its further reads come on top.")
