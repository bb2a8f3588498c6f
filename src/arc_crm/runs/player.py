"""Playing one episode of a run, and grading it."""

import time
from dataclasses import asdict, dataclass, replace
from functools import cache

from arc_crm.agents.connect import connect
from arc_crm.agents.kinds import Agent
from arc_crm.agents.providers.prices import Price
from arc_crm.agents.transcript import TRANSCRIPT, Transcript, as_atif, messages_of
from arc_crm.agents.usage import total
from arc_crm.canonical import printable
from arc_crm.catalog.catalog import Catalog, load_shared
from arc_crm.errors import ArcCrmError, InputError
from arc_crm.grading.verdict import Verdict
from arc_crm.hosting.episode import Episode
from arc_crm.hosting.folder import episode_files
from arc_crm.hosting.local import LocalServer
from arc_crm.runs.folder import TRANSCRIPT_FILE
from arc_crm.runs.records import EpisodeResult
from arc_crm.surfaces.names import SURFACES
from arc_crm.tasks.task import Task

Files = dict[str, bytes]


@dataclass(frozen=True)
class Player:
    """Plays one episode wherever it is sent. Only the run's own process writes to the folder."""

    catalog: Catalog
    agent: Agent
    name: str
    surface: str
    price: Price | None
    """The price of the tokens that a user's own agent reports without their cost."""
    keeps_files: bool

    def __call__(self, job: tuple[str, int]) -> tuple[EpisodeResult, Files]:
        """Plays one episode, and gives its result and the files to keep.

        Takes a task's id and the number of the attempt. Raises InputError for what must stop the run.
        """
        task_id, attempt = job
        task = load_shared(self.catalog, task_id)
        transcript = Transcript()
        with Episode(task) as episode:
            verdict, error = self._play(task, episode, transcript)
            snapshot = episode._world.snapshot()
            result = EpisodeResult(
                task_id=task.id,
                scenario_sha256=snapshot.scenario_sha256,
                workflow=task.workflow,
                tier=task.tier,
                twists=task.twists,
                attempt=attempt,
                calls=len(snapshot.trace),
                end=_end_of(transcript, episode, error),
                **asdict(total(transcript.usage)),
                seconds=transcript.seconds,
                served_models=tuple(transcript.served_models),
                cluster=self.catalog.instance(task.id).cluster,
                par=task.par,
                verdict=verdict,
                error=error,
                detail=transcript.detail,
            )
            if not self.keeps_files:
                return result, {}
            transcript.messages = transcript.messages or messages_of(task.brief, snapshot)
            return result, episode_files(episode) | {
                TRANSCRIPT_FILE: TRANSCRIPT.dumps(transcript).encode(),
                "trajectory.json": as_atif(transcript, f"{task.id}/{attempt}", self.name),
            }

    def _play(self, task: Task, episode: Episode, transcript: Transcript) -> tuple[Verdict | None, str | None]:
        """Lets the agent play, and grades the episode. Gives the verdict, or else the error."""
        started = time.monotonic()
        try:
            with connect(self.surface, episode._world, _server(self.surface)) as connection:
                started = time.monotonic()
                self.agent.play(task, connection, transcript)
            return episode.grade(), None
        except InputError:
            raise
        except Exception as fault:
            # It was not the agent's work that failed, so it is reported as an error and never as a score.
            return None, printable(str(fault) if isinstance(fault, ArcCrmError) else f"{type(fault).__name__}: {fault}")
        finally:
            seconds = time.monotonic() - started if transcript.seconds is None else transcript.seconds
            transcript.seconds = round(seconds, 4)
            if price := self.price:
                transcript.usage = [
                    replace(each, cost=price.cost(each)) if each.cost is None and each.input_tokens else each
                    for each in transcript.usage
                ]


def _end_of(transcript: Transcript, episode: Episode, error: str | None) -> str | None:
    """How the episode ended. None if an error came before any other end."""
    if transcript.end:
        return transcript.end
    if episode.answered:
        return "answered"
    return None if error else "stopped"


@cache
def _server(surface: str) -> LocalServer:
    """This process's server for a surface, which all of its episodes share."""
    return LocalServer(SURFACES if surface == "any" else (surface,))
