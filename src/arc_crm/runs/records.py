"""What a run keeps: its settings, and a result for each episode."""

from dataclasses import dataclass
from typing import Literal

from arc_crm.canonical import Record
from arc_crm.grading.verdict import Verdict
from arc_crm.stored import Format


@dataclass(frozen=True)
class Settings:
    """All that bears on a result. A folder is resumed only under equal settings."""

    agent: str
    surface: str
    attempts: int
    tasks: tuple[str, ...]
    grader_version: str


@dataclass(frozen=True)
class EpisodeResult:
    task_id: str
    workflow: str
    tier: str
    attempt: int
    calls: int
    verdict: Verdict | None = None
    error: str | None = None

    @property
    def status(self) -> Literal["graded", "error"]:
        return "graded" if self.verdict else "error"

    def to_dict(self) -> Record:
        plain: Record = RESULT.plain(self)
        verdict = plain.pop("verdict") or {}
        return {**plain, "status": self.status, **verdict}


SETTINGS = Format("arc-crm/run", 1, Settings)
RESULT = Format("arc-crm/result", 1, EpisodeResult)
