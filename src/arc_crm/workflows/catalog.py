"""Every workflow, and the way from a task's id to the task."""

import difflib
import hashlib
import hmac
import re
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import NamedTuple, Self

from arc_crm.canonical import excerpt
from arc_crm.errors import InputError
from arc_crm.stored import read_bytes
from arc_crm.workflows.kit.workflow import Workflow
from arc_crm.workflows.task import Task
from arc_crm.workflows.user_files import faults_blamed_on, load_workflows

TASKS_VERSION = "1"
"""Raised whenever a task's id comes to mean another task."""

_MODULES = (
    *("contact_onboarding", "stage_correction", "bounded_quote", "quote_replacement", "unsigned_contract"),
    *("document_link", "lead_intake", "contact_change", "renewal_clone", "duplicate_cleanup", "territory_handover"),
    "pipeline_review",
)
WORKFLOWS: dict[str, Workflow] = {
    name.replace("_", "-"): getattr(import_module(f"arc_crm.workflows.{name}"), name) for name in _MODULES
}
CORE = {f"arc-crm-00{number}": f"{name}-standard-{number}" for number, name in enumerate(list(WORKFLOWS)[:6], start=1)}

_GENERATED = re.compile(
    r"(?P<workflow>[a-z-]+)-(?P<tier>[a-z]+)-(?:0*(?P<seed>[0-9]{1,100})|p(?P<index>[0-9]{1,20})-(?P<tag>[0-9a-f]{6}))"
)


class Instance(NamedTuple):
    task_id: str
    workflow: Workflow
    tier: str
    seed: str

    @property
    def twists(self) -> tuple[str, ...]:
        return self.workflow.twists_of(self.tier, self.seed)


@dataclass(frozen=True)
class Catalog:
    """All that it takes to load a task. It is small and plain, so that it can be sent to a worker."""

    files: tuple[tuple[str, bytes], ...] = ()
    """The name and the source of each of the user's workflow files."""
    secret: str | None = field(default=None, repr=False)

    @classmethod
    def of(cls, paths: list[str | PathLike[str]], secret: str | None) -> Self:
        if secret is not None and not secret.strip():
            raise InputError("The secret is empty.")
        return cls(tuple((str(path), read_bytes(Path(path))) for path in paths), secret and secret.strip())

    @property
    def workflows(self) -> dict[str, Workflow]:
        found = dict(WORKFLOWS)
        for name, source in self.files:
            for each in load_workflows(name, source):
                if found.setdefault(each.name, each) is not each:
                    raise InputError(f"{name} defines the workflow {each.name}, and that name is taken.")
        return found

    def numbered(self, workflow: Workflow, tier: str, number: int) -> Instance:
        """With a secret, the id holds only the number, and the seed is derived from both."""
        if self.secret is None:
            return Instance(f"{workflow.name}-{tier}-{number}", workflow, tier, str(number))
        key, name = _stretched(self.secret), f"{workflow.name}-{tier}-p{number}"
        seed, tag = (hmac.new(key, text.encode(), "sha256").hexdigest() for text in (name, "tag"))
        return Instance(f"{name}-{tag[:6]}", workflow, tier, seed)

    def instance(self, task_id: str) -> Instance:
        name, workflows = task_id.strip().lower(), self.workflows
        found = _GENERATED.fullmatch(CORE.get(name, name))
        if not found or found["workflow"] not in workflows:
            close = difflib.get_close_matches(name, [*CORE, *(f"{each}-standard-0" for each in workflows)], 1)
            hint = f"Did you mean {close[0]}?" if close else "Run `arc-crm tasks` for a list."
            raise InputError(f"There is no task {excerpt(task_id)}. {hint}")
        workflow, tier = workflows[found["workflow"]], found["tier"]
        if tier not in workflow.tiers:
            raise InputError(
                f"{workflow.name} has no tier {excerpt(tier)}. Its tiers are: {', '.join(workflow.tiers)}."
            )
        if found["seed"]:
            return Instance(
                name if name in CORE else f"{workflow.name}-{tier}-{found['seed']}", workflow, tier, found["seed"]
            )
        private = self.numbered(workflow, tier, int(found["index"]))
        if private.task_id != name:
            raise InputError(f"{name} is a private task, and needs the secret that it was made with.")
        return private

    def load(self, task_id: str) -> Task:
        instance = self.instance(task_id)
        workflow = instance.workflow
        with faults_blamed_on(workflow.name not in WORKFLOWS and f"The workflow of {instance.task_id}"):
            draft = workflow.generate(instance.tier, instance.seed)
        return Task(instance.task_id, workflow.name, instance.tier, instance.twists, draft)


@lru_cache(maxsize=8)
def load_shared(catalog: Catalog, task_id: str) -> Task:
    """For a worker that is handed several attempts at one task."""
    return catalog.load(task_id)


@cache
def _stretched(secret: str) -> bytes:
    # An id's tag lets a guess at the secret be checked, so each guess is made slow.
    return hashlib.pbkdf2_hmac("sha256", secret.encode(errors="surrogateescape"), b"arc-crm private suite", 200_000)


def load_task(task_id: str, *, workflows: str | PathLike[str] | None = None, secret: str | None = None) -> Task:
    """Generates a task from its id: `arc-crm-003`, or `<workflow>-<tier>-<seed>`.

    `workflows` is a Python file with workflows of your own, and `secret` that of a private suite.
    """
    return Catalog.of([workflows] if workflows else [], secret).load(task_id)
