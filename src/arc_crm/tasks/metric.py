"""A metric, which grades a family's episodes and explains its verdicts, and a grader, which is one with a key."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, NamedTuple, Protocol, TypeVar

from arc_crm.core.canonical import Record
from arc_crm.core.errors import EpisodeError, InputError
from arc_crm.core.stored import Format, format_name, read_bytes
from arc_crm.families import metrics
from arc_crm.tasks.verdict import Verdict
from arc_crm.world.snapshot import INTERNAL, Snapshot

K = TypeVar("K")


@dataclass(frozen=True)
class Problem:
    """One thing that is wrong in a verdict."""

    cause: str | None
    """The agent's mistake, as a key of the metric's `causes`. None if it only follows from another, or an early end."""
    text: str
    steps: tuple[int, ...]
    records: tuple[str, ...] = ()
    """A line on each record, rule or step of working that would have set it right."""


@dataclass(frozen=True)
class TrapTaken:
    """A known wrong way through a task, which an agent took."""

    trap: str
    steps: tuple[int, ...]
    causes: tuple[str, ...]
    """The mistakes that it led to."""
    detail: str = ""


class GradedTask(NamedTuple):
    """One task of a run, with the verdicts of its attempts."""

    tier: str
    cluster: str
    par: int | None
    verdicts: list[Verdict]
    apprentice_by_shift: tuple[float, ...] = ()


class Metric(ABC, Generic[K]):
    """All that the rest of the package needs to know of how one family is judged."""

    key_format: Format[K]
    causes: Mapping[str, str]
    """Each kind of mistake, in a report's words."""
    template: str
    """Its part of a run's report: a path in this package, with the macros `charts` and `tables` of a summary."""
    has_traps = False
    """Whether its keys list traps. If not, a report needn't load a key and a snapshot to look for them."""

    @abstractmethod
    def grade(self, key: K, snapshot: Snapshot) -> Verdict: ...

    @abstractmethod
    def shown(self, verdict: Verdict) -> list[bool]:
        """For each deciding record or read, whether the agent was shown it."""

    @abstractmethod
    def credit(self, verdict: Verdict) -> tuple[float, int]:
        """How many pieces of work the dense reward is worth, and out of how many, strays included."""

    @abstractmethod
    def records_right(self, verdict: Verdict) -> bool:
        """Whether the records ended up right with nothing else touched, whatever was read and reported."""

    @abstractmethod
    def ended_too_soon(self, verdict: Verdict, end: str) -> bool:
        """Whether the episode's end is itself a cause of its failure."""

    @abstractmethod
    def problems(self, verdict: Verdict) -> list[Problem]: ...

    @abstractmethod
    def marks(self, verdict: Verdict) -> list[tuple[str, bool]]:
        """A short label for each part of the verdict, and whether that part passed."""

    @abstractmethod
    def figures(self, tasks: Sequence[GradedTask]) -> Record:
        """Its own fields of a run's summary. It gives them all, even for no task."""

    def traps(self, key: K, snapshot: Snapshot, verdict: Verdict) -> list[TrapTaken]:
        """The traps of the key that led to a mistake, where a family's keys list any."""
        return []


class AnyKey(Protocol):
    """What the keys of every family have."""

    @property
    def task_id(self) -> str: ...
    @property
    def scenario_sha256(self) -> str: ...


class Grader:
    """The sealed judge of one task."""

    def __init__(self, key: AnyKey) -> None:
        self.key = key
        self.metric = next(metric for metric in metrics() if isinstance(key, metric.key_format.body))

    def grade(self, snapshot: Snapshot) -> Verdict:
        """The verdict on a snapshot of this task. Raises EpisodeError for an episode that a fault of ours spoiled."""
        if snapshot.scenario_sha256 != self.key.scenario_sha256:
            raise InputError(f"The snapshot is not of the task {self.key.task_id}: its brief or seed differs.")
        for entry in snapshot.trace:
            if entry.code == INTERNAL:
                cause = entry.result["error"]["message"]
                raise EpisodeError(f"Call {entry.step} was lost, so the episode has no verdict: {cause}")
        return self.metric.grade(self.key, snapshot)

    def dumps(self) -> str:
        """The content of `key.json`."""
        return self.metric.key_format.dumps(self.key)


def is_key(path: Path) -> bool:
    """Whether the file says that it is a key, of either family."""
    return format_name(read_bytes(path)) in [metric.key_format.name for metric in metrics()]


def load_grader(path: Path) -> Grader:
    """The grader for a `key.json` of either family."""
    content = read_bytes(path)
    first, *others = (metric.key_format for metric in metrics())
    # Any other file is left for the first format to refuse, which names what is wrong with it.
    key_format = next((other for other in others if other.name == format_name(content)), first)
    return Grader(key_format.loads(content, path))
