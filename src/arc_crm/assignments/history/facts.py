"""Facts and house rules, and views of them: all that happened, or only what someone has found out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from datetime import date
from typing import ClassVar, TypeVar, cast

from arc_crm.assignments.history.names import Person
from arc_crm.core.money import spell_money

FIRM = ""
"""What a fact is about if it holds for the whole firm."""


@dataclass(frozen=True, eq=False)
class Fact:
    """One thing that happened or holds. Two facts are never equal, however alike."""

    about: str
    """What it is looked up by: a client's id, as a rule."""

    in_crm: ClassVar[bool] = False
    """Whether the CRM's own fields or the handbook show it, so that the naive agent knows it."""
    in_passing: ClassVar[bool] = False
    """Whether someone says it in their own words, so that only reading finds it."""


@dataclass(frozen=True, eq=False)
class Statement(Fact):
    """Something that a person said, wrote or was asked to sign."""

    in_passing = True
    ends_talk_of: ClassVar[tuple[str, ...]] = ()
    """What nobody brings up with the client after it, of "renewal", "plans", "marketing" and "visits".

    That goes for a twin too, or later records would tell the two apart.
    """
    author: Person
    place: str
    """Where it is recorded: a key of `PLACES`."""
    day: date
    settled: bool
    """Otherwise it was only proposed, or was refused or left unsigned, and is a twin."""
    _: KW_ONLY
    client_id: str | None = None
    """The client under which it is filed, if it is about something else."""
    to: Person | None = None
    """Whom it is said to. By default that is the client's owner or, from a colleague, one of the client's people."""
    follows: "Statement | None" = None
    """The earlier statement that it answers, corrects or takes back."""

    @property
    def filed_under(self) -> str:
        return self.client_id or self.about


@dataclass(frozen=True, eq=False)
class Rule:
    """A house rule: a point on which firms differ. Each company draws one of its options."""

    name: str
    options: Mapping[str, Sequence[str]]
    """By option, the ways in which a handbook may word it."""
    held_out: str | None = None
    """An option that no training company draws."""
    topic: str = ""
    """The heading under which the article has it."""


F = TypeVar("F", bound=Fact)
S = TypeVar("S", bound=Statement)


class Unknown(Exception):
    """A fact without which nothing can be decided is not among those known."""


class Facts:
    """A view of a company's facts and rules. It remembers those that it has given out."""

    def __init__(
        self, find: Callable[[type[Fact], str], list[Fact]], option_of: Callable[[Rule], str], currency: str
    ) -> None:
        self._find = find
        self._option_of = option_of
        self._currency = currency
        self.given: dict[Fact, None] = {}
        self.rules_given: dict[Rule, None] = {}
        self.working: list[str] = []

    def of(self, kind: type[F], about: str = FIRM) -> list[F]:
        """The known facts of this kind about this id, in the order in which they happened."""
        if found := self._find(kind, about):
            self.given.update(dict.fromkeys(found))
        return cast(list[F], found)

    def one(self, kind: type[F], about: str = FIRM) -> F:
        """The first fact that `of` gives. Raises Unknown if there is none."""
        if not (found := self.of(kind, about)):
            raise Unknown(f"No {kind.__name__} of {about or 'the firm'} is known.")
        return found[0]

    def settled(self, kind: type[S], about: str = FIRM) -> list[S]:
        """Those of the statements that `of` gives which are settled."""
        return [statement for statement in self.of(kind, about) if statement.settled]

    def rule(self, rule: Rule) -> str:
        """The option of this rule that holds."""
        self.rules_given[rule] = None
        return self._option_of(rule)

    def under(self, option_of: Callable[[Rule], str]) -> "Facts":
        """A new view of the same facts, in which the rules are as this function gives them."""
        return Facts(self._find, option_of, self._currency)

    def explain(self, line: str) -> None:
        """Adds a line to the working that a wrong case shows."""
        self.working.append(line)

    def money(self, amount_minor: int) -> str:
        """Spells an amount in the firm's currency."""
        return spell_money(amount_minor, self._currency)
