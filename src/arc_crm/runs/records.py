"""What a run keeps: its settings, and a result for each episode."""

from dataclasses import dataclass, field
from typing import Literal

from arc_crm.agents.limits import Limits
from arc_crm.core.canonical import Record
from arc_crm.core.redaction import redact, redact_setting
from arc_crm.core.stored import Format
from arc_crm.tasks.verdict import Verdict, with_what_reads_were_due_before


@dataclass(frozen=True)
class Settings:
    """A run's settings: all that bears on a result.

    A folder is resumed only under equal settings, save that `attempts` and `grader_version` may rise, and `label` may
    change.
    """

    agent: str
    surface: str
    attempts: int
    tasks: tuple[str, ...]
    tasks_version: str
    grader_version: str
    limits: Limits
    isolated: bool
    """Whether the agent could reach nothing but its tools."""
    model: str | None = None
    model_args: Record = field(default_factory=dict)
    prompt_sha256: str | None = None
    workflow_files_sha256: tuple[str, ...] = ()
    api: str | None = None
    """The protocol in which a model is asked."""
    agent_files_sha256: tuple[tuple[str, str], ...] | None = ()
    """The name and hash of each file of a user's own agent. None where an earlier release didn't record them."""
    label: str | None = None
    run_id: str | None = None
    """Drawn when the run is begun, and in each of its results. None if an earlier release began it."""
    memory: str | None = None
    """What a model keeps between shifts. None for any other agent, and in a run without weeks."""

    @property
    def name(self) -> str:
        """The agent's name in a table."""
        unusual = [] if self.surface in ("python", "any") else [self.surface]
        unusual += [] if self.memory in (None, "notebook") else [f"memory: {self.memory}"]
        return self.label or (self.model or self.agent) + (f" ({', '.join(unusual)})" if unusual else "")


@dataclass(frozen=True)
class EpisodeResult:
    """How one attempt at one task went: its verdict or its error, and what it used."""

    task_id: str
    scenario_sha256: str
    workflow: str
    tier: str
    twists: tuple[str, ...]
    attempt: int
    calls: int
    end: str | None = None
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    reasoning_tokens: int = 0
    cost: float | None = None
    discarded_cost: float = 0.0
    """The cost of earlier plays of this attempt, and of replies that failed."""
    seconds: float | None = None
    """The agent's time. None in a result of version 1, which wasn't timed."""
    served_models: tuple[str, ...] = ()
    cluster: str = ""
    """Its workflow or, for an assignment, its company."""
    par: int | None = None
    """An assignment's par, in reads. None for a workflow."""
    verdict: Verdict | None = None
    error: str | None = None
    detail: str | None = None
    """Why a graded episode ended as it did, in the server's or the agent's own words."""
    key_sha256: str | None = None
    """For a task of a user's own file, whose key can change while its scenario doesn't."""
    run_id: str | None = None
    play_id: str | None = None
    """The name of this play of the attempt, as the agent and the run's record of spending have it."""
    apprentice_by_shift: tuple[float, ...] = ()
    """For a week, the apprentice's net in each shift."""

    @property
    def status(self) -> Literal["graded", "error"]:
        return "graded" if self.verdict else "error"

    @property
    def outcome(self) -> Literal["pass", "fail", "error"]:
        if self.verdict is None:
            return "error"
        return "pass" if self.verdict.strict_pass else "fail"

    def to_dict(self) -> Record:
        """The result as plain data, with its status and its verdict's fields at the top level."""
        plain: Record = RESULT.plain(self)
        del plain["run_id"], plain["play_id"]
        verdict = plain.pop("verdict") or {}
        if self.verdict:
            verdict |= self.verdict.to_dict()
        return {**plain, "status": self.status, **verdict}


def _name_the_api(body: Record) -> Record:
    """Upgrades the settings of version 1, which had only Chat Completions."""
    return body | {"api": "chat" if body["model"] is not None else None}


def _hide_keys(body: Record) -> Record:
    """Upgrades the settings of version 2, which had the command and the model's arguments as they were typed."""
    return body | {"agent_files_sha256": None} | {name: redact_setting(body[name]) for name in ("agent", "model_args")}


def _result_from_version_2(body: Record) -> Record:
    """Upgrades a result that has an agent's words as they came, an older verdict and, from version 1, no cluster."""
    return body | {
        "error": redact(body.get("error")),
        "detail": redact(body.get("detail")),
        "verdict": body["verdict"] and with_what_reads_were_due_before(body["verdict"]),
        "cluster": body.get("cluster") or body["workflow"],
    }


SETTINGS = Format("arc-crm/run", 4, Settings, upgrades={1: _name_the_api, 2: _hide_keys, 3: dict})
# Each field that a later version adds has a default that stands for "not measured".
RESULT = Format("arc-crm/result", 5, EpisodeResult, upgrades={1: dict, 2: _result_from_version_2, 3: dict, 4: dict})
