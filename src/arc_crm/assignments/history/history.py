"""The history of one company while it is drawn: its facts, its calendar and its ids."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple, cast

from arc_crm.assignments.history.facts import FIRM, F, Fact, Facts, Index
from arc_crm.assignments.history.names import Names
from arc_crm.assignments.systems.tables import SCHEMA
from arc_crm.core.dice import Dice
from arc_crm.core.errors import WorkflowError
from arc_crm.world.schema import Schema

MARGIN = timedelta(days=4)
"""Nothing is drawn this close to a deadline, where a careful person might count the days another way."""
REMEMBERED_DAYS = 240
"""How far back the mail and the chat go."""


@dataclass(frozen=True)
class Size:
    """How large a company is drawn."""

    name: str
    clients: int
    managers: int
    eventfulness: float = 1.0
    """Scales the rate of every complication and twin."""
    prevalence: float = 1.0
    """Scales the share of clients that are overdue, have lost us a deal or wrote about the outage.

    In a large company they are few, as in a real one. So one search of a whole system can cost less than one for each
    client, and an agent must find out which.
    """
    chatter: float = 1.0
    """Scales the ordinary mail, chat, tickets and calls."""


class Mark(NamedTuple):
    """A fact's label as a complication or a twin. No rule sees it, and qualification checks it against the rules."""

    complication: str
    is_twin: bool


class History:
    """All the facts of one company, with the dice, the names, the date and the ids that they are drawn with."""

    def __init__(self, seed: str, size: Size) -> None:
        self.size = size
        self.dice = Dice(f"company/{size.name}/{seed}")
        self.names = Names(self.dice.fork("names"))
        self.today = _workday(date(2027, 2, 1) + timedelta(days=self.dice.between(0, 560)))
        self.marks: dict[Fact, Mark] = {}
        self._index: Index = {}
        self._by_kind: dict[type[Fact], list[Fact]] = {}
        self._ids: dict[str, _Ids] = {}

    def add(self, fact: F, complication: str | None = None, is_twin: bool = False) -> F:
        """Adds a fact and returns it, marked as the named complication or as its twin if a name is given.

        A complication makes the obvious answer wrong. Its twin looks like it, and changes nothing.
        """
        if not isinstance(fact, Fact) or type(fact).__eq__ is not object.__eq__:
            raise WorkflowError(f"{type(fact).__name__} must be a Fact, under @dataclass(frozen=True, eq=False).")
        self._index.setdefault((type(fact), fact.about), []).append(fact)
        self._by_kind.setdefault(type(fact), []).append(fact)
        if complication:
            self.marks[fact] = Mark(complication, is_twin)
        return fact

    def file_under(self, fact: F, about: str) -> F:
        """Lets a fact that has been added be looked up by something else too, as a deal is by its owner."""
        self._index.setdefault((type(fact), about), []).append(fact)
        return fact

    def all(self, kind: type[F]) -> list[F]:
        return cast(list[F], self._by_kind.get(kind, []))

    def of(self, kind: type[F], about: str = FIRM) -> list[F]:
        """The facts of exactly this kind that are about this id, or are filed under it."""
        return cast(list[F], self._index.get((kind, about), []))

    def one(self, kind: type[F], about: str = FIRM) -> F:
        """The first fact that `of` gives. There must be one."""
        return self.of(kind, about)[0]

    def view(self, knows: Callable[[Fact], bool] | None = None) -> Facts:
        """A view of the facts that `knows` accepts, or of them all."""
        return Facts(self._index, knows)

    def happens(self, dice: Dice, rate: float) -> bool:
        """Draws whether a complication or its twin happens. A small company has fewer than the rate says."""
        return dice.chance(rate * self.size.eventfulness)

    def befalls(self, dice: Dice, rate: float) -> bool:
        """Draws whether a client is in a situation that a job looks into. In a large company fewer are."""
        return dice.chance(rate * self.size.prevalence)

    def new_id(self, table: str, schema: Schema = SCHEMA) -> str:
        if table not in self._ids:
            self._ids[table] = _Ids(schema.layouts[table].table.prefix, self.dice.fork(f"ids/{table}"), self.size)
        return self._ids[table].next()

    def day(self, offset: int) -> date:
        """The date this many days after today, or before it if the offset is negative."""
        return self.today + timedelta(days=offset)


def workday_between(dice: Dice, first: date, last: date) -> date:
    """Draws a weekday from `first` to `last`, both included. The range must hold one."""
    day = first + timedelta(days=dice.between(0, (last - first).days))
    return _workday(day) if _workday(day) >= first else next_workday(day)


def next_workday(day: date) -> date:
    # A Friday (4) and a Saturday (5) skip to the Monday.
    return day + timedelta(days={4: 3, 5: 2}.get(day.weekday(), 1))


def _workday(day: date) -> date:
    """The day itself or, at a weekend, the Friday before."""
    return day - timedelta(days=max(0, day.weekday() - 4))


class _Ids:
    """Walks a range of numbers in long strides, so that ids never repeat and their order says nothing."""

    def __init__(self, prefix: str, dice: Dice, size: Size) -> None:
        # What is written to has a longer id, so that another company's almost never exists in this one.
        self._least = 100_000 if prefix in ("CL", "CTR", "DEAL", "BDG", "MSG") or size.clients > 5000 else 10_000
        self._span = 9 * self._least
        self._prefix, self._at = prefix, dice.between(0, self._span)
        self._stride = dice.between(self._span // 5, self._span // 2)
        while math.gcd(self._stride, self._span) > 1:
            self._stride += 1

    def next(self) -> str:
        self._at = (self._at + self._stride) % self._span
        return f"{self._prefix}-{self._least + self._at}"
