"""A request that a harness's own client failed to make, judged as `arc-crm run` judges it."""

from arc_crm.agents.chat import Chat
from arc_crm.agents.providers.faults import judge_failure
from arc_crm.agents.providers.replies import RequestFailed
from arc_crm.errors import EpisodeError, InputError


def play_refusal(chat: Chat, words: str, status: int | None) -> None:
    """Plays a refused request as a turn if the model is to blame, as for a context that it filled.

    Raises otherwise, so that the harness records an error and no score.
    """
    match ruling := judge_failure(RequestFailed(words, status), is_opening=chat.turns == 0):
        case "malformed":
            chat._step_unreadable(None)
        case "context" | "output_limit" | "filtered":
            chat._cut_short(ruling, None)
        case "settings":
            raise InputError(f"The model's server refuses this request, and would refuse every other: {words}")
        case _:
            raise EpisodeError(f"The model's server failed: {words}")
