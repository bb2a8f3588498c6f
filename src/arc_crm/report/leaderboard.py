"""The runs in order of merit, with what a reader must know before comparing them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from arc_crm.core.canonical import printable
from arc_crm.core.statistics import Estimate
from arc_crm.report.run import Run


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


def ranks_by_items(runs: Sequence[Run]) -> bool:
    """Whether the runs are of assignments alone, where many agents get no strict pass and yet differ widely."""
    return all(task.is_assignment for run in runs for task in run.tasks)


def leaderboard(runs: Sequence[Run]) -> list[Standing]:
    """The runs, the best first. They are ranked at their worst case, so that losing an episode lifts no run."""
    names, by_items = Counter(run.name for run in runs), ranks_by_items(runs)

    def merit(run: Run) -> tuple[float, float, bool]:
        strict, items = run.summary.worst_case_rate, run.summary.worst_case_items_right or 0
        is_graded = run.summary.strict_pass_rate is not None
        return (items, strict, is_graded) if by_items else (strict, items, is_graded)

    ranked = sorted(enumerate(runs, start=1), key=lambda numbered: merit(numbered[1]), reverse=True)
    return [
        Standing(
            run=run,
            id=f"r{number}",
            rank=rank,
            name=printable(run.name if names[run.name] == 1 else str(run.folder.path)),
            caveats=_caveats(run, leader=ranked[0][1]),
            rate=run.summary.items_right if by_items else run.summary.strict_pass_rate,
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
        or ours.tasks_version != theirs.tasks_version,
        "other workflow or job files than the leader": set(ours.workflow_files_sha256)
        != set(theirs.workflow_files_sha256),
        "another grader than the leader": ours.grader_version != theirs.grader_version,
    }
    return (*run.summary.notes, *(caveat for caveat, applies in caveats.items() if applies))
