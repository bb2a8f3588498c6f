"""The gates: a floor, a baseline and JUnit XML. And the line to quote, with its digest."""

import json
import os
import random
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest

import arc_crm
from arc_crm.agents.limits import Limits
from arc_crm.core.statistics import Tries, chance_of_such_a_fall, mean_net, net_difference
from arc_crm.runs.folder import RunFolder
from arc_crm.runs.quoting import line_to_quote
from arc_crm.runs.records import RESULT
from tests.support import CORE, ROOT, assert_one_line_error, cli, cli_json, summary_of

EASY = [f"credit-holds-easy-{seed}" for seed in range(1000, 1006)]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    for agent in ("oracle", "idle"):
        cli_json("run", *EASY, "--agent", agent, "--out", folder / agent)
    return folder


def test_the_floor_is_for_the_net_where_every_task_has_one_and_else_for_strict_passes():
    def status(*arguments):
        return cli("run", *arguments).returncode

    # An idle agent nets 0, and passes nothing.
    assert [status(EASY[0], "--agent", "idle", "--fail-under", least) for least in (-0.5, 0, 0.01)] == [0, 0, 1]
    assert status(EASY[0], CORE[0], "--agent", "oracle", "--fail-under", 1) == 0
    mixed = cli("run", EASY[0], CORE[0], "--agent", "idle", "--fail-under", 0.25, "--json")
    assert (mixed.returncode, json.loads(mixed.stdout)["headline"]) == (1, "strict_pass_rate")
    assert "The strict pass rate is 0.0%, which is under 25.0%." in mixed.stderr
    for typed in ("80", "nan"):
        assert_one_line_error(cli("run", EASY[0], "--agent", "idle", "--fail-under", typed), "not a fraction")


def test_a_report_fails_its_floor_for_a_low_figure_or_a_missing_verdict(runs, tmp_path):
    assert cli("report", runs / "oracle", "--fail-under", 1, "--out", tmp_path / "r.html").returncode == 0
    low = cli("report", runs / "oracle", runs / "idle", "--fail-under", 0.5, "--out", tmp_path / "r.html")
    assert (low.returncode, low.stderr) == (1, "idle fails --fail-under. The net is 0.000, which is under 0.500.\n")
    unfinished = shutil.copytree(runs / "oracle", tmp_path / "unfinished", ignore=shutil.ignore_patterns(EASY[0]))
    assert [cli("report", unfinished, *floor).returncode for floor in ((), ("--fail-under", -4))] == [0, 1]


def test_a_baseline_names_the_tasks_that_got_worse(runs, tmp_path):
    options = ("--out", tmp_path / "r.html", "--json")
    worse = cli("report", runs / "idle", "--baseline", runs / "oracle", *options)
    found = json.loads(worse.stdout)
    assert (worse.returncode, found["regressed"], [run["agent"] for run in found["runs"]]) == (1, EASY, ["idle"])
    # All six fell, which is one of 64 ways to deal them out.
    assert (found["baseline"]["before"], found["baseline"]["after"]) == (1, 0)
    assert found["baseline"]["chance"] == pytest.approx(1 / 64, abs=0.004)
    for new, old in (("oracle", "idle"), ("idle", "idle")):
        assert cli_json("report", runs / new, "--baseline", runs / old, *options[:2])["regressed"] == []
    printed = cli("report", runs / "idle", "--baseline", runs / "oracle", *options[:2]).stdout
    assert (EASY[3] in printed, "went from 1.000 to 0.000: worse beyond chance" in printed) == (True, True)


def test_losing_episodes_doesnt_pass_for_holding_steady(runs, tmp_path):
    lost = shutil.copytree(runs / "oracle", tmp_path / "lost", ignore=shutil.ignore_patterns(*EASY[1:]))
    gated = cli("report", lost, "--baseline", runs / "oracle", "--json")
    assert (gated.returncode, json.loads(gated.stdout)["regressed"]) == (1, EASY[1:])
    assert cli_json("report", lost, "--baseline", lost)["baseline"]["tasks"] == 1


def test_a_baseline_of_other_tasks_is_refused(runs, tmp_path):
    cli_json("run", CORE[0], "--agent", "idle", "--out", tmp_path / "other")
    assert_one_line_error(cli("report", runs / "idle", "--baseline", tmp_path / "other"), "none of the run's tasks")
    assert_one_line_error(cli("report", runs / "idle", runs / "oracle", "--baseline", tmp_path), "only one DIR")


