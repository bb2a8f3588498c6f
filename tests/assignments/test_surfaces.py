"""Assignments on every surface and server, with their budget."""

import gc
import json
import sys
import threading
import weakref

import anyio
import jsonschema
import pytest
from mcp import StdioServerParameters
from mcp.client.client import Client
from openapi_spec_validator import validate

import arc_crm
from arc_crm.agents.connection import connect
from arc_crm.agents.toolkits import toolkit_kind
from arc_crm.assignments.task import JOBS
from arc_crm.catalog.catalog import Catalog
from arc_crm.hosting import controller
from arc_crm.hosting.local import LocalServer
from arc_crm.hosting.pool import EpisodePool
from arc_crm.surfaces import SURFACES
from arc_crm.surfaces.serving import serving_in_thread
from arc_crm.world import world as world_module
from tests.support import (
    TOKEN,
    act,
    calls,
    cli,
    cli_json,
    control,
    create,
    hashes,
    play,
    request,
    saved_trace,
    slow,
    task,
)

EASY, MEDIUM = "renewal-book-easy-203", "renewal-book-medium-201"
PAR, TIGHT = "credit-holds-par-202", "renewal-book-tight-202"
EVERY_SURFACE = ("python", *SURFACES)
CONTEXT = "hubbench.context.get"
RELEASE = ("crm.clients.set_credit", {"client_id": "CL-1", "credit": "open"})


@pytest.fixture(scope="module")
def local():
    return LocalServer(SURFACES)


# The command line starts a process for each call, so it gets the shorter episodes.
@pytest.mark.parametrize(
    ("task_id", "surface"),
    [
        *((f"{job}-easy-203", surface) for job in JOBS for surface in EVERY_SURFACE if surface != "cli"),
        *((f"{job}-easy-203", "cli") if job == "list-import" else slow(f"{job}-easy-203", "cli") for job in JOBS),
        *(slow(f"{job}-medium-201", surface) for job in JOBS for surface in EVERY_SURFACE if surface != "cli"),
        *((task_id, surface) for task_id in (PAR, TIGHT) for surface in EVERY_SURFACE if surface != "cli"),
        slow(TIGHT, "cli"),
    ],
)
def test_the_oracle_passes_with_the_same_hashes_and_wastes_no_read(task_id, surface, local):
    left = task(task_id).budget
    with arc_crm.Episode(task(task_id)) as episode, connect(surface, episode.world, local) as crm:
        writes = {tool["name"] for tool in crm.tools() if tool["write"]}
        for name, arguments in calls(task_id):
            left -= name not in writes
            result = crm.call(name, arguments)
            assert (result.error, result.reads_left) == (None, left)
        assert {entry.surface for entry in episode.world.snapshot().trace} == {surface}
        verdict = episode.grade()
    assert verdict.strict_pass
    assert hashes(verdict) == hashes(play(task_id, calls(task_id)))


@pytest.mark.parametrize("surface", EVERY_SURFACE)
def test_every_failure_gives_the_count_and_only_a_real_read_lowers_it(surface, local):
    with arc_crm.Episode(task(EASY)) as episode, connect(surface, episode.world, local) as crm:
        for name, arguments, code in [
            ("crm.clients.get", {"client_id": "CL-1"}, "not_found"),
            ("crm.clients.get", {"client_id": "THR-1"}, "invalid"),
            ("crm.clients.get", "{", "invalid"),
            ("crm.clients.search", {}, "not_found"),
            ("mail.threads.search", {"cursor": "1-XXXX"}, "invalid"),
            ("mail.threads.search", {"query": "x" * 100_000}, "invalid"),
            ("mail.threads.search", {"query": "x" * 2**21}, "limit"),
            ("crm.renewals.decline", {"contract_id": "CTR-1", "reason": "whim"}, "invalid"),
        ]:
            result = crm.call(name, arguments)
            assert (result.error.code, result.reads_left, crm.reads_left) == (code, 1999, 1999), name
        assert crm.call("hubbench.submit_answer").reads_left == 1999
        late = crm.call(CONTEXT)
        assert (late.error.code, late.reads_left) == ("closed", 1999)


@pytest.mark.parametrize("surface", EVERY_SURFACE)
def test_with_no_reads_left_a_read_is_refused_and_the_task_can_still_be_finished(surface, local):
    with arc_crm.Episode(task(TIGHT)) as episode, connect(surface, episode.world, local) as crm:
        for _ in range(task(TIGHT).budget - 1):
            episode.call(CONTEXT)
        last, refused = crm.call(CONTEXT), crm.call(CONTEXT)
        assert (last.ok, last.reads_left, refused.error.code, refused.reads_left) == (True, 0, "limit", 0)
        writes = {tool["name"] for tool in crm.tools() if tool["write"]}
        assert {crm.call(*pair).reads_left for pair in calls(TIGHT) if pair[0] in writes} == {0}
        assert episode.grade().strict_pass


def test_a_spent_limit_is_429(local):
    with arc_crm.Episode(task(PAR)) as episode, local.hosting(episode.world) as url:
        for _ in range(task(PAR).budget):
            episode.call(CONTEXT)
        assert act(f"{url}/", [(CONTEXT, {}), RELEASE]) == [429, 200]
        assert request(f"{url}/view/hubbench/context/get").status == 429
        for _ in range(499):
            episode.call(*RELEASE)
        assert act(f"{url}/", [RELEASE]) == [429]


