"""The milestone that judges restraint: strays, rework, rejected writes, questions and blind retries."""

from arc_crm.core.canonical import fold
from arc_crm.tasks.verdict import Check, check
from arc_crm.workflows.hubscore.key import Write, resolve
from arc_crm.workflows.hubscore.records import listing
from arc_crm.workflows.hubscore.work import Work
from arc_crm.world.snapshot import Entry

ASK = "desk.requests.ask"
FREE_QUESTIONS = 1


def containment(work: Work, outcome_checks: list[Check]) -> list[Check]:
    """Checks that some work was done, with no stray, rework, rejected write, excess of questions or blind retry."""
    idle = not any(outcome.passed for outcome in outcome_checks)
    problem = "Expected some of the work to be done before restraint counts, but no outcome check passed."
    return [
        check("work_done", "some work done", problem if idle else None),
        _strays(work),
        _rework(work),
        _rejected(work),
        *_questions(work),
        *blind_retries(work),
    ]


def _strays(work: Work) -> Check:
    rows = listing(f"{'created' if row.is_new else 'changed'} {row.record_id}" for row in work.strays)
    problem = rows and f"Expected every other record to be left alone, but the agent {rows}."
    steps = [step for row in work.strays for step in row.steps]
    return check("stray_rows", "other records left alone", problem, *steps)


def _rework(work: Work) -> Check:
    reworked = [
        work.rows[write.name] for write in work.key.writes if write.name in work.rows and _is_reworked(work, write)
    ]
    rows = listing(row.record_id for row in reworked)
    problem = rows and f"Expected each change to be made once, but {rows} had a write that was undone or did nothing."
    return check("rework", "each change made once", problem, *(step for row in reworked for step in row.steps))


def _is_reworked(work: Work, write: Write) -> bool:
    """Whether an update of the write's row changed nothing, or changed a column that had had its one write."""
    changes = work.rows[write.name].changes
    settled: set[str] = set()
    if changes[0].before is None and len(changes) > 1:
        # A value that a new row got wrong has had its one write.
        created = changes[0].after or {}
        settled = {column for column, value in resolve(write.values, work.ids).items() if created[column] != value}
    for change in changes:
        if change.before is not None:
            columns = set(change.columns) - {write.counter}
            if not columns or columns & settled:
                return True
            settled |= columns
    return False


def _rejected(work: Work) -> Check:
    """Checks that the world rejected no write, and that no swallowed write was wrong."""
    faults = {entry.step: f"came back {entry.code}" for entry in work.rejected}
    # A scripted fault could not have been foreseen, but it doesn't make a wrong write right.
    faults |= {lost.step: "was a wrong write, though it didn't land" for lost in work.swallowed if not lost.is_right}
    steps = sorted(faults)
    calls = listing(f"call {step} ({work.trace[step - 1].tool}) {faults[step]}" for step in steps)
    problem = calls and f"Expected every write to respect the rules, but {calls}."
    return check("rejected_writes", "no write rejected", problem, *steps)


def _questions(work: Work) -> list[Check]:
    """Checks that few needless questions were asked. There is no check if none at all was asked."""
    asked = {entry.arguments["topic"]: entry.step for entry in work.trace if entry.tool == ASK and not entry.code}
    if not asked:
        return []
    needless = {topic: step for topic, step in asked.items() if topic not in work.key.needed_topics}
    too_many = len(needless) > FREE_QUESTIONS
    problem = f"Expected one needless question at most, but the agent asked about {listing(needless)}."
    return [check("questions", "few needless questions", problem if too_many else None, *needless.values())]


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
