import json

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


@pytest.mark.parametrize("encode", [json.dumps, lambda action: action])
@pytest.mark.parametrize("wrap", [lambda call: call, lambda call: [call], lambda call: {"function": call}])
def test_a_bare_call_is_played(encode, wrap):
    environment = gymnasium.make("arc_crm.integrations.gym:ArcCrm-v0")
    environment.reset(options={"task_id": "arc-crm-002"})
    for name, arguments in calls("arc-crm-002"):
        _, reward, _, _, info = environment.step(encode(wrap({"name": name, "arguments": arguments})))
    assert (reward, info["end"]) == (1, "answered")


@pytest.mark.parametrize("action", ['{"name": "Ada", "content": "Done."}', '{"total": 3}', "[]", "null"])
def test_other_json_is_a_reply_without_calls(action):
    environment = gymnasium.make("arc_crm.integrations.gym:ArcCrm-v0")
    environment.reset(options={"task_id": "arc-crm-002"})
    assert environment.step(action)[4]["end"] == "stopped"
