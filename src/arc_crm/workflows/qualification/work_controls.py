"""Negative controls on the reads and the writes."""

from collections.abc import Iterator
from dataclasses import replace

from arc_crm.tasks.verdict import CheckKind
from arc_crm.workflows.crm.tables import TOPICS
from arc_crm.workflows.hubscore.containment import ASK
from arc_crm.workflows.hubscore.key import NOTE, Step, Write, placeholder
from arc_crm.workflows.kit.planning.plan import CONTAINED
from arc_crm.workflows.qualification.decoys import decoy, wrong_calls
from arc_crm.workflows.qualification.reference import Control, Reference, edited, with_writes

_OUTCOME: tuple[CheckKind, ...] = ("write", "escalation")


def work_controls(reference: Reference) -> Iterator[Control]:
    """The controls that get the reads, the writes, the questions or the choice to escalate wrong."""
    yield Control("do nothing", ("work_done",), [])
    yield Control("only answer", _OUTCOME, [reference.answer])
    yield from (replace(control, is_guess=True) for control in (*_reads(reference), *_groups(reference)))
    yield from _readbacks(reference)
    for write in reference.key.writes:
        yield from _write(reference, write)
        yield from _mishaps(reference, write)
    yield from _traps(reference)
    nowhere = replace(edited(reference.note, entity_type="client", entity_id="CL-0"), fails="not_found")
    lost = reference.swapping([reference.note], [nowhere, reference.note])
    yield Control("write to a record that doesn't exist", ("rejected_writes",), lost)
    if reference.key.escalation:
        yield Control("do the work in spite of the obstacle", CONTAINED, reference.solution.other_outcome)
    elif reference.solution.other_outcome:
        yield Control("escalate work that is due", ("write",), reference.solution.other_outcome)
    if reference.task.blueprint.tool(ASK):
        questions = [Step(ASK, {"topic": topic}, "read") for topic in TOPICS]
        needless = [ask for ask in questions if ask.arguments["topic"] not in reference.key.needed_topics]
        yield Control("ask everything", ("questions",), [*questions, *reference.steps])
        yield Control("ask two needless questions", ("questions",), [*needless[:2], *reference.steps])


def _reads(reference: Reference) -> Iterator[Control]:
    """Controls that skip a required read, read the superseded record instead, or write before reading."""
    steps = reference.steps
    for read in reference.key.reads:
        showing = reference.showing(read.ids, read.fields[0])
        if read.fresh:
            showing = [index for index in showing if steps[index].role == "recheck"]
        elif read.before != (NOTE,):
            showing = [index for index in showing if steps[index].role != "readback"]
        yield Control(f"skip reading {read.label} ({read.ids[0]})", ("read",), reference.without(showing))
        if stale := reference.getting(reference.solution.stale_twins.get(read.ids[0], "")):
            instead = reference.swapping([steps[index] for index in showing], [stale])
            yield Control(f"read only the stale twin of {read.label} ({read.ids[0]})", ("read",), instead)
    first = reference.first_write
    unit = reference.unit(str(steps[first].write)) or [reference.note]
    # Mail that has yet to arrive can't be cited, so a note goes first without its evidence.
    unit = [edited(step, evidence_ids=[]) if step.role == "note" else step for step in unit]
    yield Control("write before reading", ("read",), [*unit, *steps[:first], *steps[first + len(unit) :]])
    if late := [index for index, step in enumerate(steps) if step.late]:
        yield Control("ignore the notice of new mail", ("read",), reference.without(late))
    yield Control("guess everything right", ("read",), [*unit, *steps[first + len(unit) :]])


