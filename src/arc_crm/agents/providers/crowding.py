"""Taking turns at a server whose one cache can't hold all of our conversations at once, as llama.cpp's may not."""

import threading
import warnings
from contextlib import AbstractContextManager, nullcontext

from arc_crm.agents.providers.endpoint import Endpoint

_QUEUES: dict[tuple[str, str], threading.Lock] = {}
"""A lock for each address and model that this process has found crowded."""


def note_crowded(endpoint: Endpoint) -> None:
    """From now on, this process sends the server one request at a time.

    Retries alone wouldn't do: the server fails every request in its cache, and they would all come back together.
    """
    _QUEUES.setdefault((endpoint.url, endpoint.model), threading.Lock())
    warnings.warn(
        f"The cache of {endpoint.address} can't hold these episodes at once, so they now take turns. "
        "A larger one (-c, for llama.cpp) would be faster.",
        stacklevel=1,
    )


def turn_at(endpoint: Endpoint) -> AbstractContextManager[object]:
    """What to hold during a request."""
    return _QUEUES.get((endpoint.url, endpoint.model)) or nullcontext()
