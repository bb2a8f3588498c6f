"""An ItemScore verdict, as an episode's page shows it."""

from arc_crm.core.canonical import Record
from arc_crm.tasks.verdict import ItemVerdict, Verdict
from arc_crm.assignments.itemscore.mistakes import mistake_of


def marks(verdict: Verdict) -> list[Record]:
    """A mark for each item: its status, and whether it is right."""
    return [{"text": f"{item.id} {item.status}", "passed": item.status == "right"} for item in verdict.items]


def problems(verdict: Verdict, cause: str) -> list[Record]:
    """The items that went wrong by this cause."""
    return [_problem(item) for item in verdict.items if mistake_of(item) == cause]


def further_problems(verdict: Verdict) -> list[Record]:
    """The problems that come under no cause. There are none, since every item that isn't right has one."""
    return []


def _problem(item: ItemVerdict) -> Record:
    named = f" Complications: {', '.join(item.complications)}." if item.complications else ""
    records = [
        f"{record.id}, {'shown' if record.shown else 'never shown'}" + (f": “{record.words}”" if record.words else "")
        for record in item.records
        if record.words or not record.shown
    ]
    return {"text": f"{item.message}{named}", "steps": item.steps, "records": records}
