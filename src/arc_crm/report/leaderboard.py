"""The runs in order of merit, with what a reader must know before comparing them."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from arc_crm.catalog.suites import is_a_week
from arc_crm.core.canonical import printable
from arc_crm.core.statistics import Estimate
from arc_crm.report.run import Run
from arc_crm.report.spelling import percent
from arc_crm.tasks.verdict import WRONG_SIGN_OFF


@dataclass(frozen=True)
class Standing:
    """One run's place on the leaderboard."""

    run: Run
    id: str
    """`r1` for the first run that was given, whatever its rank."""
    rank: int
    name: str
    """The folder's name, or its path if another run's folder has that name too."""
    caveats: tuple[str, ...]
    rate: Estimate | None
    """The figure that the runs are ranked by."""
    worst_case: float


@dataclass(frozen=True)
class Ranking:
    """The figure by which some runs are ranked, and how to draw it."""

    name: str
    """That of the summary's field."""
    label: str
    least: float = 0
    """Where its axis begins. It ends at 1."""

    def spelled(self, value: float) -> str:
        return f"{value:.2f}" if self.name == "net" else percent(value)

    def place(self, value: float) -> float:
        """Where a value lies on its axis, from 0 to 1."""
        return max(0, (value - self.least) / (1 - self.least))


def ranking_of(runs: Sequence[Run]) -> Ranking:
    """Weeks go by their net. In other assignments, agents that differ widely may all have no pass and a net under 0."""
    tasks, nets = [task for run in runs for task in run.tasks], [run.summary.net for run in runs if run.summary.net]
    if nets and all(is_a_week(task.task_id) for task in tasks):
        return Ranking("net", "Net", min(0, math.floor(min(net.low for net in nets))))
    if all(task.is_assignment for task in tasks):
        return Ranking("items_right", "Items right")
    return Ranking("strict_pass_rate", "Strict pass rate")


def leaderboard(runs: Sequence[Run]) -> list[Standing]:
    """The runs, the best first. They are ranked at their worst case, so that losing an episode lifts no run."""
    names, figure = Counter(run.name for run in runs), ranking_of(runs).name

    def merit(run: Run) -> tuple[float, float, float, bool]:
        summary = run.summary
        strict, items = summary.worst_case_rate, summary.worst_case_items_right or 0
        net = WRONG_SIGN_OFF if summary.worst_case_net is None else summary.worst_case_net
        first = {"net": net, "items_right": items, "strict_pass_rate": strict}[figure]
        return first, strict, items, summary.strict_pass_rate is not None

    ranked = sorted(enumerate(runs, start=1), key=lambda numbered: merit(numbered[1]), reverse=True)
    return [
        Standing(
            run=run,
            id=f"r{number}",
            rank=rank,
            name=printable(run.name if names[run.name] == 1 else str(run.folder.path)),
            caveats=_caveats(run, leader=ranked[0][1]),
            rate=getattr(run.summary, figure),
            worst_case=merit(run)[0],
        )
        for rank, (number, run) in enumerate(ranked, start=1)
    ]


def _caveats(run: Run, leader: Run) -> tuple[str, ...]:
    """What a reader must know before comparing this run with the leader."""
    ours, theirs = run.folder.settings, leader.folder.settings
    identities = dict(zip(theirs.tasks, (task.identity for task in leader.tasks), strict=True))
    has_changed_tasks = any(
        task.identity and identities.get(task_id) not in (None, task.identity)
        for task_id, task in zip(ours.tasks, run.tasks, strict=True)
    )
    caveats = {
        "not isolated": not ours.isolated,
        "other tasks than the leader": has_changed_tasks
        or set(ours.tasks) != set(theirs.tasks)
        or len({ours.tasks_version, theirs.tasks_version} - {""}) > 1,
        "other workflow or job files than the leader": set(ours.workflow_files_sha256)
        != set(theirs.workflow_files_sha256),
        "another grader than the leader": ours.grader_version != theirs.grader_version,
    }
    return (*run.summary.notes, *(caveat for caveat, applies in caveats.items() if applies))
