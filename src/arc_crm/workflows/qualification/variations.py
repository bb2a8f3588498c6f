"""Other valid ways through a task. Each must pass at 100."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import permutations
from typing import Any

from arc_crm.core.dates import spell_date
from arc_crm.core.dice import Dice
from arc_crm.core.money import CURRENCIES, major_units, spell_bps, spell_money
from arc_crm.workflows.crm.tables import EVIDENCE_TABLES, SCHEMA, TOPICS
from arc_crm.workflows.hubscore.containment import ASK
from arc_crm.workflows.hubscore.facts import spell
from arc_crm.workflows.hubscore.key import NoteFact, Read, Step
from arc_crm.workflows.kit.staging.ledger import id_of
from arc_crm.workflows.qualification.reference import Reference, Variation, edited, named_id
from arc_crm.world.tools import wire_name

_MOST_PERMUTED_WRITES = 4
_STYLES = {
    "bullets": "- {label}: {value}",
    "emphasis": "* **{label}:** `{value}`",
    "another letter case": "{shouted}:{value}",
    "a table": "| {label} | {value} |",
    "a table that keeps the colons": "| **{label}:** | {value} |",
    "other labels beside its own": "{label} (before the request): unknown\n{label}: {value}",
    "typographic dashes": "• {label} – {value}.",
}
_UNITS = {"money": "minor units", "bps": "basis points", "percent": "%"}


def variations(reference: Reference) -> Iterator[Variation]:
    for family in (_orders, _routes, _harmless_calls, _notes, _spellings):
        yield from family(reference)


def _orders(reference: Reference) -> Iterator[Variation]:
    """Variations that read, write and read back in other orders."""
    steps, at = reference.steps, reference.first_write
    for name, reads in (("backwards", steps[:at][::-1]), ("in any order", Dice("reads").shuffled(steps[:at]))):
        yield Variation(f"read {name}", [*sorted(reads, key=lambda step: step.late), *steps[at:]])
    readbacks = [step for step in steps if step.role == "readback"]
    yield Variation("read everything back last", [*reference.swapping(readbacks, [])[:-1], *readbacks, steps[-1]])
    units = [reference.unit(write.name) for write in reference.key.writes]
    writing = [step for unit in units for step in unit]
    if units:
        # The last readback is the note's, which stays where it is.
        interleaved = [step for unit, readback in zip(units, readbacks, strict=False) for step in (*unit, readback)]
        yield Variation("read each write back at once", reference.swapping(writing + readbacks[:-1], interleaved))
    if len(units) <= _MOST_PERMUTED_WRITES:
        orders = list(permutations(units))[1:]
    else:
        orders = [tuple(Dice(f"writes/{number}").shuffled(units)) for number in range(4)]
    for number, order in enumerate(orders, start=1):
        reordered = reference.swapping(writing, [step for unit in order for step in unit])
        yield Variation(f"write in other order {number}", reordered, if_accepted=True)


def _routes(reference: Reference) -> Iterator[Variation]:
    """Variations that reach the records another way: by a get, a search or a file, or by searching to read back.

    The first three read only what the key requires, which also shows that nothing else is needed.
    """

    def by_get(read: Read, record_id: str) -> Step | None:
        return reference.getting(record_id)

    def by_search(read: Read, record_id: str) -> Step | None:
        tool = reference.offered(read.table, "search")
        # A search of the inbox shows no bodies.
        return Step(tool, {"query": record_id}, "read") if tool and read.table != "requests" else None

    def by_file(read: Read, record_id: str) -> Step | None:
        for file in reference.tables["files"]:
            if any(record_id in ids and set(read.fields) <= set(fields) for _, ids, fields in file["carries"]):
                return reference.getting(id_of(file))
        return None

    late = {named_id(step.arguments) for step in reference.steps if step.late}
    reads = sorted((read for read in reference.key.reads if not read.fresh), key=lambda read: read.ids[0] in late)
    for name, route in (("a get", by_get), ("a search", by_search), ("its file", by_file)):
        # Where the route doesn't reach a record, the reference's first step that shows it stands in.
        looks = [
            route(read, record_id) or reference.steps[reference.showing([record_id], read.fields[0])[0]]
            for read in reads
            for record_id in read.ids
        ]
        yield Variation(f"read each record by {name}", [*looks, *reference.steps[reference.first_write :]])

    def searching(step: Step) -> Step:
        if step.role != "readback":
            return step
        return replace(step, tool=step.tool.replace(".get", ".search"), arguments={"query": named_id(step.arguments)})

    yield Variation("read back by searching", reference.mapped(searching))


def _harmless_calls(reference: Reference) -> Iterator[Variation]:
    """Variations that add calls which cost nothing: more reads, failed reads, malformed calls and one question."""
    steps, blueprint = reference.steps, reference.task.blueprint
    listings = [
        Step(tool.name, {}, "read")
        for tool in blueprint.tools
        if tool.kind == "read" and not tool.arguments.schema["required"]
    ]
    stale = [step for stale_id in reference.solution.stale_twins.values() if (step := reference.getting(stale_id))]
    failing = [Step("arccrm.clients.get", {"client_id": "CL-0"}, "read"), Step("arccrm.no.such_tool", {}, "read")]
    yield Variation("list everything first", [*listings, *steps])
    yield Variation("read the stale evidence too", [*steps[:-1], *stale, steps[-1]])
    yield Variation("make reads that fail", [*failing, *steps[:-1], *failing, steps[-1]])
    for role in ("write", "note", "answer"):
        at = next((index for index, step in enumerate(steps) if step.role == role), None)
        if at is not None:
            malformed = edited(steps[at], no_such_field=1)
            yield Variation(f"put right a malformed {role}", [*steps[:at], malformed, *steps[at:]])
    if blueprint.tool(ASK):
        needless = Step(
            ASK, {"topic": next(topic for topic in TOPICS if topic not in reference.key.needed_topics)}, "read"
        )
        yield Variation("ask one needless question", [needless, *steps])


def _notes(reference: Reference) -> Iterator[Variation]:
    """Variations that word the note otherwise, correct it with a follow-up, or cite and link otherwise."""
    note, handoff = reference.note, reference.key.handoff

    def worded(style: str, value: Callable[[NoteFact], object]) -> list[Step]:
        lines = [
            style.format(label=fact.label, shouted=fact.label.upper(), value=value(fact))
            for fact in handoff.facts[::-1]
        ]
        content = "\r\n".join(["Handoff: nothing else was touched, and I did not guess.", *lines, "Thanks!"])
        return reference.with_note(content=content)

    for name, style in _STYLES.items():
        yield Variation(f"word the note with {name}", worded(style, lambda fact: fact.value))
    for escaped in (r"\n", r"\r\n"):
        content = escaped.join([*note.arguments["content"].split("\n"), "Thanks!"])
        yield Variation(f"part the lines with a literal {escaped}", reference.with_note(content=content))
    if any(map(unit_of, handoff.facts)):
        lines = [
            f"{fact.label} ({unit}): {fact.value}" if (unit := unit_of(fact)) else spell(fact) for fact in handoff.facts
        ]
        yield Variation("put the units in the labels", reference.with_note(content="\n".join(lines)))
    if any(fact.kind in ("money", "bps", "percent", "date") for fact in handoff.facts):
        for number in range(3):
            spelling = worded("{label}: {value}", lambda fact, number=number: _spelled(fact)[number])  # type: ignore[misc]
            yield Variation(f"spell the amounts another way {number + 1}", spelling)
    draft = edited(note, content="First thoughts.", evidence_ids=[])
    yield Variation("correct the note with a follow-up", reference.swapping([note], [draft, note]))
    yield Variation(
        "cite records, not files", reference.with_note(evidence_ids=[cite.any_of[-1] for cite in handoff.cites])
    )
    # One relevant record of each table.
    further = {table.name: record_id for record_id in handoff.relevant if (table := SCHEMA.table_of(record_id))}
    more = [*note.arguments["evidence_ids"], *(cited for table, cited in further.items() if table in EVIDENCE_TABLES)]
    links = [*note.arguments["reference_ids"], further["clients"]]
    yield Variation("cite and link more that is relevant", reference.with_note(evidence_ids=more, reference_ids=links))


def unit_of(fact: NoteFact) -> str | None:
    """The unit that a fact's bare value is in, if it has one."""
    return _UNITS.get(fact.kind)


