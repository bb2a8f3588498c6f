"""Whether a rule of thumb, going by headers alone, can tell which record decides a case or how a statement came out."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from arc_crm.assignments.company import Records
from arc_crm.assignments.design import Design
from arc_crm.assignments.history.facts import Fact, Statement
from arc_crm.assignments.history.history import History
from arc_crm.assignments.systems.tables import SCHEMA
from arc_crm.assignments.tiers import SMALL
from arc_crm.core.canonical import Record, fold, text_of
from arc_crm.tasks.qualification import Trial
from arc_crm.tasks.task import Task, play
from arc_crm.world.shared import start_rows

_BODIES = {
    "threads": "messages",
    "tickets": "comments",
    "calls": "transcript",
    "papers": "text",
    "posts": "text",
    "messages": "text",
}
"""The column of each system that holds what was said. Every other is part of the header."""
_ALIKE: dict[str, Callable[[Record], object]] = {
    "threads": lambda row: set(row["senders"].split(", ")),
    "tickets": lambda row: row["queue"],
    "calls": lambda row: set(row["speakers"].split(", ")),
    "papers": lambda row: row["title"].partition(",")[0].rstrip("0123456789"),
}
"""For the records that must be opened, what the handbook lets a reader go by. A record hides only among its like."""
_SUBJECTS = ("subject", "title")
_LIKELY_WORDS = ("renew", "contract", "subscription", "term", "seat", "quote", "invoice", "pay")


def trials(task: Task, made: Design) -> Iterator[Trial]:
    """Tries each rule of thumb, and yields whether it chose rightly. The set's report compares that with chance.

    At `easy`, it also compares the naive agent with a coin.
    """
    # The three large tiers are one task, whose trials must count once.
    if task.tier not in ("par", "tight"):
        yield from _which_decides(made)
        consulted = dict.fromkeys(fact for answer in made.answers for fact in answer.consulted)
        yield from how_they_came_out(made.company.history, made.records, consulted)
    if made.company.history.size is SMALL:
        passes = task.grader.grade(play(task.blueprint, task.naive_calls())).strict_pass
        yield Trial("the naive agent passes at easy", passes, 2)
        yield Trial("the naive agent fails at easy", not passes, 2)


def how_they_came_out(history: History, records: Records, facts: Iterable[Fact]) -> Iterator[Trial]:
    """Pairs facts with twins of their kind, and yields whether each rule picks the fact.

    A fact that is a row, such as a payment, is told by the row's own values. So there only the id is tried.
    """
    kinds: dict[tuple[type, str], tuple[list[Record], list[Record]]] = defaultdict(lambda: ([], []))
    for fact in facts:
        # Nobody takes up what wasn't settled.
        is_taken_up = isinstance(fact, Statement) and history.is_followed(fact)
        if fact not in history.marks or is_taken_up or fact not in records.sources:
            continue
        told = [source for source in records.sources[fact] if source.field == _BODIES.get(source.table)]
        table, record_id, *_ = (told or records.sources[fact])[-1]
        if table in SCHEMA.layouts and (row := start_rows(SCHEMA, records.start, table).find(record_id)):
            is_said = isinstance(fact, Statement)
            is_twin = not fact.settled if isinstance(fact, Statement) else history.marks[fact].is_twin
            kinds[type(fact), table][is_twin].append(_header(table, row) if is_said and told else {"id": record_id})
    for (_, table), (real, twins) in kinds.items():
        for pair in zip(real, twins, strict=False):
            yield from _tried(f"{table}, fact or twin", pair)


def _which_decides(made: Design) -> Iterator[Trial]:
    """For each case with one deciding record in a system, yields whether each rule picks that out of its like."""
    topical = made.records.about_their_news
    for table, likeness in _ALIKE.items():
        rows, key = start_rows(SCHEMA, made.records.start, table), SCHEMA.layouts[table].key
        for answer in made.answers:
            ids = {source.record_id for source in made.sources(answer) if source.table == table}
            if len(ids) != 1 or not (deciding := rows.find(*ids)) or not deciding["client_id"]:
                continue
            others = [
                row
                for row in rows.where("client_id", deciding["client_id"])
                if row is not deciding and likeness(row) == likeness(deciding) and made.reader.was_shown(row[key], key)
            ]
            headers = [_header(table, row) for row in (deciding, *others)]
            for header, row in zip(headers, (deciding, *others), strict=True):
                # A subject may give the topic, so it is tried below on what comes in passing.
                subject = fold("".join(header.pop(name, "") for name in _SUBJECTS))
                if table != "papers":
                    header["length"] = len(text_of(row[_BODIES[table]]))
                    if deciding[key] not in topical and row[key] not in topical:
                        header |= {"subject": subject, "likely words": sum(word in subject for word in _LIKELY_WORDS)}
            yield from _tried(f"{table}, which decides", headers)


def _header(table: str, row: Record) -> Record:
    """All of a record but what was said in it. For mail, that includes the header of its first message."""
    (_, record_id), *fields = row.items()
    first = row["messages"][0].items() if table == "threads" else ()
    return {"id": record_id} | {
        name: value for name, value in (*fields, *first) if name not in (_BODIES[table], "body")
    }


def _tried(name: str, headers: Sequence[Record]) -> Iterator[Trial]:
    """Picks among headers by each field's order and length, and yields whether the first was picked.

    Ties go by id, which is drawn at random.
    """
    for field in headers[0]:
        values = [(header[field], header["id"]) for header in headers if field in header]
        rankings: dict[tuple[str, str], Sequence[tuple[Any, str]]] = {("least", "greatest"): values}
        if not isinstance(values[0][0], int):
            rankings = {
                ("first", "last"): [(text_of(value), record_id) for value, record_id in values],
                ("shortest", "longest"): [(len(text_of(value)), record_id) for value, record_id in values],
            }
        for words, ranks in rankings.items():
            if len({rank for rank, _ in ranks}) > 1:
                for word, extreme in zip(words, (min, max), strict=True):
                    yield Trial(f"{name}: {word} {field}", extreme(ranks) == ranks[0], len(ranks))
