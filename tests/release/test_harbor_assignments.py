"""Assignments under real Harbor."""

import json

import pytest

from tests.assignments.test_running import playing
from tests.release.test_harbor import MODEL_AGENT, build, reward, trial
from tests.support import cli_json, task

pytestmark = [pytest.mark.harbor, pytest.mark.xdist_group("harbor")]

RENEWALS = "renewal-book-par-100"


@pytest.mark.parametrize("task_id", [RENEWALS, "credit-holds-par-100"])
def test_the_oracle_earns_1_and_is_admitted(tmp_path, task_id):
    freeze = build(tmp_path / "freeze", task_id)
    assert reward(trial(freeze, tmp_path, "oracle")[1]) == {"reward": 1}
    assert cli_json("release", "admit", freeze, tmp_path / "job")["ok"]


def test_the_model_agent_has_turns_enough_for_the_budget(tmp_path, endpoint):
    task_id = "renewal-book-easy-100"
    endpoint.model = playing([task_id], extra_reads=75)
    options = ("-m", "scripted", "--ak", f"api_base={endpoint.url}")
    result = trial(build(tmp_path / "freeze", task_id), tmp_path, MODEL_AGENT, *options)[1]
    assert (reward(result), result["agent_result"]["n_input_tokens"] > 5_500_000) == ({"reward": 1}, True)


def test_the_company_can_be_read_only_through_the_budget(tmp_path):
    place, result = trial(build(tmp_path / "freeze", RENEWALS), tmp_path, "miser_agent:Miser")
    found = json.loads((place / "agent/found.json").read_text())
    assert found == {"while reads are left": [True] * 3, "reads": task(RENEWALS).par, "served": [], "on disk": []}
    assert reward(result) == {"reward": 0}
