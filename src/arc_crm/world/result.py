"""What a call gives back."""

from dataclasses import dataclass
from typing import Self

from arc_crm.core.canonical import Record
from arc_crm.core.errors import ToolError


class Failure(dict[str, str]):
    """Why a call failed.

    `{"code", "message"}`, which also reads as `.code` and `.message`. `.field` is the argument at fault, and
    `.is_spent` says that the episode has used up a limit.
    """

    def __init__(self, code: str, message: str, field: str | None = None, *, is_spent: bool = False) -> None:
        super().__init__(code=code, message=message)
        self.code = code
        self.message = message
        self.field = field
        self.is_spent = is_spent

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
        return cls({"error": dict(failure)}, failure)
