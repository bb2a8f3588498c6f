"""The entry point: exit statuses, and errors as one line."""

import io
import os
import sys
import warnings
from functools import cache

from arc_crm.errors import ArcCrmError, EpisodeError, GateError


def main(argv: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if argv is None else argv
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _warn_once(str(message))
            status = _dispatch(arguments)
        sys.stdout.flush()
        return status
    except GateError as error:
        from arc_crm.cli.output import print_problems

        print_problems(error.problems, "--json" in arguments)
        return _fail(str(error), 1)
    except ArcCrmError as error:
        return _fail(str(error), 1 if isinstance(error, EpisodeError) else 2)
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again when it flushes on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        return _fail(f"{error.strerror or error}: {error.filename}." if error.filename else f"{error}.", 2)
    except KeyboardInterrupt:
        return 130


def _dispatch(arguments: list[str]) -> int:
    if arguments[:1] == ["tool"]:
        # An agent runs this once a call, so it skips loading the other commands.
        from arc_crm.client import tool

        return tool.main(arguments[1:], "arc-crm tool")

    import typer

    from arc_crm.cli.app import app

    try:
        return app(arguments or ["--help"], prog_name="arc-crm", standalone_mode=False) or 0
    except typer.Abort:
        return 130
    except typer.TyperException as error:
        return _fail(error.format_message(), 2)


@cache
def _warn_once(message: str) -> None:
    """A library's warning, such as of a setting that a model ignores, without its file and line."""
    print(f"arc-crm: warning: {' '.join(message.split())}", file=sys.stderr)


def _fail(message: str, status: int) -> int:
    print(f"arc-crm: {' '.join(message.split())}", file=sys.stderr)
    return status
