"""OpenEnv's own server and client."""

import asyncio
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest
import uvicorn
from openenv import GenericEnvClient

from arc_crm.integrations.openenv import create_app
from integrations.plans import ASSIGNMENT, WORKFLOW, alone, assert_as_alone, calls, says, sixty_four
from tests.support import wait_until


@contextmanager
def serving_in_thread(app):
    server = uvicorn.Server(uvicorn.Config(app, port=0, log_level="warning"))
    threading.Thread(target=server.run, daemon=True).start()
    wait_until(lambda: server.started)
    yield f"http://127.0.0.1:{server.servers[0].sockets[0].getsockname()[1]}"
    server.should_exit = True


async def rollout(url, task_id, steps):
    async with GenericEnvClient(base_url=url) as client:
        result = await client.reset(task_id=task_id)
        shown, tools = result.observation["messages"], result.observation["tools"]
        for turn in (*map(says, calls(task_id)[:steps]), says()):
            if not result.done:
                result = await client.step({"message": turn})
                shown += result.observation["messages"]
    chat = alone(task_id, steps)
    assert (shown, tools) == ([each for each in chat.messages if each["role"] != "assistant"], chat.tools)
    assert result.done
    return result.reward


@pytest.mark.parametrize("task_id", [WORKFLOW, ASSIGNMENT])
def test_a_scripted_policy_earns_1_and_an_idle_one_0(task_id):
    with serving_in_thread(create_app()) as url:
        assert [asyncio.run(rollout(url, task_id, steps)) for steps in (None, 0)] == [1, 0]


def test_64_rollouts_at_once_earn_what_they_earn_alone():
    async def all_at_once(url):
        return await asyncio.gather(*(rollout(url, *plan) for plan in sixty_four()))

    with serving_in_thread(create_app("shaped")) as url:
        assert_as_alone(sixty_four(), asyncio.run(all_at_once(url)))


def test_a_seed_picks_a_task_under_the_filters():
    with (
        serving_in_thread(create_app(workflow="inbox", tier="easy")) as url,
        GenericEnvClient(base_url=url).sync() as client,
    ):
        briefs = [client.reset(seed=seed).observation["messages"][1]["content"] for seed in (1, 2, 1)]
    assert (briefs[0] == briefs[2] != briefs[1], briefs[1].startswith("# Clear the inbox")) == (True, True)


def test_the_example_runs():
    with serving_in_thread(create_app()) as url:
        printed = subprocess.check_output([sys.executable, "examples/trainers/openenv_rollout.py", url], text=True)
    assert printed == "stopped 0.0\n"
