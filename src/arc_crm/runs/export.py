"""Supervised data: episodes as a model under `run` would have seen and written them."""

import json
from collections.abc import Iterable, Iterator

from arc_crm.agents.chat import Chat, for_templates
from arc_crm.catalog.catalog import Catalog
from arc_crm.core.canonical import Record
from arc_crm.core.folders import OwnFile
from arc_crm.hosting.episode import Episode
from arc_crm.hosting.folder import open_episode
from arc_crm.runs.folder import RunFolder
from arc_crm.runs.records import EpisodeResult
from arc_crm.tasks.task import Call
from arc_crm.world.tools import SUBMIT_ANSWER, wire_name
from arc_crm.world.world import World


def _is_our_line(line: bytes) -> bool:
    try:
        example = json.loads(line)
        return list(example) == ["task_id", "messages", "tools"] and SUBMIT_ANSWER in example["messages"][1]["content"]
    except (ValueError, LookupError, TypeError, RecursionError):
        return False


EXPORT = OwnFile("an export", lambda file: all(map(_is_our_line, file)))


def reference_examples(catalog: Catalog, task_id: str) -> list[Record]:
    """A task's solution as a training example, or one for each shift. There is none if no agent could have found it."""
    task = catalog.load(task_id)
    calls = task.calls_to_learn_from()
    return _replayed(Episode(task), calls) if calls else []


def run_examples(folder: RunFolder, passes: Iterable[EpisodeResult]) -> Iterator[list[Record]]:
    """The training examples of each of a run's strict passes.

    There is none where a scripted agent went by what no other could have known.
    """
    agent = folder.settings.agent
    for result in passes:
        episode = folder.episode_path(result.task_id, result.attempt)
        transcript = folder.transcript(result)
        if transcript.tools:
            yield _examples(result.task_id, transcript.messages, transcript.tools)
            continue
        # Of any other agent we have only its calls. They are played again in the stored world, since the task's id
        # may by now mean another task.
        with open_episode(episode, read_only=True) as stored:
            has_hindsight = agent == "oracle" and (stored.budget or 0) < (result.par or 0)
            has_hindsight |= agent in ("oracle", "careful") and result.workflow == "first-week"
            calls = [Call(entry.tool, entry.arguments) for entry in stored.world.snapshot().trace]
            blueprint = stored.world.blueprint
            examples = [] if has_hindsight else _replayed(Episode.around(World(blueprint), stored.grader), calls)
        yield examples


def _replayed(fresh: Episode, calls: Iterable[Call]) -> list[Record]:
    """The examples that come of playing these calls in a chat, one a turn. It closes the episode."""
    with fresh:
        chat = Chat(fresh, max_turns=10**9)
        for call in calls:
            chat.step({"tool_calls": [{"name": wire_name(call.tool), "arguments": json.dumps(call.arguments)}]})
        return _examples(fresh.task_id, chat.all_messages, chat.tools)


def _examples(task_id: str, messages: list[Record], tools: list[Record]) -> list[Record]:
    """An example for each stretch of messages that a model saw together. Each begins with a system message."""
    stretches: list[list[Record]] = []
    for message in for_templates(messages):
        if message["role"] == "system" or not stretches:
            stretches.append([])
        stretches[-1].append(message)
    return [{"task_id": task_id, "messages": stretch, "tools": tools} for stretch in stretches]
