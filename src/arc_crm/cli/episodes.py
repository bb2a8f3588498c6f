"""Commands that play or grade one episode."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from arc_crm.cli.options import Json, Known, TaskId
from arc_crm.cli.output import inform, print_verdict, restore_stdout, say
from arc_crm.cli.results import name_damaged, print_line_to_quote, print_results
from arc_crm.core.canonical import in_series

_MATCHES = "The verdicts match those that were recorded, and so does the digest: {}."
_MOST_NAMED = 5
EpisodeFolder = Annotated[
    Path, typer.Option("--episode", metavar="DIR", help="Where the episode is kept. If it is there, it resumes.")
]


def mcp(task_id: TaskId, folder: EpisodeFolder, catalog: Known) -> None:
    """Serve one durable episode as an MCP server on standard input and output."""
    import anyio

    from arc_crm.hosting.folder import resume_or_start
    from arc_crm.surfaces.mcp import serve_stdio

    with resume_or_start(catalog.load(task_id), folder) as episode:
        restore_stdout()
        anyio.run(serve_stdio, episode.world)


def replay(
    task_id: TaskId,
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="A JSON array or JSON Lines of calls; - is standard input.")
    ],
    catalog: Known,
    as_json: Json = False,
) -> None:
    """Play calls from a file in a fresh episode, and print the verdict."""
    from arc_crm.core.stored import read_bytes
    from arc_crm.hosting.calls_file import read_calls
    from arc_crm.hosting.episode import Episode

    task = catalog.load(task_id)
    if file == "-":
        calls = read_calls(sys.stdin.buffer.read(), "standard input")
    else:
        calls = read_calls(read_bytes(Path(file)), file)
    with Episode(task) as episode:
        for number, (tool, arguments) in enumerate(calls, start=1):
            if episode.done:
                inform(f"The episode had ended, so calls {number} to {len(calls)} were not played.")
                break
            if error := episode.call(tool, arguments).error:
                inform(f"Call {number} came back {error.code}: {error.message}")
        print_verdict(episode.grade(), as_json)


def grade(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="An episode's folder, or a run's.")],
    as_json: Json = False,
) -> None:
    """Grade a saved episode, or regrade a run and check it against what it recorded. It changes nothing."""
    from arc_crm.hosting.folder import open_episode

    if (folder / "run.json").exists():
        raise typer.Exit(0 if _check_run(folder, as_json) else 1)
    with open_episode(folder, read_only=True) as episode:
        print_verdict(episode.grade(), as_json)


def _check_run(folder: Path, as_json: bool) -> bool:
    """Regrades a run, and says whether that gives what it recorded. Gives whether all is well with it."""
    from arc_crm.runs.folder import RunFolder
    from arc_crm.runs.spending import Spending
    from arc_crm.runs.summary import digest_of, outcome_of, summarize

    run = RunFolder(folder)
    grader, recorded = run.settings.grader_version, run.results()
    results = run.regrade()
    summary, before = summarize(run.settings, results, len(run.damaged), Spending(folder)), digest_of(recorded)
    outcomes = set(map(outcome_of, recorded))
    changed = [f"{result.task_id}/{result.attempt}" for result in results if outcome_of(result) not in outcomes]
    matches = bool(results) and not (changed or run.damaged)
    checked = {"matches_recorded": matches, "recorded_digest": before, "changed": changed}
    print_results(run.settings, summary, results, as_json, **checked)
    name_damaged(run.damaged)
    if not (as_json or results or run.damaged):
        say("No episode was played to its end, so there is nothing to check.")
    elif not as_json:
        say(_MATCHES.format(before) if matches else _differences(changed, grader, before, summary.digest))
        print_line_to_quote(run.settings, summary)
    # A later grader may well judge otherwise.
    return not (summary.damaged or summary.errors or (changed and grader == run.settings.grader_version))


def _differences(changed: list[str], grader: str, before: str, now: str) -> str:
    if not changed:
        return "The verdicts that could be checked match those that were recorded, but not all could be."
    named = in_series([*changed[:_MOST_NAMED], *(["more"] if changed[_MOST_NAMED:] else [])])
    return f"The verdicts on {named} differ from grader {grader}'s on record. The digest was {before}, and is {now}."
