"""The command that serves one episode, or many."""

import gc
import secrets
import shlex
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated

import typer

from arc_crm.cli.options import Known, given_secret, one_of
from arc_crm.cli.output import inform
from arc_crm.core.errors import InputError
from arc_crm.core.redaction import remember
from arc_crm.surfaces import SURFACES


def serve(
    *,
    task_id: Annotated[str | None, typer.Argument(metavar="[TASK]", help="Leave it out to host many episodes.")] = None,
    folder: Annotated[
        Path | None,
        typer.Option("--episode", "--episodes", metavar="DIR", help="Where they are kept, and resumed from."),
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8765,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    surfaces: Annotated[
        list[str] | None, typer.Option(help="Open only these of cli, rest, mcp and web, with commas between.")
    ] = None,
    allow_host: Annotated[
        list[str] | None, typer.Option(help="Another name by which clients may call this server. Repeatable.")
    ] = None,
    token: Annotated[str | None, typer.Option(envvar="ARC_TOKEN", help="The controller's. Default: a new one.")] = None,
    max_episodes: Annotated[
        int, typer.Option(min=1, help="The cap on live episodes, which are those in memory.")
    ] = 4096,
    max_memory: Annotated[
        int, typer.Option(min=1, metavar="MIB", help="The cap on the memory of the live episodes.")
    ] = 4096,
    idle_seconds: Annotated[
        float,
        typer.Option(
            min=0.01,
            help="An episode unused for this long is unloaded to DIR. Without DIR it is kept until its room is needed.",
        ),
    ] = 3600,
    quiet: Annotated[bool, typer.Option("--quiet", help="Print no line for each call.")] = False,
    catalog: Known,
) -> None:
    """Serve one durable episode of a task or, without a task, many episodes for a controller."""
    from arc_crm.core.folders import holding
    from arc_crm.hosting.controller import build_host
    from arc_crm.hosting.folder import resume_or_start
    from arc_crm.hosting.pool import EpisodePool
    from arc_crm.hosting.watching import call_line, print_line_if_read
    from arc_crm.surfaces import serving
    from arc_crm.surfaces.app import build_app
    from arc_crm.surfaces.site import Site

    # If the option holds no name at all, the empty one is checked, and refused.
    names = " ".join(surfaces or SURFACES).replace(",", " ").split() or [""]
    opened = tuple(dict.fromkeys(one_of("--surfaces", name, SURFACES) for name in names))
    allowed = [host, *(allow_host or ())]
    task = None if task_id is None else catalog.load(task_id)
    if task and not folder:
        raise InputError("Serving a task needs --episode DIR, in which its episode is kept.")
    token = given_secret(token, "ARC_TOKEN")
    if task is None and token is not None and not token.strip():
        raise InputError("The token is empty. To have one made, give none and unset ARC_TOKEN.")
    with ExitStack() as stack:
        listener = stack.enter_context(serving.listen(host, port))
        if task and folder:
            episode = stack.enter_context(resume_or_start(task, folder))
            command = shlex.join(["arc-crm", "grade", str(folder)])
            app = build_app(Site(lambda _: episode.world, surfaces=opened, grade_command=command), allowed)
            what, hint = task.id, f"Grade it with: {command}"
            if not quiet:
                episode.world.watcher = lambda *call: print_line_if_read(call_line(time.strftime("%H:%M:%S"), *call))
        else:
            if folder:
                stack.enter_context(holding(folder, wait=False))
            _prepare_for_many()
            # In hexadecimal it never looks like a provider's key, which would be hidden as it is printed.
            is_given, token = bool(token), (token or secrets.token_hex(24)).strip()
            pool = EpisodePool(max_episodes, idle_seconds, folder, max_memory, logs_calls=not quiet)
            pool.keep_unloading()
            app = build_host(pool, catalog, token, opened, allowed)
            what, hint = "many episodes", "The controller's token is " + ("the one given." if is_given else token)
        inform(f"Serving {what} at {serving.url_of(listener)} ({', '.join(opened)}). Stop with Ctrl-C.")
        inform(hint)
        # One that was made here has now been shown, once.
        remember([token])
        # Every request waits during a full collection, which would otherwise go through all that was imported.
        gc.freeze()
        # What stays frozen is never finalised, so a file that a user's workflow has open would not be flushed.
        stack.callback(gc.unfreeze)
        serving.serve(app, listener)


def _prepare_for_many() -> None:
    """Tunes this process to host many episodes: more open files, and quicker turns between threads."""
    # A durable episode keeps three files open.
    with suppress(ImportError, ValueError, OSError):
        import resource

        _, hard_limit = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard_limit, hard_limit))
    # A call gives up the interpreter many times. While a task is generated, it would wait 5 ms for each turn.
    sys.setswitchinterval(0.0002)
