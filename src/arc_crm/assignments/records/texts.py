"""The data files of prose: the phrasebook, which words facts, and the ordinary traffic that they sit among."""

import tomllib
from collections.abc import Sequence
from datetime import date, timedelta
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from arc_crm.assignments.history.clients import Client
from arc_crm.assignments.history.contracts import Contract
from arc_crm.assignments.history.firm import Firm, Product
from arc_crm.assignments.history.history import History, next_workday
from arc_crm.canonical import Record
from arc_crm.dates import MONTHS
from arc_crm.dice import Dice

Pool = Literal["held_out", "train"]
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday")


@cache
def _load(folder: str, name: str) -> Record:
    return tomllib.loads((files("arc_crm.assignments.records") / folder / f"{name}.toml").read_text(encoding="utf-8"))


@cache
def wordings(key: str, pool: Pool) -> Sequence[str]:
    phrasebook = _load("phrasebook", "mail") | _load("phrasebook", "chat") | _load("phrasebook", "tickets")
    return tuple(phrasebook[key][pool])


def ordinary(name: str) -> Record:
    return _load("ordinary", name)


class Slots(dict[str, object]):
    """The details of one ordinary exchange. Each is drawn when a text first asks for it, and then stays."""

    def __init__(self, history: History, dice: Dice, client: Client, day: date, **fixed: object) -> None:
        super().__init__(fixed)
        self._history, self._dice, self._client, self._day = history, dice, client, day

    def __missing__(self, name: str) -> object:
        self[name] = value = self._draw(name)
        return value

    def _draw(self, name: str) -> object:
        history, dice, client = self._history, self._dice, self._client
        match name:
            case "firm":
                return history.one(Firm).name.partition(" ")[0]
            case "client":
                return client.short_name
            case "product":
                return history.one(Product, history.one(Contract, client.about).sku).name
            case "city":
                return client.city
            case "weekday":
                return dice.pick(_WEEKDAYS)
            case "soon":
                soon = next_workday(self._day + timedelta(days=dice.between(10, 22)))
                return f"{soon.day} {MONTHS[soon.month - 1]}"
            case "number":
                return dice.between(3, 9)
            case "percent":
                return f"{dice.between(5, 15)}%"
            case "colleague":
                return dice.pick(history.one(Firm).consultants).first
            case "po":
                return f"PO-{dice.between(10_000, 99_999)}"
        raise KeyError(name)

    def fill(self, variants: Sequence[Any]) -> str:
        """One of the variants, filled in."""
        return str(self._dice.pick(variants)).format_map(self)
