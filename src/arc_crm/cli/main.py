"""The entry point: exit statuses, and errors as one line."""

import atexit
import gc
import io
import os
import signal
import sys
import warnings
from contextlib import suppress
from functools import cache

from arc_crm.cli.output import print_problems, restore_stdout
from arc_crm.core.errors import ArcCrmError, EpisodeError, GateError
from arc_crm.core.redaction import redact, remember_environment

# As a shell reports a death by SIGINT, SIGPIPE and SIGTERM.
_INTERRUPTED, _BROKEN_PIPE, _TERMINATED = 130, 141, 143


def main(argv: list[str] | None = None) -> int:
    """Runs the `arc-crm` command, and gives its exit status."""
    if argv is None:
        return _as_the_process(sys.argv[1:])
    try:
        return _command(argv)
    finally:
        restore_stdout()


def _as_the_process(arguments: list[str]) -> int:
    """Runs the command with settings for the whole process, which a caller of `main(argv)` wouldn't want."""
    # Imports and tasks make many objects, and almost no cycles.
    gc.set_threshold(50_000)
    status = 1
    if arguments[:1] == ["run"]:
        # It is registered first so that it runs last, after every other exit handler of Python's.
        atexit.register(lambda: _exit_now_if_episodes_are_running(status))
    status = _command(arguments)
    return status


def _exit_now_if_episodes_are_running(status: int) -> None:
    """Ends a run that stopped early, without the exit handlers of C libraries.

    They free what an episode's thread may be using. OpenSSL's then crashes the process, and the status is lost.
    """
    # It is too late to import it, and if the run never did, no episode was started.
    parallel = sys.modules.get("arc_crm.core.parallel")
    if parallel and parallel.is_any_thread_at_work():
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError, ValueError):
                stream.flush()
        os._exit(status)


def _command(arguments: list[str]) -> int:
    """Runs the command with UTF-8 output, and ends it quietly if the output's reader has gone."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        # These have no half-written file to clear away, and can simply die.
        may_die = arguments[:1] in (["serve"], ["mcp"], ["tool"])
        return _reporting_errors(arguments) if may_die else _stoppable(arguments)
    except (BrokenPipeError, SystemExit) as error:
        # Typer and Rich turn a broken pipe into an exit with 1, which here means a failed gate.
        if isinstance(error, SystemExit) and not isinstance(error.__context__, BrokenPipeError):
            raise
        # The reader has gone, as `head` does. Python would complain again when it flushes on exit.
        for descriptor in (1, 2):
            os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
        return _BROKEN_PIPE


def _stoppable(arguments: list[str]) -> int:
    """Runs the command, and takes SIGTERM as it does Ctrl-C. A second one ends the process at once."""
    terminated = False

    def interrupt(*_: object) -> None:
        nonlocal terminated
        terminated = True
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        raise KeyboardInterrupt

    earlier = signal.signal(signal.SIGTERM, interrupt)
    try:
        status = _reporting_errors(arguments)
    finally:
        signal.signal(signal.SIGTERM, earlier)
    return _TERMINATED if terminated else status


def _reporting_errors(arguments: list[str]) -> int:
    """Runs the command, and turns each error that isn't a bug into one line and an exit status.

    That is 1 for a failed gate or episode, and 2 for any other, such as bad input.
    """
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _warn_once(str(message))
            status = _dispatch(arguments)
        sys.stdout.flush()
        return status
    except GateError as error:
        print_problems(error.problems, "--json" in arguments)
        return _fail(str(error), 1)
    except ArcCrmError as error:
        return _fail(str(error), 1 if isinstance(error, EpisodeError) else 2)
    except BrokenPipeError:
        raise
    except OSError as error:
        return _fail(f"{error.strerror or error}: {error.filename}." if error.filename else f"{error}.", 2)
    except KeyboardInterrupt:
        return _INTERRUPTED


def _dispatch(arguments: list[str]) -> int:
    """Hands the arguments to the `tool` client or to Typer, and gives the exit status."""
    if arguments[:1] == ["tool"]:
        # An agent runs this once a call, so it skips loading the other commands.
        from arc_crm.client import tool

        return tool.main(arguments[1:], "arc-crm tool")

    import typer

    from arc_crm.cli.app import app

    remember_environment()
    try:
        return app(arguments or ["--help"], prog_name="arc-crm", standalone_mode=False) or 0
    except typer.Abort:
        return _INTERRUPTED
    except typer.TyperException as error:
        return _fail(error.format_message(), 2)


@cache
def _warn_once(message: str) -> None:
    """Prints a library's warning, such as of a setting that a model ignores, once and without its file and line."""
    print(f"arc-crm: warning: {' '.join(message.split())}", file=sys.stderr)


def _fail(message: str, status: int) -> int:
    """Prints the message as one line on standard error, and gives the status back."""
    print(f"arc-crm: {' '.join(redact(message).split())}", file=sys.stderr)
    return status
