"""A server whose disk fills, whose descriptors run out, or whose folders are removed under it."""

import json
import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import arc_crm
from arc_crm.hosting import shelf
from arc_crm.hosting.pool import EpisodePool
from tests.support import CORE, ROOT, TOKEN, act, calls, cli, control, create, request, require, task, wait_until

TASK = CORE[0]
needs_prlimit = pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="It needs Linux, to limit another process.")


@pytest.mark.slow
def test_a_disk_that_is_full_at_the_last_call_makes_the_episode_an_error(tmp_path):
    unshare = ["unshare", "--mount", *(["--map-root-user"] if os.getuid() else [])]
    mounted = [*unshare, "sh", "-c", 'mount -t tmpfs -o size=8m disk "$0" && exec "$@"', tmp_path]
    possible = shutil.which("unshare") and subprocess.run([*mounted, "true"]).returncode == 0
    require(possible, "unshare, and the right to mount a tmpfs in a namespace")
    script = [sys.executable, "-m", "tests.hosting.full_disk", tmp_path]
    finished = subprocess.run([*mounted, *script], capture_output=True, text=True, cwd=ROOT, timeout=300)
    assert finished.returncode == 0, finished.stderr
    found = json.loads(finished.stdout)
    assert found.pop("left by the refused episode") == []
    statuses = {"rest": 500, "mcp": 200, "web": 500, "create": 503, "while full": 1, "with room": 1, "answered late": 1}
    assert {name: status for name, (status, _) in found.items()} == statuses
    for name, (_, words) in found.items():
        assert ("the disk is full" in words, "bug" in words) == (True, False), (name, words)


@needs_prlimit
def test_a_limit_on_file_size_spoils_the_episode_also_for_its_forks(host, tmp_path):
    server, (*work, answer) = host("--episodes", tmp_path), calls(TASK)
    made = create(server.url).json
    act(made["url"], work)
    unlimited = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (4096, unlimited[1]))
    assert act(made["url"], [answer]) == [500]
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, unlimited)
    fork = control(made["url"], "fork").json
    for each in (made, fork):
        verdict = control(each["url"], "grade")
        assert (verdict.status, "limit on its size" in verdict.text) == (500, True)
    server.kill()
    for each in (made, fork):
        graded = cli("grade", tmp_path / each["id"])
        assert (graded.returncode, graded.stdout, "limit on its size" in graded.stderr) == (1, "", True)


def allow_more_descriptors(server, count):
    pid = server.process.pid
    limit = len(list(Path(f"/proc/{pid}/fd").iterdir())) + count
    resource.prlimit(pid, resource.RLIMIT_NOFILE, (limit, resource.prlimit(pid, resource.RLIMIT_NOFILE)[1]))


@needs_prlimit
def test_a_server_short_of_descriptors_refuses_new_episodes_and_plays_the_live_ones(host, tmp_path):
    server = host("--episodes", tmp_path)
    made = [create(server.url).json]
    allow_more_descriptors(server, 50)
    while (reply := create(server.url)).status == 201:
        made.append(reply.json)
    for refused in (reply, control(made[0]["url"], "fork")):
        assert (refused.status, "too many files open" in refused.json["error"]["message"]) == (503, True)
    assert {path.name for path in tmp_path.iterdir()} == {each["id"] for each in made}
    assert set(act(made[-1]["url"], calls(TASK))) == {200}
    assert control(made[-1]["url"], "grade").json["strict_pass"]
    assert [request(each["url"][:-1], method="DELETE", **TOKEN).status for each in made[1:3]] == [204, 204]
    assert create(server.url).status == 201

    server.kill()
    server = host("--episodes", tmp_path)
    url = f"{server.url}/episodes/{made[0]['id']}/"
    allow_more_descriptors(server, 5)
    assert act(url, calls(TASK)[:1]) == [503]
    allow_more_descriptors(server, 50)
    assert act(url, calls(TASK)[:1]) == [200]


@pytest.mark.parametrize("step", ["episode_files", "publish", "open_episode"])
def test_descriptors_that_run_out_midway_leave_no_folder(tmp_path, monkeypatch, step):
    pool, limits = EpisodePool(9, 600, tmp_path), resource.getrlimit(resource.RLIMIT_NOFILE)
    kept, original = pool.add(lambda: arc_crm.Episode(task(TASK))), getattr(shelf, step)

    def starved(*arguments):
        resource.setrlimit(resource.RLIMIT_NOFILE, (0, limits[1]))
        return original(*arguments)

    monkeypatch.setattr(shelf, step, starved)
    with pytest.raises((OSError, arc_crm.InputError), match="Too many open files"):
        try:
            pool.add(lambda: arc_crm.Episode(task(TASK)))
        finally:
            resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert ([path.name for path in tmp_path.iterdir()], len(pool)) == ([kept], 1)


def test_sweeping_goes_on_past_a_folder_that_is_gone_or_cannot_be_read(tmp_path):
    now = [0]
    pool = EpisodePool(9, 0.01, tmp_path, clock=lambda: now[0])
    gone, stuck, idle = (tmp_path / pool.add(lambda: arc_crm.Episode(task(TASK))) for _ in range(3))
    shutil.rmtree(gone)
    shutil.rmtree(stuck)
    stuck.write_text("Not a folder")
    pool.keep_unloading()
    now[0] = 1
    wait_until(lambda: len(pool) == 0)
    assert pool.get(idle.name).call("hubbench.context.get").ok
    now[0] = 2
    wait_until(lambda: len(pool) == 0)
    assert stuck.read_text() == "Not a folder"


def test_an_episode_stays_spoiled_when_it_is_unloaded_though_its_folder_could_not_be_marked(tmp_path):
    pool = EpisodePool(9, 0, tmp_path)
    episode_id = pool.add(lambda: arc_crm.Episode(task(TASK)))
    # A link to nowhere stands for a disk that takes no new file.
    (tmp_path / episode_id / "world.sqlite-spoiled").symlink_to("nowhere")
    pool.get(episode_id).world._store.keep_unsaved_fault("the disk failed")
    pool.unload_idle()
    assert len(pool) == 0
    with pytest.raises(arc_crm.EpisodeError, match="the disk failed"):
        pool.get(episode_id).grade()


def test_an_episode_whose_folder_was_removed_is_deleted_or_not_found(host, tmp_path):
    server = host("--episodes", tmp_path)
    live, asleep = (create(server.url).json for _ in range(2))
    shutil.rmtree(tmp_path / live["id"])
    assert request(live["url"][:-1], method="DELETE", **TOKEN).status == 204
    server.kill()
    server = host("--episodes", tmp_path)
    shutil.rmtree(tmp_path / asleep["id"])
    assert act(f"{server.url}/episodes/{asleep['id']}/", calls(TASK)[:1]) == [404]
    assert request(f"{server.url}/episodes", **TOKEN).json["live"] == 0
