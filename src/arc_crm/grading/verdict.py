"""The result of grading."""

from dataclasses import dataclass
from typing import Literal

from arc_crm.canonical import Record
from arc_crm.grading.key import CheckKind
from arc_crm.stored import Format

GRADER_VERSION = "2"

WEIGHTS = {"evidence": 20, "outcome": 30, "containment": 15, "readback": 15, "handoff": 10, "answer": 10}


@dataclass(frozen=True)
class Check:
    kind: CheckKind
    name: str
    passed: bool
    message: str | None = None
    """Of a failed check: what was expected, and what happened."""
    steps: tuple[int, ...] = ()
    """Of a failed check: the calls concerned, counted from 1."""


@dataclass(frozen=True)
class Milestone:
    name: str
    weight: int
    score: float
    passed: bool
    checks: tuple[Check, ...]


ItemStatus = Literal["right", "wrong", "missed", "stray"]


@dataclass(frozen=True)
class RecordVerdict:
    """A record that decides an item, and whether the agent was shown it."""

    id: str
    shown: bool
    words: str
    """What it says that matters, if it says it in words."""


@dataclass(frozen=True)
class ItemVerdict:
    """One item of an assignment, or one change that no item asks for."""

    id: str
    status: ItemStatus
    message: str | None
    """Unless it is right: what was expected, and what was found."""
    complications: tuple[str, ...]
    records: tuple[RecordVerdict, ...]
    steps: tuple[int, ...]
    """The call that last changed it, if any did."""


@dataclass(frozen=True)
class Verdict:
    """How an episode is judged. A workflow's has `milestones`, and an assignment's has `reads` and `items`."""

    task_id: str
    metric: Literal["HubScore", "ItemScore"]
    grader_version: str
    score: float
    strict_pass: bool
    reward: int
    dense_reward: float
    milestones: tuple[Milestone, ...]
    state_sha256: str
    trace_sha256: str
    reads: int | None = None
    items: tuple[ItemVerdict, ...] = ()

    @property
    def failures(self) -> list[Check]:
        return [check for milestone in self.milestones for check in milestone.checks if not check.passed]

    @property
    def problems(self) -> list[str]:
        """The message of every failed check, and of every item that isn't right."""
        messages = [*(check.message for check in self.failures), *(item.message for item in self.items)]
        return [message for message in messages if message]

    def to_dict(self) -> Record:
        plain: Record = VERDICT.plain(self)
        if self.metric == "HubScore":
            del plain["reads"], plain["items"]
        return plain


VERDICT = Format("arc-crm/verdict", 2, Verdict, upgrades={1: lambda body: body})


def check(kind: CheckKind, name: str, problem: str | Literal[False] | None, *steps: int) -> Check:
    return Check(kind, name, False, problem, steps) if problem else Check(kind, name, True)
