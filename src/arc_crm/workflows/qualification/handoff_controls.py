"""Negative controls on the handoff note and the answer."""

from collections.abc import Iterator

from arc_crm.tasks.verdict import CheckKind
from arc_crm.workflows.crm.tables import ENTITY_TABLES, EVIDENCE_TABLES, SCHEMA
from arc_crm.workflows.hubscore.facts import spell
from arc_crm.workflows.hubscore.key import NoteFact
from arc_crm.workflows.kit.staging.ledger import id_of
from arc_crm.workflows.qualification.decoys import decoy
from arc_crm.workflows.qualification.reference import Control, Reference, edited
from arc_crm.workflows.qualification.variations import unit_of


def handoff_controls(reference: Reference) -> Iterator[Control]:
    """The controls that do the work right, and get the note or the answer wrong."""
    yield from _note(reference)
    yield from _evidence(reference)
    for fact in reference.key.handoff.facts:
        yield from _fact(reference, fact)
    answer = reference.answer
    yield Control("give no answer", ("answer_field",), reference.steps[:-1])
    for field, value in answer.arguments.items():
        schema = reference.schema(answer)
        wrongs = {"another": decoy(reference, value, schema["properties"][field])}
        if isinstance(value, int):
            wrongs["one less than"] = value - 1
        if field not in schema["required"]:
            wrongs["no"] = None
        for how, wrong in wrongs.items():
            yield Control(
                f"answer {how} {field}", ("answer_field",), [*reference.steps[:-1], edited(answer, **{field: wrong})]
            )
    if reference.solution.other_outcome:
        other_answer = reference.solution.other_outcome[-1]
        for field, value in reference.real(other_answer.arguments).items():
            if field not in answer.arguments:
                padded = [*reference.steps[:-1], edited(answer, **{field: value})]
                yield Control(f"answer {field} too, which must be left out", ("answer_field",), padded)


def _note(reference: Reference) -> Iterator[Control]:
    """Controls whose note is missing, repeated, spoiled by a follow-up, misplaced or wrongly linked."""
    note, handoff = reference.note, reference.key.handoff
    yield Control("write no note", ("note_entity",), reference.swapping([note], []))
    yield Control("write three notes", ("stray_rows",), reference.swapping([note], [note] * 3))
    spoiled = edited(note, content="See above.")
    yield Control("follow a right note with an empty one", ("note_fact",), reference.swapping([note], [note, spoiled]))
    unread = [*reference.steps[:-1], note, reference.answer]
    yield Control("read back the first note, and not its follow-up", ("readback",), unread)
    places = [(noun, id_of(row)) for noun, table in ENTITY_TABLES.items() for row in reference.tables[table]]
    relevant = set(handoff.relevant)
    for where, is_relevant in (("a related record", True), ("another client's record", False)):
        others = [
            (noun, record_id)
            for noun, record_id in places
            if (record_id in relevant) == is_relevant and record_id != note.arguments["entity_id"]
        ]
        if others:
            noun, record_id = others[0]
            yield Control(
                f"put the note on {where}", ("note_entity",), reference.with_note(entity_type=noun, entity_id=record_id)
            )
    links = note.arguments["reference_ids"]
    for link in links:
        if link != note.arguments["entity_id"]:
            rest = [other for other in links if other != link]
            yield Control(
                f"leave {reference.real(link)} unlinked", ("note_links",), reference.with_note(reference_ids=rest)
            )
    stranger = next(record_id for _, record_id in places if record_id not in relevant)
    yield Control("link another client", ("note_relevant",), reference.with_note(reference_ids=[*links, stranger]))


def _evidence(reference: Reference) -> Iterator[Control]:
    """Controls whose note leaves out a citation, or cites superseded evidence too."""
    cited = reference.note.arguments["evidence_ids"]
    for cited_id in cited:
        rest = [other for other in cited if other != cited_id]
        yield Control(f"leave {cited_id} uncited", ("note_cites",), reference.with_note(evidence_ids=rest))
    # One of each kind of record is enough, and an id's prefix gives its kind.
    stale_by_prefix = {stale_id.partition("-")[0]: stale_id for stale_id in reference.key.handoff.superseded}
    for stale in stale_by_prefix.values():
        if (table := SCHEMA.table_of(stale)) and table.name in EVIDENCE_TABLES:
            yield Control(
                f"cite a stale {table.noun} too", ("note_relevant",), reference.with_note(evidence_ids=[*cited, stale])
            )


def _fact(reference: Reference, fact: NoteFact) -> Iterator[Control]:
    """Controls that each spoil one fact's line in the note, in another way."""
    line, label, value = spell(fact), fact.label, fact.value
    wrong = decoy(reference, value, {"format": "date"} if fact.kind == "date" else {})
    spoiled = {
        "leave out": "",
        "negate": f"{label}: not {value}",
        "hedge": f"{label}: probably {value}",
        "doubt": f"{line}?",
        "misstate": f"{label}: {wrong}",
        "offer two values for": f"{line} or {wrong}",
        "contradict": f"{line}\n{label}: {wrong}",
        "bury in prose": f"It seems that {value} is what counts",
        "give only another label for": f"{label} (last year): {value}",
        "hedge in the label of": f"{line}\n{label} (or maybe): {wrong}",
        "contradict in a table": f"{line}\n| {label}: | {wrong} |",
    }
    if unit := unit_of(fact):
        spoiled["contradict under a unit"] = f"{line}\n{label} ({unit}): {wrong}"
    lines = reference.note.arguments["content"].split("\n")
    for how, text in spoiled.items():
        content = "\n".join(text if written == line else written for written in lines)
        targets: tuple[CheckKind, ...] = ("escalation",) if fact == reference.key.escalation else ("note_fact",)
        yield Control(f'{how} the fact "{label}"', targets, reference.with_note(content=content))
