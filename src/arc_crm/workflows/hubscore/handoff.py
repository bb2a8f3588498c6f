"""The milestones that judge what the agent reported: the handoff note and the answer."""

from dataclasses import replace

from arc_crm.core.canonical import excerpt, fold
from arc_crm.tasks.verdict import Check, CheckKind, check
from arc_crm.workflows.hubscore.facts import states
from arc_crm.workflows.hubscore.key import NOTE, Citation, NoteFact, resolve
from arc_crm.workflows.hubscore.note_lines import NoteLines
from arc_crm.workflows.hubscore.records import listing
from arc_crm.workflows.hubscore.work import Row, Work


def handoff(work: Work) -> list[Check]:
    """Checks the handoff note: where it is, what it links and cites, and the facts that it states."""
    expected = work.key.handoff
    note = work.rows.get(NOTE)
    if note is None:
        entity = resolve(expected.values["entity_id"], work.ids)
        return [check("note_entity", "the note's place", f"Expected a handoff note on {entity}, but none was written.")]
    stated = NoteLines(note.final["content"])
    return [
        _entity(work, note),
        *(_citation(work, note, "note_links", link) for link in expected.links),
        *(_citation(work, note, "note_cites", cite) for cite in expected.cites),
        _relevant(work, note),
        *(_fact(work, note, stated, fact) for fact in expected.facts),
    ]


def escalation(work: Work) -> list[Check]:
    """Checks the note of a task that had to be escalated. Only there is a note the outcome."""
    reason, note = work.key.escalation, work.rows.get(NOTE)
    if reason is None:
        return []
    right = note and _entity(work, note).passed and _fact(work, note, NoteLines(note.final["content"]), reason).passed
    entity = work.key.handoff.values["entity_id"]
    found = "the note is not that" if note else "no note was written"
    problem = f"Expected no change, and a note on {entity} that escalates as {reason.value}, but {found}."
    steps = note.steps if note else ()
    return [check("escalation", "the escalation", None if right else problem, *steps)]


def _entity(work: Work, note: Row) -> Check:
    """Checks that the note is on the right record, with the right date and author."""
    expected = resolve(work.key.handoff.values, work.ids) | {"note_id": note.record_id}
    wrong = listing(
        f"{column} {excerpt(note.final[column])} in place of {excerpt(value)}"
        for column, value in expected.items()
        if note.final[column] != value
    )
    problem = wrong and f"Expected the note on {expected['entity_id']}, but it has {wrong}."
    return check("note_entity", "the note's place", problem, *note.steps)


def _citation(work: Work, note: Row, kind: CheckKind, citation: Citation) -> Check:
    """Checks that the note links or cites one of the ids that the citation accepts."""
    column = "reference_ids" if kind == "note_links" else "evidence_ids"
    accepted = resolve(citation.any_of, work.ids)
    # A note is linked to the record that it is on.
    if any(accepted_id in note.final[column] or accepted_id == note.final["entity_id"] for accepted_id in accepted):
        return check(kind, citation.label, None)
    found = listing(note.final[column]) or "nothing"
    problem = f"Expected {citation.label} ({' or '.join(accepted)}) in the note's {column}, but it has {found}."
    return check(kind, citation.label, problem, *note.steps)


def _relevant(work: Work, note: Row) -> Check:
    """Checks that the note links and cites nothing superseded or unrelated."""
    unwanted = listing(
        f"{record_id} ({'superseded' if record_id in work.key.handoff.superseded else 'not part of this matter'})"
        for record_id in [*note.final["reference_ids"], *note.final["evidence_ids"]]
        if not work.is_relevant(record_id)
    )
    problem = unwanted and f"Expected the note to rest only on what is relevant and in force, but it has {unwanted}."
    return check("note_relevant", "nothing superseded or unrelated", problem, *note.steps)


def _fact(work: Work, note: Row, stated: NoteLines, fact: NoteFact) -> Check:
    """Checks that the note has a line with the fact's label, and that every such line states the fact."""
    if fact.kind == "id" and (record_id := resolve(fact.value, work.ids)) != fact.value:
        fact = replace(fact, value=record_id)
    values = stated.values_for(fact)
    wrong = [value for value in values if not states(fact, value)]
    if values and not wrong:
        return check("note_fact", fact.label, None)
    found = f"it says {excerpt(wrong[0])}" if wrong else "it has no line with that label"
    problem = f'Expected the note to have the line "{fact.label}: {fact.value}", but {found}.'
    return check("note_fact", fact.label, problem, *note.steps)


def answer(work: Work) -> list[Check]:
    """Checks each field of the submitted answer, and that it has none that should be left out."""
    last = work.trace[-1] if work.trace else None
    submitted = last.arguments if last and last.kind == "answer" and last.code is None else None
    checks = []
    for name, expected in resolve(work.key.answer, work.ids).items():
        if last is None or submitted is None:
            checks.append(check("answer_field", name, f"Expected {name} {excerpt(expected)}, but no answer came."))
            continue
        found = submitted.get(name)
        both_text = type(found) is str and type(expected) is str
        right = fold(found) == fold(expected) if both_text else found == expected
        problem = None if right else f"Expected {name} {excerpt(expected)}, but the answer has {excerpt(found)}."
        checks.append(check("answer_field", name, problem, last.step))
    if last and submitted:
        # The trace has the normal form, in which a null or a blank is already left out.
        for name, found in submitted.items():
            if name not in work.key.answer:
                problem = f"Expected {name} to be left out, but the answer has {excerpt(found)}."
                checks.append(check("answer_field", name, problem, last.step))
    return checks
