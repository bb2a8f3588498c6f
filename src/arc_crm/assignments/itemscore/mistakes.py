"""What an ItemScore verdict says of an agent: whether it never found a record, or read it and went wrong."""

from arc_crm.tasks.verdict import ItemVerdict, Verdict

MISTAKES = {
    "never_shown": "Never saw a deciding record",
    "shown_and_wrong": "Saw every deciding record, and got it wrong",
    "shown_and_missed": "Saw every deciding record, and didn't write",
    "stray": "Changed something that it wasn't asked about",
}


def mistake_of(item: ItemVerdict) -> str | None:
    """The kind of mistake behind an item, as a key of `MISTAKES`. None if the item is right."""
    if item.status == "right":
        return None
    if not all(record.shown for record in item.records):
        return "never_shown"
    if item.status == "missed":
        return "shown_and_missed"
    # A stray with deciding records is a candidate that should have been left alone.
    return "shown_and_wrong" if item.records else "stray"


def mistakes(verdict: Verdict) -> list[str]:
    """The kinds of mistake among a verdict's items, each once, in the order of the items."""
    kinds = [mistake_of(item) for item in verdict.items]
    return list(dict.fromkeys(kind for kind in kinds if kind))
