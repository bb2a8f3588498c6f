"""Whether an assignment is fair: its answer can be found by reading, and isn't obvious."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from arc_crm.assignments.answers import Answer
from arc_crm.assignments.company import Company
from arc_crm.assignments.design import Design, answers_in
from arc_crm.assignments.history.facts import Fact, Unknown
from arc_crm.assignments.history.history import History
from arc_crm.assignments.itemscore.key import ItemKey
from arc_crm.assignments.job import Job
from arc_crm.assignments.keys import rows_at_risk
from arc_crm.assignments.reader import Reader, ReadFailed
from arc_crm.assignments.requests import NAIVE_SHARES
from arc_crm.assignments.tiers import LARGE, OPEN_BUDGET, SMALL
from arc_crm.core.canonical import canonical, fold, text_of
from arc_crm.tasks.task import Call, Task, play
from arc_crm.world.blueprint import Blueprint
from arc_crm.world.shared import start_rows

MOST_SHOWN_TOKENS = 120_000
MOST_SHARE_SHOWN = 0.2
_OTHER_SEEDS = ("twins/1", "twins/2", "twins/3")
_CHARACTERS_A_TOKEN = 2.9
"""As few as a small model's tokenizer takes, so that the count errs on the long side."""


def unreachable(task: Task, made: Design) -> Iterator[str]:
    """Yields the reasons why the answer can't fairly be found by reading.

    The reader must get the key from what it was shown, within par. It may send only values that it has seen, and must
    not be shown too much.
    """
    blueprint = made.blueprint(task.par or OPEN_BUDGET)
    try:
        with made.new_reader(task.par or OPEN_BUDGET) as reader:
            made.job.read(reader, candidates := made.begin(reader))
    except (ReadFailed, Unknown) as error:
        yield f"The reader can't finish. {error}"
        return
    if sorted(candidates) != sorted(made.request.candidates):
        yield "The request's filters don't list its candidates."
    yield from read_unfairly(reader, [made], task.brief, blueprint)


def read_unfairly(reader: Reader, requests: Sequence[Design], brief: str, blueprint: Blueprint) -> Iterator[str]:
    """Yields what is wrong with the reading that a reader has done for these requests."""
    for made, answer in answers_in(requests):
        try:
            found: list[Call] | str = made.job.decide(reader.facts, answer.about)
        except Unknown as error:
            found = str(error)
        if found != answer.right:
            missed = " ".join(_unseen(made, reader, answer)) or f"It decides on {found}."
            yield f"From what it was shown, the reader gets {answer.about} wrong. {missed}"

    trace = reader.trace
    seen = brief + canonical([tool.arguments.schema for tool in blueprint.tools])
    for number, entry in enumerate(trace, start=1):
        for name, value in entry.arguments.items():
            if not _was_seen(name, value, seen):
                yield f"Call {number} of the reader sends {name} {value}, which nothing has shown."
        seen += text_of(entry.result)
    if (tokens := sum(len(entry.result_json) for entry in trace) / _CHARACTERS_A_TOKEN) > MOST_SHOWN_TOKENS:
        yield f"The reader is shown about {tokens:,.0f} tokens, and {MOST_SHOWN_TOKENS:,} are the most."
    shown = {record_id for entry in trace for seen in entry.shown for record_id in seen.ids}
    share = len(shown) / sum(map(len, blueprint.scenario.seed.rows.values()))
    if requests[0].company.history.size is LARGE and share >= MOST_SHARE_SHOWN:
        yield f"The reader is shown {share:.0%} of the company's records."


def _was_seen(name: str, value: object, seen: str) -> bool:
    """Whether an argument's value is in the text that has been shown so far.

    A query takes its words one by one and in any letter case, so that is how they must have been shown.
    """
    if name == "query":
        return all(word in seen.lower() for word in str(value).lower().split())
    return str(value) in seen


