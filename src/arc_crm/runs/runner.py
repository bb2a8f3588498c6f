"""Plays each attempt at each task, and grades it."""

from collections.abc import Iterator

from arc_crm.agents.baselines import Agent
from arc_crm.agents.connect import connect
from arc_crm.hosting.episode import Episode
from arc_crm.hosting.local import LocalServer
from arc_crm.runs.folder import RunFolder
from arc_crm.runs.records import EpisodeResult, Settings
from arc_crm.workflows.catalog import load_task
from arc_crm.workflows.task import Task


def run(settings: Settings, agent: Agent, folder: RunFolder | None) -> Iterator[EpisodeResult]:
    """Gives every episode's result as it is known. What the folder has graded already is not played again."""
    kept = {(each.task_id, each.attempt): each for each in (folder.results() if folder else ()) if each.verdict}
    yield from kept.values()
    with LocalServer((settings.surface,)) as server:
        for task_id in settings.tasks:
            attempts = [attempt for attempt in range(1, settings.attempts + 1) if (task_id, attempt) not in kept]
            task = load_task(task_id) if attempts else None
            for attempt in attempts:
                assert task
                with Episode(task) as episode:
                    result = _play(task, attempt, episode, agent, settings.surface, server)
                    if folder:
                        folder.save(result, episode)
                yield result


def _play(task: Task, attempt: int, episode: Episode, agent: Agent, surface: str, server: LocalServer) -> EpisodeResult:
    verdict, error = None, None
    try:
        with connect(surface, episode._world, server) as connection:
            agent(task, connection)
        verdict = episode.grade()
    except Exception as fault:
        # Whatever it was, it was not the agent's work that failed. It is reported as an error, never as a score.
        error = f"{type(fault).__name__}: {fault}"
    calls = len(episode._world.snapshot().trace)
    return EpisodeResult(task.id, task.workflow, task.tier, attempt, calls, verdict, error)
