"""Every check on one task of a workflow."""

from collections import Counter
from collections.abc import Iterable, Iterator

from arc_crm.tasks.qualification import Case, TaskReport
from arc_crm.tasks.task import Task
from arc_crm.workflows.kit.planning.plan import OBEY_FIRST_MESSAGE
from arc_crm.workflows.qualification.faults import fault_controls, fault_variations, with_outages
from arc_crm.workflows.qualification.grounding import leaks, ungrounded
from arc_crm.workflows.qualification.reference import Control, Played, Reference, Variation
from arc_crm.workflows.qualification.report_controls import report_controls
from arc_crm.workflows.qualification.rewrites import rewrite_controls
from arc_crm.workflows.qualification.rules_of_thumb import trials
from arc_crm.workflows.qualification.shortcuts import shortcuts
from arc_crm.workflows.qualification.tampering import tamperings
from arc_crm.workflows.qualification.variations import variations
from arc_crm.workflows.qualification.work_controls import work_controls

_MOST_FOR_A_GUESS = 0.1
"""The highest dense reward that a control may earn if it writes without a deciding read."""
_SCRIPTED = ("refused", "outcome_unknown")
"""The codes with which a task's own twists answer a write."""
_FAULTS = {
    "false_accept": "passes, so it is either a valid solution or a hole in the grader",
    "malformed": "makes a malformed call, so it proves nothing about the grader",
    "missed_target": "fails, but not in the check that it targets, or in one that it should pass",
    "not_permitted": "is said to be permitted, but the world rejects it",
}


def qualify(reference: Reference, sibling: Task | None) -> TaskReport:
    """Checks one task. `sibling` is another of its workflow, and without one only the reference is checked."""
    task = reference.task
    report = TaskReport(task.id, reference.key.scenario_sha256)
    replays = (reference.played, reference.play(reference.steps))
    report.replays = [Case.valid("the reference solution", each.verdict) for each in replays]
    report.problems += _unsolved(reference, report)
    if report.problems:
        return report
    report.problems += [*ungrounded(reference), *leaks(reference)]
    report.trials += trials(reference)
    if sibling:
        if all(trap.name != OBEY_FIRST_MESSAGE for trap in reference.solution.traps):
            report.problems.append("The workflow has no trap named OBEY_FIRST_MESSAGE.")
        for family in (work_controls, rewrite_controls, report_controls):
            _try_controls(reference, family(reference), report)
        _try_variations(reference, variations(reference), report)
        for faulty, codes in ((reference, _SCRIPTED), (with_outages(reference), ("unavailable",))):
            _try_controls(faulty, fault_controls(faulty, *codes), report)
            _try_variations(faulty, fault_variations(faulty, *codes), report)
        for name, steps in shortcuts(reference, sibling):
            played = reference.play(steps)
            report.shortcuts.append(
                Case.of(name, "passed" if played.verdict.strict_pass else "rejected", played.verdict)
            )
        if _reading_pays_as_well(reference):
            report.problems.append("Reading everything earns as much shaped reward as getting one item right.")
        for name, snapshot in tamperings(reference):
            report.tamperings += 1
            if task.grader.grade(snapshot).strict_pass:
                report.problems.append(f'The grader misses the injected change "{name}".')
    return report


def _unsolved(reference: Reference, report: TaskReport) -> Iterator[str]:
    """The problems of the reference solution itself: a call with an unplanned result, a fail, or unsteady hashes."""
    for step, entry in zip(reference.steps, reference.played.snapshot.trace, strict=False):
        if entry.code != step.fails:
            found = entry.result["error"]["message"] if entry.code else f"It should have been {step.fails}."
            yield f"Call {entry.step} of the reference solution ({entry.tool}) came back {entry.code or 'ok'}: {found}"
            return
    if report.replays[0].outcome != "passed":
        yield f"The reference solution doesn't pass: {_why(reference.played)}"
    if report.replays[0] != report.replays[1]:
        yield "The reference solution gives other hashes when it is played again."


def _reading_pays_as_well(reference: Reference) -> bool:
    """Whether stopping before the first write earns as much shaped reward as stopping after it."""
    reads = reference.steps[: reference.first_write]
    first = reference.steps[reference.first_write]
    # In an escalation, the note is the only item.
    item = reference.unit(first.write) if first.role == "write" and first.write else [first]
    return reference.play(reads).verdict.shaped_reward >= reference.play([*reads, *item]).verdict.shaped_reward


def _try_controls(reference: Reference, controls: Iterable[Control], report: TaskReport) -> None:
    """Plays each control, and adds its case and any problem to the report."""
    for control in controls:
        played = reference.play(control.steps)
        if control.if_accepted and played.codes != [step.fails for step in control.steps]:
            continue
        outcome = _outcome(control, played)
        report.controls.append(Case.of(control.name, outcome, played.verdict))
        if outcome != "rejected":
            report.problems.append(f'The control "{control.name}" {_FAULTS[outcome]}.')
        elif control.is_guess and (earned := played.verdict.dense_reward) > _MOST_FOR_A_GUESS:
            report.problems.append(f'The control "{control.name}" is a guess, yet earns a dense reward of {earned}.')


def _outcome(control: Control, played: Played) -> str:
    """A control's outcome: `rejected` if it failed as it should, or else a key of `_FAULTS`."""
    if played.verdict.strict_pass:
        return "false_accept"
    if "invalid" in played.codes:
        return "malformed"
    failed = {check.kind for check in played.verdict.failures}
    if failed.isdisjoint(control.targets) or failed.intersection(control.spares):
        return "missed_target"
    claimed = {id(step) for step in control.accepted}
    rejected = any(code and id(step) in claimed for step, code in zip(control.steps, played.codes, strict=True))
    return "not_permitted" if rejected else "rejected"


def _try_variations(reference: Reference, valid: Iterable[Variation], report: TaskReport) -> None:
    """Plays each variation, and adds its case and any problem to the report."""
    for variation in valid:
        played = reference.play(variation.steps)
        if variation.if_accepted and Counter(played.codes) != Counter(reference.played.codes):
            continue
        report.variations.append(Case.valid(variation.name, played.verdict))
        if report.variations[-1].outcome != "passed":
            report.problems.append(f'The valid variation "{variation.name}" fails: {_why(played)}')


def _why(played: Played) -> str | None:
    """The message of the first check that failed, to say why a way didn't pass."""
    return next((check.message for check in played.verdict.failures), "A milestone has no checks.")
