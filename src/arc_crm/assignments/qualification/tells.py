"""Whether a rule of thumb can pick a client's deciding mail thread out of its others."""

from collections.abc import Callable, Iterator, Sequence

from arc_crm.assignments.design import Design
from arc_crm.assignments.tiers import SMALL
from arc_crm.core.canonical import Record, fold
from arc_crm.tasks.qualification import Trial
from arc_crm.tasks.task import Task, play
from arc_crm.world.rows import text_of
from arc_crm.world.shared import start_rows

_LIKELY_WORDS = ("renew", "contract", "subscription", "term", "seat", "quote", "invoice", "pay")


def _writers(thread: Record) -> set[str]:
    return set(thread["senders"].split(", "))


def _length(thread: Record) -> int:
    return len(text_of(thread["messages"]))


_RULES: dict[str, Callable[[Sequence[Record]], Record]] = {
    "lowest thread id": lambda threads: min(threads, key=lambda header: header["thread_id"]),
    "highest thread id": lambda threads: max(threads, key=lambda header: header["thread_id"]),
    "first thread listed": lambda threads: threads[0],
    "last thread listed": lambda threads: threads[-1],
    "longest thread": lambda threads: max(threads, key=_length),
    "shortest thread": lambda threads: min(threads, key=_length),
    "likeliest subject": lambda threads: max(
        threads, key=lambda row: (sum(word in fold(row["subject"]) for word in _LIKELY_WORDS), row["thread_id"])
    ),
}


def trials(task: Task, made: Design) -> Iterator[Trial]:
    """Tries each rule of thumb on each deciding thread, and yields whether the rule picked it out.

    The set's report compares each rule with chance. At `easy`, it also compares the naive agent with a coin.
    """
    threads = start_rows(task.blueprint.schema, made.records.start, "threads")
    # The three large tiers are one task, whose trials must count once.
    answers = [] if task.tier in ("par", "tight") else made.answers
    for answer in answers:
        deciding = {source.record_id for source in made.sources(answer) if source.table == "threads"}
        if len(deciding) != 1:
            continue
        thread = next(row for row in map(threads.find, deciding) if row)
        # The handbook rules some out by their date or their writers, so it hides only among the rest.
        theirs = [
            other
            for other in threads.where("client_id", thread["client_id"])
            if _writers(other) == _writers(thread) and made.reader.was_shown(other["thread_id"], "subject")
        ]
        if len(theirs) > 1:
            for name, rule in _RULES.items():
                yield Trial(name, rule(theirs)["thread_id"] in deciding, len(theirs))
    if made.company.history.size is SMALL:
        passes = task.grader.grade(play(task.blueprint, task.naive_calls())).strict_pass
        yield Trial("the naive agent passes at easy", passes, 2)
        yield Trial("the naive agent fails at easy", not passes, 2)
