"""Assignments under real Harbor."""

import json
import os

import pytest

from arc_crm.assignments.task import JOBS
from tests.assignments.test_running import playing
from tests.release.test_harbor import MODEL_AGENT, build, harbor, reward, trial
from tests.support import cli_json, task

pytestmark = [pytest.mark.harbor, pytest.mark.xdist_group("harbor")]

WEEK = "first-week-par-100"
# A large task takes over a minute. By default there is one whose request comes with a file, and a short week.
TRIED = ["list-import-par-100", "first-week-medium-100"]
if os.environ.get("ARC_EVERY_JOB"):
    TRIED = [*(f"{job}-par-100" for job in JOBS), WEEK]


def test_the_oracle_earns_1_and_is_admitted(tmp_path):
    freeze = build(tmp_path / "freeze", *TRIED)
    options = ("-a", "oracle", "-e", "docker", "-r", 0, "-n", 2, "-o", tmp_path, "--job-name", "job")
    assert harbor("run", "-p", freeze / "harbor/tasks", *options).returncode == 0
    results = [json.loads(path.read_text()) for path in tmp_path.glob("job/*/result.json")]
    assert [reward(result) for result in results] == [{"reward": 1}] * len(TRIED)
    assert cli_json("release", "admit", freeze, tmp_path / "job")["ok"]
    (summary,) = cli_json("report", tmp_path / "job")["runs"]
    assert [summary[name] for name in ("agent", "isolated", "strict_passes")] == ["oracle", True, len(TRIED)]
    assert (summary["net"]["value"], summary["seconds"] > 0) == (1, True)
    assert [path for path in freeze.glob("harbor/tasks/*/environment/**/files/*") if "/world/" not in str(path)] == []
    assert len(list(freeze.glob("harbor/tasks/*/environment/world/**/files/FILE-*"))) == 1


def test_the_model_agent_has_the_limits_of_its_tier(tmp_path, endpoint):
    task_id = "renewal-book-easy-100"
    endpoint.model = playing([task_id], extra_reads=75)
    options = ("-m", "scripted", "--ak", f"api_base={endpoint.url}")
    place, result = trial(build(tmp_path / "freeze", task_id), tmp_path, MODEL_AGENT, *options)
    # Turn 42 is the first to pass a million tokens: 42 * 20,000, and 200 more with each turn.
    assert (reward(result), result["agent_result"]["n_input_tokens"]) == ({"reward": 0}, 1_012_200)
    (summary,) = cli_json("report", place.parent)["runs"]
    assert (summary["agent"], summary["input_tokens"], summary["ends"]) == ("scripted", 1_012_200, {"tokens": 1})


def test_the_company_can_be_read_only_through_the_budget_and_a_review_only_after_its_shift(tmp_path):
    place, result = trial(build(tmp_path / "freeze", WEEK), tmp_path, "miser_agent:Miser")
    assert json.loads((place / "agent/found.json").read_text()) == {
        "while reads are left": [True] * 3,
        "reads": task(WEEK).pars[0],
        "served": [],
        "on disk": [],
        "a review": {"before": False, "after": True},
    }
    assert reward(result) == {"reward": 0}
