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


def test_an_agent_that_fails_before_its_first_call_is_an_error_and_one_that_cannot_start_stops_the_run():
    for agent in (("--agent-command", "echo broke; exit 3"), ("--agent", "sys:exit"), ("--agent", "math:sqrt")):
        finished = cli("run", TASK, *agent, "--json")
        assert (finished.returncode, json.loads(finished.stdout)["errors"]) == (1, 1)
    assert_one_line_error(cli("run", "--agent-command", "no-such-program"), "127")
    assert_one_line_error(cli("run", "--agent", "nowhere:agent"), "Can't load")
    assert_one_line_error(cli("run", "--agent", "idle", "--model", "m"), "exactly one")
    assert_one_line_error(cli("run", "--model", "m", "--model-args", "{"), "not JSON")


AGENTS = """
import sys
import arc_crm

def solves_two(crm):
    for task in map(arc_crm.load_task, arc_crm.list_tasks()[:2]):
        for call in task.solution if task.brief == crm.brief else ():
            crm.call(call.tool, call.arguments)
    crm.call("hubbench.context.get")
    raise RuntimeError("Reached the turn limit \\ud800")

def fails_with(error):
    def play(crm):
        crm.call("hubbench.context.get")
        raise error
    return play

outage, exit_75 = fails_with(arc_crm.EpisodeError("No GPU")), fails_with(SystemExit(75))
exit_1, exit_0 = fails_with(SystemExit(1)), fails_with(SystemExit(0))
misuse = fails_with(arc_crm.InputError("The chat has ended"))

def spends(crm):
    crm.report_usage(input_tokens=1000, cached_tokens=400, output_tokens=50, reasoning_tokens=20)
    crm.report_usage(input_tokens=10, cost=0.5)
"""
LOOK = "tool hubbench.context.get >/dev/null"


@pytest.fixture
def agents(tmp_path):
    (tmp_path / "agents.py").write_text(AGENTS)
    return tmp_path / "agents.py"


def test_an_agent_that_raises_stays_in_its_own_rate_and_is_not_played_again(arc, agents, tmp_path):
    command = ("--agent", f"{agents}:solves_two", "--out", tmp_path / "run")
    run = arc(*command)
    assert (run.status, run.summary["errors"], run.summary["ends"]) == (0, 0, {"crashed": 4, "answered": 2})
    assert run.summary["strict_pass_rate"]["value"] == run.summary["worst_case_rate"] == pytest.approx(1 / 3)
    assert "Reached the turn limit" in run.summary["results"][5]["detail"]
    assert arc(*command).summary == run.summary | {"played": 0, "reused": 6}


@pytest.mark.parametrize(
    ("option", "agent", "status", "end"),
    [
        ("--agent", "outage", "error", None),
        ("--agent", "exit_75", "error", None),
        ("--agent", "exit_1", "graded", "crashed"),
        ("--agent", "misuse", "graded", "crashed"),
        ("--agent", "exit_0", "graded", "stopped"),
        ("--agent-command", f"{LOOK}; exit 75", "error", None),
        ("--agent-command", f"{LOOK}; exit 3", "graded", "crashed"),
        ("--agent-command", f"{LOOK}; no-such-program", "graded", "crashed"),
        ("--agent-command", f"{LOOK}; kill -9 $$", "graded", "crashed"),
    ],
)
def test_after_its_first_call_an_agents_failure_is_its_own_unless_it_declares_an_outage(
    arc, agents, option, agent, status, end
):
    result = arc(TASK, option, f"{agents}:{agent}" if option == "--agent" else agent).result
    assert (result["status"], result["end"]) == (status, end)


def test_an_agent_reports_its_usage(arc, agents):
    lines = '{"input_tokens": 1000, "cached_tokens": 400, "output_tokens": 50, "reasoning_tokens": 20}\n'
    lines += '{"input_tokens": 10, "cost": 0.5}'
    names = ("input_tokens", "cached_tokens", "output_tokens", "reasoning_tokens", "cost")
    for agent in (("--agent", f"{agents}:spends"), ("--agent-command", f"echo '{lines}' >$ARC_USAGE_FILE")):
        # 600 at $2, 400 at $0.50 and 50 at $10 a million, and the half dollar.
        summary = arc(TASK, *agent, "--price", "2,0.5,10").summary
        assert [summary[name] for name in names] == [1010, 400, 50, 20, 0.5019]
        assert arc(TASK, *agent).summary["cost"] is None


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ('{"tokens": 5}', "no field"),
        ('{"input_tokens": 1.5}', "whole number"),
        ('{"cost": Infinity}', "dollars"),
        ('{"input_tokens": 1, "cached_tokens": 2}', "within"),
        ("{", "malformed"),
    ],
)
def test_usage_that_cannot_be_read_is_named_and_the_episode_is_still_graded(arc, content, words):
    result = arc(TASK, "--agent-command", f"echo '{content}' >$ARC_USAGE_FILE").result
    assert (result["status"], result["cost"], words in result["detail"]) == ("graded", None, True)


def test_a_running_total_in_the_usage_file_counts_once(arc):
    command = """for n in 1 2 3; do echo '{"input_tokens": '$n'000, "cost": '$n'}' >$ARC_USAGE_FILE; sleep 0.2; done"""
    result = arc(TASK, "--agent-command", command).result
    assert (result["input_tokens"], result["cost"]) == (3000, 3)


def test_a_broken_line_of_usage_loses_no_other(arc):
    lines = '{"input_tokens": 1000}\\noops\\n{"input_tokens": 10}\\n{"input_'
    result = arc(TASK, "--agent-command", f"printf '{lines}' >$ARC_USAGE_FILE").result
    assert (result["input_tokens"], "not counted" in result["detail"]) == (1010, True)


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


@pytest.mark.parametrize("surface", ["python", "rest", "mcp"])
def test_an_async_agent_is_awaited(tmp_path, surface):
    (tmp_path / "agent.py").write_text(
        f"import asyncio\nasync def play(crm):\n    for call in {calls(TASK)!r}:\n"
        "        await asyncio.sleep(0)\n        crm.call(*call)\n"
    )
    assert cli_json("run", TASK, "--agent", f"{tmp_path}/agent.py:play", "--surface", surface)["strict_passes"] == 1
