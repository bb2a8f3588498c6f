"""Recording that a call failed through no fault of the agent's, so that the episode is an error and never a score."""

import logging
from contextlib import suppress

from arc_crm.core.canonical import canonical
from arc_crm.world.journal import Journal
from arc_crm.world.machine import machine_fault
from arc_crm.world.snapshot import INTERNAL, Entry
from arc_crm.world.store import Store

logger = logging.getLogger("arc_crm")


def spoil(store: Store, error: Exception, tool: str, surface: str) -> None:
    """Logs why a call was lost, and records that in the trace or, if the trace can't be saved, beside it."""
    if cause := machine_fault(error):
        logger.error("A call of %s was lost: %s.", tool or "an unknown tool", cause)
    else:
        logger.error("A call of %s failed inside arc-crm", tool or "an unknown tool", exc_info=error)
        cause = f"a bug in arc-crm, {type(error).__name__}: {error}"
    try:
        store.begin("read")
        if not store.journal.is_answered:
            store.journal.trace.append(_entry(store.journal, cause, tool, surface))
        store.commit()
    except Exception:
        # What kept the call from being saved may well keep its record from being saved too.
        with suppress(Exception):
            store.rollback()
        store.keep_unsaved_fault(cause)


def whole_journal(store: Store) -> Journal:
    """The store's journal or, if it couldn't take the record of a fault, a copy that ends in that record."""
    cause = store.unsaved_fault()
    if cause is None:
        return store.journal
    journal = store.journal.copy()
    journal.trace.append(_entry(journal, cause))
    return journal


def _entry(journal: Journal, cause: str, tool: str = "", surface: str = "") -> Entry:
    """The trace entry of a lost call."""
    result = canonical({"error": {"code": INTERNAL, "message": cause}})
    return Entry(len(journal.trace) + 1, surface, tool, "unknown", INTERNAL, "null", result, [])
