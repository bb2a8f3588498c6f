"""HubScore, the metric of the workflows: six weighted milestones over the records and the trace."""

from collections.abc import Sequence
from statistics import fmean

from arc_crm.core.canonical import Record
from arc_crm.tasks.metric import GradedTask, Metric, Problem, TrapTaken
from arc_crm.tasks.verdict import GRADER_VERSION, WEIGHTS, Check, Milestone, Verdict
from arc_crm.workflows.hubscore import handoff, records
from arc_crm.workflows.hubscore.causes import CAUSES, answered, mistakes
from arc_crm.workflows.hubscore.containment import containment
from arc_crm.workflows.hubscore.key import KEY, Key
from arc_crm.workflows.hubscore.work import Work
from arc_crm.world.snapshot import Snapshot

_GUESS_KEEPS = 0.1
"""The share of its dense reward that is left to an episode that wrote before it had read."""


class HubScore(Metric[Key]):
    """The metric of the workflows."""

    key_format = KEY
    causes = CAUSES
    has_traps = True
    template = "workflows/hubscore/report.html"

    def grade(self, key: Key, snapshot: Snapshot) -> Verdict:
        return grade(key, snapshot)

    def shown(self, verdict: Verdict) -> list[bool]:
        # A read that came too late fails with its steps, and one that never came has none.
        return [check.passed or bool(check.steps) for check in _checks(verdict, "evidence")]

    def credit(self, verdict: Verdict) -> tuple[float, int]:
        required = len(_checks(verdict, "outcome"))
        strays = {step for check in verdict.failures if check.kind == "stray_rows" for step in check.steps}
        return verdict.dense_reward * required, required + len(strays)

    def records_right(self, verdict: Verdict) -> bool:
        return not any(check.kind in ("write", "escalation", "stray_rows") for check in verdict.failures)

    def ended_too_soon(self, verdict: Verdict, end: str) -> bool:
        return not answered(verdict)

    def problems(self, verdict: Verdict) -> list[Problem]:
        own = mistakes(verdict)
        return [
            Problem(check.kind if check in own else None, check.message or "", tuple(sorted(set(check.steps))))
            for check in verdict.failures
        ]

    def marks(self, verdict: Verdict) -> list[tuple[str, bool]]:
        return [(f"{part.name} {part.score:g}/{part.weight}", part.passed) for part in verdict.milestones]

    def figures(self, tasks: Sequence[GradedTask]) -> Record:
        """`by_milestone`: the mean share of each milestone's weight."""
        milestones = [milestone for task in tasks for verdict in task.verdicts for milestone in verdict.milestones]
        shares = {name: [part.score / part.weight for part in milestones if part.name == name] for name in WEIGHTS}
        return {"by_milestone": {name: fmean(found) for name, found in shares.items() if found}}

    def traps(self, key: Key, snapshot: Snapshot, verdict: Verdict) -> list[TrapTaken]:
        # It needs the tools, which the verifier's image lacks.
        from arc_crm.workflows.hubscore.traps import traps_taken

        return traps_taken(key, snapshot, verdict)


METRIC = HubScore()


def _checks(verdict: Verdict, name: str) -> tuple[Check, ...]:
    return next(milestone.checks for milestone in verdict.milestones if milestone.name == name)


def grade(key: Key, snapshot: Snapshot) -> Verdict:
    """Scores the six milestones. The dense reward is the score's share, times the share of the outcome that is right.

    A stray takes all of the dense reward away, and a write made before its reads takes most of it.
    """
    work = Work(key, snapshot)
    outcome = [*records.outcome(work), *handoff.escalation(work)]
    evidence = _milestone("evidence", records.evidence(work))
    milestones = (
        evidence,
        _milestone("outcome", outcome),
        _milestone("containment", containment(work, outcome), divisible=False),
        _milestone("readback", records.readback(work)),
        _milestone("handoff", handoff.handoff(work)),
        _milestone("answer", handoff.answer(work)),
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
