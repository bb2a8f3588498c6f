"""`Client` and `AsyncClient`, against a real server of many episodes."""

import asyncio
import copy
import pickle
from types import MappingProxyType

import jsonschema
import pytest
from openapi_spec_validator import validate

import arc_crm
from tests.scripted import says
from tests.support import TOKEN, Server, calls, create, play, request, task

SECRET = TOKEN["Authorization"].split()[1]
WORKFLOW, ASSIGNMENT = "arc-crm-002", "list-import-easy-1000"


@pytest.fixture(scope="module")
def url():
    server = Server("serve", "--port", 0, "--token", SECRET)
    yield server.url
    server.stop()


@pytest.fixture
def client(url):
    with arc_crm.Client(f"{url}/", SECRET) as made:
        yield made


@pytest.mark.parametrize("task_id", [WORKFLOW, ASSIGNMENT])
def test_a_chat_with_a_remote_episode_is_the_same_as_with_a_local_one(client, task_id):
    slips = [("..", {}), ("a/b?c", {}), ("hubbench_context_get", "{oops")]
    with client.start(task_id) as episode:
        remote, local = arc_crm.Chat(episode), arc_crm.Chat(arc_crm.Episode(task(task_id)))
        for call in (*slips, *calls(task_id)):
            idle = remote.fork()
            assert remote.step(says(call)) == local.step(says(call))
            idle.episode.close()
        assert (remote.messages, remote.tools, remote.end) == (local.messages, local.tools, "answered")
        assert (episode.grade(), episode.reads_left) == (local.episode.grade(), local.episode.reads_left)


@pytest.mark.parametrize("task_id", [WORKFLOW, ASSIGNMENT])
def test_odd_calls_give_what_they_give_locally(client, task_id):
    context = "hubbench.context.get"
    names = [
        None,
        7,
        "",
        "a\nb",
        f"{context}\n",
        f"/{context}",
        "a//b",
        "a\0",
        "\ud800",
        " " * 300 + context,
        "x" * 999,
    ]
    deep = []
    for _ in range(5000):
        deep = [deep]
    arguments = [b"{}", b"\xff", MappingProxyType({}), [], 0, {"x": deep}, {"x": "y" * 2**20}, " " * 2**21]
    slips = [*((name, {}) for name in names), *((context, each) for each in arguments)]
    with client.start(task_id) as remote, arc_crm.Episode(task(task_id)) as local:
        for slip in (*slips, *calls(task_id)):
            assert remote.call(*slip) == local.call(*slip), slip[0]
        assert (remote.grade().score, remote.grade().reward) == (local.grade().score, local.grade().reward)
    assert (remote.call(context), remote.reads_left) == (local.call(context), local.reads_left)
    assert remote.call(context).error.code == "closed"


def test_nothing_that_holds_the_token_can_be_pickled(client, url):
    with client.start(WORKFLOW) as episode:
        for holder in (client, arc_crm.AsyncClient(url, SECRET), episode, arc_crm.Chat(episode), episode.call):
            with pytest.raises(TypeError, match="holds the server's token"):
                pickle.dumps(holder)
        with pytest.raises(TypeError, match="`fork` copies it"):
            copy.deepcopy(episode)


def test_64_rollouts_at_once_earn_what_they_earn_alone_and_leave_nothing(url):
    plans = [
        (task_id, calls(task_id)[: 64 - number or None])
        for number in range(32, 64)
        for task_id in (WORKFLOW, ASSIGNMENT)
    ]
    plans[:2] = [(WORKFLOW, []), (ASSIGNMENT, [])]

    async def rollout(client, task_id, pairs):
        async with await client.start(task_id) as episode:
            for call in pairs:
                await episode.step(says(call))
            verdict = await episode.grade()
            return verdict.reward, verdict.shaped_reward

    async def all_at_once():
        async with arc_crm.AsyncClient(url, SECRET) as client:
            return await asyncio.gather(*(rollout(client, *plan) for plan in plans))

    live = request(f"{url}/episodes", **TOKEN).json["live"]
    rewards = asyncio.run(all_at_once())
    assert rewards == [(verdict.reward, verdict.shaped_reward) for verdict in (play(*plan) for plan in plans)]
    assert (rewards[:4], len(set(rewards)) > 4) == ([(0, 0), (0, 0), (1, 1), (1, 1)], True)
    assert request(f"{url}/episodes", **TOKEN).json["live"] == live


def test_tasks_are_listed_as_they_are_locally(client):
    filters = {"count": 9, "tier": ["easy", "par"], "without_workflow": "inbox"}
    assert client.tasks("assignments-train", **filters) == arc_crm.list_tasks("assignments-train", **filters)
    assert client.tasks() == arc_crm.list_tasks()
    for wrong, words in (
        ({"tiers": "easy"}, "no filter"),
        ({"count": "x"}, "whole number"),
        ({"count": 10**6}, "10,000"),
    ):
        with pytest.raises(arc_crm.InputError, match=words):
            client.tasks("train", **wrong)


def test_what_is_not_the_agents_fault_raises(client, url, monkeypatch):
    with pytest.raises(arc_crm.InputError, match="Did you mean"):
        client.start("arc-crm-007")
    with pytest.raises(arc_crm.InputError, match="bearer token"):
        arc_crm.Client(url, "wrong").tasks()
    monkeypatch.delenv("ARC_TOKEN", raising=False)
    with pytest.raises(arc_crm.InputError, match="ARC_TOKEN"):
        arc_crm.Client(url)
    with client.start(WORKFLOW) as episode:
        request(episode.url.rstrip("/"), method="DELETE", **TOKEN)
        with pytest.raises(arc_crm.EpisodeError):
            episode.call("hubbench.context.get")


def test_an_episodes_url_takes_a_path_with_a_slash_and_leads_to_nothing_of_the_controllers(url):
    own = create(url).json["url"]
    assert request(f"{own}/api/v1/tools/hubbench.context.get", b"").status == 200
    assert [request(each).status for each in (own.rstrip("/"), f"{own}state", f"{own}/grade", f"{url}/tasks")] == [
        401
    ] * 4
    assert "/api/v1/task" in request(own.rstrip("/") + "/openapi.json").json["paths"]


def test_the_controllers_description_is_valid_and_true(url):
    description = request(f"{url}/openapi.json").json
    validate(description)
    episode_id = create(url, ASSIGNMENT).json["id"]
    for path, item in description["paths"].items():
        if operation := item.get("get"):
            schema = operation["responses"]["200"]["content"]["application/json"]["schema"]
            reply = request(url + path.replace("{id}", episode_id), **TOKEN)
            jsonschema.validate(reply.json, schema | {"components": description["components"]})
            model = description["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
            assert reply.json.keys() == model["properties"].keys()
    with arc_crm.Episode(task(ASSIGNMENT)) as local:
        assert request(f"{url}/episodes/{episode_id}/grade", **TOKEN).json == local.grade().to_dict()
