"""The handbook. A job's article is written from the options that the company drew of its rules."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files

from arc_crm.assignments.history.facts import Fact, Rule
from arc_crm.assignments.history.firm import Firm
from arc_crm.assignments.history.history import History
from arc_crm.assignments.history.names import Person
from arc_crm.assignments.records.builder import RecordsBuilder, Source
from arc_crm.core.canonical import in_series
from arc_crm.core.money import spell_money

_GENERAL = ("discounts", "support", "records")


@cache
def _general(name: str) -> tuple[str, str]:
    """The title and the text of an article that is the same in every company."""
    content = (files(__package__) / "articles" / f"{name}.md").read_text(encoding="utf-8")
    title, _, text = content.removeprefix("# ").partition("\n")
    return title, text.strip()


def write(builder: RecordsBuilder) -> None:
    for title, text in map(_general, _GENERAL):
        builder.add("articles", title=title, text=text)
    builder.order("articles", "title", latest_first=False)


def add_article(
    builder: RecordsBuilder, title: str, usual: str, rules: Sequence[Rule], figures: Fact | None
) -> dict[Rule, Source]:
    """Writes a job's article: its usual text, and then its rules under their topics, in an order that is drawn.

    Returns where and in what words each rule is given.
    """
    history = builder.history
    dice, slots = history.dice.fork(f"article/{title}"), slots_of(history, figures)
    worded = {rule: filled(dice.pick(rule.options[history.rule(rule)]), slots) for rule in dice.shuffled(rules)}
    sections = [filled(usual.strip(), slots)]
    for topic in sorted(dict.fromkeys(rule.topic for rule in worded), key=bool):
        points = [f"- {words}" for rule, words in worded.items() if rule.topic == topic]
        sections.append("\n".join([f"**{topic}**", *points] if topic else points))
    row = builder.add("articles", title=title, text="\n\n".join(sections))
    if figures:
        builder.tells(figures, "articles", row, "text")
    return {rule: Source("articles", row["article_id"], "text", words) for rule, words in worded.items()}


def slots_of(history: History, figures: Fact | None) -> dict[str, str]:
    """What may stand in braces in a job's article, rules and request: the firm's fields, and those of its figures."""
    fields = vars(history.one(Firm)) | (vars(figures) if figures else {})
    return {name: _spelled(history, name, value) for name, value in fields.items() if name not in ("name", "roles")}


def filled(text: str, slots: Mapping[str, str]) -> str:
    """The text with these slots filled in. Any other braces are left as they are."""
    return re.sub(r"\{(\w+)\}", lambda slot: slots.get(slot[1], slot[0]), text)


def _spelled(history: History, name: str, value: object) -> str:
    match value:
        case Person():
            return value.name
        case tuple() if value:
            return in_series([_spelled(history, name, part) for part in value])
        case int() if name.endswith("_minor"):
            return spell_money(value, history.currency)
    return str(value)