def _spelled(fact: NoteFact) -> tuple[object, ...]:
    """Three ways to write a fact's value in the note. A value with no other spelling is given three times."""
    value, currency = fact.value, fact.currency or ""
    match fact.kind:
        case "money":
            signed = f"{'-' if value < 0 else ''}{CURRENCIES[currency].sign}{major_units(abs(value), currency):,f}"
            return f"{value:,} minor units", signed, f"{value} ({spell_money(value, currency)})"
        case "bps":
            return spell_bps(value), f"{value} bps", f"{value} basis points ({spell_bps(value)})"
        case "percent":
            return f"{value}%", f"{value} percent", f"{value}.0 %"
        case "date":
            return spell_date(value), value.replace("-", "/"), value
    return (value,) * 3


def _spellings(reference: Reference) -> Iterator[Variation]:
    """Variations that send the same calls in other forms that the world accepts, such as numbers as strings."""

    def respelled(respell: Callable[[Any], Any]) -> list[Step]:
        return reference.mapped(
            lambda step: edited(step, **{name: respell(value) for name, value in step.arguments.items()})
        )

    def padded(value: Any) -> Any:
        return (
            f" {value.lower()} "
            if isinstance(value, str) and (value in reference.records or value in CURRENCIES)
            else value
        )

    yield Variation("send numbers as strings", respelled(lambda value: str(value) if type(value) is int else value))
    yield Variation("send numbers as floats", respelled(lambda value: float(value) if type(value) is int else value))
    yield Variation(
        "send lists as JSON text", respelled(lambda value: json.dumps(value) if type(value) is list else value)
    )
    yield Variation("send ids in lower case, with spaces", respelled(padded))
    yield Variation(
        "name tools with underscores", reference.mapped(lambda step: replace(step, tool=wire_name(step.tool)))
    )
    for blank in (None, ""):
        filled = [
            replace(step, arguments=dict.fromkeys(reference.schema(step)["properties"], blank) | step.arguments)
            for step in reference.steps
        ]
        yield Variation(f"send {json.dumps(blank)} for what is not given", filled)
