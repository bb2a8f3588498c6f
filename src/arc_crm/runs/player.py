"""Playing one episode of a run, and grading it."""

import secrets
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cache

from arc_crm.agents.connection import connect
from arc_crm.agents.kinds import Agent
from arc_crm.agents.meter import Meter, SpendingStopped
from arc_crm.agents.providers.prices import Price
from arc_crm.agents.transcript import TRANSCRIPT, Transcript, as_atif, messages_of, redacted
from arc_crm.agents.usage import Usage
from arc_crm.catalog.catalog import Catalog, load_shared
from arc_crm.core.canonical import printable, sha256
from arc_crm.core.errors import ArcCrmError, InputError
from arc_crm.core.redaction import redact
from arc_crm.hosting.episode import Episode
from arc_crm.hosting.folder import episode_files
from arc_crm.hosting.local import LocalServer
from arc_crm.hosting.watching import Heartbeat, call_line, print_line
from arc_crm.runs.folder import TRANSCRIPT_FILE
from arc_crm.runs.records import EpisodeResult
from arc_crm.runs.spending import Charge
from arc_crm.surfaces import SURFACES
from arc_crm.tasks.task import Task, play
from arc_crm.tasks.verdict import Verdict

Files = dict[str, bytes]
_OUT_OF_MONEY = "--max-cost ended the episode, so it has no verdict. Resuming the run plays it again."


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
    shows_calls: bool = False

    def __call__(
        self, job: tuple[str, int], tell: Callable[[Charge | None], bool]
    ) -> tuple[EpisodeResult, Files] | None:
        """Plays one episode, and gives its result and the files to keep. None if the run no longer lets it start.

        Takes a task's id and the number of the attempt, and the way to tell the run of a charge. Raises InputError for
        what must stop the run.
        """
        task_id, attempt = job
        task, play_id = load_shared(self.catalog, task_id), secrets.token_hex(8)
        if not tell(None):
            return None

        def charge(usage: Usage | None, is_discarded: bool) -> bool:
            return tell(Charge(task_id, attempt, play_id, usage, is_discarded) if usage else None)

        meter = Meter(Transcript(), charge, self.price)
        with Episode(task) as episode:
            label = f"{task.id}/{attempt}"
            if self.shows_calls:
                print_line(f"{label}: begins, as {play_id}")
                episode.world.watcher = lambda *call: print_line(call_line(label, *call))
            else:
                episode.world.watcher = Heartbeat(label, episode.world)
            verdict, error = self._play(task, attempt, episode, meter, play_id)
            snapshot, transcript = episode.world.snapshot(), redacted(meter.transcript)
            if transcript.end == "cost" and not (transcript.usage or transcript.discarded_usage or snapshot.trace):
                return None
            result = EpisodeResult(
                task_id=task.id,
                scenario_sha256=snapshot.scenario_sha256,
                workflow=task.workflow,
                tier=task.tier,
                twists=task.twists,
                attempt=attempt,
                calls=len(snapshot.trace),
                end=_end_of(transcript, episode, error),
                **asdict(meter.used),
                seconds=transcript.seconds,
                served_models=tuple(transcript.served_models),
                cluster=self.catalog.instance(task.id).cluster,
                par=task.par,
                verdict=verdict,
                error=redact(error),
                detail=transcript.detail,
                key_sha256=sha256(task.grader.dumps()) if task.workflow in self.catalog.own else None,
                play_id=play_id,
                apprentice_by_shift=_apprentice_by_shift(task),
            )
            if not self.keeps_files:
                return result, {}
            transcript.messages = transcript.messages or messages_of(task.brief, snapshot)
            return result, episode_files(episode) | {
                TRANSCRIPT_FILE: TRANSCRIPT.dumps(transcript).encode(),
                "trajectory.json": as_atif(transcript, label, self.name),
            }

    def _play(
        self, task: Task, attempt: int, episode: Episode, meter: Meter, name: str
    ) -> tuple[Verdict | None, str | None]:
        """Lets the agent play, and grades the episode. Gives the verdict, or else the error."""
        started, transcript = time.monotonic(), meter.transcript
        try:
            with connect(self.surface, episode.world, _server(self.surface)) as connection:
                started, connection.name = time.monotonic(), name
                self.agent.play(task, attempt, connection, meter)
            # A user's own agent may have caught what was meant to stop it.
            return (None, _OUT_OF_MONEY) if transcript.end == "cost" else (episode.grade(), None)
        except SpendingStopped:
            return None, _OUT_OF_MONEY
        except InputError:
            raise
        except Exception as fault:
            # It was not the agent's work that failed, so it is reported as an error and never as a score.
            words = str(fault) if isinstance(fault, ArcCrmError) else f"{type(fault).__name__}: {fault}"
            return None, printable(words)
        finally:
            seconds = time.monotonic() - started if transcript.seconds is None else transcript.seconds
            transcript.seconds = round(seconds, 4)


def _apprentice_by_shift(task: Task) -> tuple[float, ...]:
    """The apprentice's nets in a week. They are kept with each result, so that a report needs no task."""
    if task.shifts == 1:
        return ()
    return tuple(task.grader.grade(play(task.blueprint, task.apprentice_calls())).net_by_shift)


def _end_of(transcript: Transcript, episode: Episode, error: str | None) -> str | None:
    """How the episode ended. None if an error came before any other end."""
    if transcript.end:
        return transcript.end
    if episode.done:
        return "answered" if episode.answered else "calls"
    return None if error else "stopped"


@cache
def _server(surface: str) -> LocalServer:
    """This process's server for a surface, which all of its episodes share."""
    return LocalServer(SURFACES if surface == "any" else (surface,))
