"""What qualification found, for a set of tasks."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from arc_crm.qualification.chance import Tally, tally
from arc_crm.core.stored import Format
from arc_crm.tasks.qualification import Case, TaskReport

MOST_DENSE_REWARD = 0.1
"""The highest dense reward that a shortcut may average over a set."""


@dataclass(frozen=True)
class Floor:
    """What one shortcut earns on average over a set: the floor to read a real agent's results against."""

    score: float
    dense_reward: float


@dataclass(frozen=True)
class Report:
    """The findings on a set of tasks. It qualifies if it has a task, and no problems."""

    qualified: bool
    negative_controls: int
    """How many controls were played. Those of one task that leave the same trace count once."""
    false_accepts: int
    valid_variations: int
    false_rejects: int
    tamperings: int
    shortcuts: dict[str, Floor]
    rules_of_thumb: dict[str, Tally]
    problems: list[str]
    tasks: list[TaskReport]


REPORT = Format("arc-crm/qualification-report", 1, Report)


def summarize(found: Iterable[TaskReport], order: Sequence[str]) -> Report:
    """Judges a set as a whole from its tasks' reports, which it lists in the `order` of these ids."""
    by_id = {task.task_id: task for task in found}
    tasks = [by_id[task_id] for task_id in order]
    problems = [f"{task.task_id}: {problem}" for task in tasks for problem in task.problems]
    played: dict[str, list[Case]] = {}
    for task in tasks:
        for case in task.shortcuts:
            played.setdefault(case.name, []).append(case)
    floors = {
        name: Floor(_mean([case.score for case in cases]), _mean([case.dense_reward for case in cases]))
        for name, cases in played.items()
    }
    problems += [
        f'The shortcut "{name}" averages a dense reward of {floor.dense_reward}, above {MOST_DENSE_REWARD}.'
        for name, floor in floors.items()
        if floor.dense_reward > MOST_DENSE_REWARD
    ]
    rules = tally(trial for task in tasks for trial in task.trials)
    problems += [
        f'The rule "{name}" makes {each.right} of {each.decisions} choices, where chance makes {each.by_chance}.'
        for name, each in rules.items()
        if each.beats_chance
    ]
    return Report(
        qualified=bool(tasks) and not problems,
        negative_controls=sum(len({case.trace_sha256 for case in task.controls}) for task in tasks),
        false_accepts=sum(case.outcome == "false_accept" for task in tasks for case in task.controls),
        valid_variations=sum(len(task.variations) for task in tasks),
        false_rejects=sum(case.outcome == "false_reject" for task in tasks for case in task.variations),
        tamperings=sum(task.tamperings for task in tasks),
        shortcuts=floors,
        rules_of_thumb=rules,
        problems=problems,
        tasks=tasks,
    )


def _mean(values: list[float]) -> float:
    return round(math.fsum(values) / len(values), 4)
