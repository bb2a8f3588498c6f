"""Wrong and right ways through an assignment, on which its grader is tried."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from datetime import date, timedelta
from typing import Any

from arc_crm.assignments.design import FINISH, Design
from arc_crm.assignments.itemscore.key import ItemKey
from arc_crm.assignments.tiers import OPEN_BUDGET, SMALL
from arc_crm.core.canonical import Record
from arc_crm.core.dates import spell_date
from arc_crm.core.dice import Dice
from arc_crm.tasks.qualification import TaskReport
from arc_crm.tasks.task import Call, Task, play
from arc_crm.tasks.verdict import WRONG_SIGN_OFF, Verdict
from arc_crm.world.snapshot import HAND_BACK, Change, Snapshot
from arc_crm.world.tools import GET_CONTEXT, wire_name
from arc_crm.world.world import World


class Plays:
    """Plays each way, and adds what it finds to the report.

    The right writes are played once. A control is then one more call in a fork of that world, so the calls grow with
    the items and not with their square.
    """

    def __init__(self, task: Task, made: Design, key: ItemKey, report: TaskReport) -> None:
        self._task, self._made, self._key, self._report = task, made, key, report
        self._writes = made.writes
        self._rows = {row for case in key.cases for row in case.rows}

    def try_all(self, sibling: Task) -> None:
        """Plays the controls, the tamperings, the variations and the shortcuts.

        `sibling` is the job at another seed.
        """
        with closing(World(self._task.blueprint)) as done:
            for call in self._writes:
                done.call(call.tool, call.arguments, "python")
            self._spoil_each_item(done)
            self._touch_others(done)
            self._hand_back_each_case(done)
            self._tamper(_after(done))
        for name, calls in self._variations():
            self._report.add_variation(name, self._grade([*calls, FINISH]))
        self._try_shortcuts(sibling)
        self._play_carefully()

    def _grade(self, calls: Sequence[Call]) -> Verdict:
        return self._task.grader.grade(play(self._task.blueprint, calls))

    def _control(self, name: str, snapshot: Snapshot, expected: list[tuple[str, str]] | None) -> None:
        """Grades a wrong episode, and reports a problem unless it fails as expected.

        `expected` has the id and status of the one row that must not be right, which must cost its case or, outside
        the cases, as much as a wrong one. None asks only that it fail.
        """
        verdict = self._task.grader.grade(snapshot)
        found = [(item.id.partition(".")[0], item.status) for item in verdict.items if item.status != "right"]
        count, is_in_a_case = len(self._key.cases), any(row in self._rows for row, _ in expected or ())
        net = round((count - is_in_a_case + WRONG_SIGN_OFF) / count, 4)
        fault = None if expected is None or (expected, net) == (found, verdict.net) else "missed_target"
        why = f"It should fail as {expected or 'a whole'}, and has {found}, with a net of {verdict.net}."
        self._report.add_control(name, verdict, fault, why)

    def _hand_back_each_case(self, done: World) -> None:
        """Tries the controls that do all the work, and sign off all but one case or nothing."""

        def control(name: str, snapshot: Snapshot, net: float) -> None:
            verdict = self._task.grader.grade(snapshot)
            fault = None if (verdict.net, verdict.dense_reward) == (net, 1) else "missed_target"
            self._report.add_control(name, verdict, fault, f"Its net should be {net}, and is {verdict.net}.")

        count = len(self._key.cases)
        for case in self._key.cases:
            answer = Call(FINISH.tool, {HAND_BACK: [case.id]})
            control(f"{case.id}: hand it back", _after(done, answer), round((count - 1) / count, 4))
        control("never submit", done.snapshot(), 0)

    def _play_carefully(self) -> None:
        """Checks that an agent which hands back what it couldn't read up on is never wrong, whatever its budget."""
        verdict = self._grade(self._task.careful_calls())
        if wrong := [case.id for case in verdict.cases if case.signed_off and not case.right]:
            self._report.problems.append(f"The careful agent signs off {wrong[0]}, and is wrong.")

    def _spoil_each_item(self, done: World) -> None:
        """Tries the controls that skip one item, or overwrite it wrongly. Each must fail on that item alone."""
        whole = _after(done)
        for step, (item, call) in enumerate(zip(self._key.items, self._writes, strict=True), start=1):
            skipped = replace(
                whole,
                trace=tuple(entry for entry in whole.trace if entry.step != step),
                changes=tuple(change for change in whole.changes if change.step != step),
            )
            self._control(f"{item.record_id}: skip it", skipped, [(item.record_id, "missed")])
            for how, wrong in self._spoiled(call):
                snapshot = _after(done, wrong)
                # Setting a value back to what it was leaves no change at all.
                is_changed = any(record_id == item.record_id for _, record_id in snapshot.net_changes)
                status = "wrong" if is_changed else "missed"
                self._control(f"{item.record_id}: {how}", snapshot, [(item.record_id, status)])

    def _spoiled(self, call: Call) -> Iterator[tuple[str, Call]]:
        """Yields wrong versions of a right call, each with its name.

        First comes the call with any one value changed but the first, which says whose it is. Then comes what the naive
        agent and the blankets write to the same rows.
        """
        properties = self._schema(call)["properties"]
        for name in list(call.arguments)[1:]:
            for wrong in near(call.arguments[name], properties[name]):
                spoiled = Call(call.tool, call.arguments | {name: wrong})
                # One that the world refuses proves nothing of the grader.
                if not play(self._task.blueprint, [spoiled]).trace[0].code:
                    yield f"{name} {wrong}", spoiled
        answer = next(owner for owner in self._made.answers if call in owner.right)
        for way, calls in {"trust the CRM": answer.naive, **answer.blankets}.items():
            for other in calls:
                if other != call and self._rows_written(other) == self._rows_written(call):
                    yield way, other

    def _rows_written(self, call: Call) -> list[str]:
        return [change.record_id for change in play(self._task.blueprint, [call]).changes]

    def _touch_others(self, done: World) -> None:
        """Tries the controls that write where nothing is due, each of which must be a stray.

        They touch each case that needs nothing, and one that was not asked about, if the world holds any.
        """
        made, history = self._made, self._made.company.history
        untouched = [answer.about for answer in made.answers if not answer.right]
        if not made.job.has_inputs:
            eligible = [candidate.about for candidate in made.job.eligible(history)]
            untouched += [about for about in eligible if about not in made.request.candidates][:1]
        for about in untouched:
            for way, calls in made.job.blanket(history.view(), about).items():
                for call in calls:
                    snapshot = _after(done, call)
                    self._control(f"{about}: {way}", snapshot, [(snapshot.changes[-1].record_id, "stray")])

    def _tamper(self, snapshot: Snapshot) -> None:
        """Checks that the grader catches changes that no tool could make: in every table, a row altered or removed."""
        written = {change.record_id for change in snapshot.changes}
        for table, rows in self._made.records.start.rows.items():
            layout = self._task.blueprint.schema.layouts[table]
            for row in [row for row in rows[:30] if row[layout.key] not in written][:1]:
                for after in (row | {layout.columns[-1]: "altered"}, None):
                    change = Change(len(snapshot.trace), "agent", table, row[layout.key], row, after)
                    verdict = self._task.grader.grade(replace(snapshot, changes=(*snapshot.changes, change)))
                    self._report.add_tampering(f"{'alter' if after else 'remove from'} {table}", verdict)

    def _variations(self) -> Iterator[tuple[str, list[Call]]]:
        """Yields other right ways to do the work, each with its name. All must pass."""
        writes, look = self._writes, Call(GET_CONTEXT, {})
        yield "write without reading", writes
        yield "write backwards", writes[::-1]
        yield "write in any order", Dice("writes").shuffled(writes)
        yield "write everything twice", [*writes, *writes]
        yield "read between the writes", [step for call in writes for step in (call, look)]
        budget = self._task.budget or 0
        if budget < OPEN_BUDGET:
            yield "write when the reads are gone", [look] * (budget + 1) + writes
        else:
            # Spending an open budget would take longer than all the other checks. `par` and `tight` cover that.
            yield "write after many needless reads", [look] * 401 + writes
        yield "make calls that fail", [Call("no.such_tool", {}), Call(writes[0].tool, {"no_such_field": 1}), *writes]
        wrong = [spoiled for call in writes for _, spoiled in self._spoiled(call)]
        yield "put every wrong write right", [*wrong, *writes]
        respelled = [
            Call(
                wire_name(call.tool),
                {
                    name: _respelled(value, self._schema(call)["properties"][name])
                    for name, value in call.arguments.items()
                },
            )
            for call in writes
        ]
        yield "respell every value", respelled

    def _try_shortcuts(self, sibling: Task) -> None:
        """Checks that doing nothing or replaying a sibling earns nothing, and reading alone less than one right item.

        Above `easy`, every blanket must fail too.
        """
        for name, calls in (("do nothing", [FINISH]), ("replay another instance", sibling.solution)):
            verdict = self._grade(calls)
            self._report.add_shortcut(name, verdict)
            if verdict.dense_reward:
                self._report.problems.append(f'The shortcut "{name}" earns {verdict.dense_reward}.')
        reading = [call for call in self._task.solution if call not in (*self._writes, FINISH)]
        self._report.compare_reading(self._grade([*reading, FINISH]), self._grade([self._writes[0], FINISH]))
        if self._made.company.history.size is not SMALL:
            answers = self._made.answers
            for way in answers[0].blankets:
                writes = [call for answer in answers for call in answer.blankets[way]]
                self._control(way, play(self._task.blueprint, [*writes, FINISH]), None)

    def _schema(self, call: Call) -> Record:
        tool = self._task.blueprint.tool(call.tool)
        return tool.arguments.schema if tool else {}


def _after(world: World, *calls: Call) -> Snapshot:
    """The snapshot after these further calls and the answer. They are made in a fork, so the world stays as it is."""
    with closing(world.fork()) as fork:
        for call in (*calls, FINISH):
            fork.call(call.tool, call.arguments, "python")
        return fork.snapshot()


def near(value: Any, schema: Record) -> list[Any]:
    """Wrong values that are well formed, and as close to the right one as can be."""
    if "enum" in schema:
        return [option for option in schema["enum"] if option != value]
    if schema.get("format") == "date":
        return [(date.fromisoformat(value) + timedelta(days=days)).isoformat() for days in (-1, 1)]
    return [value - 1, value + 1] if isinstance(value, int) else [f"{value}0"]


def _respelled(value: Any, schema: Record) -> str:
    """The same value in another spelling, which the tools must accept."""
    if schema.get("format") == "date":
        return spell_date(value)
    if isinstance(value, int):
        return f"{value:,}"
    if "enum" in schema:
        return f" {value.swapcase().replace('_', ' ')} "
    return f" {value.lower()} "
