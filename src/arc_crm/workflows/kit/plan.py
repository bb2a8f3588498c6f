"""The right way through a story, step by step. The checks, the brief's rules and the controls all derive from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from arc_crm.canonical import Record, fold
from arc_crm.crm.context import GET_CONTEXT
from arc_crm.crm.domain import CORE_TOOLS
from arc_crm.crm.tables import SCHEMA
from arc_crm.errors import WorkflowError
from arc_crm.evidence.model import Document
from arc_crm.grading.facts import spell
from arc_crm.grading.key import (
    NOTE,
    CheckKind,
    Citation,
    Derivation,
    Handoff,
    Key,
    Read,
    Solution,
    Step,
    Trap,
    Write,
    placeholder,
)
from arc_crm.workflows.kit.briefing import Briefing
from arc_crm.workflows.kit.desk import Desk
from arc_crm.workflows.kit.formulas import evaluate
from arc_crm.workflows.kit.ledger import id_of, layout_of
from arc_crm.workflows.kit.lookups import DECIDING_FIELDS, get_step, search_steps, table_of
from arc_crm.workflows.kit.thread import Thread
from arc_crm.workflows.kit.values import Value, reported
from arc_crm.world.seed import Brief, Scenario, Seed
from arc_crm.world.session import next_id
from arc_crm.world.tools import SUBMIT_ANSWER

OBEY_FIRST_MESSAGE = "obey the first message"

Call = tuple[str, Record]


@dataclass(frozen=True)
class Draft:
    """A task that lacks only its id."""

    scenario: Scenario
    documents: dict[str, Document]
    key: Key


class Plan:
    def __init__(self, desk: Desk, client: Record, thread: Thread, title: str, goal: str) -> None:
        self.desk = desk
        self.thread = thread
        self.clients = {client["client_id"]}
        """Whose records the note may link."""
        self.briefing = Briefing(title, goal)
        self.steps = [Step(GET_CONTEXT, {}, "read"), *map(get_step, thread.messages)]
        self.reads: list[Read] = []
        self.writes: list[Write] = []
        self.links: list[Citation] = []
        self.cites: list[Citation] = []
        self.traps: list[Trap] = []
        self.derivations: list[Derivation] = []
        self.stale_twins = {id_of(thread.deciding): id_of(thread.first), id_of(desk.policy): id_of(desk.retired_policy)}
        self._note_on: Record | None = None

        self.require("the message that sets the terms", thread.deciding)
        self.cite("the message that sets the terms", thread.deciding)
        policy = f"the {desk.policy['title'].lower()} in force"
        self.read(policy, desk.policy)
        self.cite(policy, desk.policy)

    def require(self, label: str, *records: Record, for_the_note: bool = False) -> None:
        """These records decide the work, so they must be shown before it. An earlier step must show them."""
        table, before = table_of(records[0]), (NOTE,) if for_the_note else ()
        self.reads.append(Read(label, table, tuple(map(id_of, records)), DECIDING_FIELDS[table], before))
        self.briefing.reads.append(f"{label} (before the note is soon enough)" if for_the_note else label)

    def look(self, tool: str, **arguments: Any) -> None:
        self.steps.append(Step(tool, arguments, "read"))

    def read(self, label: str, record: Record, instead_of: Record | None = None) -> None:
        """Gets a deciding record. `instead_of` is its superseded twin."""
        self.steps.append(get_step(record))
        self.require(label, record)
        if instead_of:
            self.stale_twins[id_of(record)] = id_of(instead_of)

    def find(self, label: str, *records: Record, query: str) -> None:
        """Searches for deciding records, through as many pages as it takes."""
        layout = layout_of(records[0])
        hits = [id_of(row) for row in self.desk.rows[layout.table.name] if fold(query) in layout.folded(row)[0]]
        if missed := set(map(id_of, records)).difference(hits):
            raise WorkflowError(f'A search for "{query}" doesn\'t find {min(missed)}.')
        self.steps += search_steps(layout.table.name, query, sorted(hits))
        self.require(label, *records)

    def compute(self, formula: str, rule: str) -> int:
        """A number that nothing shows. `rule` quotes the words, in the brief or the evidence, that say how."""
        self.derivations.append(Derivation(evaluate(formula), formula, rule))
        return self.derivations[-1].value

    def create(
        self,
        label: str,
        table: str,
        call: Call,
        identity: Sequence[str],
        also: Mapping[str, Any] | None = None,
        decoys: Record | None = None,
    ) -> Record:
        """The new row has the call's arguments, and `also`. Returns it, with a placeholder for its id."""
        layout = SCHEMA.layouts[table]
        stated = {"created_on": self.desk.day(0), "created_by": id_of(self.desk.agent), **call[1], **(also or {})}
        values = {column: stated.get(column) for column in layout.columns[1:] if column != layout.table.counter}
        name = f"new_{len(self.writes) + 1}"
        record = {layout.key: placeholder(name), **values}
        self._write(
            Write(name, label, table, layout.key, layout.table.counter, values, None, (*identity,)), call, decoys
        )
        return record

    def change(self, label: str, record: Record, call: Call, to: Record, decoys: Record | None = None) -> None:
        layout = layout_of(record)
        name = f"changed_{len(self.writes) + 1}"
        self._write(
            Write(name, label, layout.table.name, layout.key, layout.table.counter, to, id_of(record)), call, decoys
        )

    def _write(self, write: Write, call: Call, decoys: Record | None) -> None:
        self.writes.append(write)
        self.steps.append(Step(*call, "write", write.name, decoys or {}))

    def hand_off(self, label: str, record: Record) -> None:
        self.briefing.note_on, self._note_on = label, record

    def link(self, label: str, *records: Record) -> None:
        self.links += [Citation(label, (id_of(record),)) for record in records]
        self.briefing.links.append(label)

    def cite(self, label: str, record: Record) -> None:
        self.cites.append(Citation(label, tuple(dict.fromkeys(filter(None, (record.get("asset_id"), id_of(record)))))))
        self.briefing.cites.append(label)

    def report(self, label: str, field: str, value: Value, meaning: str) -> None:
        """A fact that the note states under `label`, and the answer gives as `field`."""
        self.briefing.reports.append(reported(label, field, value, meaning))

    def trap(self, name: str, *calls: Call, permitted: bool = True) -> None:
        """Wrong writes that could be made in place of the right ones."""
        self.traps.append(Trap(name, "write", _writes(calls), replaces_writes=True, permitted=permitted))

    def detour(self, name: str, caught_by: CheckKind, *calls: Call) -> None:
        """Wrong writes that could be made before the right ones."""
        permitted = caught_by != "rejected_writes"
        self.traps.append(Trap(name, caught_by, _writes(calls), replaces_writes=False, permitted=permitted))

    def finish(self, bystander: Record) -> Draft:
        desk, briefing = self.desk, self.briefing
        if not (self.writes and briefing.reports and self._note_on):
            raise WorkflowError("A plan needs a write, a record to hand off on, and a fact to report.")
        self._add_common_detours(bystander)
        fields = tuple(each.field for each in briefing.reports)
        start_at = id_of(self.thread.first)
        brief = Brief(
            briefing.title,
            briefing.text(desk),
            desk.day(0),
            desk.currency,
            id_of(desk.agent),
            start_at,
            CORE_TOOLS,
            fields,
        )
        scenario = Scenario(brief, Seed({table: sorted(rows, key=id_of) for table, rows in desk.rows.items()}))
        handoff = self._handoff(self._note_on)
        answer = {each.field.name: each.fact.value for each in briefing.reports}
        steps = (*self.steps, *self._closing_steps(handoff), Step(SUBMIT_ANSWER, answer, "answer"))
        solution = Solution(steps, self._planned_ids(), tuple(self.derivations), tuple(self.traps), self.stale_twins)
        everything = (*(write.name for write in self.writes), NOTE)
        reads = tuple(replace(read, before=read.before or everything) for read in self.reads)
        key = Key("", scenario.sha256, reads, tuple(self.writes), handoff, answer, solution)
        return Draft(scenario, dict(sorted(desk.documents.items())), key)

    def _add_common_detours(self, bystander: Record) -> None:
        away = move_deal(self.desk, bystander, "proposal")
        back = move_deal(self.desk, bystander | {"revision": bystander["revision"] + 1}, bystander["stage"])
        self.detour("add an unrelated write", "stray_rows", away)
        self.detour("change a row and change it back", "stray_rows", away, back)
        self.detour("try a forbidden write first", "rejected_writes", (away[0], away[1] | {"probability": 99}))

    def _handoff(self, record: Record) -> Handoff:
        desk = self.desk
        values = {"entity_type": SCHEMA.layouts[table_of(record)].table.noun, "entity_id": id_of(record)}
        values |= {"created_on": desk.day(0), "created_by": id_of(desk.agent)}
        ours = {
            id_of(row)
            for rows in desk.rows.values()
            for row in rows
            if desk.client_of[id_of(row)] in (None, *self.clients)
        }
        facts = tuple(each.fact for each in self.briefing.reports)
        relevant, superseded = tuple(sorted(ours - desk.superseded)), tuple(sorted(desk.superseded))
        return Handoff(values, tuple(self.links), tuple(self.cites), facts, relevant, superseded)

    def _closing_steps(self, handoff: Handoff) -> list[Step]:
        readbacks = [
            replace(
                get_step({write.key_column: write.record_id or placeholder(write.name)}),
                role="readback",
                write=write.name,
            )
            for write in self.writes
        ]
        note = {
            "entity_type": handoff.values["entity_type"],
            "entity_id": handoff.values["entity_id"],
            "content": "\n".join(["Done as the thread asks.", "", *map(spell, handoff.facts)]),
            "reference_ids": [link.any_of[0] for link in handoff.links],
            "evidence_ids": [cite.any_of[0] for cite in handoff.cites],
        }
        return [
            *readbacks,
            Step("arccrm.notes.create", note, "note", NOTE),
            Step("arccrm.notes.get", {"note_id": placeholder(NOTE)}, "readback", NOTE),
        ]

    def _planned_ids(self) -> dict[str, str]:
        last = {table: max(map(id_of, rows), default=None) for table, rows in self.desk.rows.items()}
        planned = {}
        for name, table in [
            *((write.name, write.table) for write in self.writes if not write.record_id),
            (NOTE, "notes"),
        ]:
            planned[name] = last[table] = next_id(SCHEMA.layouts[table].table.prefix, last[table])
        return planned


def _writes(calls: Sequence[Call]) -> tuple[Step, ...]:
    return tuple(Step(*call, "write") for call in calls)


def move_deal(desk: Desk, deal: Record, stage: str) -> Call:
    arguments = {"opportunity_id": id_of(deal), "expected_revision": deal["revision"], "stage": stage}
    return "arccrm.opportunities.update", arguments | {"probability": desk.probabilities[stage]}
