"""The sealed part of an assignment: the items that it must leave right. Plain, versioned data."""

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
class ItemKey:
    """The right result of one assignment."""

    task_id: str
    scenario_sha256: str
    items: tuple[Item, ...]
    left_alone: tuple[Item, ...]
    """The candidates' rows that need no change. They are no items, and serve only to explain a stray."""


ITEM_KEY = Format("arc-crm/item-key", 1, ItemKey)
