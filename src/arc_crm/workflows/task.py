"""The task that a workflow generates."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path

from arc_crm.evidence.render import RenderedFiles
from arc_crm.tasks.metric import Grader
from arc_crm.tasks.qualification import TaskReport
from arc_crm.tasks.task import Call, Task
from arc_crm.workflows.crm.domain import DOMAIN
from arc_crm.workflows.hubscore.key import resolve
from arc_crm.workflows.kit.planning.assembly import Draft
from arc_crm.workflows.qualification.grounding import leaks, ungrounded
from arc_crm.workflows.qualification.plays import try_grader
from arc_crm.workflows.qualification.reference import Reference
from arc_crm.workflows.qualification.shortcuts import trials
from arc_crm.world.blueprint import Blueprint


class WorkflowTask(Task):
    """A task made from a workflow's draft, which it gives an id, a blueprint and a grader."""

    def __init__(self, task_id: str, workflow: str, tier: str, twists: tuple[str, ...], draft: Draft) -> None:
        self.key = replace(draft.key, task_id=task_id)
        blueprint = Blueprint(DOMAIN, draft.scenario, RenderedFiles(draft.documents))
        super().__init__(task_id, workflow, tier, twists, blueprint, Grader(self.key))

    @cached_property
    def solution(self) -> tuple[Call, ...]:
        solution = self.key.solution
        return tuple(Call(step.tool, resolve(step.arguments, solution.planned_ids)) for step in solution.steps)

    def handouts(self) -> dict[str, bytes]:
        """Copies of the evidence files. Mail that arrives during the episode is left out."""
        return {
            f"evidence/{file['asset_id']}-{Path(file['file_name']).name}": self.blueprint.files[file["asset_id"]]
            for file in self.blueprint.scenario.seed.rows["files"]
        }

    @property
    def planned_failures(self) -> dict[int, str]:
        return {number: step.fails for number, step in enumerate(self.key.solution.steps, start=1) if step.fails}

    def check_fairness(self, report: TaskReport) -> None:
        reference = Reference(self, self.key)
        report.problems += [*ungrounded(reference), *leaks(reference)]
        report.trials += trials(reference)

    def try_grader(self, sibling: Task, report: TaskReport) -> None:
        try_grader(Reference(self, self.key), sibling, report)
