"""Qualifying tasks."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial

from arc_crm.errors import WorkflowError
from arc_crm.grading.grader import grade
from arc_crm.parallel import Compute
from arc_crm.qualification.grounding import leaks, ungrounded
from arc_crm.qualification.reference import Control, Played, Reference, play
from arc_crm.qualification.report import Case, TaskReport
from arc_crm.qualification.report_controls import report_controls
from arc_crm.qualification.rules_of_thumb import trials
from arc_crm.qualification.shortcuts import shortcuts
from arc_crm.qualification.tampering import tamperings
from arc_crm.qualification.variations import variations
from arc_crm.qualification.work_controls import work_controls
from arc_crm.workflows.catalog import Catalog
from arc_crm.workflows.kit.plan import OBEY_FIRST_MESSAGE
from arc_crm.workflows.task import Task

_FAULTS = {
    "false_accept": "passes, so it is either a valid solution or a hole in the grader",
    "malformed": "makes a malformed call, so it proves nothing about the grader",
    "missed_target": "fails, but not in the check that it targets",
    "not_permitted": "is said to be permitted, but the world rejects it",
}


def qualify_each(
    catalog: Catalog, task_ids: Sequence[str], compute: Compute, quick: bool = False
) -> Iterator[TaskReport]:
    return compute.each(partial(_qualify_by_id, catalog, quick), task_ids)


def _qualify_by_id(catalog: Catalog, quick: bool, task_id: str) -> TaskReport:
    instance = catalog.instance(task_id)
    try:
        sibling_id = f"{instance.workflow.name}-{instance.tier}-{int(instance.seed == '0')}"
        return qualify(catalog.load(task_id), None if quick else catalog.load(sibling_id))
    except WorkflowError as error:
        return TaskReport(instance.task_id, "", [str(error)])


def qualify(task: Task, sibling: Task | None) -> TaskReport:
    """`sibling` is another instance of the workflow. Without one, only the reference solution is checked."""
    reference, report = Reference(task), TaskReport(task.id, task._key.scenario_sha256)
    report.replays = [
        _valid("the reference solution", each) for each in (reference.played, play(task, reference.steps))
    ]
    report.problems += _unsolved(reference, report)
    if report.problems:
        return report
    report.problems += [*ungrounded(reference), *leaks(reference)]
    report.trials += trials(reference)
    if sibling:
        _try_controls(reference, report)
        _try_variations(reference, report)
        for name, steps in shortcuts(reference, sibling):
            played = play(task, steps)
            report.shortcuts.append(_case(name, "passed" if played.verdict.strict_pass else "rejected", played))
        for name, snapshot in tamperings(reference):
            report.tamperings += 1
            if grade(reference.key, snapshot).strict_pass:
                report.problems.append(f'The grader misses the injected change "{name}".')
    return report


def _unsolved(reference: Reference, report: TaskReport) -> Iterator[str]:
    for step, entry in zip(reference.steps, reference.played.snapshot.trace, strict=False):
        if entry.code != step.fails:
            found = entry.result["error"]["message"] if entry.code else f"It should have been {step.fails}."
            yield f"Call {entry.step} of the reference solution ({entry.tool}) came back {entry.code or 'ok'}: {found}"
            return
    if report.replays[0].outcome != "passed":
        yield f"The reference solution doesn't pass: {_why(reference.played)}"
    if report.replays[0] != report.replays[1]:
        yield "The reference solution gives other hashes when it is played again."


def _try_controls(reference: Reference, report: TaskReport) -> None:
    if all(trap.name != OBEY_FIRST_MESSAGE for trap in reference.solution.traps):
        report.problems.append("The workflow has no trap named OBEY_FIRST_MESSAGE.")
    for control in (*work_controls(reference), *report_controls(reference)):
        played = play(reference.task, control.steps)
        outcome = _outcome(control, played)
        report.controls.append(_case(control.name, outcome, played))
        if outcome != "rejected":
            report.problems.append(f'The control "{control.name}" {_FAULTS[outcome]}.')


def _outcome(control: Control, played: Played) -> str:
    if played.verdict.strict_pass:
        return "false_accept"
    if "invalid" in played.codes:
        return "malformed"
    if not any(check.kind in control.targets for check in played.verdict.failures):
        return "missed_target"
    claimed = {id(step) for step in control.accepted}
    rejected = any(code and id(step) in claimed for step, code in zip(control.steps, played.codes, strict=True))
    return "not_permitted" if rejected else "rejected"


def _try_variations(reference: Reference, report: TaskReport) -> None:
    for variation in variations(reference):
        played = play(reference.task, variation.steps)
        if variation.if_accepted and Counter(played.codes) != Counter(reference.played.codes):
            continue
        report.variations.append(_valid(variation.name, played))
        if report.variations[-1].outcome != "passed":
            report.problems.append(f'The valid variation "{variation.name}" fails: {_why(played)}')


def _valid(name: str, played: Played) -> Case:
    return _case(
        name, "passed" if played.verdict.strict_pass and played.verdict.score == 100 else "false_reject", played
    )


def _case(name: str, outcome: str, played: Played) -> Case:
    verdict = played.verdict
    failed = tuple(milestone.name for milestone in verdict.milestones if not milestone.passed)
    return Case(name, outcome, verdict.score, verdict.dense_reward, failed, verdict.state_sha256, verdict.trace_sha256)


def _why(played: Played) -> str | None:
    return next((check.message for check in played.verdict.failures), "A milestone has no checks.")
