"""The milestones that judge the records: evidence, outcome, containment and readback."""

from collections.abc import Iterable

from arc_crm.canonical import excerpt
from arc_crm.grading.key import NOTE, Read, Write, resolve
from arc_crm.grading.verdict import Check, check
from arc_crm.grading.work import Row, Work
from arc_crm.world.snapshot import Change

_MOST_LISTED = 5


def listing(items: Iterable[str]) -> str:
    items = list(items)
    more = f" and {len(items) - _MOST_LISTED} more" if len(items) > _MOST_LISTED else ""
    return ", ".join(items[:_MOST_LISTED]) + more


def evidence(work: Work) -> list[Check]:
    return [_read(work, read) for read in work.key.reads]


def _read(work: Work, read: Read) -> Check:
    shown = {record_id: work.shown_at(read.table, record_id, read.fields) for record_id in read.ids}
    expected = f"Expected {read.label} to be read before the write that depends on it"
    if never := [record_id for record_id, step in shown.items() if step is None]:
        return check("read", read.label, f"{expected}, but no read showed the {read.fields[0]} of {listing(never)}.")
    last = max(step or 0 for step in shown.values())
    written = min((step for name in read.before if (step := _first_attempt(work, name))), default=last + 1)
    if last < written:
        return check("read", read.label, None)
    problem = f"{expected}, but call {written} wrote, and only call {last} showed it."
    return check("read", read.label, problem, written, last)


def _first_attempt(work: Work, name: str) -> int | None:
    if name in work.rows:
        return work.rows[name].steps[0]
    tables = [write.table for write in work.key.writes if write.name == name]
    return next((row.steps[0] for row in work.strays if row.table in tables), None)


def outcome(work: Work) -> list[Check]:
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
            for column in _changed_columns(change):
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


def _changed_columns(change: Change) -> list[str]:
    before, after = change.before or {}, change.after or {}
    return [column for column in before | after if before.get(column) != after.get(column)]


def containment(work: Work, outcome_checks: list[Check]) -> list[Check]:
    idle = not any(each.passed for each in outcome_checks)
    problem = "Expected some of the work to be done before restraint counts, but no outcome check passed."
    return [
        check("work_done", "some work done", problem if idle else None),
        _strays(work),
        _rework(work),
        _rejected(work),
    ]


def _strays(work: Work) -> Check:
    rows = listing(f"{'created' if row.is_new else 'changed'} {row.record_id}" for row in work.strays)
    problem = rows and f"Expected every other record to be left alone, but the agent {rows}."
    return check("stray_rows", "other records left alone", problem, *(step for r in work.strays for step in r.steps))


def _rework(work: Work) -> Check:
    reworked = [
        work.rows[write.name]
        for write in work.key.writes
        if write.name in work.rows and _is_reworked(work.rows[write.name], write)
    ]
    rows = listing(row.record_id for row in reworked)
    problem = rows and f"Expected each change to be made once, but {rows} had a write that was undone or did nothing."
    return check("rework", "each change made once", problem, *(step for row in reworked for step in row.steps))


def _is_reworked(row: Row, write: Write) -> bool:
    settled: set[str] = set()
    for change in row.changes:
        if change.before is not None:
            columns = set(_changed_columns(change)) - {write.counter}
            if not columns or columns & settled:
                return True
            settled |= columns
    return False


def _rejected(work: Work) -> Check:
    rejected = [entry for entry in work.trace if entry.kind == "write" and entry.code in ("refused", "not_found")]
    calls = listing(f"call {entry.step} ({entry.tool}) came back {entry.code}" for entry in rejected)
    problem = calls and f"Expected every write to respect the rules, but {calls}."
    return check("rejected_writes", "no write rejected", problem, *(entry.step for entry in rejected))


def readback(work: Work) -> list[Check]:
    written = [(write.name, write.label, tuple(write.values)) for write in work.key.writes]
    return [_readback(work, *each) for each in [*written, (NOTE, "the handoff note", ("content",))]]


def _readback(work: Work, name: str, label: str, fields: tuple[str, ...]) -> Check:
    row = work.rows.get(name)
    if row is None:
        return check("readback", label, f"Expected {label} to be read back, but it was never written.")
    last = row.steps[-1]
    if work.shown_at(row.table, row.record_id, fields, after=last):
        return check("readback", label, None)
    problem = f"Expected {label} ({row.record_id}) to be read again after call {last}, but no later read showed it."
    return check("readback", label, problem, last)
