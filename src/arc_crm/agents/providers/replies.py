"""What comes back from a request, in one form for every API. The clients report it, and `faults` judges it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from arc_crm.core.canonical import Record

if TYPE_CHECKING:
    from arc_crm.agents.providers.wire import Wire


@dataclass(frozen=True)
class Reply:
    """A turn that the server delivered."""

    message: Record
    """An assistant message in the OpenAI chat format."""
    finish: str
    """Why the server says that the turn ended, in its own words."""
    served_model: str


class RequestFailed(Exception):
    """A request that gave no turn. `status` is None if no HTTP status tells why."""

    def __init__(self, words: str, status: int | None = None, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(f"HTTP {status}: {words}" if status else words)
        self.words = words
        self.status = status
        self.headers = {name.lower(): value for name, value in (headers or {}).items()}


class Client(Protocol):
    """One conversation's way to its model. It never retries a failure: that is for the caller to decide."""

    wire: "Wire"

    def send(self, messages: list[Record], tools: list[Record]) -> Reply:
        """Asks for the next turn, given the whole conversation in the OpenAI chat format. Raises RequestFailed."""

    def do_without(self, failure: RequestFailed) -> bool:
        """Drops an optional setting of ours that a refusal names. Gives whether there was one to drop."""

    def close(self) -> None: ...
