"""Whether an assignment's answer can be found by reading, follows from what it names, and isn't obvious."""

from collections.abc import Iterator
from itertools import chain

from arc_crm.assignments.company import Company
from arc_crm.assignments.design import Design
from arc_crm.assignments.history.facts import Unknown
from arc_crm.assignments.history.simulation import simulate
from arc_crm.assignments.reader import Reader, ReadFailed
from arc_crm.assignments.requests import NAIVE_SHARES, Answer
from arc_crm.assignments.tiers import LARGE, OPEN_BUDGET, SMALL
from arc_crm.canonical import canonical, fold
from arc_crm.grading.item_key import ItemKey
from arc_crm.tasks.task import Call, Task, play
from arc_crm.world.rows import text_of
from arc_crm.world.shared import seed_rows

MOST_SHOWN_TOKENS = 120_000
MOST_SHARE_SHOWN = 0.2
_OTHER_SEEDS = ("twins/1", "twins/2", "twins/3")
_CHARACTERS_A_TOKEN = 2.9
"""As few as a small model's tokenizer takes, so that the count errs on the long side."""


def unreachable(task: Task, made: Design) -> Iterator[str]:
    """The reader must get the key from what it was shown, within par."""
    blueprint = made.blueprint(task.par or OPEN_BUDGET)
    try:
        reader, candidates = made.send_reader(blueprint)
    except (ReadFailed, Unknown) as error:
        yield f"The reader can't finish. {error}"
        return
    if sorted(candidates) != sorted(made.request.candidates):
        yield "The request's filters don't list its candidates."
    for answer in made.answers:
        try:
            found: list[Call] | str = made.job.decide(reader.facts, answer.client_id)
        except Unknown as error:
            found = str(error)
        if found != answer.right:
            missed = " ".join(_unseen(made, reader, answer)) or f"It decides on {found}."
            yield f"From what it was shown, the reader gets {answer.client_id} wrong. {missed}"

    trace = play(blueprint, reader.calls).trace
    seen = task.brief + canonical([tool.arguments.schema for tool in blueprint.tools])
    for entry in trace:
        for name, value in entry.arguments.items():
            if str(value) not in seen and canonical(value).strip('"') not in seen:
                yield f"Call {entry.step} of the reader sends {name} {value}, which nothing has shown."
        seen += entry.result_json
    if (tokens := sum(len(entry.result_json) for entry in trace) / _CHARACTERS_A_TOKEN) > MOST_SHOWN_TOKENS:
        yield f"The reader is shown about {tokens:,.0f} tokens, and {MOST_SHOWN_TOKENS:,} are the most."
    shown = {record_id for entry in trace for each in entry.shown for record_id in each.ids}
    share = len(shown) / sum(map(len, made.company.seed.rows.values()))
    if made.company.history.size is LARGE and share >= MOST_SHARE_SHOWN:
        yield f"The reader is shown {share:.0%} of the company's records."


def _unseen(made: Design, reader: Reader, answer: Answer) -> Iterator[str]:
    for fact in answer.deciding:
        kind, evidence = type(fact).__name__, made.company.evidence.get(fact)
        if evidence is None:
            yield f"Its {kind} is in no record."
        for each in evidence or ():
            if reader.call_that_showed(each) is None:
                yield f"Its {kind} needs the {each.field} of {each.record_id}, which no call showed."


def without_twins(made: Design) -> Iterator[str]:
    """Having twins is a matter of the job. A rare twin may be absent from one company, so a few others are searched."""
    history, job = made.company.history, made.job
    lacking = {mark.complication for mark in history.marks.values()} if history.size is LARGE else set()
    others = (Company(simulate(seed, LARGE), "train", job if job.article else None).history for seed in _OTHER_SEEDS)
    for each in chain([history], others):
        lacking -= {mark.complication for mark in each.marks.values() if mark.is_twin}
        if not lacking:
            return
    yield from (f"The complication {name} has no twin." for name in sorted(lacking))


def not_deciding(made: Design, key: ItemKey) -> Iterator[str]:
    """A complication that an item names must change its answer and be in the records. A twin must change nothing."""
    history, company = made.company.history, made.company
    # A candidate's items are in the order of the answers, and so are those that are left alone.
    items, left_alone = iter(key.items), iter(key.left_alone)
    schema = made.blueprint(OPEN_BUDGET).schema
    for answer in made.answers:
        named = {
            name for item in [next(items) for _ in answer.right] or [next(left_alone)] for name in item.complications
        }
        facts = history.view()
        made.job.decide(facts, answer.client_id)
        for fact in facts.given:
            if answer.without(fact) == answer.right:
                continue
            if (mark := history.marks.get(fact)) is None:
                if not fact.in_crm:
                    yield f"A {type(fact).__name__} decides for {answer.client_id}, and was added as no complication."
                continue
            if mark.is_twin:
                yield f"A twin of {mark.complication} changes the answer for {answer.client_id}."
            told = [each for each in company.evidence.get(fact, ()) if each.words]
            rows = (seed_rows(schema, company.seed, each.table).find(each.record_id) or {} for each in told)
            if told and all(
                fold(each.words) in fold(text_of(row.get(each.field))) for each, row in zip(told, rows, strict=True)
            ):
                named.discard(mark.complication)
        for name in sorted(named):
            yield f"{answer.client_id} names {name}, but no such fact both changes its answer and is in the records."


def too_obvious(task: Task, made: Design) -> Iterator[str]:
    size = made.company.history.size
    verdict = task.grader.grade(play(task.blueprint, task.naive_calls()))
    if size is not SMALL and verdict.strict_pass:
        yield "The naive agent passes."
    required = [item for item in verdict.items if item.status != "stray"]
    share = sum(item.status == "right" for item in required) / len(required)
    if size is LARGE and not NAIVE_SHARES[0] <= share <= NAIVE_SHARES[1]:
        yield f"The naive agent gets {share:.0%} of the items right."
