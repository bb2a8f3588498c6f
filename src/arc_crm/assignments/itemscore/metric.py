"""ItemScore, the metric of assignments: the final state item by item, and the answer case by case."""

from collections import Counter
from collections.abc import Iterator, Sequence

from arc_crm.assignments.itemscore.cases import judge_cases, writes_to_nothing
from arc_crm.assignments.itemscore.figures import CAUSES, by_budget, by_complication, by_shift, mistake_of
from arc_crm.assignments.itemscore.key import ITEM_KEY, Item, ItemKey
from arc_crm.assignments.itemscore.shifts import PlayedShift, shifts_of
from arc_crm.core.canonical import Record, excerpt, fold
from arc_crm.tasks.metric import GradedTask, Metric, Problem
from arc_crm.tasks.verdict import (
    GRADER_VERSION,
    WRONG_SIGN_OFFS,
    ItemStatus,
    ItemVerdict,
    RecordVerdict,
    Verdict,
    net_of,
)
from arc_crm.world.snapshot import Change, Snapshot


class ItemScore(Metric[ItemKey]):
    """The metric of the assignments."""

    key_format = ITEM_KEY
    causes = CAUSES
    template = "assignments/itemscore/report.html"

    def grade(self, key: ItemKey, snapshot: Snapshot) -> Verdict:
        return grade(key, snapshot)

    def shown(self, verdict: Verdict) -> list[bool]:
        records = [record for item in verdict.items if item.status != "stray" for record in item.records]
        unseen = {record.id for record in records if not record.shown}
        return [record_id not in unseen for record_id in {record.id for record in records}]

    def credit(self, verdict: Verdict) -> tuple[float, int]:
        return sum(item.status == "right" for item in verdict.items), len(verdict.items)

    def records_right(self, verdict: Verdict) -> bool:
        return _all_right(verdict.items)

    def ended_too_soon(self, verdict: Verdict, end: str) -> bool:
        # The work is graded without the answer, and a missing sign-off has a cause of its own.
        return end not in ("answered", "stopped")

    def problems(self, verdict: Verdict) -> list[Problem]:
        cases = {case.id: case for case in verdict.cases}
        faulty = [item for item in verdict.items if item.status != "right"]
        # What cost points comes before what only earned none.
        faulty.sort(key=lambda item: item.case_id in cases and cases[item.case_id].handed_back)
        last_of_case = {item.case_id: item for item in faulty}
        problems, is_missed, is_a_week = [], False, any(case.shift > 1 for case in verdict.cases)
        for item in faulty:
            case = cases.get(item.case_id or "")
            # What is left undone in a case that is handed back is no mistake.
            cause = "handed_back" if case and case.handed_back else (case and case.cause) or mistake_of(item)
            is_missed |= item.status == "missed" and cause != "handed_back"
            explanation = case.explanation if case and last_of_case[case.id] is item else []
            problems.append(_problem(item, cause, explanation, f"Shift {item.shift}. " if is_a_week else ""))
        causes = {"handed_back", "never_submitted", *(["write_to_nothing"] if is_missed else [])}
        return problems + [
            Problem(remark.kind if remark.kind in causes else None, remark.message, remark.steps)
            for remark in verdict.remarks
        ]

    def marks(self, verdict: Verdict) -> list[tuple[str, bool]]:
        if len(nets := verdict.net_by_shift) > 1:
            return [(f"Shift {shift}: net {net:.2f}", net == 1) for shift, net in enumerate(nets, start=1)]
        return [(f"{item.id} {item.status}", item.status == "right") for item in verdict.items]

    def figures(self, tasks: Sequence[GradedTask]) -> Record:
        """`items`, counted by status; the `reads` that were made; and the results `by_budget` and `by_complication`.

        Of weeks, there are also the nets `by_shift`, and the `wrong_sign_offs` counted by cause.
        """
        verdicts = [verdict for task in tasks for verdict in task.verdicts]
        items = [item for verdict in verdicts for item in verdict.items]
        causes = Counter(case.cause for verdict in verdicts for case in verdict.cases)
        return {
            "items": dict(Counter(item.status for item in items).most_common()),
            "reads": sum(verdict.reads or 0 for verdict in verdicts),
            "by_budget": by_budget(tasks),
            "by_complication": by_complication(items),
            "by_shift": by_shift(tasks),
            "wrong_sign_offs": {cause: causes[cause] for cause in WRONG_SIGN_OFFS},
        }


METRIC = ItemScore()


def _all_right(items: Sequence[ItemVerdict]) -> bool:
    # A key without items earns nothing, so it can't be passed by idling.
    return bool(items) and all(item.status == "right" for item in items)


def _problem(item: ItemVerdict, cause: str | None, explanation: Sequence[str], when: str) -> Problem:
    named = f" Complications: {', '.join(item.complications)}." if item.complications else ""
    return Problem(cause, f"{when}{item.message}{named}", item.steps, (*item.evidence, *explanation))


