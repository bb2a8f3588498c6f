"""Supervised data: episodes as a model under `run` would have seen and written them."""

import json
from collections.abc import Iterable, Iterator

from arc_crm.agents.chat import Chat, for_templates
from arc_crm.agents.transcript import TRANSCRIPT
from arc_crm.catalog.catalog import Catalog, load_shared
from arc_crm.core.canonical import Record
from arc_crm.core.errors import InputError
from arc_crm.core.folders import OwnFile
from arc_crm.hosting.episode import Episode
from arc_crm.hosting.folder import WORLD_FILE
from arc_crm.runs.folder import TRANSCRIPT_FILE, RunFolder
from arc_crm.runs.records import EpisodeResult
from arc_crm.tasks.task import Call, Task
from arc_crm.world.durable import read_snapshot
from arc_crm.world.tools import SUBMIT_ANSWER, wire_name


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
    return _replayed(task, task.solution) if task.is_solution_findable else None


def run_examples(folder: RunFolder, catalog: Catalog, passes: Iterable[EpisodeResult]) -> Iterator[Record | None]:
    """A training example for each of a run's strict passes.

    Gives None where the oracle played a solution that no agent could have found.
    """
    for result in passes:
        episode = folder.episode_path(result.task_id, result.attempt)
        transcript = TRANSCRIPT.load(episode / TRANSCRIPT_FILE)
        if transcript.tools:
            yield _example(result.task_id, for_templates(transcript.messages), transcript.tools)
            continue
        # Of any other agent we have only its calls, and they are played again in a chat.
        task = load_shared(catalog, result.task_id)
        if task.blueprint.scenario.sha256 != result.scenario_sha256:
            raise InputError(f"{result.task_id} is now another task than the one that {folder.path} played.")
        trace = read_snapshot(episode / WORLD_FILE, result.scenario_sha256).trace
        is_findable = task.is_solution_findable or folder.settings.agent != "oracle"
        yield _replayed(task, (Call(entry.tool, entry.arguments) for entry in trace)) if is_findable else None


def _replayed(task: Task, calls: Iterable[Call]) -> Record:
    """The example that comes of playing these calls in a fresh chat, one a turn."""
    with Episode(task) as episode:
        chat = Chat(episode, max_turns=10**9)
        for call in calls:
            chat.step({"tool_calls": [{"name": wire_name(call.tool), "arguments": json.dumps(call.arguments)}]})
        return _example(task.id, chat.template_messages, chat.tools)


def _example(task_id: str, messages: list[Record], tools: list[Record]) -> Record:
    return {"task_id": task_id, "messages": messages, "tools": tools}
