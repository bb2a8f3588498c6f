"""Whether a write that timed out was repeated before the agent could know if it had landed."""

import json

from arc_crm.canonical import fold
from arc_crm.grading.key import Write, resolve
from arc_crm.grading.verdict import Check, check
from arc_crm.grading.work import Work
from arc_crm.world.snapshot import Entry


def blind_retries(work: Work) -> list[Check]:
    """A failed check for each timed-out write that was repeated with no look at it in between."""
    checks = []
    for lost in (entry for entry in work.trace if entry.code == "outcome_unknown"):
        for entry in work.trace[lost.step :]:
            if entry.kind == "read" and not entry.code and _could_tell(work, lost, entry):
                break
            if (entry.tool, entry.arguments_json) == (lost.tool, lost.arguments_json):
                problem = (
                    f"Expected a look at whether call {lost.step} landed, but call {entry.step} repeated it unseen."
                )
                checks.append(check("blind_retry", "a look before retrying", problem, lost.step, entry.step))
                break
    return checks


def _could_tell(work: Work, lost: Entry, read: Entry) -> bool:
    """Whether the read showed the write's row, or searched its table for something that the write would leave there."""
    names = {step.write for step in work.key.solution.steps if step.tool == lost.tool}
    writes = [write for write in work.key.writes if write.name in names]
    if any(_row_of(work, lost, writes).intersection(shown.ids) for shown in read.shown):
        return True
    # The note is the one write that the key doesn't list.
    if not read.tool.endswith(f".{writes[0].table if writes else 'notes'}.search"):
        return False
    values = [resolve(write.values, work.ids) for write in writes]
    text = fold(json.dumps([list(each.values()) for each in (lost.arguments, *values)], ensure_ascii=False))
    return all(word in text for word in fold(read.arguments.get("query") or "").split())


def _row_of(work: Work, lost: Entry, writes: list[Write]) -> set[str]:
    """The id of the row that the call was to change, or that it made. Empty for a new row that didn't land."""
    made = {row.record_id for row in (*work.rows.values(), *work.strays) if lost.step in row.steps}
    return made | {lost.arguments.get(write.key_column) for write in writes if write.record_id}
