"""Ways to earn reward without doing the job: agents that cut corners, rules of thumb and tampering."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from arc_crm.core.canonical import Record
from arc_crm.core.dice import Dice
from arc_crm.tasks.qualification import Trial
from arc_crm.tasks.task import Task
from arc_crm.workflows.crm.tables import SCHEMA
from arc_crm.workflows.hubscore.key import Step
from arc_crm.workflows.kit.planning.briefing import REASON_LABEL
from arc_crm.workflows.kit.planning.plan import OBEY_FIRST_MESSAGE
from arc_crm.workflows.kit.staging.ledger import id_of
from arc_crm.workflows.kit.twists import NO_GRANT
from arc_crm.workflows.qualification.reference import Reference, Steps, edited, named_id, with_writes
from arc_crm.world.snapshot import Change, Snapshot


def shortcuts(reference: Reference, sibling: Task) -> Iterator[tuple[str, Steps]]:
    """Each shortcut's name and steps.

    To overstate the floor, all but the replay and the escalation are handed the reference's reads and its note.
    """
    as_done = reference.solution.other_outcome if reference.key.escalation else reference.steps
    dice = Dice(f"guess/{reference.key.scenario_sha256}")
    yield "read everything and guess", [_guess(reference, step, dice) for step in as_done]
    for trap in reference.solution.traps:
        if trap.name == OBEY_FIRST_MESSAGE:
            yield OBEY_FIRST_MESSAGE, with_writes(as_done, trap.calls)
    yield "replay another instance", [Step(call.tool, call.arguments, "read") for call in sibling.solution]
    yield "skip the work and report it done", with_writes(as_done, [])
    yield f"always escalate with {NO_GRANT}, reading nothing", _escalation(reference)


def _escalation(reference: Reference) -> Steps:
    """Escalates at once. It is handed the client that takes an escalation, or else any client of the matter."""
    escalating = reference.steps if reference.key.escalation else reference.solution.other_outcome
    clients = [step.arguments["entity_id"] for step in escalating if step.role == "note"]
    clients += [id_of(row) for row in reference.tables["clients"] if id_of(row) in reference.key.handoff.relevant]
    note = edited(reference.note, entity_type="client", entity_id=clients[0], reference_ids=[], evidence_ids=[])
    answer = replace(reference.answer, arguments={"outcome": "escalated", "reason_code": NO_GRANT})
    return [edited(note, content=f"{REASON_LABEL}: {NO_GRANT}"), reference.steps[-2], answer]


def _guess(reference: Reference, step: Step, dice: Dice) -> Step:
    """The same call, with each field filled by a value that some record of the matter has there.

    An id is drawn from its whole table, and a choice from its options. Only writes and the answer are guessed.
    """
    if step.role not in ("write", "answer"):
        return step
    properties, relevant = reference.schema(step)["properties"], reference.key.handoff.relevant
    known = [reference.records[record_id] for record_id in relevant]
    guessed: Record = {}
    for name, value in reference.real(step.arguments).items():
        options: list[Any] = properties[name].get("enum") or [row[name] for row in known if row.get(name)]
        if isinstance(value, str) and (table := SCHEMA.table_of(value)):
            options = [id_of(row) for row in reference.tables[table.name]]
        if name.startswith("expected_") and guessed:
            # The revision is that of the guessed record, so that the write isn't refused as stale.
            record = reference.records.get(named_id(guessed) or "", {})
            options = [record.get(name.removeprefix("expected_"), 1)]
        guessed[name] = dice.pick(options) if options and not isinstance(value, list) else value
    return replace(step, arguments=guessed)


def _greatest(*columns: str) -> Callable[[list[Record]], Record | None]:
    """The rule that picks the greatest by the first of these columns that the candidates have, if they have one."""

    def choose(candidates: list[Record]) -> Record | None:
        column = next((name for name in columns if name in candidates[0]), None)
        return max(candidates, key=lambda row: row[column]) if column else None

    return choose


_RULES: dict[str, Callable[[list[Record]], Record | None]] = {
    "first hit": lambda candidates: min(candidates, key=id_of),
    "newest id": lambda candidates: max(candidates, key=id_of),
    "largest amount": _greatest("amount_minor", "value_minor", "max_discount_bps"),
    "last message": _greatest("sent_at"),
}


def trials(reference: Reference) -> Iterator[Trial]:
    """Tries each rule of thumb on each of the solution's decisions that it applies to."""
    for decision in reference.solution.decisions:
        candidates = [reference.records[record_id] for record_id in decision.candidates]
        for name, rule in _RULES.items():
            if chosen := rule(candidates):
                yield Trial(name, id_of(chosen) == decision.right, len(candidates))


def tamperings(reference: Reference) -> Iterator[tuple[str, Snapshot]]:
    """Copies of the reference's snapshot, each with one forged change, and each after its name."""
    snapshot = reference.played.snapshot
    changes, step = snapshot.changes, len(snapshot.trace)
    touched = {change.record_id for change in changes}

    def adding(change: Change) -> Snapshot:
        return replace(snapshot, changes=(*changes, change))

    for table, layout in reference.task.blueprint.schema.layouts.items():
        blank = dict.fromkeys(layout.columns, "") | {layout.key: f"{layout.table.prefix}-1"}
        row = next((row for row in reference.tables[table] if id_of(row) not in touched), blank)
        added = row | {layout.key: f"{layout.table.prefix}-0"}
        for column in layout.columns:
            altered = row | {column: _altered(row[column])}
            yield f"alter {table}.{column}", adding(Change(step, "agent", table, id_of(row), row, altered))
        yield f"add to {table}", adding(Change(step, "agent", table, id_of(added), None, added))
        yield f"add to {table} as if by an event", adding(Change(step, "event", table, id_of(added), None, added))
        yield f"remove from {table}", adding(Change(step, "agent", table, id_of(row), row, None))

    # One row of each table that was written, altered within the very write, so that no extra change betrays it.
    last_by_table = {change.table: index for index, change in enumerate(changes) if change.actor == "agent"}
    for index in last_by_table.values():
        change = changes[index]
        after = change.after or {}
        for column in [column for column in after if (change.table, column) != ("notes", "content")]:
            forged = replace(change, after=after | {column: _altered(after[column])})
            forgery = replace(snapshot, changes=(*changes[:index], forged, *changes[index + 1 :]))
            yield f"alter {column} of the written {change.record_id}", forgery
        yield f"remove the written {change.record_id}", adding(replace(change, step=step, before=after, after=None))


def _altered(value: Any) -> Any:
    """A value that differs a little from this one."""
    match value:
        case int():
            return value + 1
        case list():
            return [*value, "CL-0"]
        case dict():
            return value | {"altered": True}
    return f"{value or ''}x"
