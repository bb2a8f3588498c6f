"""The tool-calling loop."""

import math
import time
from contextlib import closing

from arc_crm.agents.chat import Conversation
from arc_crm.agents.limits import Limits
from arc_crm.agents.meter import Meter
from arc_crm.agents.providers.asking import Asker
from arc_crm.agents.providers.endpoint import Endpoint
from arc_crm.agents.providers.prices import Price
from arc_crm.agents.toolkits import Toolkit
from arc_crm.core.canonical import excerpt
from arc_crm.core.errors import InputError
from arc_crm.core.redaction import redact_setting, remember


def converse(
    endpoint: Endpoint,
    toolkit: Toolkit,
    limits: Limits,
    meter: Meter,
    price: Price | None = None,
    patience: float = math.inf,
    prompt: str | None = None,
    served_as: str | None = None,
    memory: str = "notebook",
) -> None:
    """Lets a model play one episode, and fills in the meter's transcript.

    The limits are checked between turns, so a slow endpoint can't be mistaken for a slow model in mid-request.
    With `served_as`, it raises InputError if the server gives the model any other name.
    """
    remember([endpoint.key])
    redact_setting([endpoint.url, endpoint.arguments])
    chat, transcript = Conversation(toolkit, limits.turns, prompt, memory), meter.transcript
    transcript.messages, transcript.tools, transcript.endpoint = chat.messages, chat.tools, endpoint.address
    transcript.seconds = 0.0
    with closing(Asker(endpoint, price, meter, patience)) as asker:
        while not chat.done:
            turn = asker.ask(chat.messages, chat.tools)
            if served_as and (others := [name for name in transcript.served_models if name != served_as]):
                raise InputError(
                    f"The server now answers as {excerpt(others[0], 200)}, and the run's earlier episodes were played "
                    f"by {excerpt(served_as, 200)}. Serve that model again, or choose another folder."
                )
            started = time.monotonic()
            chat.step_as_ruled(turn.message, turn.ruling)
            if chat.earlier_shifts:
                transcript.messages = chat.all_messages
            transcript.seconds += turn.seconds + time.monotonic() - started
            if chat.done and turn.ruling:
                # The asker notes every ruling as an incident, so the last one is this turn's.
                transcript.detail = transcript.incidents[-1].words
            elif not chat.done and meter.used.tokens >= limits.tokens:
                chat.end = "tokens"
            elif not chat.done and transcript.seconds >= limits.seconds:
                chat.end = "time"
    transcript.end = chat.end
