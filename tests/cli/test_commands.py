import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.support import CORE, ROOT, assert_one_line_error, calls, cli, cli_json, hashes, play, require, task, tree

TASK = "arc-crm-003"


def test_tasks_and_show():
    assert [each["task_id"] for each in cli_json("tasks")] == CORE
    assert all(task_id in cli("tasks", "--suite", "core").stdout for task_id in CORE)
    assert cli("show", TASK, LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0").stdout == task(TASK).brief


def test_the_solution_replays_however_it_is_saved(tmp_path):
    array = cli("solution", TASK).stdout
    lines = "\r\n\r\n".join(json.dumps(call, ensure_ascii=False) for call in json.loads(array))
    expected = hashes(play(TASK, calls(TASK)))
    assert hashes(cli_json("replay", TASK, "-", stdin=array)) == expected
    for content in (lines.encode("utf-8-sig"), array.encode("utf-16")):
        (tmp_path / "calls").write_bytes(content)
        assert hashes(cli_json("replay", TASK, tmp_path / "calls")) == expected


def test_a_low_score_is_not_a_failure_and_is_explained():
    finished = cli("replay", TASK, "-", stdin="[]")
    assert finished.returncode == 0
    assert "Expected the new quote, with opportunity_id" in finished.stdout
    assert [result["score"] for result in cli_json("run", "--suite", "core", "--agent", "idle")["results"]] == [0] * 6


@pytest.mark.parametrize(
    ("arguments", "stdin", "words"),
    [
        (["show", "arc-crm-03"], None, "Did you mean arc-crm-003"),
        (["tasks", "--suite", "all"], None, "no suite"),
        (["frobnicate"], None, "frobnicate"),
        (["run", "--agent", "oracle", "-k", "0"], None, "-k"),
        (["run", "--agent", "oracle", "--surface", "fax"], None, "--surface"),
        (["grade", "nowhere"], None, "no folder"),
        (["replay", TASK, "nowhere"], None, "nowhere"),
        (["replay", TASK, "-"], "", "empty"),
        (["replay", TASK, "-"], '{"tool": "a"}\n{"tool"', "line 2"),
        (["replay", TASK, "-"], '[{"tool": "a"}, 3]', "Call 2"),
        (["replay", TASK, "-"], '{"tool": "a", "args": {}}', "args"),
        (["replay", TASK, "-"], "[" * 9999, "nested"),
        (["replay", TASK, "-"], '{"tool": "a", "tool": "b"}', "standard input is ambiguous"),
        (["tool"], None, "required"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_usage_is_one_line_and_exit_2(arguments, stdin, words, tmp_path):
    assert_one_line_error(cli(*arguments, stdin=stdin, cwd=tmp_path), words)


def test_a_run_resumes_and_refuses_other_settings(tmp_path):
    command = ("run", TASK, "--agent", "oracle", "-k", 2, "--out", tmp_path)
    first, kept = cli_json(*command), tree(tmp_path)
    assert (first["played"], first["reused"]) == (2, 0)
    assert cli_json(*command) == first | {"played": 0, "reused": 2}
    assert "Played nothing, and reused 2 episodes" in cli(*command).stdout
    assert_one_line_error(cli(*command, "--surface", "rest"), "other settings", "surface")
    assert tree(tmp_path) == kept


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_it_runs_when_installed_outside_the_checkout(source, tmp_path):
    """Only arc-crm itself is installed anew. Its dependencies come from this environment, so no index is needed."""
    require(shutil.which("git"), "git")
    copy = tmp_path / "source"
    shutil.copytree(ROOT / "src", copy / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", "NOTICE", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    pip, offline = [sys.executable, "-m", "pip", "--quiet"], ["--no-deps", "--no-build-isolation", "--no-index"]
    if source == "wheel":
        subprocess.run([*pip, "wheel", *offline, "--wheel-dir", tmp_path, copy], check=True)
        (target,) = tmp_path.glob("*.whl")
    else:
        for step in ("init -q", "add .", "-c user.name=test -c user.email=test@test.example commit -qm test"):
            subprocess.run(["git", *step.split()], cwd=copy, check=True)
        target = f"git+{copy.as_uri()}"
    site = tmp_path / "site"
    subprocess.run([*pip, "install", *offline, "--target", site, target], check=True)
    shutil.rmtree(copy)
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}, "text": True}
    assert str(site) in subprocess.check_output([sys.executable, "-c", "import arc_crm; print(arc_crm)"], **options)
    command = [site / "bin/arc-crm", "run", "--agent", "oracle", "--surface", "rest", "--out", "run", "--json"]
    assert json.loads(subprocess.check_output(command, **options))["strict_passes"] == 6
