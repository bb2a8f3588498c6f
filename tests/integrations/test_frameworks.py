import json
import os
import subprocess
import sys
from pathlib import Path

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

from tests.scripted import says
from tests.support import calls


@pytest.mark.filterwarnings("error")
def test_the_gymnasium_environment_passes_its_checker():
    check_env(gymnasium.make("arc_crm.integrations.gym:ArcCrm-v0").unwrapped)


@pytest.mark.parametrize(("reward", "without_answer"), [("strict", 0), ("dense", 0.9)])
def test_a_seed_picks_a_training_task_and_the_last_step_is_rewarded(reward, without_answer):
    environment = gymnasium.make("arc_crm.integrations.gym:ArcCrm-v0", reward=reward, tier="standard")
    task_id = environment.reset(seed=1)[1]["task_id"]
    assert environment.reset(seed=2)[1]["task_id"] != task_id
    assert int(task_id.rpartition("-")[2]) >= 1000
    *work, answer = calls(task_id)
    for last, expected in ((json.dumps(says(answer)), 1), ("I'm done.", without_answer)):
        assert environment.reset(seed=1)[1]["task_id"] == task_id
        assert environment.step(json.dumps(says(*work)))[1:4] == (0, False, False)
        assert environment.step(last)[1:4] == (expected, True, False)


@pytest.mark.slow
def test_the_inspect_task_earns_a_strict_pass(endpoint, tmp_path):
    endpoint.script = [says(("desk_policies_get", "{oops"))]
    command = [
        Path(sys.executable).with_name("inspect"),
        "eval",
        "arc_crm/arc_crm",
        "--model",
        "openai-api/local/scripted",
    ]
    settings = {
        "LOCAL_BASE_URL": endpoint.url,
        "LOCAL_API_KEY": "none",
        "HOME": str(tmp_path),
        "XDG_DATA_HOME": str(tmp_path),
    }
    options = ["--limit", "2", "--log-dir", tmp_path / "logs", "--log-format", "json", "--display", "none"]
    subprocess.run([*command, *options], env=os.environ | settings, cwd=tmp_path, check=True)
    (log,) = (json.loads(path.read_text()) for path in tmp_path.glob("logs/2*.json"))
    assert log["status"] == "success", log.get("error")
    assert [sample["scores"]["hubscore"]["value"] for sample in log["samples"]] == [
        {"strict_pass": 1, "score": 100}
    ] * 2
