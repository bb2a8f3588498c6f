"""What the scripted policies do, and what each must earn."""

import json
from functools import cache

import arc_crm
from tests.weeks import ways

WORKFLOW, ASSIGNMENT = "stage-correction-standard-1000", "credit-holds-easy-1000"
task = cache(arc_crm.load_task)


def calls(task_id):
    """The reference calls, under the names that a model knows. In the week, one case is wrong and one handed back."""
    if task_id == ways.EASY:
        return [(tool.replace(".", "_"), arguments) for tool, arguments in ways.sloppy(task_id)]
    return [(call.tool.replace(".", "_"), call.arguments) for call in task(task_id).solution]


def says(*pairs):
    sent = [
        {"id": f"c{n}", "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
        for n, (name, arguments) in enumerate(pairs)
    ]
    return (
        {"role": "assistant", "content": None, "tool_calls": sent} if sent else {"role": "assistant", "content": "No."}
    )


def sloppy(task_id):
    """The reference calls under their dotted names, with their arguments encoded twice."""
    return [(call.tool, json.dumps(call.arguments)) for call in task(task_id).solution]


def alone(task_id, steps):
    """A local chat that has made so many of the reference calls."""
    chat = arc_crm.Chat(arc_crm.Episode(task(task_id)))
    for pair in calls(task_id)[:steps]:
        chat.step(says(pair))
    return chat


def sixty_four():
    """Rollouts of both tasks that stop at different calls. The first two are idle, and the last two pass."""
    return [
        (task_id, round(len(calls(task_id)) * number / 31))
        for number in range(32)
        for task_id in (WORKFLOW, ASSIGNMENT)
    ]


def assert_as_alone(plans, shaped_rewards):
    assert shaped_rewards == [alone(*plan).episode.grade().shaped_reward for plan in plans]
    assert (shaped_rewards[:2], shaped_rewards[-2:]) == ([0, 0], [1, 1])
