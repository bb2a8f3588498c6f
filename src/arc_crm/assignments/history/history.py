"""The history of one company while it is drawn: its facts, its rules, its calendar and its ids."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal, NamedTuple, cast

from arc_crm.assignments.history.facts import FIRM, F, Fact, Facts, Rule, Statement
from arc_crm.assignments.history.names import Names
from arc_crm.assignments.systems.tables import SCHEMA
from arc_crm.core.dice import Dice
from arc_crm.core.errors import WorkflowError
from arc_crm.world.schema import Schema

MARGIN = timedelta(days=4)
"""Nothing is drawn this close to a deadline, where a careful person might count the days another way."""
REMEMBERED_DAYS = 240
"""How far back the mail and the chat go."""
SHARE_SETTLED = 0.5

Pool = Literal["held_out", "train"]
"""Which wordings, and which options of the rules, a company draws on."""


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
    """A fact's label as a complication. No rule sees it, and qualification checks it against the rules."""

    complication: str
    is_twin: bool
    """Whether it was drawn to change nothing. A house rule may keep any other fact from counting too."""


class History:
    """All the facts of one company, with the dice, the names, the date and the ids that they are drawn with."""

    def __init__(self, seed: str, size: Size, pool: Pool = "train", schema: Schema = SCHEMA) -> None:
        self.seed = seed
        self.size = size
        self.pool = pool
        self.dice = Dice(f"company/{size.name}/{seed}")
        self.names = Names(self.dice.fork("names"))
        self.today = _workday(date(2027, 2, 1) + timedelta(days=self.dice.between(0, 560)))
        self.currency = self.dice.pick(("GBP", "EUR", "USD"))
        self.ids = Ids(schema, self.dice.fork("ids"), size)
        self.marks: dict[Fact, Mark] = {}
        self._index: dict[type[Fact], dict[str, list[Fact]]] = defaultdict(dict)
        self._by_kind: dict[type[Fact], list[Fact]] = {}
        self._followed: set[Statement] = set()
        self._talk_ended: dict[tuple[str, str], date] = {}
        self._options: dict[Rule, str] = {}
        self._opposites: dict[Statement, Statement] = {}

    def add(self, fact: F, complication: str | None = None, is_twin: bool = False) -> F:
        """Adds a fact and returns it, marked as the named complication or as its twin if a name is given.

        A complication can make the obvious answer wrong. Its twin looks like it, and never changes anything.
        """
        if not isinstance(fact, Fact) or type(fact).__eq__ is not object.__eq__:
            raise WorkflowError(f"{type(fact).__name__} must be a Fact, under @dataclass(frozen=True, eq=False).")
        self.file_under(fact, fact.about)
        self._by_kind.setdefault(type(fact), []).append(fact)
        if isinstance(fact, Statement):
            is_twin = is_twin or not fact.settled
            if fact.follows:
                self._followed.add(fact.follows)
            for topic in fact.ends_talk_of:
                about = topic, fact.filed_under
                self._talk_ended[about] = min(fact.day, self._talk_ended.get(about, date.max))
        if complication:
            self.marks[fact] = Mark(complication, is_twin)
        return fact

    def file_under(self, fact: F, about: str) -> F:
        """Lets a fact that has been added be looked up by something else too, as a deal is by its owner."""
        self._index[type(fact)].setdefault(about, []).append(fact)
        return fact

    def all(self, kind: type[F]) -> list[F]:
        return cast(list[F], self._by_kind.get(kind, []))

    def of(self, kind: type[F], about: str = FIRM) -> list[F]:
        """The facts of exactly this kind that are about this id, or are filed under it."""
        return cast(list[F], self._index[kind].get(about, []))

    def one(self, kind: type[F], about: str = FIRM) -> F:
        """The first fact that `of` gives. There must be one."""
        return self.of(kind, about)[0]

    def is_followed(self, statement: Statement) -> bool:
        return statement in self._followed

    def may_talk_of(self, topic: str, client_id: str, day: date) -> bool:
        """Whether no statement up to this day has ended the talk of a topic with the client."""
        return day < self._talk_ended.get((topic, client_id), date.max)

    def rule(self, rule: Rule) -> str:
        """The option of this rule that the company has. Each rule has dice of its own."""
        if rule not in self._options:
            self._options[rule] = self.dice.fork(f"rule/{rule.name}").pick(self.options_of(rule))
        return self._options[rule]

    def options_of(self, rule: Rule) -> list[str]:
        """The options that a company of this pool may have."""
        return [option for option in rule.options if self.pool == "held_out" or option != rule.held_out]

    def view(self, knows: Callable[[Fact], bool] | None = None, rules: Mapping[Rule, str] | None = None) -> Facts:
        """A view of the facts that `knows` accepts, or of them all. `rules` take the place of the company's own."""

        def find(kind: type[Fact], about: str) -> list[Fact]:
            found = self._index[kind].get(about, [])
            return list(filter(knows, found)) if found and knows else found

        return self._view(find, rules)

    def supposing(self, is_settled: Callable[[Statement], bool], rules: Mapping[Rule, str] | None = None) -> Facts:
        """A view of the facts as they would be if each statement that is in doubt were settled, or not, as given."""

        def as_supposed(fact: Fact) -> Fact:
            if isinstance(fact, Statement) and self.is_in_doubt(fact) and is_settled(fact) != fact.settled:
                return self._opposite(fact)
            return fact

        return self._view(lambda kind, about: list(map(as_supposed, self._index[kind].get(about, ()))), rules)

    def _view(self, find: Callable[[type[Fact], str], list[Fact]], rules: Mapping[Rule, str] | None) -> Facts:
        return Facts(find, (lambda rule: rules.get(rule) or self.rule(rule)) if rules else self.rule, self.currency)

    def is_in_doubt(self, statement: Statement) -> bool:
        """Whether only opening its record tells if it is settled.

        A search shows the whole text of a post, and nobody takes up what wasn't settled.
        """
        return not (statement.in_crm or statement.place.startswith("#") or statement in self._followed)

    def _opposite(self, statement: Statement) -> Statement:
        if statement not in self._opposites:
            opposite = copy(statement)
            vars(opposite)["settled"] = not statement.settled
            self._opposites[statement] = opposite
        return self._opposites[statement]

    def happens(self, dice: Dice, rate: float) -> bool:
        """Draws whether a complication or its twin happens. A small company has fewer than the rate says."""
        return dice.chance(rate * self.size.eventfulness)

    def befalls(self, dice: Dice, rate: float) -> bool:
        """Draws whether a client is in a situation that a job looks into. In a large company fewer are."""
        return dice.chance(rate * self.size.prevalence)

    def settles(self, dice: Dice) -> bool:
        """Draws whether a statement is settled. That is as likely as not, so that no guess pays."""
        return dice.chance(SHARE_SETTLED)

    def place(self, dice: Dice, rule: Rule) -> str:
        """Draws where something is said, given a rule whose options are places. People lean to the firm's own."""
        return dice.pick([self.rule(rule), *rule.options])

    def new_id(self, table: str) -> str:
        return self.ids.new(table)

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


class Ids:
    """Draws ids at random and without repeats, so that they tell nothing of the order in which records were made."""

    # What is written to has a longer id, so that another company's almost never exists in this one.
    _LONG = ("clients", "contracts", "deals", "staff", "badges", "messages")

    def __init__(self, schema: Schema, dice: Dice, size: Size) -> None:
        self._schema, self._dice, self._size = schema, dice, size
        self._taken: set[str] = set()
        self._taken_earlier: set[str] = set()

    def new(self, table: str) -> str:
        if table not in self._schema.layouts:
            raise WorkflowError(f"There is no table {table!r}. There are: {', '.join(self._schema.layouts)}.")
        prefix = self._schema.layouts[table].table.prefix
        least = 100_000 if table in self._LONG or self._size.clients > 5000 else 10_000
        while True:
            drawn = f"{prefix}-{self._dice.between(least, 10 * least - 1)}"
            if drawn not in self._taken and drawn not in self._taken_earlier:
                self._taken.add(drawn)
                return drawn

    def further(self) -> "Ids":
        """More ids, none of which is among these. Drawing them leaves these as they are."""
        further = Ids(self._schema, self._dice.fork("further"), self._size)
        further._taken_earlier = self._taken
        return further
