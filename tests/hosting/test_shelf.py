"""What a server does with the folder of its episodes."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

import arc_crm
from arc_crm.hosting.pool import EpisodePool
from tests.support import (
    CORE,
    TOKEN,
    act,
    assert_one_line_error,
    calls,
    cli,
    control,
    create,
    play,
    request,
    task,
    tree,
    wait_until,
)

TASK, HEX = CORE[0], "0123456789abcdef" * 2


def counts(server):
    found = request(f"{server.url}/episodes", **TOKEN).json
    return found["live"], found["on_disk"]


def delete(url):
    return request(url.rstrip("/"), method="DELETE", **TOKEN).status


@pytest.mark.parametrize("name", ["/artifacts/model.bin", "/key.json", "/world.sqlite", ""])
def test_a_folder_of_other_things_is_refused(tmp_path, name):
    path = tmp_path / (HEX + name)
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as db:
        db.executescript("CREATE TABLE weights (value)")
    before = tree(tmp_path)
    assert_one_line_error(cli("serve", "--port", 0, "--episodes", tmp_path), f"something else ({HEX})")
    assert tree(tmp_path) == before


def test_delete_takes_only_our_own_files(host, tmp_path):
    server = host("--episodes", tmp_path)
    plain, annotated = (create(server.url).json for _ in range(2))
    (tmp_path / HEX).mkdir()
    theirs = {f"{HEX}/key.json": b"{}", f"{HEX}/world.sqlite": b"mine", f"{annotated['id']}/notes.txt": b"Look at this"}
    for name, content in theirs.items():
        (tmp_path / name).write_bytes(content)
    assert [delete(url) for url in (plain["url"], annotated["url"], f"{server.url}/episodes/{HEX}")] == [204, 204, 404]
    assert (tree(tmp_path), (tmp_path / plain["id"]).exists(), counts(server)) == (theirs, False, (0, 0))


def test_a_deletion_that_was_cut_short_stops_no_server_and_can_be_finished(tmp_path):
    pool = EpisodePool(9, 0, tmp_path)
    episode_id = pool.add(lambda: arc_crm.Episode(task(TASK)))
    pool.unload_idle()
    (tmp_path / episode_id / "key.json").unlink()
    (tmp_path / HEX).mkdir()
    EpisodePool(9, 0, tmp_path).delete(episode_id)
    assert [path.name for path in tmp_path.iterdir()] == [HEX]


def test_an_idle_episode_is_unloaded_and_only_delete_deletes_it(host, tmp_path):
    server, steps = host("--episodes", tmp_path, "--idle-seconds", 0.01, "--max-episodes", 1), calls(TASK)
    first = create(server.url).json["url"]
    act(first, steps[:-3])
    wait_until(lambda: counts(server) == (0, 1))
    second = create(server.url).json["url"]
    assert act(first, steps[-3:]) == [200] * 3
    wait_until(lambda: counts(server) == (0, 2))
    assert control(first, "grade").json == play(TASK, steps).to_dict()
    assert ([delete(url) for url in (first, second, second)], list(tmp_path.iterdir())) == ([204, 204, 404], [])


def test_after_a_restart_more_episodes_than_the_cap_take_turns_and_lose_no_call(host, tmp_path):
    server, steps = host("--episodes", tmp_path), calls(TASK)
    ids = [create(server.url).json["id"] for _ in range(4)]
    server.kill()
    server = host("--episodes", tmp_path, "--max-episodes", 1)
    urls = [f"{server.url}/episodes/{each}/" for each in ids]
    assert counts(server) == (0, 4)
    with ThreadPoolExecutor(4) as agents:
        assert list(agents.map(act, urls, [steps] * 4)) == [[200] * len(steps)] * 4
    assert [control(url, "grade").json for url in urls] == [play(TASK, steps).to_dict()] * 4
    assert (counts(server), create(server.url).status) == ((1, 4), 429)


def test_an_episode_is_not_unloaded_during_a_request(tmp_path):
    pool = EpisodePool(9, 0, tmp_path)
    served, _ = (pool.add(lambda: arc_crm.Episode(task(TASK))) for _ in range(2))
    with pool.serving(served):
        episode = pool.get(served)
        pool.unload_idle()
        assert (len(pool), episode.call("hubbench.context.get").ok) == (1, True)
    pool.unload_idle()
    assert (len(pool), pool.mib, len(pool.get(served).world.snapshot().trace)) == (0, 0, 1)
