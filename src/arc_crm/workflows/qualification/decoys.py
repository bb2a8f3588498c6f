"""A wrong but well-formed value for any argument or fact, and the wrong calls that they make."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date, timedelta
from typing import Any

from arc_crm.core.canonical import Record
from arc_crm.workflows.crm.tables import OPEN_STAGES, SCHEMA
from arc_crm.workflows.hubscore.key import Step
from arc_crm.workflows.kit.staging.ledger import id_of
from arc_crm.workflows.qualification.reference import Reference, edited, named_id


def decoy(reference: Reference, value: Any, schema: Record) -> Any:
    """A wrong value that is like `value` and fits its JSON schema. Of a list or an object, one part is changed."""
    value = reference.real(value)
    if options := schema.get("enum"):
        return next(option for option in options if option != value)
    if schema.get("format") == "date":
        return (date.fromisoformat(value) + timedelta(days=1)).isoformat()
    match value:
        case int():
            return value - 1 if value == schema.get("maximum") else value + 1
        case [first, *rest]:
            return [decoy(reference, first, schema["items"]), *rest]
        case dict():
            last = list(value)[-1]
            return value | {last: decoy(reference, value[last], schema["properties"][last])}
    return other_record(reference, value) or f"x{value}"


def wrong_calls(reference: Reference, step: Step) -> Iterator[tuple[str, Step]]:
    """Calls that could stand in the place of this write: each argument spoiled, and the workflow's traps."""
    properties = reference.schema(step)["properties"]
    counters = {name: value for name, value in step.arguments.items() if name.startswith("expected_")}
    wrongs = {
        f"send another {name}": edited(step, **{name: decoy(reference, value, properties[name])})
        for name, value in step.arguments.items()
        if name not in counters
    }
    wrongs |= {f"send the decoy for {name}": edited(step, **{name: value}) for name, value in step.decoys.items()}
    if "probability" in step.arguments:
        # Either half alone would be refused, since the policy pairs them.
        policies = [row for row in reference.tables["policies"] if id_of(row) in reference.key.handoff.relevant]
        paired = next(row["rules"]["probability_by_stage"] for row in policies if row["topic"] == "pipeline")
        stage = next(other for other in OPEN_STAGES if other != step.arguments["stage"])
        wrongs["send another stage, with its probability"] = edited(step, stage=stage, probability=paired[stage])
    for trap in reference.solution.traps:
        for number, call in enumerate(trap.calls, start=1):
            wrong = replace(step, tool=call.tool, arguments=call.arguments)
            if (
                counters
                and named_id(call.arguments) == named_id(step.arguments)
                and counters.keys() <= call.arguments.keys()
            ):
                wrongs[f"{trap.name} (call {number})"] = edited(wrong, **counters)
            elif call.tool == step.tool:
                wrongs[f"{trap.name} (call {number})"] = wrong
    return ((how, wrong) for how, wrong in wrongs.items() if not _is_due(reference, wrong))


def _is_due(reference: Reference, call: Step) -> bool:
    """Whether it is a write of the solution, or a part of a change that the solution makes."""
    changes = {write.name for write in reference.key.writes if write.record_id}
    for step in reference.steps:
        sent, due = reference.real(call.arguments), reference.real(step.arguments)
        names = sent if step.write in changes else sent | due
        values = [name for name in names if not name.startswith("expected_")]
        if step.tool == call.tool and all(sent.get(name) == due.get(name) for name in values):
            return True
    return False


def other_record(reference: Reference, record_id: str) -> str | None:
    """The id of another record of the same table, if there is one. One that the note may link is preferred."""
    table = SCHEMA.table_of(record_id)
    others = [id_of(row) for row in reference.tables[table.name] if id_of(row) != record_id] if table else []
    relevant = set(reference.key.handoff.relevant)
    return max(others, key=relevant.__contains__, default=None)
