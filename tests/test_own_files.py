"""A command replaces or deletes only what it can show that it wrote, and leaves nothing half written."""

import signal
import subprocess

import pytest

from tests.support import ARC_CRM, CORE, assert_one_line_error, cli, cli_json, tree, wait_until

TRAINING_TASK = "stage-correction-standard-1000"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    cli_json("run", CORE[0], "--agent", "oracle", "--out", folder)
    return folder


@pytest.fixture
def writers(run):
    """For each kind of file, a command that writes it to the path that follows."""
    return {
        "export": ("export", TRAINING_TASK, "--out"),
        "page": ("report", run, "--out"),
        "csv": ("report", run, "--csv"),
        "table": ("report", run, "--table"),
    }


@pytest.mark.parametrize(
    ("kind", "content"),
    [
        ("export", '{"task_id": "HumanEval/0", "completion": "return 1"}\n'),
        ("export", '{"task_id": "t", "messages": [{"content": "a"}, {"content": "b"}], "tools": []}\n'),
        ("page", "<!doctype html>\n<title>arc-crm report</title>\nMy notes on it."),
        ("csv", "name,email\nAda,ada@example.com\n"),
        ("csv", "run,agent\n1,mine\n"),
        ("table", "| # | Run |\n| --- | --- |\n"),
    ],
)
def test_another_tools_file_is_left_alone(writers, tmp_path, kind, content):
    (tmp_path / "theirs").write_text(content)
    assert_one_line_error(cli(*writers[kind], tmp_path / "theirs"), "left alone")
    assert_one_line_error(cli(*writers[kind], tmp_path), "left alone")
    assert tree(tmp_path) == {"theirs": content.encode()}


def test_our_own_file_is_replaced_only_by_one_of_its_kind(writers, tmp_path):
    for kind, command in writers.items():
        (tmp_path / kind).touch()
        cli_json(*command, tmp_path / kind)
        cli_json(*command, tmp_path / kind)
    written = tree(tmp_path)
    for kind, command in writers.items():
        for other in writers.keys() - {kind}:
            assert_one_line_error(cli(*command, tmp_path / other), "left alone")
    assert tree(tmp_path) == written


def test_a_file_of_ours_that_somebody_has_added_to_is_theirs(writers, tmp_path):
    for kind, edit in (
        ("export", lambda text: text + '{"task_id": "mine"}\n'),
        ("table", lambda text: text + "| 2 | A paper's result | GPT | 50% |\n"),
        ("csv", lambda text: text.replace("run_notes", "run_notes,my_remark")),
    ):
        path = tmp_path / kind
        cli_json(*writers[kind], path)
        path.write_text(edit(path.read_text()))
        assert_one_line_error(cli(*writers[kind], path), "left alone")


def test_a_file_of_the_users_in_an_episode_that_is_played_again_is_kept(tmp_path):
    command = f"test -e {tmp_path}/up || exit 75"
    run = ("run", CORE[0], "--agent-command", command, "--out", tmp_path / "run")
    assert cli(*run).returncode == 1
    (tmp_path / "run/episodes" / CORE[0] / "1/notes.txt").write_text("Mine.")
    (tmp_path / "up").touch()
    cli_json(*run)
    assert [path.read_text() for path in tmp_path.rglob("notes.txt")] == ["Mine."]


@pytest.mark.parametrize("kind", ["export", "report"])
def test_sigterm_leaves_nothing(run, tmp_path, kind):
    command = ["export", "--count", "100000"] if kind == "export" else ["report", *[run] * 300]
    with subprocess.Popen([*ARC_CRM, *command, "--out", tmp_path / "new/folder/file"]) as process:
        try:
            wait_until(lambda: any(tmp_path.iterdir()) or process.poll() is not None)
            process.send_signal(signal.SIGTERM)
            process.wait(120)
        finally:
            process.kill()
    assert (process.returncode, list(tmp_path.iterdir())) == (143, [])
