"""What a freeze says about itself."""

from dataclasses import dataclass

from arc_crm.core.canonical import Record, canonical
from arc_crm.core.stored import Format
from arc_crm.tasks.qualification import Report
from arc_crm.world.snapshot import Snapshot

RELEASE_FILE = "release.json"
QUALIFICATION_FILE = "qualification.json"
TASKS_FOLDER = "harbor/tasks"


@dataclass(frozen=True)
class FrozenTask:
    """One task of a freeze: what it is, where its files are, and the hashes of its reference run."""

    task_id: str
    workflow: str
    tier: str
    twists: tuple[str, ...]
    digest: str
    """Harbor's content hash of the package."""
    key: str
    """The path of its `key.json` within the freeze."""
    scenario: str
    """The path of its `scenario.json` within the freeze."""
    state_sha256: str
    trace_sha256: str


@dataclass(frozen=True)
class Release:
    """The content of `release.json`: what a freeze was built from and with, and what it holds."""

    version: str
    source_commit: str | None
    tasks_version: str
    grader_version: str
    base_image: str
    agent_network: str
    tasks: tuple[FrozenTask, ...]
    files: dict[str, str]
    """The SHA-256 of every other file."""


@dataclass(frozen=True)
class Qualification:
    """The content of `qualification.json`: the report on the frozen tasks, and their reference runs."""

    report: Report
    references: dict[str, Record]
    """For each task, the snapshot file of its reference run."""

    def reference(self, task_id: str) -> Snapshot:
        return Snapshot.loads(canonical(self.references[task_id]), QUALIFICATION_FILE)


RELEASE = Format("arc-crm/release", 1, Release)
QUALIFICATION = Format("arc-crm/qualification", 2, Qualification, upgrades={1: dict})
