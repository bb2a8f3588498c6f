"""Negative controls that get a write right in the end, though not at the one attempt."""

from collections.abc import Iterator
from dataclasses import replace

from arc_crm.workflows.hubscore.key import Step, Write, placeholder
from arc_crm.workflows.qualification.decoys import wrong_calls
from arc_crm.workflows.qualification.reference import Control, Reference, edited


def rewrite_controls(reference: Reference) -> Iterator[Control]:
    """The controls that take more than one attempt at a write, for one write of each tool.

    Those that the world refuses are dropped, since the refusal alone would fail them.
    """
    write_by_tool = {reference.unit(write.name)[0].tool: write for write in reference.key.writes}
    for write in write_by_tool.values():
        right = [step for step in reference.unit(write.name) if step.role == "write"][-1]
        family = _of_a_change if write.record_id else _of_a_new_row
        for control in family(reference, write, replace(right, fails=None)):
            yield replace(control, name=f"{write.label}: {control.name}", if_accepted=True)


def _of_a_change(reference: Reference, write: Write, right: Step) -> Iterator[Control]:
    """Controls that change a row wrongly and then put it right, or write it again after reading it back."""
    unit, counter = reference.unit(write.name), f"expected_{write.counter}"
    if counter not in right.arguments:
        return

    def later(step: Step, changes: int) -> Step:
        """The step as it would be sent after this many more changes to the row."""
        return edited(step, **{counter: right.arguments[counter] + changes})

    for how, wrong in wrong_calls(reference, right):
        if wrong.arguments.get(write.key_column) == write.record_id:
            mended = reference.swapping(unit, [*unit, later(wrong, 1), later(right, 2)])
            yield Control(f"{how}, and put it right", ("rework",), mended)
    unread = [*reference.steps[:-1], later(right, 1), reference.answer]
    yield Control("write it again after reading it back", ("readback",), unread)


def _of_a_new_row(reference: Reference, write: Write, right: Step) -> Iterator[Control]:
    """Controls that create a wrong row beside the right one, or create it wrongly and then put it right."""
    unit = reference.unit(write.name)
    for how, wrong in wrong_calls(reference, right):
        spare = replace(wrong, write=None)
        for where, steps in (("before", [spare, *unit]), ("after", [*unit, spare])):
            both = reference.swapping(unit, steps)
            yield Control(f"{how}, {where} the right one", ("stray_rows",), both, spares=("write",))
        if mend := _mending(reference, write, right, wrong):
            attempts = [replace(wrong, fails=step.fails) if step.role == "write" else step for step in unit]
            yield Control(f"{how}, and put it right", ("rework",), reference.swapping(unit, [*attempts, mend]))


def _mending(reference: Reference, write: Write, right: Step, wrong: Step) -> Step | None:
    """The update that turns the wrong new row into the right one, if the task offers one."""
    tool = reference.offered(write.table, "update")
    if tool is None:
        return None
    schema = reference.schema(Step(tool, {}, "write"))
    spoiled = [name for name, value in right.arguments.items() if wrong.arguments.get(name) != value]
    if not all(name in write.values and name in schema["properties"] for name in spoiled):
        return None
    values = {name: write.values[name] for name in (*spoiled, *schema["required"]) if name in write.values}
    return Step(tool, {write.key_column: placeholder(write.name), f"expected_{write.counter}": 1, **values}, "write")