@pytest.mark.parametrize(
    ("tasks", "chance"),
    [
        ([([1], [0])] * 3 + [([1], [1])] * 50, 1 / 8),
        ([([1], [0])] * 4 + [([0], [1])], 6 / 32),
        ([([1, 1, 1], [0])], 1 / 4),
        ([([1, 1], [0, 0])] * 2, 1 / 36),
        ([([0], [1])] * 9, 1),
    ],
)
def test_the_chance_of_a_fall_is_that_of_dealing_the_attempts_out_again(tasks, chance):
    assert chance_of_such_a_fall(tasks) == pytest.approx(chance, rel=0.15)


@pytest.mark.parametrize(("before", "after"), [(1, 1), (3, 1), (1, 3)])
def test_an_agent_is_worse_than_itself_one_time_in_twenty_at_most(monkeypatch, before, after):
    monkeypatch.setattr("arc_crm.core.statistics._SHUFFLES", 99)
    dice, failed = random.Random(5), 0
    for _ in range(400):
        rates = [dice.choice((0.5, 0.9, 0.97)) for _ in range(14)]
        tasks = [
            [[dice.choices((1, -4), (rate, 1 - rate))[0] for _ in range(k)] for k in (before, after)] for rate in rates
        ]
        failed += chance_of_such_a_fall(tasks) <= 0.05
    assert failed <= 20


def test_a_fall_from_83_to_70_in_a_hundred_is_beyond_chance():
    assert chance_of_such_a_fall([([1], [0])] * 18 + [([0], [1])] * 5 + [([1], [1])] * 65 + [([0], [0])] * 12) < 0.01


def test_a_weeks_interval_allows_for_weeks_a_point_worse_than_any_and_no_more():
    def low(cases):
        return mean_net([Tries(str(number), 1, 0.8, cases) for number in range(30)], -4).low

    # Wilson's bound leaves 3.84 / 33.84 of the weight for the unseen, which lie 1 below, or 4.8.
    assert (low(100), low(20)) == (pytest.approx(0.8 - 0.1135, abs=1e-3), pytest.approx(0.8 - 0.1135 * 4.8, abs=1e-3))


def test_a_difference_in_weeks_allows_for_a_point_more_either_way():
    pairs = [(Tries(str(number), 1, 0.9, 100), Tries(str(number), 1, 0.3, 100)) for number in range(30)]
    found = net_difference(pairs, -4)
    assert (found.low, found.high) == (pytest.approx(-0.6 - 0.1135, abs=1e-3), pytest.approx(-0.6 + 0.1135, abs=1e-3))


def test_junit_has_a_case_for_each_task(runs, tmp_path):
    mixed = shutil.copytree(runs / "idle", tmp_path / "a <run>", ignore=shutil.ignore_patterns(EASY[0]))
    file = tmp_path / "junit.xml"
    for _ in range(2):
        cli_json("report", mixed, runs / "oracle", "--junit", file)
    root = ElementTree.parse(file).getroot()
    assert [
        (each.get("name"), each.get("tests"), each.get("failures"), each.get("errors")) for each in (root, *root)
    ] == [
        ("arc-crm", "12", "5", "1"),
        ("a <run>", "6", "5", "1"),
        ("oracle", "6", "0", "0"),
    ]
    case = root[0][1]
    assert (case.get("classname"), case.get("name"), case[0].get("message")) == (
        "credit-holds",
        EASY[1],
        "1 of 1 failed: Made no calls",
    )
    assert "and found no change" in case[0].text
    file.write_text("<testsuites name='mine'/>")
    assert_one_line_error(cli("report", mixed, "--junit", file), "junit.xml")


