"""Wrong and right ways through a workflow's task, on which its grader is tried."""

from collections import Counter
from collections.abc import Iterable

from arc_crm.tasks.qualification import TaskReport
from arc_crm.tasks.task import Task
from arc_crm.workflows.kit.planning.plan import OBEY_FIRST_MESSAGE
from arc_crm.workflows.qualification.faults import fault_controls, fault_variations, with_outages
from arc_crm.workflows.qualification.handoff_controls import handoff_controls
from arc_crm.workflows.qualification.reference import Control, Played, Reference, Variation
from arc_crm.workflows.qualification.shortcuts import shortcuts, tamperings
from arc_crm.workflows.qualification.variations import variations
from arc_crm.workflows.qualification.work_controls import rewrite_controls, work_controls

_MOST_FOR_A_GUESS = 0.1
"""The highest dense reward that a control may earn if it writes without a deciding read."""
_SCRIPTED = ("refused", "outcome_unknown")
"""The codes with which a task's own twists answer a write."""


def try_grader(reference: Reference, sibling: Task, report: TaskReport) -> None:
    """Plays the controls, the variations, the shortcuts and the tamperings of one task."""
    if all(trap.name != OBEY_FIRST_MESSAGE for trap in reference.solution.traps):
        report.problems.append("The workflow has no trap named OBEY_FIRST_MESSAGE.")
    for controls in (work_controls, rewrite_controls, handoff_controls):
        _try_controls(reference, controls(reference), report)
    _try_variations(reference, variations(reference), report)
    for faulty, codes in ((reference, _SCRIPTED), (with_outages(reference), ("unavailable",))):
        _try_controls(faulty, fault_controls(faulty, *codes), report)
        _try_variations(faulty, fault_variations(faulty, *codes), report)
    for name, steps in shortcuts(reference, sibling):
        report.add_shortcut(name, reference.play(steps).verdict)
    reads, first = reference.steps[: reference.first_write], reference.steps[reference.first_write]
    # In an escalation, the note is the only item.
    item = reference.unit(first.write) if first.role == "write" and first.write else [first]
    report.compare_reading(reference.play(reads).verdict, reference.play([*reads, *item]).verdict)
    for name, snapshot in tamperings(reference):
        report.add_tampering(name, reference.task.grader.grade(snapshot))


def _try_controls(reference: Reference, controls: Iterable[Control], report: TaskReport) -> None:
    for control in controls:
        played = reference.play(control.steps)
        if control.if_accepted and played.codes != [step.fails for step in control.steps]:
            continue
        report.add_control(control.name, played.verdict, _fault(control, played))
        is_rejected, earned = report.controls[-1].outcome == "rejected", played.verdict.dense_reward
        if is_rejected and control.is_guess and earned > _MOST_FOR_A_GUESS:
            report.problems.append(f'The control "{control.name}" is a guess, yet earns a dense reward of {earned}.')


def _fault(control: Control, played: Played) -> str | None:
    """Why a control that failed proves nothing. None if it failed as it should."""
    if "invalid" in played.codes:
        return "malformed"
    failed = {check.kind for check in played.verdict.failures}
    if failed.isdisjoint(control.targets) or failed.intersection(control.spares):
        return "missed_target"
    claimed = {id(step) for step in control.accepted}
    rejected = any(code and id(step) in claimed for step, code in zip(control.steps, played.codes, strict=False))
    return "not_permitted" if rejected else None


def _try_variations(reference: Reference, valid: Iterable[Variation], report: TaskReport) -> None:
    for variation in valid:
        played = reference.play(variation.steps)
        if not variation.if_accepted or Counter(played.codes) == Counter(reference.played.codes):
            report.add_variation(variation.name, played.verdict)
