"""The scripts of ordinary exchanges, which decide nothing, and the details that each use of one is given."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cache
from importlib.resources import files
from typing import Any

from arc_crm.assignments.history.clients import Client
from arc_crm.assignments.history.contracts import Contract
from arc_crm.assignments.history.firm import Firm, Product
from arc_crm.assignments.history.history import History, Pool, next_workday
from arc_crm.assignments.history.ledger import Invoice
from arc_crm.assignments.records.composing import compose
from arc_crm.assignments.systems.tables import RIVALS
from arc_crm.core.dates import MONTHS
from arc_crm.core.dice import Dice

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday")
_RENEWAL_SEASON = timedelta(days=150)
_LONGEST_EXCHANGE = timedelta(days=10)


@dataclass(frozen=True, eq=False)
class Script:
    """An ordinary exchange. Outside chat it has two speakers, who take turns."""

    parts: Mapping[str, Any]
    place: str
    speakers: Sequence[str]
    """Each is a role, or several as in "buyer or admin"."""
    turns: Sequence[str]
    subject: str = ""
    topic: str = ""
    """What it takes for granted, which a client's news may have overtaken."""
    details: Mapping[str, str] = field(default_factory=dict)

    def side_of(self, role: str) -> int | None:
        """The position of the speaker who may have this role, if any."""
        return next((side for side, roles in enumerate(self.speakers) if role in roles.split(" or ")), None)

    def suits(self, history: History, client_id: str, day: date) -> bool:
        if self.topic == "renewal" and history.one(Contract, client_id).ends_on - day > _RENEWAL_SEASON:
            return False
        return not self.topic or history.may_talk_of(self.topic, client_id, day + _LONGEST_EXCHANGE)

    def composed(self, history: History, dice: Dice, client_id: str, day: date) -> list[str]:
        """The subject and then the turns, for this client on this day."""
        slots = _Slots(history, dice, history.one(Client, client_id), day)
        for name, wording in self.details.items():
            slots[name] = compose(wording, self.parts, dice).format_map(slots)
        return [compose(wording, self.parts, dice).format_map(slots) for wording in (self.subject, *self.turns)]


@cache
def scripts_of(pool: Pool) -> dict[str, list[Script]]:
    """A pool's scripts, by their place."""
    scripts: dict[str, list[Script]] = {}
    for path in sorted((files(__package__) / "ordinary" / pool).iterdir(), key=lambda path: path.name):
        parts = tomllib.loads(path.read_text(encoding="utf-8"))
        for fields in parts.pop("script"):
            scripts.setdefault(fields["place"], []).append(Script(parts, **fields))
    return scripts


@cache
def scripts_between(pool: Pool, place: str, ours: str, theirs: str) -> list[tuple[Script, bool]]:
    """The scripts for one of the firm's roles and another role, each with whether the first of them starts it.

    A job may have any two people talk. For a pair that has no script, the nearest pair's will do.
    """
    scripts = scripts_of(pool)[place]
    for mine, yours in ((ours, theirs), *((role, theirs) for role in ("manager", "director", "engineer"))):
        sides = ((script, script.side_of(mine), script.side_of(yours)) for script in scripts)
        if found := [(script, one == 0) for script, one, other in sides if {one, other} == {0, 1}]:
            return found
    return [(script, script.side_of("admin") != 0 and script.side_of("buyer") != 0) for script in scripts]


class _Slots(dict[str, object]):
    """The details of one ordinary exchange. Each is drawn when a text first asks for it, and then stays."""

    def __init__(self, history: History, dice: Dice, client: Client, day: date) -> None:
        self._history, self._dice, self._client, self._day = history, dice, client, day

    def __missing__(self, name: str) -> object:
        self[name] = value = self._draw(name)
        return value

    def _draw(self, name: str) -> object:
        history, dice, client = self._history, self._dice, self._client
        match name:
            case "firm":
                return history.one(Firm).short_name
            case "client":
                return client.short_name
            case "product":
                return history.one(Product, history.one(Contract, client.about).sku).name
            case "invoice":
                invoices = history.of(Invoice, client.about)
                return next((bill for bill in invoices[::-1] if bill.issued_on < self._day), invoices[0]).invoice_id
            case "city":
                return client.city
            case "weekday":
                # Neither the day of writing nor one beside it, which a reply may fall on.
                return _WEEKDAYS[(self._day.weekday() + dice.between(2, 3)) % 5]
            case "soon":
                soon = next_workday(self._day + timedelta(days=dice.between(12, 22)))
                return f"{soon.day} {MONTHS[soon.month - 1]}"
            case "rival":
                return dice.pick(RIVALS).capitalize()
            case "number":
                return dice.between(3, 9)
            case "percent":
                return f"{dice.between(5, 15)}%"
            case "colleague":
                return dice.pick(history.one(Firm).consultants).first
            case "po":
                return f"PO-{dice.between(10_000, 99_999)}"
        raise KeyError(name)
