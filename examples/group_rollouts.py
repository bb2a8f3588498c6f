"""python examples/group_rollouts.py

A group of rollouts that share a prefix, with advantages as GRPO uses them. A script stands in for the model: it
follows the reference solution, and skips a step now and then.
"""

import json
import random
from statistics import fmean

import arc_crm


def reply(call: arc_crm.Call) -> dict:
    function = {"name": call.tool.replace(".", "_"), "arguments": json.dumps(call.arguments)}
    return {"role": "assistant", "tool_calls": [{"type": "function", "function": function}]}


task = arc_crm.load_task(arc_crm.list_tasks("train", count=1)[0])
sampler = random.Random(0)

with arc_crm.Episode(task) as episode:
    prefix = arc_crm.Chat(episode)
    for call in task.solution[:3]:
        prefix.step(reply(call))

    rewards = []
    for _ in range(8):
        chat = prefix.fork()
        with chat.episode:
            for call in task.solution[3:]:
                if sampler.random() > 0.1:
                    chat.step(reply(call))
            rewards.append(chat.episode.grade().dense_reward)

for reward in rewards:
    print(f"reward {reward:.2f}  advantage {reward - fmean(rewards):+.2f}")
