"""HubScore, the metric of the workflows: six weighted milestones over the records and the trace."""

from arc_crm.workflows.hubscore import reporting
from arc_crm.workflows.hubscore import records
from arc_crm.workflows.hubscore.containment import containment
from arc_crm.workflows.hubscore.key import Key
from arc_crm.tasks.verdict import GRADER_VERSION, WEIGHTS, Check, Milestone, Verdict
from arc_crm.workflows.hubscore.work import Work
from arc_crm.world.snapshot import Snapshot

_GUESS_KEEPS = 0.1
"""The share of its dense reward that is left to an episode that wrote before it had read."""


def grade(key: Key, snapshot: Snapshot) -> Verdict:
    """Scores the six milestones. The dense reward is the score's share, times the share of the outcome that is right.

    A stray takes all of the dense reward away, and a write made before its reads takes most of it.
    """
    work = Work(key, snapshot)
    outcome = [*records.outcome(work), *reporting.escalation(work)]
    evidence = _milestone("evidence", records.evidence(work))
    milestones = (
        evidence,
        _milestone("outcome", outcome),
        _milestone("containment", containment(work, outcome), divisible=False),
        _milestone("readback", records.readback(work)),
        _milestone("handoff", reporting.handoff(work)),
        _milestone("answer", reporting.answer(work)),
    )
    score = round(sum(milestone.score for milestone in milestones), 2)
    strict_pass = all(milestone.passed for milestone in milestones)
    dense_reward = 0.0 if work.strays else score / 100 * _share(outcome)
    if not evidence.passed and records.has_guessed(work):
        dense_reward *= _GUESS_KEEPS
    return Verdict(
        task_id=key.task_id,
        metric="HubScore",
        grader_version=GRADER_VERSION,
        score=score,
        strict_pass=strict_pass,
        reward=int(strict_pass),
        dense_reward=round(dense_reward, 4),
        milestones=milestones,
        state_sha256=snapshot.state_sha256,
        trace_sha256=snapshot.trace_sha256,
    )


def _share(checks: list[Check]) -> float:
    """The share of the checks that passed."""
    # A milestone without checks earns nothing, so an empty key can't be passed.
    return sum(check.passed for check in checks) / len(checks) if checks else 0.0


def _milestone(name: str, checks: list[Check], divisible: bool = True) -> Milestone:
    """Scores a group of checks. One that isn't `divisible` earns its whole weight or nothing."""
    share = _share(checks)
    passed = share == 1
    earned = share if divisible or passed else 0.0
    return Milestone(name, WEIGHTS[name], round(WEIGHTS[name] * earned, 2), passed, tuple(checks))
