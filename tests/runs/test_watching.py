"""Seeing what an episode does while it runs."""

import re
import subprocess

import pytest

import arc_crm
from arc_crm.agents.browser import Browser
from arc_crm.hosting import watching
from arc_crm.runs.folder import RunFolder
from tests.support import ARC_CRM, CORE, act, assert_one_line_error, calls, cli, cli_json, create, request, task
from tests.weeks.ways import EASY, SUBMIT

CONTEXT, KEY = "hubbench.context.get", "sk-proj-0123456789abcdefghijABCDEFGHIJ"


def noisy(crm):
    print(f"I am {crm.name}.")
    crm.call("crm.clients.get", {"client_id": f"{'x' * 90}{KEY}\x1b[2J\n"})


@pytest.mark.parametrize("where", [(), ("--surface", "rest"), ("--workers", 2, "-k", 2)])
def test_watch_prints_each_call_on_standard_error(where):
    watched = cli("run", EASY, "--agent", "oracle", "--watch", "--json", *where)
    lines = [line for line in watched.stderr.splitlines() if line.startswith(f"{EASY}/1: ") and " -> " in line]
    assert [line.split()[1] for line in lines] == [tool for tool, _ in calls(EASY)]
    assert (lines[0].startswith(f'{EASY}/1: {CONTEXT} {{}} -> {{"today": "20'), watched.stdout[0]) == (True, "{")
    assert max(map(len, lines)) < 320


def test_a_watched_call_has_no_secret_and_no_control_code_and_the_agent_has_an_opaque_name(tmp_path):
    watched = cli(
        "run", EASY, "--agent", f"{__file__}:noisy", "--watch", "--out", tmp_path, "-k", 2, OPENAI_API_KEY=KEY
    )
    assert (KEY[:12] in watched.stderr, "\x1b" in watched.stderr, "-> invalid: " in watched.stderr) == (
        False,
        False,
        True,
    )
    names = re.findall(r"I am ([0-9a-f]{16})\.", watched.stderr)
    assert names == [result.play_id for result in RunFolder(tmp_path).results()]
    assert (len(set(names)), f"{EASY}/2: begins, as {names[1]}" in watched.stderr) == (2, True)
    assert_one_line_error(cli("run", EASY, "--agent", "idle", "--watch", "--ray", "auto"), "--watch or --ray")


def test_a_command_gets_the_name_and_never_the_tasks_id(tmp_path):
    cli_json(
        "run", EASY, "--agent-command", 'echo "$ARC_EPISODE"; env | grep ^ARC_; tool brief --json', "--out", tmp_path
    )
    folder = RunFolder(tmp_path)
    (result,) = folder.results()
    output = folder.transcript(result).output
    assert (output.splitlines()[0], "easy-1000" in output) == (result.play_id, False)


def test_a_long_episode_says_how_far_it_has_got_ever_more_seldom(monkeypatch, capsys):
    now = [0]
    monkeypatch.setattr(watching.time, "monotonic", lambda: now[0])
    with arc_crm.Episode(task(EASY)) as episode:
        episode.world.watcher = watching.Heartbeat("here", episode.world)
        for now[0], call in ((9, (CONTEXT,)), (10, (CONTEXT,)), (29, (SUBMIT, {"shift": 1})), (30, (CONTEXT,))):
            episode.call(*call)
    assert capsys.readouterr().err.splitlines() == [
        "here: shift 1 of 2, 2 calls so far, 1,998 reads left",
        "here: shift 2 of 2, 4 calls so far, 1,999 reads left",
    ]


def test_serve_prints_each_call_and_the_web_app_says_how_to_see_the_verdict(serve, tmp_path):
    server = serve(EASY, folder=tmp_path / "my week")
    server.call(CONTEXT)
    browser = Browser(server.url)
    for _ in range(2):
        browser.open("/app/hubbench/submit_answer")
        page = browser.submit({})
    assert f"arc-crm grade '{tmp_path}/my week'" in page.text
    assert re.findall(r"^\d\d:\d\d:\d\d: (\S+) .* -> ", server.log, re.MULTILINE) == [CONTEXT, SUBMIT, SUBMIT]


@pytest.mark.parametrize("options", [(), ("--quiet",)])
def test_the_server_of_many_prints_calls_without_their_episodes_addresses(host, options):
    server = host(*options)
    created = create(server.url).json
    act(created["url"], [(CONTEXT, {})])
    assert (f"{created['id'][:8]}: {CONTEXT}" in server.log, created["id"] in server.log) == (not options, False)


def test_a_server_doesnt_wait_for_a_log_that_nobody_reads(tmp_path):
    command = [*ARC_CRM, "serve", CORE[0], "--episode", tmp_path, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://\S+", server.stderr.readline())[0]
            # Their lines would fill the pipe's 64 KiB.
            assert {request(f"{url}/api/v1/tools/{'x' * 150}", {"y" * 150: 1}).status for _ in range(300)} == {404}
        finally:
            server.kill()
