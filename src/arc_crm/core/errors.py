"""Every exception that arc-crm raises on purpose. Anything else is a bug."""

from typing import Literal

Code = Literal["invalid", "not_found", "refused", "unavailable", "outcome_unknown", "closed", "limit"]


class ArcCrmError(Exception):
    """The root of the tree. Its message is one line that names the cause."""


class InputError(ArcCrmError):
    """A task name, file, folder or option that can't be used. Nothing was changed."""


class NewerFormatError(InputError):
    """A file that a later release wrote."""


class EvidenceError(InputError):
    """A document that its file format can't carry completely."""


class WorkflowError(InputError):
    """A workflow that describes an impossible task."""


class EpisodeError(ArcCrmError):
    """A fault of ours spoiled the episode, so it has no verdict."""


class GateError(ArcCrmError):
    """A check found that something is not what it must be."""

    def __init__(self, message: str, problems: list[str]) -> None:
        super().__init__(message)
        self.problems = problems


class ToolError(ArcCrmError):
    """The one exception that goes back to the agent, as a failed call."""

    def __init__(self, code: Code, message: str, field: str | None = None, *, is_spent: bool = False) -> None:
        super().__init__(message)
        self.code: Code = code
        self.message = message
        self.field = field
        self.is_spent = is_spent
        """Whether the episode has used up a limit. Any other `limit` is on the size of one request."""
