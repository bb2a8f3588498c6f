"""A week: an episode of several shifts. Its answer ends a shift, and the reply has the next one's brief.

The world holds each review as text, and grades nothing.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from arc_crm.core.canonical import Record, excerpt
from arc_crm.core.errors import ToolError
from arc_crm.world.arguments import identifier, integer, object_of, prose
from arc_crm.world.hand_back import hand_back
from arc_crm.world.journal import Journal
from arc_crm.world.seed import Shift, Week
from arc_crm.world.session import BaseSession
from arc_crm.world.snapshot import ASK_MENTOR, HAND_BACK, NEXT_SHIFT, NOTEBOOK, READS_A_QUESTION, Entry, Snapshot
from arc_crm.world.tools import SUBMIT_ANSWER, Tool

LONGEST_NOTEBOOK = 4000
_REMEMBERED = "\n## Your notebook\n"
"""What begins the part of a brief that comes of earlier shifts."""
_REVIEW = """\
## The review of shift {shift}

Each case has what was due, what you left, and the records that bear on it, whether or not they counted.
"""


class Present(NamedTuple):
    """The shift that an episode is in. Any task but a week has just the one."""

    shift: int
    brief: str
    budget: int | None
    cases: dict[str, str] | None
    notebook: str = ""


def present_in(week: Week, journal: Journal) -> Present:
    ended = journal.progress().ended
    shift = week.shifts[len(ended)]
    brief = ended[-1].result[NEXT_SHIFT] if ended else shift.text
    return Present(len(ended) + 1, brief, shift.budget, shift.cases, notebook_after(ended))


def notebook_after(answers: Sequence[Entry]) -> str:
    """The notebook as these answers left it. One that has none keeps the last."""
    return next(filter(None, (entry.arguments.get(NOTEBOOK) for entry in reversed(answers))), "")


def without_memory(brief: str) -> str:
    """A shift's brief without the notebook and the review."""
    return brief.partition(_REMEMBERED)[0]


def due_in(brief: str, case_id: str) -> str:
    """What the review in this brief says was due for a case."""
    return str(re.findall(rf"\({case_id}\), .*\n  Due: (.*)", brief)[-1])


def week_tools(week: Week) -> tuple[Tool, Tool]:
    """The tools that only a week has: the mentor, and the answer that ends a shift."""
    return _mentor(week), _answer(week)


def _mentor(week: Week) -> Tool:
    def ask(session: BaseSession, record_id: str) -> Record:
        table = session.schema.table_of(record_id)
        if table is None:
            message = f"`record_id` takes a record's id, such as THR-12345, not {excerpt(record_id)}."
            raise ToolError("invalid", message, "record_id")
        session.get(table.name, record_id, "record_id")
        rules = next((advice.rules for advice in week.advice if record_id in advice.record_ids), ())
        says = "These hold throughout the firm." if rules else "No house rule applies to such a record."
        return {"record_id": record_id, "says": says, "rules": list(rules)}

    description = (
        "Ask your mentor about one record, such as a thread, a paper, a contract or an incident. Gives the house rules "
        f"for the kind of thing that it tells, and not a case's result. It costs {READS_A_QUESTION} reads."
    )
    return Tool(ASK_MENTOR, "read", description, object_of("", {"record_id": identifier("Any record's id.")}), ask)


def _answer(week: Week) -> Tool:
    def submit(session: BaseSession, shift: int, **answer: Record) -> Record:
        present = present_in(week, session.journal)
        if shift != present.shift:
            state = "has ended" if shift < present.shift else "hasn't begun"
            message = f"Shift {shift} {state}. This is shift {present.shift} of {len(week.shifts)}, and it goes on."
            raise ToolError("invalid", message, "shift")
        ended = week.shifts[shift - 1]
        handed_back = hand_back(ended.cases).read(answer[HAND_BACK], HAND_BACK)
        if shift == len(week.shifts):
            return {"submitted": True}
        notebook = str(answer.get(NOTEBOOK) or present.notebook or "(empty)")
        review = "\n\n".join(_reviewed(ended, handed_back, session.journal))
        remembered = f"{_REMEMBERED}\n{_as_block(notebook)}\n{_REVIEW.format(shift=shift)}\n{_as_block(review)}"
        return {"submitted": True, NEXT_SHIFT: week.shifts[shift].text + remembered}

    description = (
        "End the present shift, once its work is done. The reply has the next shift's brief, with your notebook and a "
        "review of this one. After the last shift, the episode is over."
    )
    fields = {
        "shift": integer("The present shift's number, which its brief gives.", 1, 100),
        HAND_BACK: hand_back({}),
        NOTEBOOK: prose("Notes for later shifts, in place of any earlier. Left out, those stay.", LONGEST_NOTEBOOK),
    }
    return Tool(SUBMIT_ANSWER, "answer", description, object_of("", fields, {HAND_BACK: [], NOTEBOOK: None}), submit)


def _reviewed(shift: Shift, handed_back: Sequence[str], journal: Journal) -> Iterator[str]:
    """Yields a paragraph for each case: what was due, beside what the agent left."""
    left = {}
    for (_, record_id), (before, after) in Snapshot("", (), journal.decoded_changes()).net_changes.items():
        changed = {name: value for name, value in (after or {}).items() if value != (before or {}).get(name)}
        left[record_id] = spelled({name: value for name, value in changed.items() if value != record_id})
    for case in shift.review:
        state = "handed back" if case.id in handed_back else "signed off"
        yours = "; ".join(left[row] for row in case.rows if row in left) or "no change"
        lines = (f"Due: {case.due}", f"You left: {yours}", *case.records)
        yield "\n  ".join([f"{shift.cases[case.id]} ({case.id}), {state}", *lines])


def spelled(values: Record) -> str:
    """Columns or arguments with their values, as a review has them."""
    return ", ".join(f"{name} {excerpt(value)}" for name, value in values.items())


def _as_block(text: str) -> str:
    """Markdown that shows the text as it is. Its fence is longer than any in the text."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}\n"
