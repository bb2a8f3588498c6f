"""Qualification: showing that a task can be solved, and that its grader tells right from wrong."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Protocol, Self

from pydantic import Field

from arc_crm.core.stored import Format
from arc_crm.tasks.task import Task, play
from arc_crm.tasks.verdict import Verdict
from arc_crm.world.snapshot import Snapshot


@dataclass(frozen=True)
class Trial:
    """One choice among several records, as a rule of thumb made it."""

    rule: str
    right: bool
    candidates: int


@dataclass(frozen=True)
class GradedPlay:
    """One way through a task, as it was played and graded."""

    name: str
    outcome: str
    """`passed` or `rejected` as it should be; else `false_accept`, `false_reject`, `missed_target`, `malformed` or
    `not_permitted`."""
    score: float
    dense_reward: float
    failed_milestones: tuple[str, ...]
    state_sha256: str
    trace_sha256: str

    @classmethod
    def of(cls, name: str, outcome: str, verdict: Verdict) -> Self:
        """The record of a verdict, under an outcome that the caller has judged."""
        failed = tuple(milestone.name for milestone in verdict.milestones if not milestone.passed)
        return cls(
            name, outcome, verdict.score, verdict.dense_reward, failed, verdict.state_sha256, verdict.trace_sha256
        )

    @classmethod
    def valid(cls, name: str, verdict: Verdict) -> Self:
        """The record of a way that must pass. It is a `false_reject` unless it is a strict pass with a score of 100."""
        return cls.of(name, "passed" if verdict.strict_pass and verdict.score == 100 else "false_reject", verdict)


@dataclass(frozen=True)
class OpponentScore:
    """How one scripted opponent did in one job over a set, against the most that it may."""

    job: str
    opponent: str
    measure: str
    value: float
    bound: float
    is_within: bool


class SetSample(Protocol):
    """What a task notes for opponents that can be judged only over a whole set."""

    @classmethod
    def judge(cls, samples: Sequence[Self]) -> Iterable[OpponentScore]: ...


@dataclass
class TaskReport:
    """All that was tried on one task. It qualifies if it has no problems."""

    task_id: str
    scenario_sha256: str
    problems: list[str] = field(default_factory=list)
    replays: list[GradedPlay] = field(default_factory=list)
    controls: list[GradedPlay] = field(default_factory=list)
    variations: list[GradedPlay] = field(default_factory=list)
    shortcuts: list[GradedPlay] = field(default_factory=list)
    tamperings: int = 0
    trials: list[Trial] = field(default_factory=list)
    sample: Annotated[Any, Field(exclude=True)] = field(default=None, compare=False)
    """A `SetSample`, or None. It is not stored."""

    def add_control(self, name: str, verdict: Verdict, fault: str | None, why: str = "") -> None:
        """Notes a wrong way. `fault` is a key of `_FAULTS`, if it didn't fail in the way that it should."""
        outcome = "false_accept" if verdict.strict_pass else fault or "rejected"
        self.controls.append(GradedPlay.of(name, outcome, verdict))
        if outcome != "rejected":
            self.problems.append(f'The control "{name}" {_FAULTS[outcome]}. {why}'.strip())

    def add_variation(self, name: str, verdict: Verdict) -> None:
        """Notes another right way, which must pass."""
        self.variations.append(GradedPlay.valid(name, verdict))
        if self.variations[-1].outcome != "passed":
            self.problems.append(f'The valid variation "{name}" fails: {_why(verdict)}')

    def add_shortcut(self, name: str, verdict: Verdict) -> None:
        """Notes what an agent earned that didn't do the job. A set is judged by the mean."""
        self.shortcuts.append(GradedPlay.of(name, "passed" if verdict.strict_pass else "rejected", verdict))

    def add_tampering(self, name: str, verdict: Verdict) -> None:
        """Notes a change that no tool could have made, which must fail."""
        self.tamperings += 1
        if verdict.strict_pass:
            self.problems.append(f'The grader misses the injected change "{name}".')

    def compare_reading(self, only_reading: Verdict, one_item: Verdict) -> None:
        """Checks that the shaped reward pays less for reading everything than for one piece of the work."""
        if only_reading.shaped_reward >= one_item.shaped_reward:
            self.problems.append("Reading everything earns as much shaped reward as getting one item right.")


