"""Judging an assignment's cases: which are right, which were signed off, and why any was wrongly."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from arc_crm.assignments.itemscore.key import Case, ItemKey
from arc_crm.assignments.itemscore.shifts import PlayedShift
from arc_crm.core.canonical import excerpt, in_series, text_of
from arc_crm.tasks.verdict import CaseVerdict, ItemVerdict, Remark, WrongSignOff
from arc_crm.world.snapshot import ASK_MENTOR, HAND_BACK, Entry, Snapshot

_MOST_WRITES_NAMED = 25
_TELL_RULES = (ASK_MENTOR, "handbook.articles.get")


class Judged(NamedTuple):
    """The parts of a verdict that come of one shift's cases."""

    items: tuple[ItemVerdict, ...]
    """Each with the id of its case."""
    cases: tuple[CaseVerdict, ...] = ()
    remarks: tuple[Remark, ...] = ()


def judge_cases(shift: PlayedShift, items: Sequence[ItemVerdict], is_in_a_week: bool) -> Judged:
    """Judges a shift's cases, given the verdicts on its key's items, in its order, and after those the strays."""
    key, answer = shift.key, shift.answer
    if not key.cases:
        return Judged(tuple(items))
    owners = {row: case.id for case in key.cases for row in case.rows}
    rows = [*(item.record_id for item in key.items), *(stray.id for stray in items[len(key.items) :])]
    owned = [replace(item, case_id=owners.get(row), shift=shift.number) for item, row in zip(items, rows, strict=True)]
    handed_back, unknown = _handed_back(key.cases, answer)
    cases = []
    for case in key.cases:
        faulty = [item for item in owned if item.case_id == case.id and item.status != "right"]
        is_signed = answer is not None and case.id not in handed_back
        verdict = CaseVerdict(case.id, case.label, not faulty, is_signed, case.id in handed_back, case.shift)
        if faulty:
            cause = _cause(shift, case, faulty) if is_in_a_week and is_signed else None
            verdict = replace(verdict, rules=case.rules, working=case.working, cause=cause)
        cases.append(verdict)
    remarks = _on_the_answer(answer, cases, unknown, f" for shift {shift.number}" if is_in_a_week else "")
    return Judged(tuple(owned), tuple(cases), tuple(remarks))


def _cause(shift: PlayedShift, case: Case, faulty: Sequence[ItemVerdict]) -> WrongSignOff:
    """Why a case of a week was wrongly signed off: the first that applies."""
    if not all(record.shown for item in faulty for record in item.records):
        return "never_shown"
    told = [text_of(entry.result) for entry in shift.snapshot.trace if entry.tool in _TELL_RULES and not entry.code]
    told += [rule for earlier in shift.reviewed for rule in earlier.rules]
    if not all(any(rule in text for text in told) for rule in case.rules):
        return "rule_never_told"
    return "rule_shown" if case.rules else "shown_and_wrong"


def _handed_back(cases: Sequence[Case], answer: Entry | None) -> tuple[set[str], list[str]]:
    """The ids of the cases that the answer hands back, and those of its ids that stand for no case."""
    by_id = {name.upper(): case.id for case in cases for name in (case.id, *case.other_ids)}
    given = answer.arguments.get(HAND_BACK, ()) if answer else ()
    return {by_id[name] for name in given if name in by_id}, [name for name in given if name not in by_id]


def _on_the_answer(
    answer: Entry | None, cases: Sequence[CaseVerdict], unknown: Sequence[str], which: str
) -> Iterator[Remark]:
    if answer is None:
        yield Remark("never_submitted", f"No answer was submitted{which}, so no case is signed off.", ())
        return
    if names := [f"{case.label} ({case.id})" for case in cases if case.handed_back]:
        yield Remark("handed_back", f"Handed back{which}: {in_series(names)}.", (answer.step,))
    if unknown:
        listed = in_series([excerpt(name) for name in unknown])
        yield Remark("unknown_case", f"No case has the id {listed}, so handing it back did nothing.", (answer.step,))


def writes_to_nothing(key: ItemKey, snapshot: Snapshot) -> list[Remark]:
    """A remark on each write that was accepted, changed nothing and is to no row that the grader knows to exist.

    A write's reply names its row. One that only repeats what a case's row, or a changed row, holds is no news.
    """
    known = {name for case in key.cases for name in (case.id, *case.other_ids, *case.rows)}
    known |= {change.record_id for change in snapshot.changes}
    effective = {change.step for change in snapshot.changes}
    return [
        Remark(
            "write_to_nothing",
            f"{entry.tool} {excerpt(entry.arguments, 300)} changed nothing, and is about no case. "
            "A write to an id that doesn't exist gets the usual reply.",
            (entry.step,),
        )
        for entry in snapshot.trace
        if entry.kind == "write" and entry.code is None and entry.step not in effective
        if known.isdisjoint(value for value in entry.result.values() if isinstance(value, str))
    ][:_MOST_WRITES_NAMED]
