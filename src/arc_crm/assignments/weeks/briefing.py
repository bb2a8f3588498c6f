"""What an agent is told in each shift of a week: its brief, and the review of the shift before."""

from collections.abc import Iterator, Sequence

from arc_crm.assignments.answers import Answer
from arc_crm.assignments.briefing import named_in, request_in
from arc_crm.assignments.design import Design
from arc_crm.assignments.history.facts import Statement
from arc_crm.assignments.history.firm import Firm
from arc_crm.assignments.itemscore.key import Case
from arc_crm.core.dates import spell_date
from arc_crm.tasks.task import Call
from arc_crm.world.seed import CaseReview
from arc_crm.world.snapshot import READS_A_QUESTION
from arc_crm.world.weeks import LONGEST_NOTEBOOK, spelled

TITLE = "Your first week"
_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday")
_TEXT = """\
# {title}: {day}, shift {number} of {shifts}

You are {agent}, the new sales operations analyst at {firm}. The records are as of {today}, and all the week's work \
goes by that date.

{requests}

{handbook} `people.mentor.ask` gives the rules that bear on a record. Records can be out of date.

You have **{budget:,} reads** for this shift, and none carries over. Every call that looks something up costs one, the \
first and each further page too, and a question to the mentor costs {question}. Each result says how many are left. \
Writes are free, and still work when the reads are gone.

Only what you leave in the records counts. End the shift with `hubbench.submit_answer` and `shift` {number}, which \
signs off each client or deal named above as a case: a right one earns 1, even where nothing was due, and a wrong one \
costs 4. Those that you list in `hand_back` earn and cost nothing. Once a shift has ended, nothing changes its points.

{afterwards}
"""
_WHOLE_HANDBOOK = "The handbook has this firm's own rules, and `hubbench.context.get` lists it."
_THIN_HANDBOOK = (
    "The handbook, which `hubbench.context.get` lists, gives only the usual case: most of this firm's own rules are "
    "unwritten."
)
_MORE_TO_COME = (
    "The reply has the next shift's brief, with more of the same jobs and a review of this shift. You may remember "
    f"nothing else then, save what you give as `notebook`: {LONGEST_NOTEBOOK:,} characters at most."
)


def shift_text(requests: Sequence[Design], number: int, shifts: int, budget: int, is_briefed: bool) -> str:
    history = requests[0].company.history
    firm = history.one(Firm)
    asked = (f"**{made.job.title}.** {request_in(made.job, history, made.request)}" for made in requests)
    return _TEXT.format(
        title=TITLE,
        day=_DAYS[number - 1],
        number=number,
        shifts=shifts,
        agent=firm.analyst.name,
        firm=firm.name,
        today=spell_date(history.today),
        requests="\n\n".join(asked),
        handbook=_WHOLE_HANDBOOK if is_briefed else _THIN_HANDBOOK,
        budget=budget,
        question=READS_A_QUESTION,
        afterwards=_MORE_TO_COME if number < shifts else "This is the last shift.",
    )


def named_by(requests: Sequence[Design]) -> dict[str, str]:
    """By id, what a shift's brief calls each case."""
    return {about: name for made in requests for about, name in named_in(made.job, made.request).items()}


def review_of(requests: Sequence[Design], cases: Sequence[Case]) -> tuple[CaseReview, ...]:
    """What was due in each case of a shift, and what the records say of it. It states no rule."""
    rows = {case.id: case.rows for case in cases}
    return tuple(
        CaseReview(answer.about, as_due(answer.right), tuple(_quoted(made, answer)), rows[answer.about])
        for made in requests
        for answer in made.answers
    )


def as_due(calls: Sequence[Call]) -> str:
    return "; ".join(f"{call.tool} with {spelled(call.arguments)}" for call in calls) or "no change"


def _quoted(made: Design, answer: Answer) -> Iterator[str]:
    """Yields the words of each record that decides the case, or that a rule keeps from deciding it."""
    for fact in answer.telling:
        for source in [source for source in made.records.sources[fact] if source.words][-1:]:
            said = f"{fact.place}, {fact.author.name}, {fact.day}" if isinstance(fact, Statement) else source.field
            yield f"{source.record_id} ({said}): “{source.words}”"
