import http.client
import json
import random
import shutil
import socket
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count

import pytest

from arc_crm.hosting.folder import open_episode, resume_or_start
from tests.support import (
    ARC_CRM,
    arguments_of,
    assert_one_line_error,
    calls,
    cli,
    cli_json,
    rows,
    task,
    tree,
    wait_until,
)

TASK = "arc-crm-001"
CREATE = "arccrm.contacts.create"


def contact(label):
    arguments = arguments_of(calls(TASK), CREATE)
    return arguments | {"email": f"{label}@{arguments['email'].partition('@')[2]}"}


def created(folder):
    """Opening checks the file, that the trace has no gap, and that the log equals a full diff."""
    with open_episode(folder, read_only=True) as episode:
        snapshot = episode.world.snapshot()
    traced = {entry.result["contact_id"] for entry in snapshot.trace if entry.code is None}
    assert traced == {record_id for _, record_id in snapshot.net_changes}
    return traced, snapshot


@pytest.mark.slow
def test_kill_9_loses_no_acknowledged_call_and_leaves_no_half_write(serve):
    acknowledged, numbers, dice = [], count(), random.Random(1)

    def write(server):
        try:
            while True:
                acknowledged.append(server.call(CREATE, contact(next(numbers))).json["contact_id"])
        except (OSError, http.client.HTTPException):
            return

    for _ in range(5):
        server = serve(TASK, "--surfaces", "rest")
        goal = len(acknowledged) + dice.randint(1, 40)
        with ThreadPoolExecutor(4) as pool:
            writers = [pool.submit(write, server) for _ in range(4)]
            wait_until(lambda goal=goal: len(acknowledged) >= goal)
            server.kill()
        assert [writer.result() for writer in writers] == [None] * 4
    serve(TASK, "--surfaces", "rest")
    assert set(acknowledged) <= created(server.folder)[0]
    assert len(set(acknowledged)) == len(acknowledged)


@pytest.mark.slow
@pytest.mark.parametrize("sign", [".partial-*", "key.json", "world.sqlite"])
def test_kill_9_while_the_episode_is_being_made(serve, tmp_path, sign):
    folder = tmp_path / "episode"
    with subprocess.Popen([*ARC_CRM, "serve", TASK, "--episode", folder, "--port", "0"]) as process:
        wait_until(lambda: any(folder.glob(sign)) or (folder / "world.sqlite").exists())
        process.kill()
    assert serve(TASK, "--surfaces", "rest").call(CREATE, contact("a")).status == 200
    assert not any(folder.glob(".partial-*"))


def test_32_clients_on_two_servers_leave_a_consistent_state(serve):
    servers = [serve(TASK, "--surfaces", "rest") for _ in range(2)]

    def write(client):
        return [
            servers[client % 2].call(CREATE, contact(label)).status for label in ("shared", f"a{client}", f"b{client}")
        ]

    with ThreadPoolExecutor(32) as pool:
        statuses = [status for each in pool.map(write, range(32)) for status in each]
    contacts, snapshot = created(servers[0].folder)
    assert (statuses.count(200), statuses.count(409), len(contacts)) == (65, 31, 65)
    assert [entry.step for entry in snapshot.trace] == list(range(1, 97))


@pytest.fixture
def folder(tmp_path):
    with resume_or_start(task(TASK), tmp_path / "kept") as episode:
        for step in calls(TASK):
            episode.call(*step)
    return tmp_path / "kept"


def sql(statement):
    def run(folder):
        with closing(sqlite3.connect(folder / "world.sqlite")) as db:
            db.executescript(statement)

    return run


