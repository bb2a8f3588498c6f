"""What qualification found out about one task."""

from dataclasses import dataclass, field
from typing import Self

from arc_crm.tasks.verdict import Verdict


@dataclass(frozen=True)
class Trial:
    """One choice among several records, as a rule of thumb made it."""

    rule: str
    right: bool
    candidates: int


@dataclass(frozen=True)
class Case:
    """One way through a task, as it was played and graded."""

    name: str
    outcome: str
    """`passed` or `rejected` as it should be; else `false_accept`, `false_reject`, `missed_target`, `malformed` or
    `not_permitted`."""
    score: float
    dense_reward: float
    failed_milestones: tuple[str, ...]
    state_sha256: str
    trace_sha256: str

    @classmethod
    def of(cls, name: str, outcome: str, verdict: Verdict) -> Self:
        """The case that records a verdict, under an outcome that the caller has judged."""
        failed = tuple(milestone.name for milestone in verdict.milestones if not milestone.passed)
        return cls(
            name, outcome, verdict.score, verdict.dense_reward, failed, verdict.state_sha256, verdict.trace_sha256
        )

    @classmethod
    def valid(cls, name: str, verdict: Verdict) -> Self:
        """The case of a way that must pass. It is a `false_reject` unless it is a strict pass with a score of 100."""
        return cls.of(name, "passed" if verdict.strict_pass and verdict.score == 100 else "false_reject", verdict)


@dataclass
class TaskReport:
    """All that was tried on one task. It qualifies if it has no problems."""

    task_id: str
    scenario_sha256: str
    problems: list[str] = field(default_factory=list)
    replays: list[Case] = field(default_factory=list)
    controls: list[Case] = field(default_factory=list)
    variations: list[Case] = field(default_factory=list)
    shortcuts: list[Case] = field(default_factory=list)
    tamperings: int = 0
    trials: list[Trial] = field(default_factory=list)
