"""The handbook. Its articles are Markdown files, whose figures and names vary with the company."""

from functools import cache
from importlib.resources import files

from arc_crm.assignments.history.attendees import ImportRules
from arc_crm.assignments.history.facts import Fact
from arc_crm.assignments.history.firm import CreditRules, RenewalRules
from arc_crm.assignments.history.inbox import InboxRules
from arc_crm.assignments.history.losses import LossRules
from arc_crm.assignments.history.names import Person
from arc_crm.assignments.history.outage import ServiceRules
from arc_crm.assignments.history.wins import CommissionRules
from arc_crm.assignments.records.builder import RecordsBuilder

_ARTICLES: dict[str, type[Fact] | None] = {
    "renewals": RenewalRules,
    "credit": CreditRules,
    "outages": ServiceRules,
    "commissions": CommissionRules,
    "losses": LossRules,
    "imports": ImportRules,
    "inbox": InboxRules,
    "discounts": None,
    "support": None,
    "records": None,
}
"""Each file, and the fact whose fields fill it in."""


@cache
def _article(name: str) -> tuple[str, str]:
    """The title and the unfilled text of an article's file."""
    content = (files("arc_crm.assignments.records") / "articles" / f"{name}.md").read_text(encoding="utf-8")
    title, _, text = content.removeprefix("# ").partition("\n")
    return title, text.strip()


def write(builder: RecordsBuilder) -> None:
    for name, kind in _ARTICLES.items():
        title, text = _article(name)
        rules = builder.history.one(kind) if kind else None
        fields = vars(rules) if rules else {}
        slots = {field: _spelled(value) for field, value in fields.items()}
        row = builder.add("articles", title=title, text=text.format_map(slots))
        if rules:
            builder.tells(rules, "articles", row, "text")
    builder.order("articles", "title", latest_first=False)


def _spelled(value: object) -> str:
    """A field of the rules, as an article prints it. A tuple lists rivals, and a dict has their traits."""
    match value:
        case Person():
            return value.name
        case tuple():
            return ", ".join(part.capitalize() for part in value)
        case dict():
            return "\n".join(f"- {name.capitalize()} {' and '.join(traits)}." for name, traits in value.items())
    return str(value)
