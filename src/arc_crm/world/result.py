"""What a call gives back."""

from dataclasses import dataclass
from typing import Self

from arc_crm.core.canonical import Record
from arc_crm.core.errors import ToolError


@dataclass(frozen=True)
class Failure:
    """Why a call failed."""

    code: str
    message: str
    field: str | None = None
    """The argument at fault."""
    is_spent: bool = False
    """Whether the episode has used up a limit."""

    @property
    def body(self) -> Record:
        """What the agent is sent."""
        return {"error": {"code": self.code, "message": self.message}}

    @classmethod
    def of(cls, error: ToolError) -> Self:
        return cls(error.code, error.message, error.field, is_spent=error.is_spent)


@dataclass(frozen=True)
class Result:
    """The outcome of one call: its data and, if it failed, its error."""

    data: Record
    """What goes back to the agent: the tool's result, or `{"error": {"code", "message"}}`."""
    error: Failure | None = None

    @property
    def ok(self) -> bool:
        return self.error is None

    @property
    def reads_left(self) -> int | None:
        """The reads that are left of an assignment's budget after this call. None for a workflow's task."""
        return self.data.get("reads_left")

    @classmethod
    def failed(cls, error: ToolError) -> Self:
        failure = Failure.of(error)
        return cls(failure.body, failure)
