"""Supervised data: episodes as a model under `run` would have seen and written them."""

import json
from collections.abc import Iterable, Iterator

from arc_crm.agents.chat import Chat, for_templates
from arc_crm.agents.transcript import TRANSCRIPT
from arc_crm.catalog.catalog import Catalog
from arc_crm.core.canonical import Record
from arc_crm.core.folders import OwnFile
from arc_crm.hosting.episode import Episode
from arc_crm.hosting.folder import open_episode
from arc_crm.runs.folder import TRANSCRIPT_FILE, RunFolder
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


def reference_example(catalog: Catalog, task_id: str) -> Record | None:
    """A task's reference solution as a training example. None if no agent could have found that solution."""
    task = catalog.load(task_id)
    return _replayed(Episode(task), task.solution) if task.is_solution_findable else None


def run_examples(folder: RunFolder, passes: Iterable[EpisodeResult]) -> Iterator[Record | None]:
    """A training example for each of a run's strict passes.

    Gives None where the oracle played a solution that no agent could have found.
    """
    for result in passes:
        episode = folder.episode_path(result.task_id, result.attempt)
        transcript = TRANSCRIPT.load(episode / TRANSCRIPT_FILE)
        if transcript.tools:
            yield _example(result.task_id, for_templates(transcript.messages), transcript.tools)
            continue
        # Of any other agent we have only its calls. They are played again in the stored world, since the task's id
        # may by now mean another task.
        with open_episode(episode, read_only=True) as stored:
            has_hindsight = folder.settings.agent == "oracle" and (stored.budget or 0) < (result.par or 0)
            calls = [Call(entry.tool, entry.arguments) for entry in stored.world.snapshot().trace]
            blueprint = stored.world.blueprint
            example = None if has_hindsight else _replayed(Episode.around(World(blueprint), stored.grader), calls)
        yield example


def _replayed(fresh: Episode, calls: Iterable[Call]) -> Record:
    """The example that comes of playing these calls in a chat, one a turn. It closes the episode."""
    with fresh:
        chat = Chat(fresh, max_turns=10**9)
        for call in calls:
            chat.step({"tool_calls": [{"name": wire_name(call.tool), "arguments": json.dumps(call.arguments)}]})
        return _example(fresh.task_id, chat.template_messages, chat.tools)


def _example(task_id: str, messages: list[Record], tools: list[Record]) -> Record:
    return {"task_id": task_id, "messages": messages, "tools": tools}
