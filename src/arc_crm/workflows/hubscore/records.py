"""The milestones that judge the records: evidence, outcome and readback."""

from collections.abc import Iterable

from arc_crm.core.canonical import excerpt
from arc_crm.tasks.verdict import Check, DueBefore, check
from arc_crm.workflows.hubscore.key import NOTE, Read, Write, resolve
from arc_crm.workflows.hubscore.work import Work

_MOST_LISTED = 5


def listing(items: Iterable[str]) -> str:
    """The first few items joined by commas, and a count of the rest. It is empty if there are none."""
    items = list(items)
    more = f" and {len(items) - _MOST_LISTED} more" if len(items) > _MOST_LISTED else ""
    return ", ".join(items[:_MOST_LISTED]) + more


def evidence(work: Work) -> list[Check]:
    """Checks that each deciding record was read before the write that depends on it."""
    return [_read(work, read) for read in work.key.reads]


def _read(work: Work, read: Read) -> Check:
    since = work.event_steps if read.fresh else {}
    shown = {row_id: work.shown_at(read.table, row_id, read.fields, since.get(row_id, 0)) for row_id in read.ids}
    expected = f"Expected a read of {read.label} before the write that depends on it"
    if never := [record_id for record_id, step in shown.items() if step is None]:
        problem = f"{expected}, but no read showed the {read.fields[0]} of {listing(never)}."
        only_for_the_note = read.before == (NOTE,) and work.key.writes
        due_before: DueBefore = "retry" if read.fresh else "note" if only_for_the_note else "write"
        return Check("read", read.label, False, problem, due_before=due_before)
    last = max(step or 0 for step in shown.values())
    written = _first_dependent_write(work, read)
    if written is None or last < written:
        return check("read", read.label, None)
    problem = f"{expected}, but call {written} wrote, and only call {last} showed it."
    return check("read", read.label, problem, written, last)


def has_guessed(work: Work) -> bool:
    """Whether any write was made without a read that it depends on."""
    return any(_first_dependent_write(work, read) and not _read(work, read).passed for read in work.key.reads)


def _first_dependent_write(work: Work, read: Read) -> int | None:
    """The step of the first attempt, landed or swallowed, at a write that depends on this read, if there was one."""
    steps = [step for name in read.before if (step := _first_attempt(work, name))]
    for attempt in work.swallowed:
        # A colleague's edit can be read only once it is made, so it binds only the attempts that follow it.
        is_bound = not read.fresh or all(attempt.step > work.event_steps.get(record_id, 0) for record_id in read.ids)
        if is_bound and any(name in read.before for name in attempt.aimed_at):
            steps.append(attempt.step)
    return min(steps) if steps else None


def _first_attempt(work: Work, name: str) -> int | None:
    """The step that first wrote this write's row or, if it has none, a stray row of its table."""
    if name in work.rows:
        return work.rows[name].changes[0].step
    tables = [write.table for write in work.key.writes if write.name == name]
    return next((row.steps[0] for row in work.strays if row.table in tables), None)


def outcome(work: Work) -> list[Check]:
    """Checks that each of the key's writes was made, with the right values."""
    return [_write(work, write) for write in work.key.writes]


def _write(work: Work, write: Write) -> Check:
    expected = resolve(write.values, work.ids)
    row = work.rows.get(write.name)
    if row is None and write.record_id:
        values = listing(f"{column} {excerpt(value)}" for column, value in expected.items())
        problem = f"Expected {write.label} ({write.record_id}) to get {values}, but it was not changed."
        return check("write", write.label, problem)
    if row is None:
        values = listing(f"{column} {excerpt(expected[column])}" for column in write.identity)
        return check("write", write.label, f"Expected {write.label}, with {values}, but no such record was created.")

    expected[write.key_column] = row.record_id
    for change in row.changes:
        if change.before is not None:
            # A column that the key doesn't name must be as the agent found it.
            for column in change.columns:
                expected.setdefault(column, change.before.get(column))
    if write.counter:
        expected[write.counter] = (row.changes[-1].before or {}).get(write.counter, 0) + 1
    wrong = [
        f"{column} {excerpt(row.final.get(column), 120)} in place of {excerpt(value, 120)}"
        for column, value in expected.items()
        if row.final.get(column) != value
    ]
    if not wrong:
        return check("write", write.label, None)
    problem = f"Expected other values in {write.label} ({row.record_id}), which has {listing(wrong)}."
    return check("write", write.label, problem, *row.steps)


def readback(work: Work) -> list[Check]:
    """Checks that each written record, and the handoff note, was read again after its last change."""
    written = [(write.name, write.label, tuple(write.values)) for write in work.key.writes]
    return [_readback(work, *target) for target in [*written, (NOTE, "the handoff note", ("content",))]]


def _readback(work: Work, name: str, label: str, fields: tuple[str, ...]) -> Check:
    row = work.rows.get(name)
    if row is None:
        return check("readback", label, f"Expected {label} to be read back, but it was never written.")
    last = row.steps[-1]
    if work.shown_at(row.table, row.record_id, fields, after=last):
        return check("readback", label, None)
    problem = f"Expected {label} ({row.record_id}) to be read again after call {last}, but no later read showed it."
    return check("readback", label, problem, last)
