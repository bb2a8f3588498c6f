"""Wordings: the ways in which a fact may be told, in a pool for training and one that is held out."""

import tomllib
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, cast

from arc_crm.assignments.history.history import Pool
from arc_crm.assignments.records.composing import compose, is_composed
from arc_crm.core.dice import Dice
from arc_crm.core.errors import WorkflowError

POOLS: tuple[Pool, ...] = ("held_out", "train")
SETTINGS = ("subject", "prompt", "background")
"""The tables within a key's that make a record about it. Its twin shares them, so they tell nothing of the outcome."""
Wordings = Mapping[str, Any]
"""By key, a table with the two pools. A text in place of a table is a part."""
Wording = str | Sequence[str]
"""What is said, or a pair of that and the reply to it."""


def read_wordings(*paths: str | PathLike[str]) -> Wordings:
    """The wordings in one or more TOML files, which have a table for each key."""
    wordings: dict[str, Any] = {}
    for path in paths:
        found = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
        if twice := found.keys() & wordings.keys():
            raise WorkflowError(f'"{min(twice)}" is in {path}, and in an earlier file of wordings too.')
        wordings |= found
    return wordings


def keys_of(wordings: Wordings) -> dict[str, Any]:
    """The tables of the wordings, without the parts."""
    return {key: table for key, table in wordings.items() if not isinstance(table, str)}


def turns_of(wording: Wording) -> Sequence[str]:
    return (wording,) if isinstance(wording, str) else wording


def check_wordings(wordings: Wordings) -> None:
    """Raises WorkflowError for the first table that has the wrong shape."""

    def check(name: str, table: object, most_turns: int) -> None:
        pools = [table.get(pool) for pool in POOLS] if isinstance(table, Mapping) else [None]
        if not all(pool and isinstance(pool, list | tuple) for pool in pools):
            raise WorkflowError(f'The wordings of "{name}" are two lists, as in {{"held_out": [...], "train": [...]}}.')
        for wording in (wording for pool in pools for wording in pool or ()):
            turns = wording if isinstance(wording, list | tuple) and len(wording) == most_turns > 1 else [wording]
            if not all(isinstance(turn, str) for turn in turns):
                pair = ", or a pair of a text and its reply" if most_turns > 1 else ""
                raise WorkflowError(f'A wording of "{name}" is a text{pair}, not {wording!r}.')

    for key, table in keys_of(wordings).items():
        check(key, table, 2)
        for setting in (setting for setting in SETTINGS if setting in table):
            check(f"{key}.{setting}", table[setting], 1)


class WordingPicker:
    """Picks wordings from one pool at random, and repeats none until it has used them all."""

    def __init__(self, wordings: Wordings, pool: Pool, dice: Dice) -> None:
        self._wordings = wordings
        self._pool = pool
        self._dice = dice
        self._unused: dict[str, list[Wording]] = {}

    def table(self, key: str) -> Mapping[str, Any]:
        if isinstance(table := self._wordings.get(key, ""), str):
            known = ", ".join(keys_of(self._wordings))
            raise WorkflowError(f'There are no wordings for "{key}". There are for: {known}.')
        return cast(Mapping[str, Any], table)

    def pick(self, key: str, slots: Mapping[str, object]) -> list[str]:
        """The next wording for this key and then any reply to it, composed and filled in."""
        if not self._unused.get(key):
            self._unused[key] = self._dice.shuffled(self.table(key)[self._pool])
        return [self._composed(key, turn, slots) for turn in turns_of(self._unused[key].pop())]

    def several(self, key: str, count: int, slots: Mapping[str, object], setting: str = "") -> list[str]:
        """Up to so many different wordings of the key, or of one of its `SETTINGS` if it has that."""
        table = self.table(key).get(setting) if setting else self.table(key)
        wordings = self._dice.sample(table[self._pool], count) if table and count else ()
        return [self._composed(key, wording, slots) for wording in wordings]

    def may_be_reworded(self, key: str) -> bool:
        """Whether a writer's own habits may change the key's words. A plain list is kept to the letter."""
        table = self.table(key)
        return "always" not in table and is_composed(turns_of(table[self._pool][0])[0])

    def _composed(self, key: str, wording: str, slots: Mapping[str, object]) -> str:
        try:
            return compose(wording, self._wordings, self._dice).format_map(slots)
        except KeyError as error:
            raise WorkflowError(f'A wording of "{key}" has the slot {error}, which was given no value.') from None
        except RecursionError:
            raise WorkflowError(f'A part of "{key}" contains itself.') from None
