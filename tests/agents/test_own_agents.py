import json
import subprocess
import sys

import pytest

import arc_crm
from tests.scripted import says
from tests.support import ROOT, assert_one_line_error, calls, cli, cli_json, task

TASK = "arc-crm-001"


@pytest.mark.parametrize(
    "agent",
    [
        ("--agent", "examples.function_agent:read_the_thread", "--surface", "rest"),
        ("--agent", "examples/function_agent.py:read_the_thread"),
        ("--agent-command", "sh examples/command_agent.sh"),
    ],
)
def test_the_examples_run_and_are_marked_as_not_isolated(agent):
    summary = cli_json("run", TASK, *agent, cwd=ROOT)
    assert (summary["isolated"], summary["results"][0]["score"]) == (False, 5)


def test_a_command_gets_the_brief_but_not_the_secret_and_is_stopped_at_its_limit(tmp_path):
    command = 'cat; echo "secret=$ARC_SECRET"; tool hubbench.context.get >/dev/null; sleep 600'
    options = ("--agent-command", command, "--max-seconds", 5, "--out", tmp_path)
    (result,) = cli_json("run", TASK, *options, ARC_SECRET="hush")["results"]
    output = json.loads((tmp_path / f"episodes/{TASK}/1/transcript.json").read_text())["body"]["output"]
    assert (result["end"], result["calls"], output) == ("time", 1, f"{task(TASK).brief}secret=\n")


def test_an_agent_that_crashes_is_an_error_and_one_that_cannot_start_stops_the_run():
    for agent in (("--agent-command", "echo broke; exit 3"), ("--agent", "sys:exit"), ("--agent", "math:sqrt")):
        finished = cli("run", TASK, *agent, "--json")
        assert (finished.returncode, json.loads(finished.stdout)["errors"]) == (1, 1)
    assert_one_line_error(cli("run", "--agent-command", "no-such-program"), "127")
    assert_one_line_error(cli("run", "--agent", "nowhere:agent"), "Can't load")
    assert_one_line_error(cli("run", "--agent", "idle", "--model", "m"), "exactly one")
    assert_one_line_error(cli("run", "--model", "m", "--model-args", "{"), "not JSON")


def test_a_chat_ends_or_is_truncated_and_a_fork_goes_its_own_way():
    chat = arc_crm.Chat(arc_crm.Episode(task(TASK)), max_turns=2)
    *work, answer = calls(TASK)
    assert len(chat.step(says(*work))) == len(work)
    forks = [chat.fork() for _ in range(3)]
    for fork, message in zip(forks, (says(answer), {"content": "Done."}, says(work[0])), strict=True):
        fork.step(message)
    assert [(each.end, each.truncated) for each in forks] == [("answered", False), ("stopped", False), ("turns", True)]
    assert ([each.episode.grade().reward for each in forks], chat.done) == ([1, 0, 0], False)
    with pytest.raises(arc_crm.InputError, match="has ended"):
        forks[0].step(says(answer))


def test_the_group_rollouts_example_gives_a_spread_of_rewards():
    lines = subprocess.check_output([sys.executable, ROOT / "examples/group_rollouts.py"], text=True).splitlines()
    assert len(lines) == 8
    assert len(set(lines)) > 1
