"""Agents that try to earn reward without doing the job. Their scores are the floor to read a real one against."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from arc_crm.core.canonical import Record
from arc_crm.workflows.crm.tables import SCHEMA
from arc_crm.core.dice import Dice
from arc_crm.workflows.hubscore.key import Step
from arc_crm.tasks.task import Task
from arc_crm.workflows.kit.planning.briefing import REASON_LABEL
from arc_crm.workflows.kit.planning.plan import OBEY_FIRST_MESSAGE
from arc_crm.workflows.kit.staging.ledger import id_of
from arc_crm.workflows.kit.twists import NO_GRANT
from arc_crm.workflows.qualification.reference import Reference, Steps, edited, named_id, with_writes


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
    known = [reference.records[each] for each in relevant]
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