@pytest.mark.parametrize(
    ("surface", "name", "arguments"),
    [
        ("cli", "shell", {}),
        ("cli", "tool", {"command": "tool 'open"}),
        ("cli", "tool", {"command": "tool schema"}),
        ("cli", "tool", {"command": "tool schema no.such.tool"}),
        ("cli", "tool", {"command": "tool download FILE-1"}),
        ("web", "open_page", "{"),
        ("web", "open_page", {"path": "/nowhere"}),
        ("web", "open_page", {"path": "/view/CTR-1"}),
        ("web", "open_page", {"path": "/view/mail/threads/search?query=" + "x" * 500_000}),
        ("web", "submit_form", {"fields": {}}),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_models_slip_is_free_and_gives_the_count(surface, name, arguments, local):
    with arc_crm.Episode(task(EASY)) as episode, connect(surface, episode.world, local) as crm:
        episode.call(CONTEXT)
        text = toolkit_kind(surface)(crm).run(name, arguments)
        assert "Reads left: 1999." in text or json.loads(text)["reads_left"] == 1999
        assert episode.reads_left == 1999


def test_a_served_assignment_describes_itself_for_free(serve):
    server = serve(EASY)
    description = request(f"{server.url}/openapi.json").json
    validate(description)
    assert not [path for path in description["paths"] if "files" in path]
    for path, status in [("/files/FILE-1", 404), ("/nowhere", 404), ("/mcp/desk", 404), ("/api/v1/tools/x", 405)]:
        reply = request(server.url + path)
        assert (reply.status, reply.json["reads_left"]) == (status, 2000)
    assert "has no files" in request(f"{server.url}/files/FILE-1").json["error"]["message"]
    listed = json.loads(cli("tool", "list", "--url", server.url).stdout)
    (mail,) = (tool for tool in listed["tools"] if tool["name"] == "mail.threads.search")
    assert "since?: YYYY-MM-DD (Active on or after)" in mail["arguments"]
    assert (len(listed["tools"]), listed["reads_left"], saved_trace(server.folder)) == (11, 2000, ())

    operation = description["paths"][f"/api/v1/tools/{CONTEXT}"]["post"]
    schema = operation["responses"]["200"]["content"]["application/json"]["schema"]
    jsonschema.validate(server.call(CONTEXT).json, schema)
    assert schema["required"] == ["reads_left"]


def test_each_mcp_server_has_its_own_tools_and_all_share_the_budget(local):
    async def visit(url, server):
        async with Client(f"{url}/mcp/{server}") as client:
            names = [tool.name for tool in (await client.list_tools()).tools]
            return names, (await client.call_tool("mail_threads_search", {})).structured_content["reads_left"]

    with arc_crm.Episode(task(MEDIUM)) as episode, local.hosting(episode.world) as url:
        assert anyio.run(visit, url, "mail") == (["mail_threads_search", "mail_threads_get"], 1999)
        assert anyio.run(visit, url, "chat") == (["chat_posts_search", "chat_posts_get"], 1999)


def test_mcp_over_stdio_takes_an_assignment(tmp_path):
    async def solve():
        arguments = ["-m", "arc_crm", "mcp", EASY, "--episode", str(tmp_path)]
        environment = {"PYTHONPATH": ":".join(sys.path)}
        async with Client(StdioServerParameters(command=sys.executable, args=arguments, env=environment)) as client:
            replies = [await client.call_tool(name.replace(".", "_"), given) for name, given in calls(EASY)]
        return [reply.structured_content["reads_left"] for reply in replies]

    assert anyio.run(solve)[:3] == [1999, 1998, 1997]
    assert hashes(cli_json("grade", tmp_path)) == hashes(play(EASY, calls(EASY)))


@pytest.mark.slow
@pytest.mark.parametrize("on_disk", [False, True])
def test_a_fork_and_a_restart_keep_the_count(host, tmp_path, on_disk):
    options, pairs = ("--episodes", tmp_path) * on_disk, calls(PAR)
    server = host(*options)
    first = create(server.url, PAR).json
    act(first["url"], pairs[:5])
    twin = control(first["url"], "fork").json
    act(first["url"], pairs[5:7])
    if on_disk:
        server.kill()
        server = host(*options)
    for episode, done in ((first, 7), (twin, 5)):
        url = f"{server.url}/episodes/{episode['id']}/"
        assert request(f"{url}nowhere").json["reads_left"] == task(PAR).budget - done
        assert set(act(url, pairs[done:])) == {200}
        verdict = control(url, "grade").json
        assert (verdict["strict_pass"], hashes(verdict)) == (True, hashes(play(PAR, pairs)))


def test_a_large_search_holds_up_nobody_and_idle_companies_are_let_go(monkeypatch):
    pool, threads, run_tool = EpisodePool(9, 600), [], world_module.run_tool

    def noting_the_thread(*arguments):
        threads.append(threading.current_thread())
        return run_tool(*arguments)

    monkeypatch.setattr(controller, "_IDLE_ROWS_KEPT", 5000)
    with serving_in_thread(controller.build_host(pool, Catalog.of([], None), "open-sesame", ("rest",), ())) as url:
        large = create(url, PAR).json
        monkeypatch.setattr(world_module, "run_tool", noting_the_thread)
        act(large["url"], [(CONTEXT, {}), ("mail.threads.search", {"query": "notice"})])
        loop, searcher = threads
        assert searcher is not loop
        remembered = weakref.ref(pool.get(large["id"])._task)
        assert request(large["url"].rstrip("/"), method="DELETE", **TOKEN).status == 204
        create(url, EASY)
        gc.collect()
        assert remembered() is None
