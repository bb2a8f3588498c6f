"""A seeded random source that gives the same draws on every Python version."""

import random
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from arc_crm.core.canonical import sha256

T = TypeVar("T")


class Dice:
    """A stream of random draws that a seed fixes.

    Of the standard library's methods only `random()` is stable across versions, so everything derives from it.
    """

    def __init__(self, seed: str) -> None:
        self._seed = seed
        self._random = random.Random(int(sha256(seed), 16)).random

    def fork(self, purpose: str) -> "Dice":
        """A separate stream for this purpose. Drawing from either stream doesn't change the other."""
        return Dice(f"{self._seed}/{purpose}")

    def between(self, least: int, most: int) -> int:
        """A whole number from `least` to `most`, both included."""
        return least + int(self._random() * (most - least + 1))

    def chance(self, probability: float) -> bool:
        return self._random() < probability

    def pick(self, options: Sequence[T]) -> T:
        return options[int(self._random() * len(options))]

    def weighted(self, weights: Mapping[T, int]) -> T:
        """Picks an option, each as often as its weight says. A weight of 0 rules it out."""
        return self.pick(list(Counter(weights).elements()))

    def shuffled(self, items: Iterable[T]) -> list[T]:
        return sorted(items, key=lambda _: self._random())

    def sample(self, items: Iterable[T], count: int) -> list[T]:
        return self.shuffled(items)[:count]
