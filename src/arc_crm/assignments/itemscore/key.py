"""The sealed part of an assignment: its cases, and the items that it must leave right. Plain, versioned data."""

from dataclasses import dataclass

from arc_crm.core.canonical import Record
from arc_crm.core.stored import Format


@dataclass(frozen=True)
class DecidingRecord:
    """A record on which an item's right values depend."""

    record_id: str
    field: str
    """It counts as shown only with this field. A thread's header is not its messages."""
    words: str
    """What it says that matters, if it says it in words."""


@dataclass(frozen=True)
class Item:
    """One thing that the job must leave right, such as a quote or a hold."""

    record_id: str
    label: str
    """Whose it is, for a person to read."""
    values: Record
    """The columns that must change, and to what. Another item may have other columns of the same row."""
    complications: tuple[str, ...]
    records: tuple[DecidingRecord, ...]


@dataclass(frozen=True)
class Case:
    """One client, deal, person, badge or message that the request is about. It is signed off or handed back whole."""

    id: str
    label: str
    """Whose it is, for a person to read."""
    other_ids: tuple[str, ...]
    """Further ids by which it may be handed back, such as a person's second badge."""
    rows: tuple[str, ...]
    """The ids of its rows. An item or a stray on one of them is the case's, and no row is in two cases."""
    rules: tuple[str, ...]
    """The handbook's sentences for the house rules that decide it."""
    working: tuple[str, ...]
    """The lines that work out its right result."""
    shift: int = 1


@dataclass(frozen=True)
class ItemKey:
    """The right result of one assignment."""

    task_id: str
    scenario_sha256: str
    items: tuple[Item, ...]
    left_alone: tuple[Item, ...]
    """The cases' rows that need no change. They are no items, and serve only to explain a stray."""
    cases: tuple[Case, ...] = ()
    """Empty in a key of `assignments-2` or earlier, which needs no answer and has no net."""

    @property
    def shifts(self) -> int:
        return self.cases[-1].shift if self.cases else 1


ITEM_KEY = Format("arc-crm/item-key", 3, ItemKey, upgrades={1: dict, 2: dict})