def grade(key: ItemKey, snapshot: Snapshot) -> Verdict:
    """Judges each item, and counts each stray as one more that isn't right. The score is the share that is right.

    Sign-off bears only on the net and the strict pass.
    """
    shifts = [judge_cases(shift, _items_of(shift), key.shifts > 1) for shift in shifts_of(key, snapshot)]
    items = tuple(item for shift in shifts for item in shift.items)
    cases = tuple(case for shift in shifts for case in shift.cases)
    remarks = [remark for shift in shifts for remark in shift.remarks]
    dense_reward = round(sum(item.status == "right" for item in items) / max(1, len(items)), 4)
    strict_pass = _all_right(items) and all(case.signed_off for case in cases)
    return Verdict(
        task_id=key.task_id,
        metric="ItemScore",
        grader_version=GRADER_VERSION,
        score=round(100 * dense_reward, 2),
        strict_pass=strict_pass,
        reward=int(strict_pass),
        dense_reward=dense_reward,
        milestones=(),
        state_sha256=snapshot.state_sha256,
        trace_sha256=snapshot.trace_sha256,
        reads=sum(entry.reads for entry in snapshot.trace),
        items=items,
        net=net_of(cases, items),
        cases=cases,
        remarks=(*remarks, *writes_to_nothing(key, snapshot)) if cases else (),
    )


def _items_of(shift: PlayedShift) -> list[ItemVerdict]:
    """The verdicts on a shift's items, and after those on its strays."""
    state, sharing = _FinalState(shift.snapshot), Counter(item.record_id for item in shift.key.items)
    items = [state.judge(item, is_shared=sharing[item.record_id] > 1) for item in shift.key.items]
    return [*items, *state.strays(shift.key)]


class _FinalState:
    """What an episode left changed, and which fields of which records it was shown."""

    def __init__(self, snapshot: Snapshot) -> None:
        last_steps = {change.record_id: change.step for change in snapshot.changes}
        self._changes = {
            record_id: Change(last_steps[record_id], "agent", table, record_id, before, after)
            for (table, record_id), (before, after) in snapshot.net_changes.items()
        }
        self._shown: dict[str, list[list[str]]] = {}
        for entry in snapshot.trace:
            for _, record_ids, fields in entry.shown:
                for record_id in record_ids:
                    self._shown.setdefault(record_id, []).append(fields)

    def judge(self, item: Item, is_shared: bool) -> ItemVerdict:
        """Whether the item is right, wrong or missed. `is_shared` says that another item is on the same row."""
        change = self._changes.get(item.record_id)
        item_id = f"{item.record_id}.{next(iter(item.values))}" if is_shared else item.record_id
        expected = {column: value for column, value in item.values.items() if value != item.record_id}
        if change is None or item.values.keys().isdisjoint(change.columns):
            return self._verdict(
                item_id, "missed", f"{item.label}: expected {_spelled(expected)}, and found no change.", item
            )
        final = change.after or {}
        if wrong := [column for column, value in item.values.items() if _plain(final.get(column)) != _plain(value)]:
            due = {column: item.values[column] for column in wrong}
            found = {column: final.get(column) for column in wrong}
            message = f"{item.label}: expected {_spelled(due)}, and found {_spelled(found)}."
            return self._verdict(item_id, "wrong", message, item, change.step)
        return self._verdict(item_id, "right", None, item, change.step)

    def strays(self, key: ItemKey) -> Iterator[ItemVerdict]:
        """A verdict for each row with a change that no item asks for."""
        asked: dict[str, set[str]] = {}
        for item in key.items:
            asked.setdefault(item.record_id, set()).update(item.values)
        left_alone = {item.record_id: item for item in key.left_alone}
        for record_id, change in self._changes.items():
            # A new row is one piece of work, whichever of its columns are filled in.
            if change.before is None and record_id in asked:
                continue
            if extra := [column for column in change.columns if column not in asked.get(record_id, ())]:
                item = left_alone.get(record_id) or Item(record_id, record_id, {}, (), ())
                found = _spelled({column: (change.after or {}).get(column) for column in extra})
                message = f"{item.label}: expected no change, and found {found}."
                yield self._verdict(record_id, "stray", message, item, change.step)

    def _verdict(self, item_id: str, status: ItemStatus, message: str | None, item: Item, *steps: int) -> ItemVerdict:
        records = tuple(
            RecordVerdict(
                row.record_id, any(row.field in seen for seen in self._shown.get(row.record_id, ())), row.words
            )
            for row in item.records
        )
        return ItemVerdict(item_id, status, message, item.complications, records, steps)


def _plain(value: object) -> object:
    """The value as it is compared. Letter case and spacing don't make a text wrong."""
    return fold(value) if isinstance(value, str) else value


def _spelled(values: Record) -> str:
    """The columns and their values, for a message.

    An empty column is named only where all are empty: a quote has no `reason`, and that isn't the news.
    """
    filled = {column: value for column, value in values.items() if value is not None}
    return ", ".join(f"{column} {excerpt(value)}" for column, value in (filled or values).items())
