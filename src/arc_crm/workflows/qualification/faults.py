"""Controls and variations on a write that a scripted fault swallows. The fault must excuse it only if it was right."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace

from arc_crm.tasks.metric import Grader
from arc_crm.workflows.hubscore.key import Step
from arc_crm.workflows.kit.staging.ledger import id_of
from arc_crm.workflows.qualification.decoys import wrong_calls
from arc_crm.workflows.qualification.reference import Control, Reference, Variation, edited
from arc_crm.world.blueprint import Blueprint
from arc_crm.world.seed import Fault


def with_outages(reference: Reference) -> Reference:
    """The same task, but each tool that its solution writes with is `unavailable` once. So any task has faults."""
    steps: list[Step] = []
    faults: dict[str, Fault] = {}
    for step in reference.steps:
        if step.role in ("write", "note") and step.tool not in faults:
            faults[step.tool] = Fault(step.tool, "unavailable")
            steps.append(replace(step, fails="unavailable"))
        steps.append(step)
    blueprint = reference.task.blueprint
    start = replace(blueprint.scenario.seed, events=(*faults.values(), *blueprint.scenario.seed.events))
    scenario = replace(blueprint.scenario, seed=start)
    key = replace(reference.key, scenario_sha256=scenario.sha256)
    task = copy(reference.task)
    task.blueprint, task.grader = Blueprint(blueprint.domain, scenario, blueprint.files), Grader(key)
    return Reference(task, replace(key, solution=replace(key.solution, steps=tuple(steps))))


def _swallowed(reference: Reference, codes: tuple[str, ...]) -> Iterator[tuple[str, Step]]:
    """The steps that fail with one of these codes and don't land, each after the words that describe it."""
    landed = {change.step for change in reference.played.snapshot.changes if change.actor == "agent"}
    for number, step in enumerate(reference.steps, start=1):
        if step.fails in codes and number not in landed:
            yield f"{step.tool} comes back {step.fails}", step


def fault_controls(reference: Reference, *codes: str) -> Iterator[Control]:
    """Controls whose swallowed write is wrong, or comes before a read, for the faults that answer with these codes."""
    for when, step in _swallowed(reference, codes):
        if step.role == "note":
            relevant = reference.key.handoff.relevant
            stranger = next(id_of(row) for row in reference.tables["clients"] if id_of(row) not in relevant)
            misplaced = reference.swapping([step], [edited(step, entity_type="client", entity_id=stranger)])
            yield Control(f"{when}: put it on another client", ("rejected_writes",), misplaced, if_accepted=True)
            continue
        for how, wrong in wrong_calls(reference, step):
            yield Control(f"{when}: {how}", ("rejected_writes",), reference.swapping([step], [wrong]), if_accepted=True)
        unread = [step, *reference.swapping([step], [])]
        yield Control(f"{when}: send it before reading", ("read",), unread, if_accepted=True, is_guess=True)
        unit = reference.unit(str(step.write))
        if step.fails == "outcome_unknown" and unit[0].fails == "refused":
            unseen = reference.swapping(unit[1 : unit.index(step)], [])
            yield Control(f"{when}: send it without reading the colleague's edit", ("read",), unseen, is_guess=True)


def fault_variations(reference: Reference, *codes: str) -> Iterator[Variation]:
    """Variations whose swallowed write is right in another form, for the faults that answer with these codes."""
    if "unavailable" in codes:
        yield Variation("retry each write that comes back unavailable", reference.steps)
    for when, step in _swallowed(reference, codes):
        for how, right in (*_respellings(reference, step), *_parts(reference, step)):
            yield Variation(f"{when}: {how}", reference.swapping([step], [right]), if_accepted=True)


def _respellings(reference: Reference, step: Step) -> Iterator[tuple[str, Step]]:
    """The step with one argument respelled: a list reversed, or text in the other letter case.

    The world says which spellings are one: those that leave the same rows when every attempt has them.
    """
    for name, value in step.arguments.items():
        respelled: object
        if isinstance(value, list) and len(value) > 1:
            respelled = value[::-1]
        elif isinstance(value, str) and not name.endswith("_id") and step.role == "write":
            respelled = value.swapcase()
        else:
            continue
        throughout = [
            edited(other, **{name: respelled}) if (other.tool, other.write) == (step.tool, step.write) else other
            for other in reference.steps
        ]
        if reference.play(throughout).snapshot.net_changes == reference.played.snapshot.net_changes:
            yield f"respell {name}", edited(step, **{name: respelled})


def _parts(reference: Reference, step: Step) -> Iterator[tuple[str, Step]]:
    """The step with one value left for later, or with one added that the row already has.

    Both are right, since a change to a row may be split over calls, and a call may repeat what the row has.
    """
    write = next((required for required in reference.key.writes if required.name == step.write), None)
    if write is None or write.record_id is None:
        return
    schema, row = reference.schema(step), reference.records[write.record_id]
    optional = [name for name in schema["properties"] if name not in schema["required"]]
    changing = [name for name in optional if step.arguments.get(name) not in (None, row.get(name))]
    if len(changing) > 1:
        for name in changing:
            yield f"leave {name} for later", edited(step, **{name: None})
    for name in optional:
        if name not in step.arguments and isinstance(row.get(name), str):
            yield f"repeat the {name} that it has", edited(step, **{name: row[name]})