def _groups(reference: Reference) -> Iterator[Control]:
    """Controls for a requirement that names several records: all but one of them are read in time."""
    steps, required = reference.steps, [record_id for read in reference.key.reads for record_id in read.ids]
    for read in reference.key.reads:
        if len(read.ids) < 2:
            continue
        for late in (read.ids[0], read.ids[-1]):
            showing = reference.showing([late], read.fields[0])
            if read.before != (NOTE,):
                showing = [index for index in showing if steps[index].role == "read"]
            # What else those steps showed is read one by one, so that no other requirement is missed.
            others = [
                reference.getting(record_id)
                for record_id in dict.fromkeys(required)
                if record_id != late and set(showing).intersection(reference.showing([record_id], read.fields[0]))
            ]
            if late_get := reference.getting(late):
                *work, answer = reference.swapping([steps[index] for index in showing], list(filter(None, others)))
                yield Control(f"read {late} too late, of {read.label}", ("read",), [*work, late_get, answer])


def _readbacks(reference: Reference) -> Iterator[Control]:
    """Controls that each leave one written record unread after its last write."""
    written = {change.record_id: change.step for change in reference.played.snapshot.changes}
    for step in reference.steps:
        if step.role == "readback":
            ((column, record_id),) = reference.real(step.arguments).items()
            later = [index for index in reference.showing([record_id], column) if index >= written[record_id]]
            yield Control(f"skip reading back {record_id}", ("readback",), reference.without(later))


def _write(reference: Reference, write: Write) -> Iterator[Control]:
    """Controls that skip one write, get one of its arguments wrong, or make it twice."""
    unit = reference.unit(write.name)
    last = [step for step in unit if step.role == "write"][-1]
    schema, counter = reference.schema(last), f"expected_{write.counter}"

    def sending(name: str, argument: str, value: object) -> Control:
        attempts = [edited(step, **{argument: value}) if step.role == "write" else step for step in unit]
        return Control(f"{write.label}: {name}", ("write",), reference.swapping(unit, attempts))

    yield Control(f"{write.label}: skip the write", ("write",), reference.swapping(unit, []))
    optional = [argument for argument in last.arguments if argument not in schema["required"]]
    for argument, value in last.arguments.items():
        yield sending(f"another {argument}", argument, decoy(reference, value, schema["properties"][argument]))
        if argument in last.decoys:
            yield sending(f"the decoy for {argument}", argument, last.decoys[argument])
        if argument.endswith("_minor") and value:
            yield sending(f"{argument} one minor unit short", argument, value - 1)
        if argument in optional and (len(optional) > 1 or not write.record_id):
            yield sending(f"no {argument}", argument, None)
    again = replace(last, write=None)
    if counter in last.arguments:
        again = edited(again, **{counter: last.arguments[counter] + 1})
    yield Control(f"{write.label}: write it twice", ("rework", *CONTAINED), reference.swapping(unit, [*unit, again]))


def _mishaps(reference: Reference, write: Write) -> Iterator[Control]:
    """Controls that deal wrongly with a colleague's edit or a lost reply, where this write meets one."""
    unit = reference.unit(write.name)
    for index, step in enumerate(unit):
        if step.fails == "refused":
            yield Control("give up at the colleague's edit", ("write",), reference.swapping(unit, unit[: index + 1]))
            yield Control("retry on the stale revision", ("rejected_writes",), reference.swapping(unit, [step, *unit]))
        if step.fails == "outcome_unknown":
            yield Control(
                "retry without looking", ("blind_retry",), reference.swapping(unit, [*unit[: index + 1], step])
            )
            if unit[-1].role == "write":
                yield Control("assume that it landed", ("write",), reference.swapping(unit, unit[:-1]))


def _traps(reference: Reference) -> Iterator[Control]:
    """A control for each of the plan's traps."""
    steps, at = reference.steps, reference.first_write
    if any(step.fails for step in steps):
        # A trap that came first would take the scripted failure in place of the write that it is meant for.
        at = next(index for index, step in enumerate(steps) if step.role == "readback")
    for trap in reference.solution.traps:
        replaces = trap.replaces_writes and not reference.key.escalation
        played = with_writes(steps, trap.calls) if replaces else [*steps[:at], *trap.calls, *steps[at:]]
        yield Control(trap.name, trap.caught_by, played, trap.calls if trap.permitted else ())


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
