"""From a plan to a task's three parts: the brief, the starting state and the key."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from arc_crm.core.canonical import Record
from arc_crm.core.errors import WorkflowError
from arc_crm.evidence.model import Document
from arc_crm.workflows import version_1
from arc_crm.workflows.crm.tables import SCHEMA
from arc_crm.workflows.hubscore.facts import spell
from arc_crm.workflows.hubscore.key import NOTE, Citation, Handoff, Key, NoteFact, Solution, Step, Write, placeholder
from arc_crm.workflows.kit.planning.briefing import REASON_LABEL
from arc_crm.workflows.kit.planning.hardening import harden
from arc_crm.workflows.kit.planning.lookups import Search, get_by_id
from arc_crm.workflows.kit.planning.plan import CONTAINED, Plan, move_deal
from arc_crm.workflows.kit.staging.ledger import id_of, layout_of
from arc_crm.workflows.kit.twists import NO_GRANT
from arc_crm.world.seed import Arrival, Brief, Edit, Scenario, StartingState
from arc_crm.world.session import next_id
from arc_crm.world.tools import SUBMIT_ANSWER


@dataclass(frozen=True)
class Draft:
    """A task that lacks only its id."""

    scenario: Scenario
    documents: dict[str, Document]
    key: Key


@dataclass(frozen=True)
class _Ending:
    """One of the two ways to finish: the work done, or escalated."""

    steps: tuple[Step, ...]
    handoff: Handoff
    answer: Record


def assemble(plan: Plan) -> Draft:
    """Finishes a plan, with its twists, its note and its answer, and turns it into a task."""
    desk = plan.desk
    if not (plan.writes and plan.briefing.reports and plan.note_on):
        raise WorkflowError("A plan needs a write, a record to hand off on, and a fact to report.")
    if plan.reason and not plan.briefing.may_escalate:
        raise WorkflowError("A plan that escalates must set briefing.may_escalate for every instance.")
    if desk.hard:
        harden(plan)
    if plan.reason:
        plan.traps = [replace(trap, caught_by=CONTAINED, permitted=False) for trap in plan.traps if trap.calls]
    _add_common_traps(plan)

    steps: list[Step] = []
    for step in plan.steps:
        steps += step.steps(desk) if isinstance(step, Search) else [step]
    done, escalated = _done(plan, steps, plan.note_on), _escalated(plan, steps)
    right, wrong = (escalated, done) if plan.reason else (done, escalated)
    writes = () if plan.reason else tuple(plan.writes)
    every_write = (*(write.name for write in writes), NOTE)
    required = plan.grounds if plan.reason else plan.reads
    # A read that names no write is due before them all.
    reads = tuple(replace(read, before=read.before or every_write) for read in required)
    solution = Solution(
        steps=right.steps,
        planned_ids=_planned_ids(plan),
        derivations=tuple(plan.derivations),
        traps=tuple(plan.traps),
        stale_twins={new: old for new, old in plan.supersedes.items() if any(new in read.ids for read in reads)},
        decisions=tuple(plan.decisions),
        other_outcome=wrong.steps if plan.briefing.may_escalate else (),
    )
    late = [id_of(row) for event in plan.events if isinstance(event, Arrival) for _, row in event.rows]
    scenario = _scenario(plan, set(late))
    key = Key(
        task_id="",
        scenario_sha256=scenario.sha256,
        reads=reads,
        writes=writes,
        handoff=right.handoff,
        answer=right.answer,
        solution=solution,
        escalation=right.handoff.facts[0] if plan.reason else None,
        needed_topics=(plan.thread.reply["topic"],) if plan.thread.reply else (),
        scripted=(*late, *(event.record_id for event in plan.events if isinstance(event, Edit))),
    )
    return Draft(scenario, dict(sorted(desk.documents.items())), key)


def _scenario(plan: Plan, late: set[str]) -> Scenario:
    """The brief and the starting state. The rows whose ids are in `late` are left out, since an event delivers them."""
    desk, briefing = plan.desk, plan.briefing
    brief = Brief(
        title=briefing.title,
        text=briefing.text(desk),
        today=desk.day(0),
        currency=desk.currency,
        agent_id=id_of(desk.agent),
        start_at=id_of(plan.thread.first),
        tools=tuple(tool.name for tool in desk.tools),
        answer_fields=briefing.answer_fields,
    )
    # A tool is named `server.table.operation`.
    served = {tool.name.split(".")[1] for tool in desk.tools}
    rows = {
        table: sorted((row for row in rows if id_of(row) not in late), key=id_of)
        for table, rows in desk.rows.items()
        if table in version_1.TABLES or rows or table in served
    }
    return Scenario(brief, StartingState(rows, tuple(plan.events)))


def _add_common_traps(plan: Plan) -> None:
    """Adds the traps that every task has, which all write to the bystander deal."""
    bystander = plan.desk.bystander
    away = move_deal(plan.desk, bystander, "proposal")
    back = move_deal(plan.desk, bystander | {"revision": bystander["revision"] + 1}, bystander["stage"])
    plan.trap_beside("add an unrelated write", "stray_rows", away)
    plan.trap_beside("change a row and change it back", "stray_rows", away, back)
    tool, arguments = away
    plan.trap_beside("try a forbidden write first", "rejected_writes", (tool, arguments | {"probability": 99}))


def _done(plan: Plan, steps: list[Step], note_on: Record) -> _Ending:
    """The ending that does the work, reads it back, and reports it in the note and the answer."""
    reports = plan.briefing.reports
    handoff = _handoff(plan, note_on, plan.links, plan.cites, [report.fact for report in reports], plan.desk.superseded)
    answer = {"outcome": "done"} if plan.briefing.may_escalate else {}
    answer |= {report.field.name: report.fact.value for report in reports}
    closing = _closing(handoff, "Done as the thread asks.", answer)
    return _Ending((*steps, *map(_readback, plan.writes), *closing), handoff, answer)


def _escalated(plan: Plan, steps: list[Step]) -> _Ending:
    """The ending that stops before the first write, and escalates. Where the work is due, it pleads `no_grant`."""
    desk, reason = plan.desk, plan.reason or NO_GRANT
    # A lapsed grant or approval may be just what an escalation has to point to. A withdrawn message never is.
    withdrawn = {row_id for row in desk.rows["requests"] for row_id in (id_of(row), row["asset_id"])} & desk.superseded
    handoff = _handoff(plan, plan.client, (), plan.grounds_cited, [NoteFact(REASON_LABEL, "text", reason)], withdrawn)
    answer = {"outcome": "escalated", "reason_code": reason}
    closing = _closing(handoff, "This can't be done as asked, so nothing was changed.", answer)
    first_write = next(index for index, step in enumerate(steps) if step.role == "write")
    return _Ending((*steps[:first_write], *closing), handoff, answer)


def _handoff(
    plan: Plan, on: Record, links: Sequence[Citation], cites: Sequence[Citation], facts: list[NoteFact], stale: set[str]
) -> Handoff:
    """What the note on the record `on` must hold, and what it may link or cite, which is nothing in `stale`."""
    desk = plan.desk
    values = {"entity_type": layout_of(on).table.noun, "entity_id": id_of(on)}
    values |= {"created_on": desk.day(0), "created_by": id_of(desk.agent)}
    ours = {record_id for record_id in desk.records if desk.client_of[record_id] in (None, *plan.clients)}
    return Handoff(values, tuple(links), tuple(cites), tuple(facts), tuple(sorted(ours - stale)), tuple(sorted(stale)))


def _readback(write: Write) -> Step:
    step = get_by_id(write.table, write.record_id or placeholder(write.name))
    return replace(step, role="readback", write=write.name)


def _closing(handoff: Handoff, prose: str, answer: Record) -> list[Step]:
    """The last three steps: write the note, read it back and submit the answer."""
    note = {
        "entity_type": handoff.values["entity_type"],
        "entity_id": handoff.values["entity_id"],
        "content": "\n".join([prose, "", *map(spell, handoff.facts)]),
        "reference_ids": [link.any_of[0] for link in handoff.links],
        "evidence_ids": [cite.any_of[0] for cite in handoff.cites],
    }
    return [
        Step("arccrm.notes.create", note, "note", NOTE),
        Step("arccrm.notes.get", {"note_id": placeholder(NOTE)}, "readback", NOTE),
        Step(SUBMIT_ANSWER, answer, "answer"),
    ]


def _planned_ids(plan: Plan) -> dict[str, str]:
    """The id that each new row will get, by its write's name."""
    last: dict[str, str | None] = {}
    planned = {}
    new_rows = [(write.name, write.table) for write in plan.writes if not write.record_id]
    for name, table in [*new_rows, (NOTE, "notes")]:
        last.setdefault(table, max(map(id_of, plan.desk.rows[table]), default=None))
        planned[name] = last[table] = next_id(SCHEMA.layouts[table].table.prefix, last[table])
    return planned
