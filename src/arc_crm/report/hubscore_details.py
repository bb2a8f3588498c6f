"""A HubScore verdict, as an episode's page shows it."""

from arc_crm.core.canonical import Record
from arc_crm.tasks.verdict import Check, Verdict
from arc_crm.workflows.hubscore import mistakes as hubscore


def marks(verdict: Verdict) -> list[Record]:
    """A mark for each milestone: its score out of its weight, and whether it passed."""
    return [
        {"text": f"{milestone.name} {milestone.score:g}/{milestone.weight}", "passed": milestone.passed}
        for milestone in verdict.milestones
    ]


def problems(verdict: Verdict, cause: str) -> list[Record]:
    """The agent's mistakes that come under this cause."""
    return [_problem(check) for check in hubscore.mistakes(verdict) if check.kind == cause]


def further_problems(verdict: Verdict) -> list[Record]:
    """The failed checks that only follow from another failure, or from an early end."""
    mistakes = hubscore.mistakes(verdict)
    return [_problem(check) for check in verdict.failures if check not in mistakes]


def _problem(check: Check) -> Record:
    return {"text": check.message, "steps": sorted(set(check.steps))}
