"""Whether a write that timed out was repeated before the agent could know if it had landed."""

from arc_crm.core.canonical import fold
from arc_crm.workflows.hubscore.key import Write, resolve
from arc_crm.tasks.verdict import Check, check
from arc_crm.workflows.hubscore.work import Work
from arc_crm.world.snapshot import Entry

_FILE = "vault.files.get"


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
    """Whether the read could show that the write had landed: by its row, a list that it joins, a total or a search."""
    names = {step.write for step in work.key.solution.steps if step.tool == lost.tool}
    writes = [write for write in work.key.writes if write.name in names]
    # A file has its records as they were when it was made.
    if read.tool != _FILE and any(_row_of(work, lost, writes).intersection(shown.ids) for shown in read.shown):
        return True
    if any(_would_list(work, write, read) for write in writes):
        return True
    # The note is the one write that the key doesn't list.
    table = writes[0].table if writes else "notes"
    if not read.tool.endswith(f".{table}.search"):
        return read.tool.endswith(f".{table}.summarize")
    if not (query := fold(read.arguments.get("query") or "").split()):
        # The total counts a new row, and says nothing of a changed one.
        return not any(write.record_id for write in writes)
    rows = (lost.arguments, *(resolve(write.values, work.ids) for write in writes))
    text = fold(" ".join(str(value) for row in rows for value in row.values()))
    return all(word in text for word in query)


def _would_list(work: Work, write: Write, read: Entry) -> bool:
    """Whether the read got a record that the write's row joins or leaves, as an opportunity lists its quotes."""
    listed, values = read.result.get(f"{write.key_column}s"), resolve(write.values, work.ids)
    return listed is not None and any(
        column in values and (values[column] == parent or write.record_id in listed)
        for column, parent in read.arguments.items()
    )


def _row_of(work: Work, lost: Entry, writes: list[Write]) -> set[str]:
    """The id of the row that the call was to change, or that it made. Empty for a new row that didn't land."""
    made = {row.record_id for row in (*work.rows.values(), *work.strays) if lost.step in row.steps}
    return made | {lost.arguments.get(write.key_column) for write in writes if write.record_id}
