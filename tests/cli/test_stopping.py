"""Commands that are stopped by a signal or a closed pipe, or that run on a Python without POSIX modules."""

import os
import signal
import subprocess
import sys

import pytest

from arc_crm.client import tool
from tests.support import ARC_CRM, CORE, ROOT, assert_one_line_error, cli, cli_json, create, wait_until


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


@pytest.mark.slow
@pytest.mark.parametrize("compute", [("-n", "2"), ("--workers", "2")], ids=["threads", "workers"])
@pytest.mark.parametrize(("sent", "status"), [(signal.SIGTERM, 143), (signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_a_stopped_run_stops_its_agents_and_is_resumed(tmp_path, compute, sent, status):
    # The first agent ends at once. The others start a child, ignore SIGTERM and wait, until `go` exists.
    command = f"""cd {tmp_path}; tool hubbench.context.get; echo >> starts; mkdir first || test -e go || {{
        trap '' TERM; sleep 600 & echo $$ $! >> pids; wait; }}"""
    run = ["run", *CORE[:3], "--agent-command", command, "--out", str(tmp_path / "run"), *compute]
    pids, temporary = tmp_path / "pids", tmp_path / "temporary"
    temporary.mkdir()
    with subprocess.Popen(
        [*ARC_CRM, *run],
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"TMPDIR": str(temporary)},
        # A shell's background job inherits SIGINT as ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            wait_until(lambda: pids.exists() and len(pids.read_text().split()) == 4)
            wait_until(lambda: any(tmp_path.glob("run/episodes/*/1")))
            process.send_signal(sent)
            said = process.communicate(timeout=120)[1]
        finally:
            process.kill()
    assert process.returncode == status
    assert sent == signal.SIGKILL or said.splitlines()[-1].endswith("the same command resumes.")
    wait_until(lambda: not any(map(is_running, pids.read_text().split())) and not any(temporary.iterdir()))
    assert len(list(tmp_path.glob("run/episodes/*/1"))) == 1
    (tmp_path / "go").touch()
    assert [result["calls"] for result in cli_json(*run)["results"]] == [1, 1, 1]
    assert (tmp_path / "starts").read_text() == "\n" * 5


AGENT_WITH_A_C_LIBRARY = """
import atexit, ctypes, os, shutil, signal, threading

# OpenSSL's exit handler crashes a thread that is still inside it, now and then. This one does every time.
libc = ctypes.CDLL(None)
libc["__cxa_atexit"](libc.abort, None, None)
atexit.register(print, "Cleaned up.", end="")
both_playing = threading.Barrier(2)

def play(connection):
    if both_playing.wait():
        {stop}
    threading.Event().wait()
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("stop", "status", "said"),
    [
        ("os.kill(os.getpid(), signal.SIGINT)", 130, "Stopped."),
        ("os.kill(os.getpid(), signal.SIGTERM)", 143, "Stopped."),
        ("return shutil.rmtree('run')", 2, "arc-crm: No such file or directory"),
    ],
    ids=["ctrl-c", "sigterm", "cannot-save"],
)
def test_a_run_that_stops_early_frees_no_library_that_an_episode_is_still_using(tmp_path, stop, status, said):
    (tmp_path / "mine.py").write_text(AGENT_WITH_A_C_LIBRARY.format(stop=stop))
    finished = subprocess.run(
        [*ARC_CRM, "run", *CORE[:2], "--agent", "mine:play", "-n", "2", "--out", "run"],
        capture_output=True,
        text=True,
        cwd=tmp_path,
        timeout=120,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    *_, ours, the_agents = finished.stderr.splitlines()
    assert (finished.returncode, ours.startswith(said), the_agents) == (status, True, "Cleaned up.")


def test_a_run_that_finishes_exits_in_the_usual_way_and_flushes_the_files_of_its_agent(tmp_path):
    (tmp_path / "mine.py").write_text("log = open('log', 'w')\ndef play(connection): log.write('Played.')")
    command = [*ARC_CRM, "run", *CORE[:2], "--agent", "mine:play", "-n", "2"]
    subprocess.run(command, capture_output=True, cwd=tmp_path, check=True)
    assert (tmp_path / "log").read_text() == "Played.Played."


def test_ctrl_c_to_a_server_flushes_the_files_of_a_workflow(host, tmp_path):
    mine, log = tmp_path / "mine.py", tmp_path / "log"
    # A class refers to itself, so only the collector closes a file that it holds.
    logging = f"class Log:\n    file = open('{log}', 'w')\nLog.file.write('Loaded.')\n"
    mine.write_text((ROOT / "examples/lost_deal.py").read_text() + logging)
    server = host("--workflows", mine)
    server.process.send_signal(signal.SIGINT)
    server.process.wait(120)
    assert log.read_text() == "Loaded."


@pytest.mark.parametrize(("option", "status", "lines"), [("--help", 0, 0), ("--nonesuch", 2, 1)])
def test_a_run_that_never_starts_exits_with_nothing_more_to_say(option, status, lines):
    finished = subprocess.run([*ARC_CRM, "run", option], capture_output=True, text=True)
    assert (finished.returncode, len(finished.stderr.splitlines())) == (status, lines)


def into_a_closed_pipe(*command):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "wb") as pipe:
        finished = subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE, text=True)
    return finished.returncode, finished.stderr


@pytest.mark.parametrize(
    "arguments", ["tasks --json", "tasks --suite test --json", "tasks", "show arc-crm-001", "--help", "--version"]
)
def test_a_reader_that_has_gone_ends_a_command_quietly(arguments):
    assert into_a_closed_pipe(*ARC_CRM, *arguments.split()) == (141, "")


def test_a_closed_pipe_makes_no_failure_a_success_and_no_call_a_failure(serve, tmp_path):
    (tmp_path / "harbor/tasks").mkdir(parents=True)
    assert into_a_closed_pipe(*ARC_CRM, "release", "verify", tmp_path) == (141, "")
    client = [sys.executable, tool.__file__, "--url", serve(CORE[0], "--surfaces", "cli").url]
    assert [into_a_closed_pipe(*client, name) for name in ("list", "nonesuch")] == [(0, ""), (1, "")]


@pytest.fixture
def without_posix(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import os, sys\nsys.modules.update(fcntl=None, resource=None)\ndel os.killpg\n"
    )
    return {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}


@pytest.mark.parametrize("surface", ["python", "rest", "web"])
def test_without_fcntl_episodes_in_memory_work(without_posix, surface):
    assert cli_json("run", CORE[0], "--agent", "oracle", "--surface", surface, **without_posix)["strict_passes"] == 1


@pytest.mark.slow
def test_without_fcntl_the_rest_says_what_it_needs(without_posix, tmp_path, host):
    folder = tmp_path / "folder"
    for command in (
        ("run", CORE[0], "--agent", "oracle", "--out", folder),
        ("serve", CORE[0], "--port", 0, "--episode", folder),
        ("serve", "--port", 0, "--episodes", folder),
    ):
        assert_one_line_error(cli(*command, **without_posix), "has no fcntl", "in memory")
    assert not folder.exists()
    own = ("--agent-command", "true", "--surface", "cli")
    assert_one_line_error(cli("run", CORE[0], *own, **without_posix), "POSIX")
    assert_one_line_error(cli("mcp", CORE[0], "--episode", folder, **without_posix), "MCP", "has no fcntl")
    assert_one_line_error(cli("serve", "--port", 0, **without_posix), "MCP", "has no fcntl")
    assert create(host("--surfaces", "rest,web", **without_posix).url).status == 201
