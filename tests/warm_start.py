"""The `arc-crm` command in a process of its own, forked from one that has imported its libraries already.

Most of a short command's time goes on imports, and the tests run hundreds of commands.
"""

import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

_PRELOADED = [
    "tests.warm_start",
    "arc_crm.agents.providers.chat_completions",
    "arc_crm.catalog.catalog",
    "arc_crm.cli.app",
    "arc_crm.runs.runner",
    "arc_crm.surfaces.app",
    "arc_crm.surfaces.mcp",
    "genai_prices.data",
    "openai.resources",
    "reportlab.platypus",
    "xlsxwriter",
]
_STREAMS = ("stdin", "stdout", "stderr")

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(_PRELOADED)


def run(arguments, stdin, cwd, environment, timeout):
    """As `subprocess.run` would for `python -m arc_crm`, with its output captured as text."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "stdin").write_bytes((stdin or "").encode())
        process = _context.Process(target=_become_the_command, args=(arguments, folder, cwd or Path.cwd(), environment))
        process.start()
        process.join(timeout)
        if process.exitcode is None:
            process.kill()
            raise subprocess.TimeoutExpired(arguments, timeout)
        stdout, stderr = ((folder / stream).read_text("utf-8") for stream in _STREAMS[1:])
    return subprocess.CompletedProcess(arguments, process.exitcode, stdout, stderr)


def _become_the_command(arguments, folder, cwd, environment):
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(cwd)
    for descriptor, stream in enumerate(_STREAMS):
        os.dup2(os.open(folder / stream, os.O_RDWR | os.O_CREAT | os.O_APPEND), descriptor)
    # `multiprocessing` has replaced the first with an empty file, and the path with that of the tests.
    sys.stdin = os.fdopen(0, encoding="utf-8", closefd=False)
    sys.path[:] = [str(cwd), *(each for each in sys.path if not (Path(each) / "tests/support.py").exists())]
    sys.argv[1:] = arguments
    runpy.run_module("arc_crm", run_name="__main__")
