"""The tool-calling loop."""

import time
from dataclasses import dataclass

from arc_crm.agents.chat import MAX_TURNS, Conversation
from arc_crm.agents.endpoint import ContextOverflow, Endpoint
from arc_crm.agents.toolkits import Toolkit
from arc_crm.agents.transcript import Transcript
from arc_crm.agents.usage import Usage


@dataclass(frozen=True)
class Limits:
    turns: int = MAX_TURNS
    tokens: int = 5_000_000
    """Input and output, summed over the turns."""
    seconds: float = 1200


def converse(endpoint: Endpoint, toolkit: Toolkit, limits: Limits, transcript: Transcript) -> None:
    """The limits are checked between turns, so a slow endpoint can't be mistaken for a slow model in mid-request."""
    chat, seconds = Conversation(toolkit, limits.turns), 0.0
    transcript.messages, transcript.tools, transcript.endpoint = chat.messages, chat.tools, endpoint.address
    with endpoint.client() as client:
        while not chat.done:
            try:
                completion = endpoint.complete(client, chat.messages, chat.tools)
            except ContextOverflow:
                chat.end = "context"
                break
            transcript.usage.append(Usage(completion.input_tokens, 0, completion.output_tokens))
            if completion.model not in ("", *transcript.served_models):
                transcript.served_models.append(completion.model)
            started = time.monotonic()
            chat.step(completion.message)
            seconds += completion.seconds + time.monotonic() - started
            if not chat.done and sum(u.input_tokens + u.output_tokens for u in transcript.usage) >= limits.tokens:
                chat.end = "tokens"
            elif not chat.done and seconds >= limits.seconds:
                chat.end = "time"
    transcript.end = chat.end
