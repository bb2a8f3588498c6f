"""The list of commands."""

import functools
from collections.abc import Callable
from typing import Annotated

import typer

from arc_crm._version import __version__
from arc_crm.cli import episodes, export, release, report, runs, serve, tasks
from arc_crm.cli.options import with_groups
from arc_crm.cli.output import divert_stdout

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


def _version(asked: bool) -> None:
    if asked:
        print(f"arc-crm {__version__}")
        raise typer.Exit


@app.callback()
def arc_crm(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Print the version.")] = False,
) -> None:
    """A benchmark and RL environment for agents that do sales-operations work in a stateful CRM.

    Try: arc-crm run --suite core --agent oracle
    """


def tool() -> None:
    """The agent's client: list, schema NAME, NAME 'JSON', download ASSET_ID, brief."""
    # Listed here for the help. The entry point hands the command to the client before this app is loaded.


def _with_own_stdout(command: Callable[..., None]) -> Callable[..., None]:
    """The command, with standard output kept for its results. That begins once its options are read, as for --help."""

    @functools.wraps(command)
    def diverted(**values: object) -> None:
        divert_stdout()
        command(**values)

    return diverted


def _add(group: typer.Typer, *commands: Callable[..., None]) -> None:
    """Registers commands. The first line of each one's docstring is its summary in the help."""
    for command in commands:
        # The summary is given whole, since Typer would cut it at the terminal's width.
        group.command(short_help=(command.__doc__ or "").splitlines()[0])(_with_own_stdout(with_groups(command)))


_add(app, tasks.tasks, tasks.show, tasks.solution, tasks.qualify)
_add(app, serve.serve, episodes.mcp, tool, episodes.replay, episodes.grade)
_add(app, runs.run, report.report, export.export)
releasing = typer.Typer(help="Freeze a suite as Harbor packages, and check the freeze.", rich_markup_mode=None)
_add(releasing, release.build, release.verify, release.admit, release.dataset)
app.add_typer(releasing, name="release")
