"""Trying rules of thumb on the reference solution's choices."""

from collections.abc import Callable, Iterator

from arc_crm.core.canonical import Record
from arc_crm.tasks.qualification import Trial
from arc_crm.workflows.kit.staging.ledger import id_of
from arc_crm.workflows.qualification.reference import Reference


def _greatest(*columns: str) -> Callable[[list[Record]], Record | None]:
    """The rule that picks the greatest by the first of these columns that the candidates have, if they have one."""

    def choose(candidates: list[Record]) -> Record | None:
        column = next((each for each in columns if each in candidates[0]), None)
        return max(candidates, key=lambda row: row[column]) if column else None

    return choose


_RULES: dict[str, Callable[[list[Record]], Record | None]] = {
    "first hit": lambda candidates: min(candidates, key=id_of),
    "newest id": lambda candidates: max(candidates, key=id_of),
    "largest amount": _greatest("amount_minor", "value_minor", "max_discount_bps"),
    "last message": _greatest("sent_at"),
}


def trials(reference: Reference) -> Iterator[Trial]:
    """Tries each rule of thumb on each of the solution's decisions that it applies to."""
    for decision in reference.solution.decisions:
        candidates = [reference.records[each] for each in decision.candidates]
        for name, rule in _RULES.items():
            if chosen := rule(candidates):
                yield Trial(name, id_of(chosen) == decision.right, len(candidates))
