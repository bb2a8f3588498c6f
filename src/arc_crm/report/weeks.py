"""What a report shows of weeks: each run's net by shift, and how an episode's notebook changed."""

import difflib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from arc_crm.core.canonical import Record
from arc_crm.report.leaderboard import Standing
from arc_crm.world.snapshot import Snapshot
from arc_crm.world.weeks import notebook_after


@dataclass(frozen=True)
class Curve:
    """One line of the plot of net by shift."""

    name: str
    nets: tuple[float, ...]
    standing: Standing | None
    """None for the apprentice."""


@dataclass(frozen=True)
class ShiftPlot:
    """The curves of the runs that have weeks, and the ticks of the axis of net, which ends at 1."""

    curves: list[Curve]
    ticks: list[float]

    @property
    def shifts(self) -> int:
        return max(len(curve.nets) for curve in self.curves)

    def x(self, position: int) -> float:
        """How far across the plot a shift is, counted from 0."""
        return (position + 0.5) / self.shifts

    def y(self, net: float) -> float:
        """How far down the plot a net is."""
        return (1 - net) / (1 - self.ticks[-1])


def shift_plot(standings: Sequence[Standing]) -> ShiftPlot | None:
    """The plot, if any run has a graded week. Runs of the same weeks share the apprentice's curve."""
    curves, yardsticks = [], dict[tuple[float, ...], list[str]]()
    for standing in standings:
        if by_shift := standing.run.summary.figures["by_shift"]:
            curves.append(Curve(standing.name, tuple(shift.net for shift in by_shift), standing))
            if all(shift.apprentice is not None for shift in by_shift):
                yardsticks.setdefault(tuple(shift.apprentice for shift in by_shift), []).append(standing.name)
    for nets, names in yardsticks.items():
        whose = "" if len(names) == len(curves) and len(yardsticks) == 1 else f", in the weeks of {', '.join(names)}"
        curves.append(Curve(f"The apprentice{whose}", nets, None))
    if not curves:
        return None
    least = min(0, *(net for curve in curves for net in curve.nets))
    step = 0.25 if least >= -0.5 else math.ceil((1 - least) / 3) / 2
    return ShiftPlot(curves, [1 - step * number for number in range(math.ceil((1 - least) / step) + 1)])


def notebooks(snapshot: Snapshot) -> Iterator[Record]:
    """Yields the notebook as each shift left it: its lines, each marked as kept, added or removed."""
    answers, before = [entry for entry in snapshot.trace if entry.begins_a_shift], list[str]()
    for number, answer in enumerate(answers, start=1):
        after, lines = notebook_after(answers[:number]).splitlines(), list[tuple[str, str]]()
        for how, old, old_end, new, new_end in difflib.SequenceMatcher(None, before, after).get_opcodes():
            lines += [("span" if how == "equal" else "del", line) for line in before[old:old_end]]
            lines += [("ins", line) for line in after[new:new_end] if how != "equal"]
        yield {"text": f"After shift {number}", "steps": [answer.step], "lines": lines}
        before = after