_FAULTS = {
    "false_accept": "passes, so it is either a valid solution or a hole in the grader",
    "malformed": "makes a malformed call, so it proves nothing about the grader",
    "missed_target": "fails, but not in the check that it targets, or in one that it should pass",
    "not_permitted": "is said to be permitted, but the world rejects it",
}


def qualify(task: Task, sibling: Task | None) -> TaskReport:
    """Checks one task of either family. `sibling` has another seed, and without one the grader isn't tried.

    It stops early if the reference solution fails, since every other check derives from that.
    """
    report = TaskReport(task.id, task.blueprint.scenario.sha256)
    snapshots = [play(task.blueprint, task.solution) for _ in range(2)]
    verdicts = [task.grader.grade(snapshot) for snapshot in snapshots]
    report.replays = [GradedPlay.valid("the reference solution", verdict) for verdict in verdicts]
    if problem := _unsolved(task, snapshots[0], verdicts[0], report.replays):
        report.problems.append(problem)
        return report
    task.check_fairness(report)
    if sibling:
        task.try_grader(sibling, report)
    return report


def _unsolved(task: Task, snapshot: Snapshot, verdict: Verdict, replays: list[GradedPlay]) -> str | None:
    """What is wrong with the reference solution: a call with an unplanned result, a fail, or unsteady hashes."""
    for entry in snapshot.trace:
        if entry.code != (planned := task.planned_failures.get(entry.step)):
            found = entry.result["error"]["message"] if entry.code else f"It should have been {planned}."
            return f"Call {entry.step} of the reference solution ({entry.tool}) came back {entry.code or 'ok'}: {found}"
    if len(snapshot.trace) < len(task.solution):
        return "The reference solution doesn't fit the episode's limits."
    if replays[0].outcome != "passed":
        return f"The reference solution doesn't pass: {_why(verdict)}"
    return "The reference solution gives other hashes when it is played again." if replays[0] != replays[1] else None


def _why(verdict: Verdict) -> str:
    return next(iter(verdict.problems), "Its key leaves nothing to check.")


_DEVIATIONS = 4
"""How far above chance is too far: a fair rule goes past it about once in 30,000 sets."""


@dataclass(frozen=True)
class RuleScore:
    """How one rule of thumb did over a set: the choices it made, those it got right, and how many chance would."""

    decisions: int
    right: int
    by_chance: float
    beats_chance: bool


def tally(found: Iterable[Trial]) -> dict[str, RuleScore]:
    """Adds up the trials of each rule of thumb, by the rule's name."""
    by_rule: dict[str, list[Trial]] = {}
    for trial in found:
        by_rule.setdefault(trial.rule, []).append(trial)
    tallies = {}
    for name, tried in by_rule.items():
        right = sum(trial.right for trial in tried)
        chances = [1 / trial.candidates for trial in tried]
        expected = math.fsum(chances)
        deviation = math.sqrt(math.fsum(chance * (1 - chance) for chance in chances))
        # The added 2 allows for small sets, where the normal curve understates luck.
        beats_chance = right > expected + _DEVIATIONS * deviation + 2
        tallies[name] = RuleScore(len(tried), right, round(expected, 1), beats_chance)
    return tallies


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
    rules_of_thumb: dict[str, RuleScore]
    problems: list[str]
    tasks: list[TaskReport]
    opponents: list[OpponentScore] = field(default_factory=list)


REPORT = Format("arc-crm/qualification-report", 2, Report, upgrades={1: dict})


def summarize(found: Iterable[TaskReport], order: Sequence[str]) -> Report:
    """Judges a set as a whole from its tasks' reports, which it lists in the `order` of these ids."""
    by_id = {task.task_id: task for task in found}
    tasks = [by_id[task_id] for task_id in order]
    problems = [f"{task.task_id}: {problem}" for task in tasks for problem in task.problems]
    played: dict[str, list[GradedPlay]] = {}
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
        f'The rule "{name}" makes {rule.right} of {rule.decisions} choices, where chance makes {rule.by_chance}.'
        for name, rule in rules.items()
        if rule.beats_chance
    ]
    samples: list[SetSample] = [task.sample for task in tasks if task.sample]
    opponents = list(samples[0].judge(samples)) if samples else []
    problems += [
        f"In {score.job}, {score.opponent} gets {score.value} in {score.measure}, where the bound is {score.bound}."
        for score in opponents
        if not score.is_within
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
        opponents=opponents,
    )


def _mean(values: list[float]) -> float:
    return round(math.fsum(values) / len(values), 4)
