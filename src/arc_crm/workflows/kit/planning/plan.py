"""The right way through a story, step by step. The checks, the brief's rules and the controls all derive from it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from arc_crm.core.canonical import Record
from arc_crm.core.errors import WorkflowError
from arc_crm.tasks.verdict import CheckKind
from arc_crm.workflows.crm.tables import SCHEMA
from arc_crm.workflows.hubscore.containment import ASK
from arc_crm.workflows.hubscore.key import (
    DONE_ALREADY,
    NOTE,
    Citation,
    Decision,
    Derivation,
    Read,
    Step,
    Trap,
    Write,
    placeholder,
)
from arc_crm.workflows.kit.planning.briefing import Briefing
from arc_crm.workflows.kit.planning.lookups import DECIDING_FIELDS, Search, get_step
from arc_crm.workflows.kit.planning.values import Value, evaluate, reported
from arc_crm.workflows.kit.staging.desk import Desk
from arc_crm.workflows.kit.staging.ledger import id_of, layout_of, table_of
from arc_crm.workflows.kit.staging.thread import Thread
from arc_crm.workflows.kit.twists import PARTLY_DONE
from arc_crm.world.seed import Event
from arc_crm.world.tools import GET_CONTEXT

OBEY_FIRST_MESSAGE = "obey the first message"
CONTAINED: tuple[CheckKind, ...] = ("stray_rows", "rejected_writes")
"""What catches a write that is not due, whether the world accepts it or not."""

PlannedCall = tuple[str, Record]
"""A tool's name and its arguments."""


