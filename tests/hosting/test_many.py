import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import arc_crm
from arc_crm.agents.connection import connect_to
from arc_crm.catalog.catalog import Catalog
from arc_crm.core.errors import ToolError
from arc_crm.evidence import render
from arc_crm.hosting.controller import build_host
from arc_crm.hosting.pool import EpisodePool
from arc_crm.surfaces.serving import serving_in_thread
from tests.support import (
    CORE,
    TOKEN,
    Server,
    act,
    assert_one_line_error,
    calls,
    cli,
    control,
    create,
    note_on_a_client,
    play,
    request,
    rows,
    task,
    tree,
    wait_until,
)


def test_concurrent_episodes_on_every_surface_end_as_they_do_in_process(host):
    server = host()

    def episode(number):
        task_id, surface = CORE[number % 6], ("rest", "mcp", "web", "cli", "rest")[number % 5]
        url = create(server.url, task_id).json["url"]
        connection = connect_to(surface, arc_crm.Episode(task(task_id)).world, url.rstrip("/"))
        assert all(connection.call(*pair).ok for pair in calls(task_id))
        connection.close()
        return control(url, "grade").json == play(task_id, calls(task_id)).to_dict()

    with ThreadPoolExecutor(10) as pool:
        assert all(pool.map(episode, range(10)))


def test_an_agent_cannot_grade_fork_delete_or_list(host):
    server = host()
    url = create(server.url).json["url"]
    for headers in ({}, {"Authorization": "Bearer é"}, {"Authorization": f"Bearer {url.split('/')[-2]}"}):
        replies = [request(url + "grade", **headers), request(url + "fork", b"", **headers)]
        replies += [request(url[:-1], method="DELETE", **headers), request(f"{server.url}/episodes", **headers)]
        assert [reply.status for reply in replies] == [401] * 4
    assert act(f"{server.url}/episodes/{'0' * 32}/", calls(CORE[0])[:1]) == [404]
    assert "arc-crm-001" not in request(url).text + request(url + "api/v1/task").text


def test_the_cap_and_bad_requests_have_clear_errors(host):
    server = host("--max-episodes", 2)
    assert [create(server.url, each).status for each in ("nonesuch", 7, None)] == [400] * 3
    url = create(server.url).json["url"]
    assert [control(url, "fork").status for _ in range(2)] == [201, 429]
    assert "Delete one" in create(server.url).json["error"]["message"]
    assert [request(url[:-1], method="DELETE", **TOKEN).status for _ in range(2)] == [204, 404]
    assert create(server.url).status == 201


@pytest.mark.parametrize(("source", "words"), [("def (", "SyntaxError"), ("", "defines no workflow")])
def test_a_broken_file_of_workflows_stops_the_server_before_it_starts(tmp_path, source, words):
    (tmp_path / "mine.py").write_text(source)
    command = ("serve", "--port", 0, "--episodes", tmp_path / "kept", "--workflows", tmp_path / "mine.py")
    assert_one_line_error(cli(*command), "mine.py", words)
    assert not (tmp_path / "kept").exists()


def test_episodes_and_their_forks_survive_a_kill(host, tmp_path):
    server, steps = host("--episodes", tmp_path), calls(CORE[3])
    first = create(server.url, CORE[3]).json
    act(first["url"], steps[:-5])
    fork, gone = (control(first["url"], "fork").json for _ in range(2))
    request(gone["url"][:-1], method="DELETE", **TOKEN)
    assert_one_line_error(cli("serve", "--port", 0, "--episodes", tmp_path), "in use")
    server.kill()
    server = host("--episodes", tmp_path)
    first_url, fork_url, gone_url = (f"{server.url}/episodes/{each['id']}/" for each in (first, fork, gone))
    act(fork_url, steps[-5:])
    assert control(fork_url, "grade").json == play(CORE[3], steps).to_dict()
    assert control(first_url, "grade").json == play(CORE[3], steps[:-5]).to_dict()
    assert control(gone_url, "grade").status == 404


def test_an_idle_episode_in_memory_is_deleted_only_when_its_place_is_needed():
    now = [0]
    pool = EpisodePool(2, 60, clock=lambda: now[0])
    idle, busy = (pool.add(lambda: arc_crm.Episode(task(CORE[0]))) for _ in range(2))
    now[0] = 1000
    pool.unload_idle()
    assert pool.get(idle).call("hubbench.context.get").ok
    now[0] = 1050
    with pytest.raises(ToolError, match="2 live episodes"):
        pool.add(pool.get(busy).fork)
    now[0] = 1070
    pool.add(pool.get(busy).fork)
    with pytest.raises(ToolError, match="expired after 60"):
        pool.get(idle)
    assert len(pool) == 2


@pytest.mark.parametrize("blank", ["", " "])
def test_an_empty_token_is_refused(blank):
    assert_one_line_error(cli("serve", "--port", 0, ARC_TOKEN=blank), "token is empty")


@pytest.mark.parametrize("slow", ["generating", "rendering"])
def test_slow_work_stalls_no_other_episode(slow, monkeypatch):
    entered, release = threading.Event(), threading.Event()
    owner, name = (Catalog, "load") if slow == "generating" else (render, "render")
    original = getattr(owner, name)
    with (
        serving_in_thread(build_host(EpisodePool(9, 600), Catalog(), "open-sesame", ("rest",), ())) as url,
        ThreadPoolExecutor() as pool,
    ):
        one, other = (create(url).json["url"] for _ in range(2))
        monkeypatch.setattr(owner, name, lambda *given: (entered.set(), release.wait(), original(*given))[2])
        if slow == "generating":
            waiting = pool.submit(create, url, CORE[1])
        else:
            waiting = pool.submit(request, f"{one}files/{rows(CORE[0], 'files')[0]['asset_id']}")
        try:
            assert entered.wait(60)
            assert set(act(other, calls(CORE[0]))) == {200}
            assert (create(url).status, waiting.done()) == (201, False)
        finally:
            release.set()
        assert waiting.result().status < 300


@pytest.mark.parametrize("is_given", [True, False])
def test_the_token_and_the_secret_reach_no_episodes_files_and_a_token_that_was_made_is_shown(tmp_path, is_given):
    secret, given = "suite-of-2031", ("--token", "gate-4-of-7") * is_given
    server = Server("serve", "--port", 0, "--episodes", tmp_path, "--secret", secret, *given)
    try:
        shown = wait_until(lambda: re.search(r"token is (.+)\n", server.log))[1]
        assert (shown == "the one given.") == is_given
        token = given[1] if is_given else shown
        with arc_crm.Client(server.url, token) as client:
            result = client.start(CORE[0]).call("arccrm.notes.create", note_on_a_client(f"{token} and {secret}"))
    finally:
        server.stop()
    saved = b"".join(tree(tmp_path).values())
    assert (result.ok, b"[hidden] and [hidden]" in saved) == (True, True)
    assert (token.encode() in saved, secret.encode() in saved) == (False, False)


def test_tasks_are_listed_from_the_first_suite_that_fits(host):
    server = host()
    for query, first in (("", "arc-crm-001"), ("?tier=easy", "renewal-book-easy-100")):
        assert request(f"{server.url}/tasks{query}", **TOKEN).json["tasks"][0]["task_id"] == first
