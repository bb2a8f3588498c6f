"""Wordings: the ways in which a fact may be told, in a pool for training and one that is held out."""

import tomllib
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path

from arc_crm.assignments.history.history import Pool
from arc_crm.core.dice import Dice
from arc_crm.core.errors import WorkflowError

POOLS: tuple[Pool, ...] = ("held_out", "train")
Wordings = Mapping[str, Mapping[str, Sequence[str]]]
"""By what they convey, the two pools and any `subjects` and `always`."""


def read_wordings(path: str | PathLike[str]) -> Wordings:
    """The wordings in a TOML file, which has a table for each key."""
    return tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))


SHARED_WORDINGS = read_wordings(Path(__file__).with_name("wordings.toml"))
"""Those of the facts that several jobs use."""


class WordingPicker:
    """Picks wordings from one pool at random, and repeats none until it has used them all."""

    def __init__(self, wordings: Wordings, pool: Pool, dice: Dice) -> None:
        self._wordings = wordings
        self._pool = pool
        self._dice = dice
        self._unused: dict[str, list[str]] = {}

    def pick(self, key: str, slots: Mapping[str, object]) -> str:
        """The next wording for this key, with its slots filled in."""
        if key not in self._wordings:
            raise WorkflowError(f'There are no wordings for "{key}". There are for: {", ".join(self._wordings)}.')
        if not self._unused.get(key):
            self._unused[key] = self._dice.shuffled(self._wordings[key][self._pool])
        return _filled(key, self._unused[key].pop(), slots)

    def subject(self, key: str, slots: Mapping[str, object]) -> str:
        """A subject for a record that is about this key, or "" if it is only ever said in passing."""
        subjects = self._wordings[key].get("subjects")
        return _filled(key, self._dice.pick(subjects), slots) if subjects else ""


def _filled(key: str, text: str, slots: Mapping[str, object]) -> str:
    try:
        return text.format_map(slots)
    except KeyError as error:
        raise WorkflowError(f'A wording of "{key}" has the slot {error}, which was given no value.') from None