def _unseen(made: Design, reader: Reader, answer: Answer) -> Iterator[str]:
    """Yields a sentence for each deciding fact that is in no record, and each record that the reader wasn't shown."""
    for fact in answer.deciding():
        kind, sources = type(fact).__name__, made.records.sources.get(fact)
        if sources is None:
            yield f"Its {kind} is in no record."
        for source in sources or ():
            if reader.call_that_showed(source) is None:
                yield f"Its {kind} needs the {source.field} of {source.record_id}, which no call showed."


def without_twins(made: Design) -> Iterator[str]:
    """Yields a problem for each complication of a large company that has no twin.

    Having twins is a matter of the job. A rare twin may be absent from one company, so a few others are searched.
    """
    history = made.company.history
    if history.size is not LARGE:
        return
    lacking = {mark.complication for mark in history.marks.values()} - _twins_in(history)
    for seed in _OTHER_SEEDS:
        if lacking:
            lacking -= _twins_elsewhere(seed, tuple(made.company.jobs))
    yield from (f"The complication {name} has no twin." for name in sorted(lacking))


def _twins_in(history: History) -> set[str]:
    """The names of the complications that have a twin in this history."""
    return {mark.complication for mark in history.marks.values() if mark.is_twin}


@lru_cache(maxsize=32)
def _twins_elsewhere(seed: str, jobs: tuple[Job, ...]) -> set[str]:
    return _twins_in(Company(seed, LARGE, "train", jobs).history)


def not_deciding(task: Task, requests: Sequence[Design], key: ItemKey) -> Iterator[str]:
    """Yields a problem wherever what a fact was drawn to be differs from what it does.

    A complication that an item names must change its answer and be in the records. A twin must change nothing.
    """
    marks = requests[0].company.history.marks
    # A case's items are in the order of the answers, and so are those that are left alone.
    items, left_alone = iter(key.items), iter(key.left_alone)
    for made, answer in answers_in(requests):
        for fact in answer.deciding():
            if fact not in marks and not fact.in_crm:
                yield f"A {type(fact).__name__} decides for {answer.about}, and was added as no complication."
            elif fact in marks and marks[fact].is_twin:
                yield f"A twin of {marks[fact].complication} changes the answer for {answer.about}."
        # None stands for a row that must be left alone.
        calls: list[Call | None] = [*answer.right, *(None for _ in rows_at_risk(task.blueprint, answer))]
        for call in calls:
            item = next(items if call else left_alone)
            shown = {
                marks[fact].complication for fact in answer.deciding(call) if fact in marks and _is_told(made, fact)
            }
            for name in sorted(set(item.complications) - shown):
                yield f"{answer.about} names {name}, but no such fact both changes its answer and is in the records."


def _is_told(made: Design, fact: Fact) -> bool:
    """Whether the words that are said to tell the fact are really in their records."""
    schema, told = made.company.schema, [source for source in made.records.sources.get(fact, ()) if source.words]
    rows = [start_rows(schema, made.records.start, source.table).find(source.record_id) or {} for source in told]
    return bool(told) and all(
        fold(source.words) in fold(text_of(row.get(source.field))) for source, row in zip(told, rows, strict=True)
    )


def too_obvious(task: Task, made: Design) -> Iterator[str]:
    """Yields a problem if the naive agent passes above `easy`, or gets too much or too little of a large task right."""
    size = made.company.history.size
    verdict = task.grader.grade(play(task.blueprint, task.naive_calls()))
    if size is not SMALL and verdict.strict_pass:
        yield "The naive agent passes."
    required = [item for item in verdict.items if item.status != "stray"]
    share = sum(item.status == "right" for item in required) / len(required)
    if size is LARGE and not NAIVE_SHARES[0] <= share <= NAIVE_SHARES[1]:
        yield f"The naive agent gets {share:.0%} of the items right."


def settled_unopened(made: Design) -> Iterator[str]:
    """Yields a problem if over a tenth of the cases can be signed off without opening a record."""
    if excess := made.request.excess_plain:
        yield f"A tenth of its cases may be settled without opening a record, and {excess} more can be."
