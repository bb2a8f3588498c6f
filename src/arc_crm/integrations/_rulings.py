"""What a harness's own client got from the model's server, judged and played as `arc-crm run` does it."""

from arc_crm.agents.chat import Chat
from arc_crm.agents.providers.faults import Reply, RequestFailed, Ruling, broke_off, judge_failure, judge_reply
from arc_crm.core.canonical import Record, excerpt
from arc_crm.core.errors import EpisodeError, InputError
from arc_crm.core.redaction import redact

THE_MODELS = ("malformed", "context", "output_limit", "filtered")
"""The rulings that blame the model, and so are graded."""


def play_reply(chat: Chat, message: Record, finish: str) -> None:
    """Plays an assistant message in the OpenAI chat format. `finish` is why the server says that it ended."""
    reply = Reply(message, finish, served_model="")
    if broke_off(reply):
        raise EpisodeError(f"The model's reply broke off: {excerpt(finish)}")
    offered = {tool["function"]["name"] for tool in chat.tools}
    ruling, words = judge_reply(reply, offered, is_opening=chat.turns == 0)
    _play(chat, ruling, message, f"Turn on its tool-call parser. The first reply had {words}")


def is_temporary(failure: RequestFailed) -> bool:
    """Whether a request is worth retrying. If the model was to blame, a retry would resample its turn for free."""
    return judge_failure(failure, is_opening=False) in ("retry", "crowded")


def play_refusal(chat: Chat, failure: RequestFailed) -> None:
    """Plays a refused request as a turn if the model is to blame, as for a context that it filled."""
    _play(chat, judge_failure(failure, is_opening=chat.turns == 0), None, str(failure))


def _play(chat: Chat, ruling: Ruling | None, message: Record | None, words: str) -> None:
    """Raises unless the turn is the model's, so that the harness records an error and no score."""
    if ruling == "settings":
        raise InputError(f"No episode can be played on the model's server as it is set up. {redact(words)}")
    if ruling and ruling not in THE_MODELS:
        raise EpisodeError(f"The model's server failed: {redact(words)}")
    chat.step_as_ruled(message, ruling)
