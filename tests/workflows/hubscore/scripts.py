"""Episodes written as edits of a task's reference calls, which `arc-crm solution ID` prints. Calls count from 1."""

from dataclasses import replace
from functools import cached_property

import arc_crm
from arc_crm.tasks.metric import Grader
from arc_crm.world.blueprint import Blueprint
from arc_crm.world.seed import Edit, Fault
from tests.support import task

PASS = (100, 1, [])
NOTE_BACK = "read back the last note"


class Script:
    def __init__(self, task_id, *events):
        """The events come before the task's own."""
        self._task_id, self._events = task_id, events

    @cached_property
    def task(self):
        return _with_events(self._task_id, self._events) if self._events else task(self._task_id)

    def call(self, number, **changes):
        reference = self.task.solution[number - 1]
        return reference.tool, reference.arguments | changes

    def snapshot(self, *parts):
        """A part is a call, or the numbers of reference calls, as in "1-6 8"."""
        with arc_crm.Episode(self.task) as episode:
            note_id = None
            for call in (call for part in parts for call in self._calls(part)):
                tool, arguments = ("arccrm.notes.get", {"note_id": note_id}) if call == NOTE_BACK else call
                note_id = episode.call(tool, arguments).data.get("note_id", note_id)
            return episode.world.snapshot()

    def verdict(self, *parts):
        return self.task.grader.grade(self.snapshot(*parts))

    def __call__(self, *parts):
        return summary(self.verdict(*parts))

    def _calls(self, part):
        if part == NOTE_BACK or not isinstance(part, str):
            return [part]
        spans = [[int(number) for number in span.split("-")] for span in part.split()]
        return [self.call(number) for span in spans for number in range(span[0], span[-1] + 1)]


def summary(verdict):
    """The score, the dense reward, and each failed check's kind and steps."""
    assert (verdict.strict_pass, verdict.reward) == ((False, 0) if verdict.failures else (True, 1))
    assert all(check.name and check.message for check in verdict.failures)
    return verdict.score, verdict.dense_reward, [(check.kind, *check.steps) for check in verdict.failures]


def outage(tool):
    return Fault(f"arccrm.{tool}", "unavailable")


def _with_events(task_id, events):
    made = arc_crm.load_task(task_id)
    blueprint = made.blueprint
    seed = replace(blueprint.scenario.seed, events=(*events, *blueprint.scenario.seed.events))
    scenario = replace(blueprint.scenario, seed=seed)
    made.blueprint = Blueprint(blueprint.domain, scenario, blueprint.files)
    scripted = (*made.key.scripted, *(event.record_id for event in events if isinstance(event, Edit)))
    made.grader = Grader(replace(made.key, scenario_sha256=scenario.sha256, scripted=scripted))
    return made
