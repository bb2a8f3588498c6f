"""How a report spells its numbers, and places costs on an axis."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal


def percent(share: float) -> str:
    """A share as a percentage, to one decimal place. Only all and none read as 100% and 0%."""
    if 0 < share < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= share < 1 else f"{share:.1%}"


def words(name: str) -> str:
    """A name such as `order-form-cap` as a label."""
    return name.replace("-", " ").replace("_", " ").capitalize()


def count(number: int) -> str:
    """A number in short, such as `12.3k` or `4.5M`. Below 10,000 it is written in full."""
    for size, unit in ((10**9, "B"), (10**6, "M"), (10**3, "k")):
        if number >= max(size, 10_000):
            return f"{number / size:.1f}{unit}"
    return f"{number:,}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "unknown"
    if seconds < 120:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.1f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


_WIDEST_LINEAR_RATIO = 30
_MOST_STEPS = 4


@dataclass(frozen=True)
class CostAxis:
    """The plot's axis of dollars: its ticks, and its scale."""

    ticks: tuple[float, ...]
    logarithmic: bool

    def place(self, cost: float) -> float:
        """Where a cost lies on the axis, from 0 at the first tick to 1 at the last."""
        low, high = self.ticks[0], self.ticks[-1]
        return math.log(cost / low) / math.log(high / low) if self.logarithmic else cost / high

    @staticmethod
    def label(tick: float) -> str:
        """A tick in dollars, to three significant figures, such as `$2`, `$0.50` or `$0.005`."""
        exact = Decimal(f"{tick:.3g}")
        return f"${exact:.2f}" if exact % 1 and exact == round(exact, 2) else f"${exact:f}"


def cost_axis(costs: Sequence[float]) -> CostAxis:
    """An axis that spans these costs: linear from zero, or logarithmic if that would crowd the cheaper runs."""
    least, most = min(costs, default=0), max(costs, default=0) or 1
    if least > 0 and most / least > _WIDEST_LINEAR_RATIO:
        powers = range(math.floor(math.log10(least)), math.ceil(math.log10(most)) + 1)
        return CostAxis(tuple(10.0**power for power in powers), logarithmic=True)
    unit = 10.0 ** math.floor(math.log10(most / _MOST_STEPS))
    step = next(unit * factor for factor in (1, 2, 5, 10, 20) if unit * factor * _MOST_STEPS >= most)
    return CostAxis(tuple(step * index for index in range(math.ceil(most / step) + 1)), logarithmic=False)
