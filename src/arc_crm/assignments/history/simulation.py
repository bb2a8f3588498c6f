"""Drawing a whole history from a seed."""

from arc_crm.assignments.history import (
    attendees,
    billing,
    clients,
    concessions,
    contracts,
    firm,
    inbox,
    letters,
    losses,
    outage,
    wins,
)
from arc_crm.assignments.history.history import History, Size

_PARTS = (firm, clients, contracts, letters, concessions, billing, outage, wins, losses, attendees, inbox)
"""The parts of the business, in the order of drawing. Each may build on those before it, and has dice of its own."""


def simulate(seed: str, size: Size) -> History:
    """Draws a company's whole history. Every client gets its facts at the same rates, whatever task is later set."""
    history = History(seed, size)
    for part in _PARTS:
        part.draw(history)
    return history
