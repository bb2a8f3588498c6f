"""What one episode may cost the others on a server."""

import gc
import sqlite3
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import arc_crm
from arc_crm.catalog.catalog import Catalog
from arc_crm.hosting.controller import build_host
from arc_crm.hosting.folder import open_episode, resume_or_start
from arc_crm.hosting.pool import EpisodePool
from arc_crm.surfaces import SURFACES
from arc_crm.surfaces.serving import serving_in_thread
from arc_crm.surfaces.web import blocks, forms
from arc_crm.world import world as world_module
from tests.support import CORE, act, calls, create, note_on_a_client, request, task, wait_until

TASK = CORE[0]
LARGE = {"query": [[]] * 10_000}
RPC = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "arccrm_notes_search", "arguments": LARGE}}


def test_a_tasks_episodes_on_disk_share_its_seed_and_key_until_the_last_is_gone(tmp_path):
    pool = EpisodePool(9, 600, tmp_path)
    ids = [pool.add(lambda name=name: arc_crm.Episode(task(name))) for name in ("lead-intake-hard-77",) * 2 + (TASK,)]
    first, second, other = map(pool.get, ids)
    assert first.world.blueprint is second.world.blueprint is not other.world.blueprint
    assert first.grader is second.grader is not other.grader
    for pair in calls("lead-intake-hard-77"):
        first.call(*pair)
    assert (first.grade().strict_pass, second.world.audit()[1]) == (True, {})
    shared = [weakref.ref(first.world.blueprint), weakref.ref(first.grader)]
    del first, second
    for episode_id in ids:
        pool.delete(episode_id)
    gc.collect()
    assert [each() for each in shared] == [None, None]


@pytest.mark.parametrize("damage", ["_files SET content = x'00'", "_scenario SET scenario = x'00'"])
def test_an_open_twin_does_not_hide_damage(tmp_path, damage):
    with resume_or_start(task(TASK), tmp_path / "sound"):
        resume_or_start(task(TASK), tmp_path / "damaged").close()
        with closing(sqlite3.connect(tmp_path / "damaged/world.sqlite")) as db:
            db.executescript(f"UPDATE {damage}")
        with pytest.raises(arc_crm.InputError, match="damaged"):
            open_episode(tmp_path / "damaged")


def search_after_long_notes(url):
    act(url, [("arccrm.notes.create", note_on_a_client("😀" * 10_000))] * 3)
    return request(f"{url}api/v1/tools/arccrm.notes.search", {"query": "slow"})


# For each request: the function that may take long over it, and what its arguments then hold.
SLOW = {
    "a large body": (
        world_module,
        "parse_json",
        "[[], [], ",
        lambda url: request(f"{url}api/v1/tools/arccrm.notes.search", LARGE),
    ),
    "a large MCP call": (
        world_module,
        "require_within_limits",
        "[[], [], ",
        lambda url: request(f"{url}mcp", RPC, Content_Type="application/json", Accept="application/json"),
    ),
    "a search of a large episode": (world_module, "run_tool", "'slow'", search_after_long_notes),
    "reading a form": (
        forms,
        "parse_qsl",
        "slow",
        lambda url: request(f"{url}app/arccrm/notes/create", b"content=slow"),
    ),
    "drawing a form": (forms, "controls", "slow", lambda url: request(f"{url}app/arccrm/notes/create?content=slow")),
    "drawing a result": (blocks.Arranger, "blocks", "", lambda url: request(f"{url}view/arccrm/clients/search")),
}


@pytest.mark.parametrize("name", SLOW)
def test_a_slow_request_holds_up_no_other_episode(monkeypatch, name):
    (owner, function, sign, send), entered, release = SLOW[name], threading.Event(), threading.Event()
    original = getattr(owner, function)

    def held(*arguments, **options):
        if sign in repr(arguments):
            entered.set()
            release.wait()
        return original(*arguments, **options)

    monkeypatch.setattr(owner, function, held)
    app = build_host(EpisodePool(9, 600), Catalog(), "open-sesame", SURFACES, ())
    with serving_in_thread(app) as url, ThreadPoolExecutor() as clients:
        one, other = (create(url).json["url"] for _ in range(2))
        waiting = clients.submit(send, one)
        try:
            assert entered.wait(60)
            assert (set(act(other, calls(TASK))), waiting.done()) == ({200}, False)
        finally:
            release.set()
        assert waiting.result().status < 500


def test_an_episode_whose_requests_all_wait_takes_only_one_thread(monkeypatch):
    pool, found = EpisodePool(9, 600), []
    with serving_in_thread(build_host(pool, Catalog(), "open-sesame", SURFACES, ())) as url:
        one, other = (create(url).json for _ in range(2))
        world, get = pool.get(one["id"]).world, pool.get
        monkeypatch.setattr(pool, "get", lambda episode_id: found.append(episode_id) or get(episode_id))
        # More requests than the server has threads. The lock stands for a call that waits on the disk.
        with ThreadPoolExecutor(60) as clients, world._lock:
            waiting = [clients.submit(act, one["url"], calls(TASK)[:1]) for _ in range(59)]
            waiting.append(clients.submit(request, one["url"] + "done/none"))
            wait_until(lambda: len(found) == 60)
            page = request(other["url"] + "view/arccrm/clients/search")
            assert (page.status, create(url).status, any(each.done() for each in waiting)) == (200, 201, False)
        assert [each.result() for each in waiting[:-1]] == [[200]] * 59
