"""A week's roster: its company, its jobs, and which cases come up in each shift."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest

from arc_crm.assignments.answers import Answer
from arc_crm.assignments.company import Company
from arc_crm.assignments.design import Design, companies
from arc_crm.assignments.history.history import History, Pool, Size
from arc_crm.assignments.job import Job
from arc_crm.assignments.jobs import THE_SEVEN
from arc_crm.assignments.requests import Request, by_merit, sized_up
from arc_crm.assignments.tiers import LARGE, MEDIUM, SMALL
from arc_crm.core.dice import Dice
from arc_crm.core.errors import WorkflowError

_NAMES = ("renewal-book", "credit-holds", "outage-credits", "loss-review")
WEEK_JOBS = tuple(job for name in _NAMES for job in THE_SEVEN if job.name == name)
_TO_OPEN_FOR_EACH_PLAIN = 11
"""This keeps the cases that need no record opened under a tenth of a large week's."""

Roster = tuple[tuple[Design, ...], ...]
"""For each shift, a request for each of the week's jobs."""


@dataclass(frozen=True)
class _Shape:
    """How much work a week has."""

    shifts: int
    cases: range
    """In all its shifts."""
    jobs: int
    among: Sequence[Job] = WEEK_JOBS


_SHAPES = {
    SMALL: _Shape(2, range(4, 7), 1, WEEK_JOBS[:3]),
    MEDIUM: _Shape(3, range(16, 21), 3),
    LARGE: _Shape(5, range(95, 106), 3),
}


def roster_of(size: Size, seed: str, pool: Pool) -> Roster:
    """Draws companies until one has a week's work."""
    shape, dice = _SHAPES[size], Dice(f"week/{size.name}/{seed}")
    jobs, count = dice.sample(shape.among, shape.jobs), dice.pick(shape.cases)
    for company in companies(jobs[0], size, seed, pool):
        roster = _dealt(company, jobs, shape, count)
        if roster and all(map(_is_worth_a_shift, roster)):
            return roster
    raise WorkflowError(f"No {size.name} company of the seed {seed} has a week's work.")


def _dealt(company: Company, jobs: Sequence[Job], shape: _Shape, count: int) -> Roster | None:
    """Takes each job's best cases in turn, and deals them out so that no shift is harder than another by design."""
    dice, taken = company.history.dice.fork("week"), dict[str, Answer]()
    for answer in filter(None, chain(*zip_longest(*(_in_order(job, company.history, dice) for job in jobs)))):
        if len(taken) < count:
            # A client may suit several jobs, and its id can stand for only one case.
            taken.setdefault(answer.about, answer)
    if len(taken) < shape.cases.start:
        return None
    deck = [answer for job in jobs for answer in dice.shuffled(taken.values()) if answer.job is job]
    hands = dice.shuffled(deck[first :: shape.shifts] for first in range(shape.shifts))
    return tuple(
        tuple(Design(job, company, Request([answer for answer in hand if answer.job is job])) for job in jobs)
        for hand in hands
    )


def _in_order(job: Job, history: History, dice: Dice) -> Iterator[Answer]:
    """Yields a job's cases, the best first. Those that need a record opened are ranked as for a large request."""
    to_open, plain = sized_up(dice.shuffled(Answer(job, history, case) for case in job.eligible(history)))
    ruled = (answer for answer in plain if answer.deciding_rules)
    for number, answer in enumerate(by_merit(job, to_open, dice), start=1):
        yield answer
        if number % _TO_OPEN_FOR_EACH_PLAIN == 0:
            yield from islice(ruled, 1)
    if history.size is not LARGE:
        yield from chain(ruled, (answer for answer in plain if not answer.deciding_rules))


def _is_worth_a_shift(requests: Sequence[Design]) -> bool:
    """Whether it has every job, something that is due, and a case that turns on a rule."""
    answers = [answer for made in requests for answer in made.answers]
    return (
        all(made.answers for made in requests)
        and any(answer.right for answer in answers)
        and any(answer.deciding_rules for answer in answers)
    )