def edit_key(**fields):
    return lambda folder: (folder / "key.json").write_text(
        json.dumps(json.loads((folder / "key.json").read_bytes()) | fields)
    )


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (
            lambda folder: (folder / "world.sqlite").write_bytes((folder / "world.sqlite").read_bytes()[:30_000]),
            "damaged",
        ),
        (lambda folder: (folder / "world.sqlite").write_bytes(b""), "damaged"),
        (lambda folder: (folder / "world.sqlite").write_text("not a database, but long enough " * 9), "damaged"),
        (lambda folder: (folder / "world.sqlite").unlink(), "world.sqlite is missing"),
        (lambda folder: (folder / "key.json").unlink(), "key.json is missing"),
        (lambda folder: (folder / "key.json").write_text("{"), "damaged"),
        (edit_key(sha256="0"), "checksum"),
        (edit_key(version=99), "newer format"),
        (sql("PRAGMA user_version = 99"), "newer format"),
        (sql("UPDATE clients SET city = 'X'"), "change log"),
        (sql("DELETE FROM _trace WHERE step = 2"), "entry 2 of its trace"),
        (sql("UPDATE _trace SET shown = '[]'"), "altered"),
        (sql("DELETE FROM _scenario"), "damaged"),
        (sql("UPDATE _files SET content = x'00'"), "damaged"),
    ],
)
def test_a_damaged_or_newer_episode_is_named_and_left_alone(folder, damage, words):
    damage(folder)
    before = tree(folder)
    assert_one_line_error(cli("grade", folder), words)
    assert_one_line_error(cli("serve", TASK, "--episode", folder, "--port", 0), words)
    assert tree(folder) == before


def test_serve_never_takes_over_a_folder_or_a_port(folder, tmp_path):
    before = tree(tmp_path)
    assert_one_line_error(cli("serve", "arc-crm-002", "--episode", folder, "--port", 0), "arc-crm-001")
    assert_one_line_error(cli("serve", TASK, "--episode", tmp_path, "--port", 0), "something else")
    assert_one_line_error(cli("mcp", TASK, "--episode", folder / "key.json"), "is a file")
    with socket.create_server(("127.0.0.1", 0)) as busy:
        assert_one_line_error(
            cli("serve", TASK, "--episode", tmp_path / "new", "--port", busy.getsockname()[1]), "in use"
        )
    assert tree(tmp_path) == before
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("name", ["key.json", "world.sqlite"])
@pytest.mark.parametrize("command", [("serve", "--port", 0), ("mcp",)])
def test_somebody_elses_file_with_a_name_of_ours_is_left_alone(tmp_path, command, name):
    (tmp_path / name).write_text('{"type": "service_account"}')
    (tmp_path / ".partial-arc-crm-export").mkdir()
    assert_one_line_error(cli(*command, TASK, "--episode", tmp_path), f"something else ({name})")
    assert tree(tmp_path) == {name: b'{"type": "service_account"}'}


def test_an_episode_whose_first_save_was_cut_short_is_started_again(folder):
    (folder / "world.sqlite").unlink()
    (folder / ".partial-arc-crm-save").mkdir()
    with resume_or_start(task(TASK), folder) as episode:
        assert episode.world.snapshot().trace == ()
    assert sorted(path.name for path in folder.iterdir()) == ["key.json", "world.sqlite"]


def test_a_download_writes_through_no_link_and_over_no_file(serve, tmp_path):
    url, asset_id = serve(TASK, "--surfaces", "cli").url, rows(TASK, "files")[0]["asset_id"]
    (tmp_path / "link").symlink_to("elsewhere")
    (tmp_path / "mine").write_text("Mine")
    for name in ("link", "mine"):
        assert_one_line_error(cli("tool", "download", asset_id, "-o", tmp_path / name, "--url", url), "left alone")
    assert ((tmp_path / "elsewhere").exists(), (tmp_path / "mine").read_text()) == (False, "Mine")
    assert [cli("tool", "download", asset_id, "-o", tmp_path / "new", "--url", url).returncode for _ in "12"] == [0, 0]


def test_an_episode_is_self_contained_wherever_it_is_moved(folder, tmp_path):
    moved = shutil.move(folder, tmp_path / "odd name ?#%é")
    assert cli_json("grade", moved)["strict_pass"]
