"""Whose fault it is when a user's own function or command fails."""

from arc_crm.agents.connection import Connection
from arc_crm.agents.transcript import Transcript
from arc_crm.canonical import printable
from arc_crm.errors import EpisodeError

OUTAGE_STATUS = 75
"""EX_TEMPFAIL: the exit status by which an agent says that its infrastructure failed, and not its work."""


def settle_failure(words: str, is_outage: bool, connection: Connection, transcript: Transcript) -> None:
    """Decides whether an episode whose agent failed is an error, or is graded as it stands.

    Raises EpisodeError if the episode isn't over, and the agent never got started or declared an outage. Otherwise the
    episode is graded: an agent that gives up by raising must not drop out of its own rate.
    """
    if not connection.done:
        if is_outage or not connection._has_called:
            raise EpisodeError(words)
        transcript.end = "crashed"
    transcript.detail = printable(words[:2000])
