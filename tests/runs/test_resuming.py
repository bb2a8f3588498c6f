"""Taking up a run that an earlier release began, or that has a damaged episode."""

import json
import shutil
from dataclasses import replace

import pytest

from arc_crm.agents import chat
from arc_crm.agents.limits import Limits
from arc_crm.cli.main import main
from arc_crm.runs.records import RESULT, SETTINGS
from arc_crm.tasks.verdict import GRADER_VERSION
from tests.support import CORE, assert_one_line_error, cli, cli_json, tree


def test_a_run_of_version_1_keeps_its_limits_api_and_prompt_and_is_regraded(
    samples, endpoint, tmp_path, monkeypatch, capsys
):
    folder = shutil.copytree(samples / "run", tmp_path / "run")
    stored, first = SETTINGS.load(folder / "run.json"), folder / "episodes/arc-crm-001/1"
    before = tree(first)
    assert (stored.grader_version, stored.limits) == ("1", Limits(2, 5_000_000, 1200, defaults=()))
    endpoint.served_as = "model.gguf"
    monkeypatch.setattr(chat, "_SYSTEM", "A later release's prompt. {guide}")
    command = ["run", "arc-crm-001", "--model", stored.model, "--model-args", json.dumps(stored.model_args)]
    command += ["--base-url", endpoint.url, "-k", "2", "--out", str(folder), "--json"]

    assert main([*command, "--max-turns", "9"]) == 2
    assert tree(first) == before
    assert main(command) == 0
    printed = capsys.readouterr()
    results = json.loads(printed.out)["results"]
    assert [(each["end"], each["grader_version"]) for each in results] == [
        ("answered", GRADER_VERSION),
        ("turns", GRADER_VERSION),
    ]
    assert f"1 finished episodes were regraded from grader 1 to {GRADER_VERSION}" in printed.err
    assert endpoint.requests[0]["messages"][0]["content"].startswith("You work in a CRM through tools")
    upgraded = replace(stored, attempts=2, grader_version=GRADER_VERSION, agent_files_sha256=())
    assert SETTINGS.load(folder / "run.json") == upgraded
    assert (first / "result.grader-1.json").read_bytes() == before["result.json"]
    assert RESULT.load(first / "result.json").verdict.grader_version == GRADER_VERSION
    assert (main(command), "regraded" in capsys.readouterr().err) == (0, False)


def test_an_earlier_releases_count_keeps_its_tasks(tmp_path):
    first_two = [CORE[0], "contact-onboarding-standard-100", "contact-onboarding-standard-101"]
    cli_json("run", *first_two, "--agent", "idle", "--out", tmp_path)
    command = ("run", CORE[0], "--suite", "test", "--count", 2, "--agent", "idle", "--out", tmp_path)
    assert_one_line_error(cli(*command), "other settings")
    for path, kind in ((tmp_path / "run.json", SETTINGS), *((each, RESULT) for each in tmp_path.rglob("result.json"))):
        kind.save(path, replace(kind.load(path), run_id=None))
    assert_one_line_error(cli(*command, "--tier", "hard"), "other settings")
    assert cli_json(*command)["reused"] == 3


def test_a_run_by_a_newer_grader_is_left_alone(tmp_path):
    command = ("run", CORE[0], "--agent", "idle", "--out", tmp_path)
    cli_json(*command)
    SETTINGS.save(tmp_path / "run.json", replace(SETTINGS.load(tmp_path / "run.json"), grader_version="99"))
    assert_one_line_error(cli(*command), "Upgrade")


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    cli_json("run", *CORE[:2], "--agent", "oracle", "--out", folder)
    return folder


@pytest.mark.parametrize(
    ("name", "share"),
    [
        ("world.sqlite", 0.5),
        ("world.sqlite", 0.999),
        ("world.sqlite", 0),
        ("result.json", 0.5),
        ("key.json", 0.5),
        ("transcript.json", None),
    ],
)
def test_a_damaged_episode_is_named_set_aside_and_played_again(whole, tmp_path, capsys, name, share):
    folder = shutil.copytree(whole, tmp_path / "run")
    path = folder / "episodes" / CORE[0] / "1" / name
    content = path.read_bytes()
    path.unlink() if share is None else path.write_bytes(content[: int(share * len(content))])
    damaged, other = tree(path.parent), tree(folder / "episodes" / CORE[1])

    def arc(*arguments):
        status = main([*map(str, arguments), "--json"])
        printed = capsys.readouterr()
        assert str(path) in printed.err
        return status, json.loads(printed.out)

    status, reported = arc("report", folder)
    assert (status, reported["runs"][0]["episodes"]) == (0, 1)
    assert "Left out" in (folder / "report.html").read_text()
    status, graded = arc("grade", folder)
    assert (status, graded["strict_passes"], graded["unplayed"], graded["damaged"]) == (1, 1, 0, 1)
    status, resumed = arc("run", *CORE[:2], "--agent", "oracle", "--out", folder)
    assert (status, resumed["strict_passes"]) == (0, 2)
    assert (tree(folder / "damaged" / f"{CORE[0]}-1-1"), tree(folder / "episodes" / CORE[1])) == (damaged, other)
