"""The data files of prose: the phrasebook, which words facts, and the ordinary traffic that they sit among."""

import tomllib
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from arc_crm.assignments.history.clients import Client
from arc_crm.assignments.history.contracts import Contract
from arc_crm.assignments.history.firm import Firm, Product
from arc_crm.assignments.history.history import History, next_workday, workday_between
from arc_crm.assignments.history.losses import called
from arc_crm.assignments.systems.tables import RIVALS
from arc_crm.core.canonical import Record
from arc_crm.core.dates import MONTHS, spell_date
from arc_crm.core.dice import Dice
from arc_crm.core.errors import WorkflowError

WordingPool = Literal["held_out", "train"]
POOLS: tuple[WordingPool, ...] = ("held_out", "train")
Phrasebook = Mapping[str, Mapping[str, Sequence[str]]]
"""Wordings, by what they convey and then by pool."""
_PHRASEBOOK_FILES = ("mail", "chat", "tickets", "outage", "commissions", "losses", "attendees", "inbox")
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday")


@cache
def _load(folder: str, name: str) -> Record:
    return tomllib.loads((files("arc_crm.assignments.records") / folder / f"{name}.toml").read_text(encoding="utf-8"))


@cache
def phrasebook() -> Phrasebook:
    """The built-in wordings, from all of their files."""
    return {key: pools for name in _PHRASEBOOK_FILES for key, pools in _load("phrasebook", name).items()}


class WordingPicker:
    """Picks wordings from one pool at random, and repeats none until it has used them all."""

    def __init__(self, wordings: Phrasebook, pool: WordingPool) -> None:
        self._wordings = wordings
        self._pool = pool
        self._unused: dict[str, list[str]] = {}

    def pick(self, dice: Dice, key: str, slots: Mapping[str, object]) -> str:
        """The next wording for this key, with its slots filled in."""
        if key not in self._wordings:
            raise WorkflowError(f'There are no wordings for "{key}". There are for: {", ".join(self._wordings)}.')
        if not self._unused.get(key):
            self._unused[key] = dice.shuffled(self._wordings[key][self._pool])
        try:
            return self._unused[key].pop().format_map(slots)
        except KeyError as error:
            raise WorkflowError(f'A wording of "{key}" has the slot {error}, which was given no value.') from None


def ordinary(name: str) -> Record:
    """The contents of one file of ordinary traffic, such as "mail" or "chat"."""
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
            case "ahead":
                return spell_date(workday_between(dice, history.day(6), history.day(45)))
            case "rival":
                return called(history, dice, dice.pick(RIVALS))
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
        """Draws one of the variants, and fills it in."""
        return str(self._dice.pick(variants)).format_map(self)
