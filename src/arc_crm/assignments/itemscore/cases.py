"""Judging an assignment's cases: which are right, which were signed off, and the net that they earn."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from arc_crm.assignments.itemscore.key import Case, ItemKey
from arc_crm.core.canonical import excerpt, in_series
from arc_crm.tasks.verdict import WRONG_SIGN_OFF, CaseVerdict, ItemVerdict, Remark
from arc_crm.world.snapshot import HAND_BACK, Entry, Snapshot

_MOST_WRITES_NAMED = 25


class Judged(NamedTuple):
    """The parts of a verdict that come of its key's cases."""

    items: tuple[ItemVerdict, ...]
    """Each with the id of its case."""
    cases: tuple[CaseVerdict, ...] = ()
    net: float | None = None
    remarks: tuple[Remark, ...] = ()


def judge_cases(key: ItemKey, snapshot: Snapshot, items: Sequence[ItemVerdict]) -> Judged:
    """Judges the cases, given the verdicts on the key's items, in its order, and after those the strays."""
    if not key.cases:
        return Judged(tuple(items))
    owners = {row: case.id for case in key.cases for row in case.rows}
    rows = [*(item.record_id for item in key.items), *(stray.id for stray in items[len(key.items) :])]
    owned = tuple(replace(item, case_id=owners.get(row)) for item, row in zip(items, rows, strict=True))
    wrong = {item.case_id for item in owned if item.status != "right"}

    answer = next((entry for entry in snapshot.trace if entry.kind == "answer" and entry.code is None), None)
    handed_back, unknown = _handed_back(key.cases, answer)
    cases = tuple(
        _verdict(case, right=case.id not in wrong, answered=answer is not None, handed_back=case.id in handed_back)
        for case in key.cases
    )
    outside = sum(item.status == "stray" and item.case_id is None for item in owned)
    points = sum(1 if case.right else WRONG_SIGN_OFF for case in cases if case.signed_off) + WRONG_SIGN_OFF * outside
    remarks = (*_on_the_answer(answer, cases, unknown), *_writes_to_nothing(key, snapshot)[:_MOST_WRITES_NAMED])
    return Judged(owned, cases, round(points / len(cases), 4), remarks)


def _handed_back(cases: Sequence[Case], answer: Entry | None) -> tuple[set[str], list[str]]:
    """The ids of the cases that the answer hands back, and those of its ids that stand for no case."""
    by_id = {name.upper(): case.id for case in cases for name in (case.id, *case.other_ids)}
    given = answer.arguments.get(HAND_BACK, ()) if answer else ()
    return {by_id[name] for name in given if name in by_id}, [name for name in given if name not in by_id]


def _verdict(case: Case, *, right: bool, answered: bool, handed_back: bool) -> CaseVerdict:
    verdict = CaseVerdict(case.id, case.label, right, signed_off=answered and not handed_back, handed_back=handed_back)
    return verdict if right else replace(verdict, rules=case.rules, working=case.working)


def _on_the_answer(answer: Entry | None, cases: Sequence[CaseVerdict], unknown: Sequence[str]) -> Iterator[Remark]:
    if answer is None:
        yield Remark("never_submitted", "No answer was submitted, so no case is signed off.", ())
        return
    if names := [f"{case.label} ({case.id})" for case in cases if case.handed_back]:
        yield Remark("handed_back", f"Handed back: {in_series(names)}.", (answer.step,))
    if unknown:
        listed = in_series([excerpt(name) for name in unknown])
        yield Remark("unknown_case", f"No case has the id {listed}, so handing it back did nothing.", (answer.step,))


def _writes_to_nothing(key: ItemKey, snapshot: Snapshot) -> list[Remark]:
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
    ]
