"""The places where a statement can be recorded, and the tools that show each."""

from typing import NamedTuple

from arc_crm.assignments.systems.tables import CHANNELS


class Place(NamedTuple):
    """A kind of record, and how it is found and opened."""

    table: str
    tools: str
    """What the names of its `search` and its `get` begin with."""
    filters: dict[str, str]
    """Those that narrow the search to this place."""


PLACES = {
    "mail": Place("threads", "mail.threads", {}),
    "call": Place("calls", "phone.calls", {}),
    **{f"{queue} ticket": Place("tickets", "support.tickets", {"queue": queue}) for queue in ("billing", "support")},
    **{f"#{channel}": Place("posts", "chat.posts", {"channel": channel}) for channel in CHANNELS},
    **{paper: Place("papers", "legal.papers", {}) for paper in ("order form", "amendment", "group agreement")},
}
