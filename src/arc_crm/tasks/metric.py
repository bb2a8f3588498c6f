"""A key together with the metric that reads it. A stored key's format says which metric that is."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from arc_crm.core.errors import EpisodeError, InputError
from arc_crm.assignments.itemscore import metric as itemscore
from arc_crm.workflows.hubscore import metric as hubscore
from arc_crm.assignments.itemscore.key import ITEM_KEY
from arc_crm.workflows.hubscore.key import KEY
from arc_crm.tasks.verdict import Verdict
from arc_crm.core.stored import Format, format_name, read_bytes
from arc_crm.world.snapshot import INTERNAL, Snapshot


class AnyKey(Protocol):
    """What the keys of every family have."""

    @property
    def task_id(self) -> str: ...
    @property
    def scenario_sha256(self) -> str: ...


@dataclass(frozen=True)
class _Metric:
    """A kind of key, and the function that grades a snapshot against one."""

    key_format: Format[Any]
    grade: Callable[[Any, Snapshot], Verdict]


_METRICS = (_Metric(KEY, hubscore.grade), _Metric(ITEM_KEY, itemscore.grade))


class Grader:
    """The sealed judge of one task."""

    def __init__(self, key: AnyKey) -> None:
        self.key = key
        self._metric = next(each for each in _METRICS if isinstance(key, each.key_format.body))

    def grade(self, snapshot: Snapshot) -> Verdict:
        """The verdict on a snapshot of this task. Raises EpisodeError for an episode that a fault of ours spoiled."""
        if snapshot.scenario_sha256 != self.key.scenario_sha256:
            raise InputError(f"The snapshot is not of the task {self.key.task_id}: its brief or seed differs.")
        for entry in snapshot.trace:
            if entry.code == INTERNAL:
                cause = entry.result["error"]["message"]
                raise EpisodeError(f"Call {entry.step} was lost, so the episode has no verdict: {cause}")
        return self._metric.grade(self.key, snapshot)

    def dumps(self) -> str:
        """The content of `key.json`."""
        return self._metric.key_format.dumps(self.key)


def is_key(path: Path) -> bool:
    """Whether the file says that it is a key, of either family."""
    return format_name(read_bytes(path)) in [each.key_format.name for each in _METRICS]


def load_grader(path: Path) -> Grader:
    """The grader for a `key.json` of either family."""
    content = read_bytes(path)
    formats = {each.key_format.name: each.key_format for each in _METRICS}
    # Any other file is left for the first format to refuse, which names what is wrong with it.
    return Grader(formats.get(format_name(content), KEY).loads(content, path))