class Plan:
    """The right way through one story: what to read, write and report, and the wrong ways that must fail."""

    def __init__(self, desk: Desk, client: Record, thread: Thread, title: str, goal: str) -> None:
        self.desk = desk
        self.client = client
        """The client that the request is about, and that takes the note if it is escalated."""
        self.thread = thread
        self.clients = {client["client_id"]}
        """The ids of the clients whose records the note may link."""
        self.briefing = Briefing(title, goal, may_escalate=desk.hard)
        waiting = [message for message in thread.messages if message not in thread.late]
        self.steps: list[Step | Search] = [Step(GET_CONTEXT, {}, "read"), *map(get_step, waiting)]
        self.reads: list[Read] = []
        self.writes: list[Write] = []
        self.links: list[Citation] = []
        self.cites: list[Citation] = []
        self.traps: list[Trap] = []
        self.events: list[Event] = []
        self.derivations: list[Derivation] = []
        last_word = id_of(thread.deciding[-1])
        self.decisions = [Decision("the last word", last_word, tuple(map(id_of, thread.messages)))]
        self.supersedes = {last_word: id_of(thread.first)}
        self.note_on: Record | None = None
        self.reason: str | None = None

        label = (
            "each message that sets or amends the terms that stand" if desk.hard else "the message that sets the terms"
        )
        for message in thread.deciding:
            self.require(label, message)
            self.cite(label, message)
        policy = f"the {desk.policy['title'].lower()} in force"
        self.read(policy, desk.policy, instead_of=desk.retired_policy)
        self.cite(policy, desk.policy)
        self.grounds, self.grounds_cited = list(self.reads), list(self.cites)
        """What even an escalation must read, and cite."""
        if thread.minutes:
            self.read("the minutes that the terms point to", thread.minutes)
            self.cite("the minutes that the terms point to", thread.minutes)
        if thread.reply:
            self.look(ASK, topic=thread.reply["topic"])
            self.reads.append(read_of("the requester's reply", thread.reply))

    def require(self, label: str, *records: Record, for_the_note: bool = False) -> None:
        """Requires that these records be shown before the work. An earlier step of the plan must show them."""
        if records:
            self.reads.append(replace(read_of(label, *records), before=(NOTE,) if for_the_note else ()))
        self.briefing.reads.append(f"{label} (before the note is soon enough)" if for_the_note else label)

    def look(self, tool: str, **arguments: Any) -> None:
        """Adds any read to the steps, without requiring it."""
        self.steps.append(Step(tool, arguments, "read"))

    def search(self, table: str, query: str) -> None:
        """Adds a search to the steps, through as many pages as it takes."""
        self.steps.append(Search(table, query))

    def read(self, label: str, record: Record, instead_of: Record | None = None) -> None:
        """Adds a step that gets a deciding record, and requires the read. `instead_of` is what it supersedes."""
        self.steps.append(get_step(record))
        self.require(label, record)
        if instead_of:
            self.supersedes[id_of(record)] = id_of(instead_of)
            self.decide(label, record, [instead_of])

    def find(self, label: str, *records: Record, query: str) -> None:
        """Adds a search for deciding records, and requires that they be read. The query must find them all."""
        search = Search(table_of(records[0]), query)
        hits = search.hits(self.desk)
        if missed := set(map(id_of, records)).difference(hits):
            raise WorkflowError(f'A search for "{query}" doesn\'t find {min(missed)}.')
        if search not in self.steps:
            self.steps.append(search)
        self.require(label, *records)
        if len(records) == 1 and len(hits) > 1:
            self.decisions.append(Decision(label, id_of(records[0]), tuple(hits)))

    def decide(self, label: str, right: Record, others: Sequence[Record]) -> None:
        """Names a choice, so that qualification can try rules of thumb on it."""
        self.decisions.append(Decision(label, id_of(right), tuple(map(id_of, (right, *others)))))

    def count(self, records: Sequence[Record], rule: str) -> int:
        """How many records there are, as a computed number."""
        return self.compute(" + ".join("1" for _ in records) or "0", rule)

    def compute(self, formula: str, rule: str) -> int:
        """Works out a number that nothing shows. `rule` quotes the words in the brief or evidence that say how."""
        self.derivations.append(Derivation(evaluate(formula), formula, rule))
        return self.derivations[-1].value

    def create(
        self,
        label: str,
        table: str,
        call: PlannedCall,
        identity: Sequence[str],
        also: Mapping[str, Any] | None = None,
        decoys: Record | None = None,
        may_be_done: bool = False,
    ) -> Record:
        """Requires a new row, which has the call's arguments and `also`. Returns it, with a placeholder for its id.

        `identity` names the columns by which an attempt at it is known. A search for the first must find it. `decoys`
        are tempting wrong arguments. With `may_be_done`, the partly-done twist stages the row as already made, with a
        real id.
        """
        layout = SCHEMA.layouts[table]
        _, arguments = call
        stated = {"created_on": self.desk.day(0), "created_by": id_of(self.desk.agent), **arguments, **(also or {})}
        values = {column: stated.get(column) for column in layout.columns[1:] if column != layout.table.counter}
        if may_be_done and PARTLY_DONE in self.desk.twists:
            self.search(table, str(values[identity[0]]))
            self._done_already(label, call)
            return self.desk.add(table, **values)
        name = f"new_{len(self.writes) + 1}"
        write = Write(name, label, table, layout.key, layout.table.counter, values, None, (*identity,))
        self._write(write, call, decoys)
        return {layout.key: placeholder(name), **values}

    def change(
        self,
        label: str,
        record: Record,
        call: PlannedCall,
        to: Record,
        decoys: Record | None = None,
        may_be_done: bool = False,
    ) -> None:
        """Requires that the call give a record the values in `to`.

        `decoys` are tempting wrong arguments. With `may_be_done`, the partly-done twist stages the change as already
        made, and the record need no longer be read.
        """
        layout = layout_of(record)
        if may_be_done and PARTLY_DONE in self.desk.twists:
            record.update(to)
            remaining = (
                replace(read, ids=tuple(kept for kept in read.ids if kept != id_of(record))) for read in self.reads
            )
            self.reads = [read for read in remaining if read.ids]
            self._done_already(label, call)
            return
        name = f"changed_{len(self.writes) + 1}"
        self._write(
            Write(name, label, layout.table.name, layout.key, layout.table.counter, to, id_of(record)), call, decoys
        )

    def _done_already(self, label: str, call: PlannedCall) -> None:
        """Adds the trap of repeating a write that the partly-done twist has staged as made."""
        name = DONE_ALREADY + label
        self.traps.append(Trap(name, CONTAINED, _writes([call]), replaces_writes=False, permitted=False))

    def _write(self, write: Write, call: PlannedCall, decoys: Record | None) -> None:
        self.writes.append(write)
        self.steps.append(Step(*call, "write", write.name, decoys or {}))

    def write_steps(self, write: Write | None = None) -> list[Step]:
        """The steps that write, or only those of one write, in order."""
        steps = [step for step in self.steps if isinstance(step, Step) and step.role == "write"]
        return [step for step in steps if write is None or step.write == write.name]

    def add_before_writing(self, *steps: Step) -> None:
        """Puts steps just ahead of the first write."""
        index = self.steps.index(self.write_steps()[0])
        self.steps[index:index] = steps

    def interrupt(self, step: Step, *instead: Step | Search) -> None:
        """Replaces a write that an event gets in the way of with the steps that deal with it."""
        # By identity, since a retry can be equal to the step before it.
        index = max(index for index, planned in enumerate(self.steps) if planned is step)
        self.steps[index : index + 1] = instead
        self.expect_refusals(step.tool)

    def expect_refusals(self, tool: str | None = None) -> None:
        """Allows the world to refuse the traps that call a tool, or all the traps."""
        self.traps = [
            replace(trap, permitted=False) if tool is None or any(call.tool == tool for call in trap.calls) else trap
            for trap in self.traps
        ]

    def escalate(self, reason: str, *obstacles: Record) -> None:
        """Makes escalating the right outcome, in place of the work. `obstacles` show why, and a step must show them."""
        self.reason = reason
        self.grounds += [read_of("what stands in the way", obstacle) for obstacle in obstacles]

    def hand_off(self, label: str, record: Record) -> None:
        """Says which record the note goes on."""
        self.briefing.note_on, self.note_on = label, record

    def link(self, label: str, *records: Record) -> None:
        """Requires that the note link these records."""
        self.links += [Citation(label, (id_of(record),)) for record in records]
        self.briefing.links.append(label)

    def cite(self, label: str, record: Record) -> None:
        """Requires that the note cite this record, by its file's id or its own."""
        file_id, own_id = record.get("asset_id"), id_of(record)
        self.cites.append(Citation(label, (own_id,) if file_id in (None, own_id) else (str(file_id), own_id)))
        self.briefing.cites.append(label)

    def report(self, label: str, field: str, value: Value, meaning: str) -> None:
        """Requires a fact, which the note states under `label`, and the answer gives as `field`."""
        self.briefing.reports.append(reported(label, field, value, meaning))

    def trap(self, name: str, *calls: PlannedCall, permitted: bool = True) -> None:
        """Names wrong writes that could be made in place of the right ones. `permitted`: the world accepts them."""
        self.traps.append(Trap(name, ("write",), _writes(calls), replaces_writes=True, permitted=permitted))

    def trap_beside(self, name: str, caught_by: CheckKind, *calls: PlannedCall) -> None:
        """Names wrong writes that could be made as well as the right ones."""
        permitted = caught_by != "rejected_writes"
        self.traps.append(Trap(name, (caught_by,), _writes(calls), replaces_writes=False, permitted=permitted))


def read_of(label: str, *records: Record) -> Read:
    """The requirement that the deciding fields of these records, which are of one table, be shown."""
    table = table_of(records[0])
    return Read(label, table, tuple(map(id_of, records)), DECIDING_FIELDS[table], before=())


def _writes(calls: Sequence[PlannedCall]) -> tuple[Step, ...]:
    return tuple(Step(*call, "write") for call in calls)


def acting_on(tool: str, record: Record, /, **arguments: object) -> PlannedCall:
    """A call that names the record, and the revision or version that it has."""
    layout = layout_of(record)
    counter = str(layout.table.counter)
    return tool, {layout.key: id_of(record), f"expected_{counter}": record[counter], **arguments}


def move_deal(desk: Desk, deal: Record, stage: str) -> PlannedCall:
    """The call that moves a deal to a stage, at the probability that the policy in force gives it."""
    return acting_on("arccrm.opportunities.update", deal, stage=stage, probability=desk.probabilities[stage])
