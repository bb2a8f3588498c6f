"""Every workflow and suite, and the way from a task's id to the task."""

import difflib
import re

from arc_crm.canonical import excerpt
from arc_crm.errors import InputError
from arc_crm.workflows.bounded_quote import bounded_quote
from arc_crm.workflows.contact_onboarding import contact_onboarding
from arc_crm.workflows.document_link import document_link
from arc_crm.workflows.kit.workflow import Workflow
from arc_crm.workflows.quote_replacement import quote_replacement
from arc_crm.workflows.stage_correction import stage_correction
from arc_crm.workflows.task import Task
from arc_crm.workflows.unsigned_contract import unsigned_contract

WORKFLOWS = {
    each.name: each
    for each in (
        contact_onboarding,
        stage_correction,
        bounded_quote,
        quote_replacement,
        unsigned_contract,
        document_link,
    )
}

CORE = {
    "arc-crm-001": "contact-onboarding-standard-1",
    "arc-crm-002": "stage-correction-standard-2",
    "arc-crm-003": "bounded-quote-standard-3",
    "arc-crm-004": "quote-replacement-standard-4",
    "arc-crm-005": "unsigned-contract-standard-5",
    "arc-crm-006": "document-link-standard-6",
}

_GENERATED = re.compile(r"(?P<workflow>[a-z-]+)-(?P<tier>[a-z]+)-0*(?P<seed>[0-9]{1,100})")


def list_tasks(suite: str = "core") -> list[str]:
    """The ids of a suite's tasks."""
    if suite.strip().lower() != "core":
        raise InputError(f"There is no suite {excerpt(suite)}. The suites are: core.")
    return list(CORE)


def load_task(task_id: str) -> Task:
    """Generates a task from its id: `arc-crm-003`, or `<workflow>-<tier>-<seed>`."""
    name, workflow, tier, seed = _parse(task_id)
    return Task(name, workflow.name, tier, workflow.generate(tier, seed))


def normal_id(task_id: str) -> str:
    return _parse(task_id)[0]


def _parse(task_id: str) -> tuple[str, Workflow, str, str]:
    name = task_id.strip().lower()
    found = _GENERATED.fullmatch(CORE.get(name, name))
    if not found or found["workflow"] not in WORKFLOWS:
        close = difflib.get_close_matches(name, [*CORE, *(f"{each}-standard-0" for each in WORKFLOWS)], 1)
        hint = f"Did you mean {close[0]}?" if close else "Run `arc-crm tasks` for a list."
        raise InputError(f"There is no task {excerpt(task_id)}. {hint}")
    workflow, tier, seed = WORKFLOWS[found["workflow"]], found["tier"], found["seed"]
    if tier not in workflow.tiers:
        raise InputError(f"{workflow.name} has no tier {excerpt(tier)}. Its tiers are: {', '.join(workflow.tiers)}.")
    return name if name in CORE else f"{workflow.name}-{tier}-{seed}", workflow, tier, seed
