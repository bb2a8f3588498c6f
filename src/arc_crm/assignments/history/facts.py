"""Facts, and views of them: all that happened, or only what someone has found out."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, TypeVar, cast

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
    """Whether someone says it of one client in their own words, so that only reading finds it."""


F = TypeVar("F", bound=Fact)
Index = dict[tuple[type[Fact], str], list[Fact]]


class Unknown(Exception):
    """A fact without which nothing can be decided is not among those known."""


class Facts:
    """A view of a history's facts. It remembers those that it has given out."""

    def __init__(self, index: Index, knows: Callable[[Fact], bool] | None = None) -> None:
        self._index = index
        self._knows = knows
        self.given: dict[Fact, None] = {}

    def of(self, kind: type[F], about: str = FIRM) -> list[F]:
        """The known facts of this kind about this id, in the order in which they happened."""
        found = self._index.get((kind, about), [])
        if found and self._knows:
            found = list(filter(self._knows, found))
        self.given.update(dict.fromkeys(found))
        return cast(list[F], found)

    def one(self, kind: type[F], about: str = FIRM) -> F:
        """The first fact that `of` gives. Raises Unknown if there is none."""
        if not (found := self.of(kind, about)):
            raise Unknown(f"No {kind.__name__} of {about or 'the firm'} is known.")
        return found[0]