def test_grade_says_whether_a_run_is_what_it_recorded(runs, tmp_path):
    again = cli_json("run", *EASY[::-1], "--agent", "oracle")["digest"]
    checked = cli_json("grade", runs / "oracle")
    assert (checked["matches_recorded"], checked["digest"], checked["recorded_digest"]) == (True, again, again)
    assert f"match those that were recorded, and so does the digest: {again}." in cli("grade", runs / "oracle").stdout
    forged = shutil.copytree(runs / "idle", tmp_path / "forged")
    path = forged / f"episodes/{EASY[2]}/1/result.json"
    result = RESULT.load(path)
    RESULT.save(path, replace(result, verdict=replace(result.verdict, net=1.0)))
    caught = cli("grade", forged, "--json")
    found = json.loads(caught.stdout)
    assert (caught.returncode, found["matches_recorded"], found["changed"]) == (1, False, [f"{EASY[2]}/1"])
    assert again != found["digest"] == cli_json("grade", runs / "idle")["digest"] != found["recorded_digest"]
    assert f"The verdicts on {EASY[2]}/1 differ" in cli("grade", forged).stdout


def test_a_run_without_a_verdict_matches_nothing_and_is_no_baseline(runs, tmp_path):
    empty = shutil.copytree(runs / "oracle", tmp_path / "empty", ignore=shutil.ignore_patterns("credit-holds-*"))
    assert "nothing to check" in cli("grade", empty).stdout
    assert not cli_json("grade", empty)["matches_recorded"]
    assert_one_line_error(cli("report", runs / "idle", "--baseline", empty), "The baseline has no verdict")


def test_the_suites_official_and_smoke():
    assert arc_crm.list_tasks("official") == [f"first-week-par-{seed}" for seed in range(100, 130)]
    jobs, tiers, seeds = zip(*(task_id.rsplit("-", 2) for task_id in arc_crm.list_tasks("Smoke")), strict=True)
    assert ({jobs.count(job) for job in jobs}, len(jobs), set(tiers), len(set(seeds))) == ({2}, 14, {"medium"}, 14)
    assert arc_crm.list_tasks("official", secret="a secret of ours")[29].startswith("first-week-par-p129-")
    assert len(arc_crm.list_tasks("smoke", workflow="inbox")) == 2


def test_only_all_of_official_has_a_line_to_quote(runs):
    official, (result, *_) = arc_crm.list_tasks("official"), RunFolder(runs / "oracle").results()
    verdict = replace(result.verdict, net=0.8, cases=result.verdict.cases[:1] * 100)
    results = [replace(result, task_id=each, cluster=each, verdict=verdict, cost=2.5) for each in official]
    summary, stored = summary_of(results), RunFolder(runs / "oracle").settings
    settings = replace(stored, tasks=tuple(official), agent="model", model="m-1", memory="notebook", isolated=True)
    assert line_to_quote(settings, summary) == (
        f"arc-crm {arc_crm.__version__} official, assignments-3: net 0.80 (95% interval 0.69 to 0.82); m-1; "
        f"memory notebook; cost $75.00; digest {summary.digest}"
    )
    private = tuple(arc_crm.list_tasks("official", secret="a secret of ours"))
    unusual = replace(settings, tasks=private, attempts=2, isolated=False, limits=Limits.given(turns=50))
    assert "official (private)" in (line := line_to_quote(unusual, summary))
    assert "2 attempts; max turns 50; not isolated" in line
    assert "no result to quote yet: 1 episode" in line_to_quote(settings, replace(summary, errors=1))
    for tasks in (official[1:], [*official[1:], "first-week-par-130"], [*official[1:], private[0]]):
        assert line_to_quote(replace(settings, tasks=tuple(tasks)), summary) is None


@pytest.mark.slow
def test_the_example_workflows_commands_pass_a_first_run_and_fail_a_worse_one(tmp_path):
    import yaml

    steps = yaml.safe_load((ROOT / "examples/github-actions.yml").read_text())["jobs"]["smoke"]["steps"]
    scripts = {step["name"]: step["run"] for step in steps if "name" in step}
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def status(name, agent=""):
        # A scripted agent stands in for the user's command, which would need a model.
        script = scripts[name].replace('-k 3 -n 4 --agent-command "$AGENT"', f"--agent {agent} --workers 1")
        return subprocess.run(["bash", "-e", "-c", script], cwd=tmp_path, env=os.environ | {"PATH": path}).returncode

    assert [status("Play", "careful"), status("Gate"), status("Keep as the baseline"), status("Gate")] == [0] * 4
    shutil.rmtree(tmp_path / "runs/new")
    assert [status("Play", "naive"), status("Gate")] == [0, 1]
    assert ElementTree.parse(tmp_path / "junit.xml").getroot().get("failures") == "14"
