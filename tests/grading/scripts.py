"""Episodes written as edits of a task's reference calls, which `arc-crm solution ID` prints. Calls count from 1."""

from dataclasses import replace
from functools import cache

import arc_crm
from arc_crm.grading.grader import Grader
from arc_crm.world.blueprint import Blueprint
from arc_crm.world.seed import Fault
from tests.support import task

PASS = (100, 1, [])
NOTE_BACK = "read back the last note"


class Script:
    def __init__(self, task_id, unavailable=None):
        """With `unavailable`, the first call of that tool that would succeed gets that answer."""
        self._made = task_id, unavailable

    @property
    def task(self):
        return _loaded(*self._made)

    def call(self, number, **changes):
        reference = self.task.solution[number - 1]
        return reference.tool, reference.arguments | changes

    def verdict(self, *parts):
        """A part is a call, or the numbers of reference calls, as in "1-6 8"."""
        with arc_crm.Episode(self.task) as episode:
            note_id = None
            for call in (call for part in parts for call in self._calls(part)):
                tool, arguments = ("arccrm.notes.get", {"note_id": note_id}) if call == NOTE_BACK else call
                note_id = episode.call(tool, arguments).data.get("note_id", note_id)
            return episode.grade()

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
    assert all(check.message for check in verdict.failures)
    return verdict.score, verdict.dense_reward, [(check.kind, *check.steps) for check in verdict.failures]


@cache
def _loaded(task_id, unavailable):
    if unavailable is None:
        return task(task_id)
    made = arc_crm.load_task(task_id)
    blueprint = made.blueprint
    seed = replace(blueprint.scenario.seed, events=(Fault(unavailable, "unavailable"), *blueprint.scenario.seed.events))
    scenario = replace(blueprint.scenario, seed=seed)
    made.blueprint = Blueprint(blueprint.domain, scenario, blueprint.files)
    made.grader = Grader(replace(made.key, scenario_sha256=scenario.sha256))
    return made
