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


@dataclass(frozen=True)
class Verdict:
    task_id: str
    metric: Literal["HubScore"]
    grader_version: str
    score: float
    strict_pass: bool
    reward: int
    dense_reward: float
    milestones: tuple[Milestone, ...]
    state_sha256: str
    trace_sha256: str

    @property
    def failures(self) -> list[Check]:
        return [check for milestone in self.milestones for check in milestone.checks if not check.passed]

    def to_dict(self) -> Record:
        plain: Record = VERDICT.plain(self)
        return plain


VERDICT = Format("arc-crm/verdict", 1, Verdict)


def check(kind: CheckKind, name: str, problem: str | Literal[False] | None, *steps: int) -> Check:
    return Check(kind, name, False, problem, steps) if problem else Check(kind, name, True)
