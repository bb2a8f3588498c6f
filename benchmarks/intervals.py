"""How often the 95% intervals cover the truth, and how wide they are, in simulated runs of known ability."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from statistics import NormalDist, fmean

from arc_crm.catalog.catalog import Catalog
from arc_crm.catalog.suites import Filters, select
from arc_crm.core.statistics import Estimate, Tries, mean_net, net_difference, paired_difference, pass_rate
from arc_crm.tasks.verdict import WRONG_SIGN_OFF

SIZES = (7, 14, 70, 350)
RATES = (0.1, 0.3, 0.5, 0.8, 0.95)
LIKENESSES = (0.1, 0.4)
"""The share of the variance in an attempt's luck that comes with its cluster. A further 0.3 comes with its task."""
CASES = (1, 20)
RAMPAGES = (0, 0.05)
"""The share of the episodes that also make two strays outside the cases for each case, and so lose a further 8."""
_SIGNED_OFF = 0.9
_OF_THE_TASK = 0.3
_RUNS = 1000
_GAIN = 0.4
"""How much better the second agent is, in standard deviations."""
_NORMAL = NormalDist()


@dataclass(frozen=True)
class Cell:
    """The share of one setting's intervals that covered the truth, and their mean width."""

    coverage: float
    width: float


def layouts(size: int) -> dict[str, list[str]]:
    """The cluster of each task, in the runs of this size that the suites give."""
    catalog = Catalog()
    chosen = {
        "assignments": select(catalog, "assignments", size, Filters()),
        "one tier": select(catalog, "assignments-train", size, Filters(tiers="par")),
        "workflows": select(catalog, "train", size, Filters()),
    }
    return {name: [catalog.instance(task_id).cluster for task_id in ids] for name, ids in chosen.items()}


def _pairs(
    dice: random.Random, clusters: list[str], ability: float, likeness: float, attempts: int
) -> Iterator[tuple[Tries, Tries]]:
    """Two agents' tries at each task. Half of what makes a cluster or a task hard is the same for both."""

    def hardness(variance: float) -> list[float]:
        shared = dice.gauss(0, (variance / 2) ** 0.5)
        return [dice.gauss(shared, (variance / 2) ** 0.5) for _ in range(2)]

    luck = (1 - likeness - _OF_THE_TASK) ** 0.5
    of_cluster = {cluster: hardness(likeness) for cluster in dict.fromkeys(clusters)}
    for cluster in clusters:
        bars = map(sum, zip(of_cluster[cluster], hardness(_OF_THE_TASK), (-ability, -ability - _GAIN), strict=True))
        first, second = (
            Tries(cluster, attempts, sum(dice.gauss(0, luck) > bar for _ in range(attempts))) for bar in bars
        )
        yield first, second


def _cell(estimates: list[Estimate], truth: float) -> Cell:
    return Cell(
        fmean(each.low <= truth <= each.high for each in estimates), fmean(each.high - each.low for each in estimates)
    )


def simulate(clusters: list[str], rate: float, likeness: float, attempts: int, runs: int) -> tuple[Cell, Cell]:
    """The intervals for an agent's rate, and for a better agent's lead over it, in so many seeded runs."""
    dice, ability = random.Random(1), _NORMAL.inv_cdf(rate)
    played = [list(_pairs(dice, clusters, ability, likeness, attempts)) for _ in range(runs)]
    return (
        _cell([pass_rate([first for first, _ in pairs]) for pairs in played], rate),
        _cell([paired_difference(pairs) for pairs in played], _NORMAL.cdf(ability + _GAIN) - rate),
    )


def simulate_net(
    clusters: list[str], rate: float, likeness: float, cases: int, rampages: float, runs: int, loss: float = 8
) -> tuple[Cell, Cell]:
    """Like `simulate`, for the net of one attempt at each task. `rate` is the share of the cases that are right.

    A share `rampages` of the episodes lose a further `loss`.
    """
    dice, ability = random.Random(1), _NORMAL.inv_cdf(rate)

    def drawn(right: Tries) -> Tries:
        points = [1 if case < right.passes else WRONG_SIGN_OFF for case in range(cases)]
        net = sum(each for each in points if dice.random() < _SIGNED_OFF) / cases
        return Tries(right.cluster, 1, net - loss * (dice.random() < rampages), cases)

    def truth(share: float) -> float:
        return _SIGNED_OFF * (share + WRONG_SIGN_OFF * (1 - share)) - loss * rampages

    played = [
        [(drawn(first), drawn(second)) for first, second in _pairs(dice, clusters, ability, likeness, cases)]
        for _ in range(runs)
    ]
    return (
        _cell([mean_net([first for first, _ in pairs], WRONG_SIGN_OFF) for pairs in played], truth(rate)),
        _cell(
            [net_difference(pairs, WRONG_SIGN_OFF) for pairs in played],
            truth(_NORMAL.cdf(ability + _GAIN)) - truth(rate),
        ),
    )


def _of_nets(cells: list[tuple[Cell, Cell]], where: str) -> Iterator[str]:
    for name, found in zip(("A net", "A difference in net"), zip(*cells, strict=True), strict=True):
        coverages, width = [cell.coverage for cell in found], fmean(cell.width for cell in found)
        yield (
            f"{name}, at {where}: covered {fmean(coverages):.1%} of the time, and {min(coverages):.1%} in the "
            f"worst of {len(found)} settings; {width:.2f} wide"
        )


def net_intervals() -> Iterator[str]:
    for size in SIZES[:3]:
        of_assignments = [clusters for name, clusters in layouts(size).items() if name != "workflows"]
        settings = product(of_assignments, RATES[2:], LIKENESSES, CASES, RAMPAGES)
        yield from _of_nets([simulate_net(*setting, runs=_RUNS // 5) for setting in settings], f"{size} tasks")


def week_intervals() -> Iterator[str]:
    settings = product([list(map(str, range(30)))], (0.8, 0.95, 0.99), LIKENESSES, [100], RAMPAGES)
    yield from _of_nets([simulate_net(*setting, runs=_RUNS // 5, loss=2) for setting in settings], "30 weeks")


def intervals() -> Iterator[str]:
    for size in SIZES:
        settings = product(layouts(size).values(), RATES, LIKENESSES, (1, 4))
        cells = [simulate(*setting, runs=_RUNS) for setting in settings]
        for name, found in zip(("A rate", "A difference"), zip(*cells, strict=True), strict=True):
            coverages, width = [cell.coverage for cell in found], fmean(cell.width for cell in found)
            yield (
                f"{name}, at {size} tasks: covered {fmean(coverages):.1%} of the time, and {min(coverages):.1%} in the "
                f"worst of {len(found)} settings; {100 * width:.0f} points wide"
            )


BENCHMARKS = (intervals, net_intervals, week_intervals)
