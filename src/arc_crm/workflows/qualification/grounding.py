"""Whether an agent could know all that the reference solution sends, and is told none of the answer for free."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from arc_crm.core.canonical import fold
from arc_crm.core.dates import MONTHS, read_date
from arc_crm.core.money import CURRENCIES
from arc_crm.workflows.kit.planning.values import evaluate, operands
from arc_crm.workflows.qualification.reference import Reference
from arc_crm.world.tools import GET_CONTEXT

_DATE = re.compile(rf"[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}|[0-9]{{1,2}} (?:{'|'.join(MONTHS)}) [0-9]{{4}}")
_NUMBER = re.compile(rf"(?<![\w.-])(-?[0-9]+(?:,[0-9]{{3}})*(?:\.[0-9]+)?)(?![\w-])(%| (?:{'|'.join(CURRENCIES)}))?")
_LIST_NUMBER = re.compile(r"^[0-9]+\. ", re.MULTILINE)


def leaves(value: Any) -> Iterator[Any]:
    """Every value within nested dicts, lists and tuples, apart from None."""
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    elif value is not None:
        yield value


class _Seen:
    """The text and the numbers that an agent has been shown.

    It includes the readings that need no rule: 15% is 1500 basis points, and 4 March is a date.
    """

    def __init__(self, *values: Any) -> None:
        self.text = ""
        self.numbers: set[Decimal] = set()
        self.add(values)

    def add(self, value: Any) -> None:
        text = _LIST_NUMBER.sub("", "\n".join(map(str, leaves(value))))
        self.text += f" {fold(text)} {' '.join(str(read_date(spelled)) for spelled in _DATE.findall(text))}"
        for digits, unit in _NUMBER.findall(_DATE.sub("", text)):
            number = Decimal(digits.replace(",", ""))
            self.numbers.add(number)
            if unit == "%":
                self.numbers.add(number.scaleb(2))
            elif unit:
                self.numbers.add(number.scaleb(CURRENCIES[unit.strip()].decimals))

    def __contains__(self, value: int | str) -> bool:
        if isinstance(value, int):
            return value in self.numbers
        return re.search(rf"(?<!\w){re.escape(fold(value))}(?!\w)", self.text) is not None


def ungrounded(reference: Reference) -> Iterator[str]:
    """A problem for each value that the reference solution sends, though nothing before it shows or derives it."""
    seen = _Seen(reference.task.brief)
    for step, entry in zip(reference.steps, reference.played.snapshot.trace, strict=True):
        properties = reference.schema(step)["properties"]
        sent = {name: value for name, value in entry.arguments.items() if name in step.arguments}
        if step.role == "note":
            sent["content"] = [reference.real(fact.value) for fact in reference.key.handoff.facts]
        for name, value in sent.items():
            for leaf in leaves(value):
                if not (leaf in properties[name].get("enum", ()) or leaf in seen or _is_derived(reference, leaf, seen)):
                    yield f"Call {entry.step} ({entry.tool}) sends {name} {leaf}, which nothing has shown or derives."
        seen.add(entry.result)


def _is_derived(reference: Reference, value: object, seen: _Seen, depth: int = 3) -> bool:
    """Whether one of the plan's formulas gives the value, by a rule that has been seen and from known numbers.

    A number is known if it is 0 or a power of ten, has been seen, or is derived in turn, at most `depth` levels down.
    """

    def is_known(operand: str) -> bool:
        number = Decimal(operand)
        is_scale = re.fullmatch("0|10*", operand) is not None
        return is_scale or number in seen.numbers or (depth > 0 and _is_derived(reference, number, seen, depth - 1))

    return any(
        derivation.value == value == evaluate(derivation.formula)
        and derivation.rule.strip()
        and fold(derivation.rule) in seen.text
        and all(map(is_known, operands(derivation.formula)))
        for derivation in reference.solution.derivations
    )


def leaks(reference: Reference) -> Iterator[str]:
    """A problem for each answer or changed record's id that the brief, the tool schemas or the context give away."""
    blueprint = reference.task.blueprint
    context = next(entry.result for entry in reference.played.snapshot.trace if entry.tool == GET_CONTEXT)
    described = [
        [tool.description, *(argument["description"] for argument in tool.arguments.schema["properties"].values())]
        for tool in blueprint.tools
    ]
    # The context's dates, and its lists of every colleague, policy and file, single out nothing.
    titles = [listed["title"] for listed in context["evidence_index"]]
    places = {
        "brief": _Seen(reference.task.brief),
        "tool schemas": _Seen(described),
        "context": _Seen(titles, context["start_at"]),
    }
    choices = {field.name for field in blueprint.scenario.brief.answer_fields if field.kind == "choice"}
    secrets = [value for field, value in reference.real(reference.key.answer).items() if field not in choices]
    secrets += [write.record_id for write in reference.key.writes if write.record_id]
    for secret in dict.fromkeys(secrets):
        for place, seen in places.items():
            # A schema is full of small numbers, such as its limits.
            if secret in seen and not (place == "tool schemas" and isinstance(secret, int) and abs(secret) <= 100):
                yield f"{secret}, which the agent must find out, is given away by the {place}."
