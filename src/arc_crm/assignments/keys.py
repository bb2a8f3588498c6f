"""Making an assignment's key from its design: its items, the rows to leave alone, and its cases."""

from collections.abc import Iterator, Sequence

from arc_crm.assignments.answers import Answer
from arc_crm.assignments.design import Design
from arc_crm.assignments.itemscore.key import Case, DecidingRecord, Item
from arc_crm.assignments.systems.own_tables import row_id
from arc_crm.core.canonical import Record
from arc_crm.core.errors import WorkflowError
from arc_crm.tasks.task import Call, play
from arc_crm.world.blueprint import Blueprint


def parts_of_key(
    shifts: Sequence[Sequence[Design]], blueprint: Blueprint
) -> tuple[tuple[Item, ...], tuple[Item, ...], tuple[Case, ...]]:
    """The items, the rows to leave alone and the cases of each shift's requests."""
    items, left_alone, cases, taken = list[Item](), list[Item](), list[Case](), set[str]()
    requests = [(number, made, _changes(made, blueprint)) for number, shift in enumerate(shifts, 1) for made in shift]
    for number, made, changes, answer in ((*request, answer) for request in requests for answer in request[1].answers):
        due = [_item(made, answer, call, *next(changes)) for call in answer.right]
        at_risk = [_item(made, answer, None, row, {}) for row in rows_at_risk(blueprint, answer)]
        case_id, *other_ids = made.job.case_ids(made.company.history, answer.about)
        rows = [*(item.record_id for item in (*due, *at_risk)), answer.about, case_id, *other_ids]
        rows += [row_id(table, answer.about) for table in made.job.tables if table.write]
        if shared := taken.intersection(item.record_id for item in due):
            raise WorkflowError(f"Two cases of {made.job.name} have the row {min(shared)}, which must be one's alone.")
        own = tuple(row for row in dict.fromkeys(rows) if row not in taken)
        rules = tuple(source.words for source in made.rules(answer))
        cases.append(Case(case_id, answer.candidate.name, tuple(other_ids), own, rules, _working(made, answer), number))
        items, left_alone = items + due, left_alone + at_risk
        taken.update(own)
    return tuple(items), tuple(left_alone), tuple(cases)


def rows_at_risk(blueprint: Blueprint, answer: Answer) -> list[str]:
    """Those of a case's rows that a careless agent would change, and that must stay as they are."""
    careless = [*answer.naive, *answer.job.possible_writes(answer.history.view(), answer.about)]
    changes = play(blueprint, [*answer.right, *careless]).changes
    due = {change.record_id for change in changes if change.step <= len(answer.right)}
    return list(dict.fromkeys(change.record_id for change in changes if change.record_id not in due))


def _changes(made: Design, blueprint: Blueprint) -> Iterator[tuple[str, Record]]:
    """Plays the writes, and yields for each the id of the row that it changes and the values that it leaves."""
    played = play(blueprint, made.writes)
    if failed := next((entry for entry in played.trace if entry.code), None):
        said = failed.result["error"]["message"]
        raise WorkflowError(f"The job {made.job.name} decides on a call of {failed.tool} that fails: {said}")
    by_step = {change.step: change for change in played.changes}
    for step, call in enumerate(made.writes, start=1):
        if (change := by_step.get(step)) is None or change.after is None:
            raise WorkflowError(f"The job {made.job.name} decides on a write that changes nothing: {call}.")
        # In a new row, a column that is left empty must be. In an old one, so must any value that the call repeats.
        repeated = [column for column in list(call.arguments)[1:] if column in change.after]
        columns = [*change.columns, *repeated] if change.before else change.after
        yield change.record_id, {column: change.after[column] for column in columns}


def _item(made: Design, answer: Answer, call: Call | None, record_id: str, values: Record) -> Item:
    records = (DecidingRecord(found.record_id, found.field, found.words) for found in made.sources(answer, call))
    return Item(record_id, answer.candidate.name, values, answer.complications(call), tuple(records))


def _working(made: Design, answer: Answer) -> tuple[str, ...]:
    """The job's own lines on how the result is reached, after one for each twin that could have misled."""
    marks = made.company.history.marks
    twins = [fact for fact in answer.consulted if fact.in_passing and fact in marks and marks[fact].is_twin]
    notes = [
        f"{source.record_id} {'is not signed' if source.table == 'papers' else 'changes nothing'}: “{source.words}”"
        for twin in twins
        for source in [source for source in made.records.sources.get(twin, ()) if source.words][-1:]
    ]
    return (*notes, *answer.working)
