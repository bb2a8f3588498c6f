"""The runs in order of their strict pass rates, with what a reader must know before comparing them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from arc_crm.canonical import printable
from arc_crm.runs.report.figures import counted
from arc_crm.runs.report.run import Run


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


def leaderboard(runs: Sequence[Run]) -> list[Standing]:
    names = Counter(run.name for run in runs)
    ranked = sorted(enumerate(runs, start=1), key=lambda numbered: _merit(numbered[1]), reverse=True)
    return [
        Standing(
            run=run,
            id=f"r{number}",
            rank=rank,
            name=printable(run.name if names[run.name] == 1 else str(run.folder.path)),
            caveats=_caveats(run, leader=ranked[0][1]),
        )
        for rank, (number, run) in enumerate(ranked, start=1)
    ]


def _merit(run: Run) -> tuple[float, float]:
    """What runs are ranked by: the strict pass rate, and then its worst case. One with nothing graded comes last."""
    rate = run.summary.strict_pass_rate
    return rate.value if rate else -1, run.summary.worst_case_rate or 0


def _caveats(run: Run, leader: Run) -> tuple[str, ...]:
    """What a reader must know before comparing this run with the leader."""
    ours, theirs = run.folder.settings, leader.folder.settings
    caveats = {
        "not isolated": not ours.isolated,
        f"{counted(run.unplayed, 'episode')} unplayed": run.unplayed > 0,
        "other tasks than the leader": set(ours.tasks) != set(theirs.tasks)
        or ours.tasks_version != theirs.tasks_version,
        "another grader than the leader": ours.grader_version != theirs.grader_version,
    }
    return tuple(caveat for caveat, applies in caveats.items() if applies)
