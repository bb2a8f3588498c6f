"""What a user's own function and own command share: what they don't inherit, and whose fault a failure is."""

from arc_crm.agents.connection import Connection
from arc_crm.agents.transcript import Transcript
from arc_crm.core.canonical import printable
from arc_crm.core.errors import EpisodeError
from arc_crm.core.redaction import redact

OUR_SECRETS = ("ARC_SECRET", "ARC_TOKEN")
"""The variables that lead to the tasks' keys and verdicts, and that no agent inherits."""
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
    transcript.detail = printable(redact(words)[:2000])
