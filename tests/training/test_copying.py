"""Tasks, episodes, chats and environments can be pickled and deep-copied, and go on from the same step."""

import copy
import json
import pickle
import subprocess
import sys

import gymnasium
import pytest

import arc_crm
from arc_crm.catalog.catalog import Catalog, _stretched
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
        assert (original.turns, len(original.episode.world.snapshot().trace)) == (number, number)
    assert (chat.end, hashes(chat.episode.grade())) == ("answered", hashes(play(task_id, calls(task_id))))
    assert copied(chat.episode.fork()).grade().strict_pass


@each_way
def test_a_closed_episode_stays_closed(copied):
    with arc_crm.Episode(task("arc-crm-001")) as episode:
        pass
    assert copied(episode).call("hubbench.context.get").error.code == "closed"


def test_a_private_tasks_pickle_gives_that_task_and_nothing_else_of_its_suite():
    files = {"lost-deal": ROOT / "examples/lost_deal.py", "site-visits": ROOT / "examples/site_visits.py"}
    catalog, pickles, briefs = Catalog.of([*files.values()], "hush-hush"), [], []
    kinds = {"lead-intake": "standard", "inbox": "easy", "lost-deal": "standard", "site-visits": "easy"}
    for name, tier in kinds.items():
        this, other = (catalog.numbered(catalog.workflows[name], tier, number) for number in (1000, 1001))
        made = catalog.load(this.task_id)
        episode = arc_crm.Episode(made)
        pickles.append(pickle.dumps([made, episode, arc_crm.Chat(episode)]))
        briefs.append([made.brief] * 3)
        for secret in (b"hush-hush", _stretched("hush-hush"), other.seed.encode()):
            assert secret not in pickles[-1]
        assert [each for each, path in files.items() if path.read_bytes() in pickles[-1]] == [*files.keys() & {name}]
        with pytest.raises(arc_crm.InputError, match="needs the secret"):
            pickle.loads(pickles[-1])[0].load_again.args[0].load(other.task_id)
    code = """
import pickle, sys
copies = [pickle.loads(pickle.dumps(pickle.loads(each))) for each in pickle.load(sys.stdin.buffer)]
print([[task.brief, episode.brief, chat.episode.brief] for task, episode, chat in copies])
"""
    printed = subprocess.check_output([sys.executable, "-c", code], input=pickle.dumps(pickles))
    assert printed.decode().strip() == str(briefs)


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
