"""A task: a public brief, a seed and a sealed key."""

from dataclasses import dataclass, replace
from functools import cached_property

from arc_crm.canonical import Record
from arc_crm.crm.domain import CRM
from arc_crm.evidence.render import RenderedFiles
from arc_crm.grading.key import resolve
from arc_crm.workflows.kit.assembly import Draft
from arc_crm.world.blueprint import Blueprint


@dataclass(frozen=True)
class Call:
    tool: str
    arguments: Record


class Task:
    """Made by `load_task`. Episodes of one task share it, from any thread."""

    def __init__(self, task_id: str, workflow: str, tier: str, twists: tuple[str, ...], draft: Draft) -> None:
        self.id = task_id
        self.workflow = workflow
        self.tier = tier
        self.twists = twists
        """Like the solution, these are not for the agent to see."""
        self.title = draft.scenario.brief.title
        self.brief = draft.scenario.brief.text
        self._key = replace(draft.key, task_id=task_id)
        self._blueprint = Blueprint(CRM, draft.scenario, RenderedFiles(draft.documents))

    def __repr__(self) -> str:
        return f"<Task {self.id}>"

    @cached_property
    def solution(self) -> tuple[Call, ...]:
        """The reference calls. They are part of the key, so never show them to the agent under test."""
        solution = self._key.solution
        return tuple(Call(step.tool, resolve(step.arguments, solution.planned_ids)) for step in solution.steps)
