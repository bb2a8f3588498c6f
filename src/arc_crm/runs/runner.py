"""Plays each attempt at each task, and grades it."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cache

from arc_crm.agents.connect import connect
from arc_crm.agents.kinds import Agent
from arc_crm.agents.transcript import TRANSCRIPT, Transcript, as_atif, messages_of
from arc_crm.agents.usage import total
from arc_crm.canonical import printable
from arc_crm.errors import ArcCrmError, InputError
from arc_crm.hosting.episode import Episode
from arc_crm.hosting.folder import episode_files
from arc_crm.hosting.local import LocalServer
from arc_crm.parallel import Compute, on_threads
from arc_crm.runs.folder import RESULT_FILE, RunFolder
from arc_crm.runs.records import RESULT, EpisodeResult, Settings
from arc_crm.surfaces.names import SURFACES
from arc_crm.workflows.catalog import Catalog, load_shared

Files = dict[str, bytes]


@dataclass(frozen=True)
class Player:
    """Plays one episode wherever it is sent. Only the run's own process writes to the folder."""

    catalog: Catalog
    agent: Agent
    name: str
    surface: str
    keeps_files: bool

    def __call__(self, job: tuple[str, int]) -> tuple[EpisodeResult, Files]:
        task, attempt = load_shared(self.catalog, job[0]), job[1]
        transcript, verdict, error = Transcript(), None, None
        with Episode(task) as episode:
            try:
                with connect(self.surface, episode._world, _server(self.surface)) as connection:
                    self.agent.play(task, connection, transcript)
                verdict = episode.grade()
            except InputError:
                raise
            except Exception as fault:
                # It was not the agent's work that failed, so it is reported as an error and never as a score.
                error = printable(str(fault) if isinstance(fault, ArcCrmError) else f"{type(fault).__name__}: {fault}")
            snapshot = episode._world.snapshot()
            end = transcript.end or ("answered" if episode.answered else None if error else "stopped")
            result = EpisodeResult(
                task_id=task.id,
                scenario_sha256=snapshot.scenario_sha256,
                workflow=task.workflow,
                tier=task.tier,
                twists=task.twists,
                attempt=attempt,
                calls=len(snapshot.trace),
                end=end,
                **asdict(total(transcript.usage)),
                served_models=tuple(transcript.served_models),
                verdict=verdict,
                error=error,
            )
            if not self.keeps_files:
                return result, {}
            transcript.messages = transcript.messages or messages_of(task.brief, snapshot)
            return result, episode_files(episode) | {
                RESULT_FILE: RESULT.dumps(result).encode(),
                "transcript.json": TRANSCRIPT.dumps(transcript).encode(),
                "trajectory.json": as_atif(transcript, f"{task.id}/{attempt}", self.name),
            }


@cache
def _server(surface: str) -> LocalServer:
    return LocalServer(SURFACES if surface == "any" else (surface,))


def run(
    settings: Settings, agent: Agent, catalog: Catalog, folder: RunFolder | None, compute: Compute, threads: int | None
) -> Iterator[EpisodeResult]:
    """Gives every episode's result as it is known. What the folder has graded already is not played again."""
    kept = {(each.task_id, each.attempt): each for each in (folder.results() if folder else ()) if each.verdict}
    yield from kept.values()
    attempts = range(1, settings.attempts + 1)
    jobs = [(task_id, attempt) for task_id in settings.tasks for attempt in attempts if (task_id, attempt) not in kept]
    player = Player(catalog, agent, settings.agent, settings.surface, keeps_files=folder is not None)
    for result, files in on_threads(threads, player, jobs) if threads else compute.each(player, jobs):
        if folder:
            folder.save(result, files)
        yield result
