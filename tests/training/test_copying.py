"""Tasks, episodes, chats and environments can be pickled and deep-copied, and go on from the same step."""

import copy
import json
import pickle
import subprocess
import sys

import gymnasium
import pytest

import arc_crm
from tests.scripted import says
from tests.support import ROOT, calls, hashes, play, task

ENVIRONMENT = "arc_crm.integrations.gym:ArcCrm-v0"
each_way = pytest.mark.parametrize("copied", [copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))])
each_family = pytest.mark.parametrize("task_id", ["contact-onboarding-hard-2004", "list-import-easy-1000"])


@each_way
@each_family
def test_a_copied_chat_goes_on_alone_at_every_step(copied, task_id):
    chat = arc_crm.Chat(arc_crm.Episode(task(task_id)))
    for number, call in enumerate(calls(task_id)):
        original, chat = chat, copied(chat)
        chat.step(says(call))
        assert (original.turns, len(original.episode._world.snapshot().trace)) == (number, number)
    assert (chat.end, hashes(chat.episode.grade())) == ("answered", hashes(play(task_id, calls(task_id))))
    assert copied(chat.episode.fork()).grade().strict_pass


@each_way
def test_a_closed_episode_stays_closed(copied):
    with arc_crm.Episode(task("arc-crm-001")) as episode:
        pass
    assert copied(episode).call("hubbench.context.get").error.code == "closed"


def test_a_private_task_and_a_users_own_are_unpickled_in_another_process():
    private = arc_crm.load_task(arc_crm.list_tasks("train", count=1, secret="hush")[0], secret="hush")
    own = arc_crm.load_task("site-visits-easy-1000", workflows=ROOT / "examples/site_visits.py")
    code = "import pickle, sys; print([each.brief for each in pickle.load(sys.stdin.buffer)])"
    printed = subprocess.check_output([sys.executable, "-c", code], input=pickle.dumps([private, own]))
    assert printed.decode().strip() == str([private.brief, own.brief])


def test_a_task_that_has_changed_since_it_was_pickled_is_refused():
    made = task("arc-crm-001")
    other = pickle.dumps(made).replace(made.blueprint.scenario.sha256.encode(), b"0" * 64)
    with pytest.raises(arc_crm.InputError, match="meant another task"):
        pickle.loads(other)


@each_way
def test_a_copied_environment_goes_on(copied):
    environment = gymnasium.make(ENVIRONMENT, tier="easy")
    *work, answer = calls(environment.reset(seed=1)[1]["task_id"])
    environment.step(json.dumps(says(*work)))
    assert copied(environment).step(json.dumps(says(answer)))[1:3] == (1, True)


@pytest.mark.parametrize("context", ["fork", "spawn"])
def test_environments_in_processes_give_what_they_give_in_one(context):
    outcomes = []
    for mode, options in (("sync", {}), ("async", {"context": context})):
        environments = gymnasium.make_vec(ENVIRONMENT, 2, mode, vector_kwargs=options, tier="easy")
        briefs, info = environments.reset(seed=3)
        replies, rewards, *_ = environments.step((json.dumps(says(*calls(info["task_id"][0]))), "I give up."))
        outcomes.append((briefs, replies, list(rewards)))
        environments.close()
    assert outcomes[0] == outcomes[1]
    assert (outcomes[0][2], "handbook" in outcomes[0][0][1]) == ([1, 0], True)
