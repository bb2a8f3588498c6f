"""Rates and intervals where attempts share a task, and tasks a cluster: a workflow or a company."""

import math
import random
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean

Z = NormalDist().inv_cdf(0.975)
_NARROWINGS = 40
_DISCOUNT_FOR_A_RATE, _DISCOUNT_FOR_A_DIFFERENCE = 0.55, 0.25
"""A task in a cluster of m counts as 1 / m ** discount. What makes a cluster hard partly cancels in a difference."""
_MOST_DISCOUNTED = 25
"""In a larger cluster a task counts no less, since the bound by cluster is then the one that matters."""
_BELOW_THE_WORST_CLUSTER = 0.05
"""How much worse than all that were played another cluster may be. A dozen often miss the tail of a skewed spread."""
_CASES_THAT_AVERAGE_OUT, _BELOW_THE_WORST_NET = 50, 1.0
"""A task with so many cases is never all wrong by bad luck. One that wasn't played may be so much worse than any."""
_SHUFFLES, _ENOUGH_AS_LOW = 9999, 1000
_T_FOR_FEW = {1: 12.706205, 2: 4.302653, 3: 3.182446, 4: 2.776445, 5: 2.570582, 6: 2.446912}


@dataclass(frozen=True)
class Tries:
    """One task's attempts, and how many of them passed."""

    cluster: str
    attempts: int
    passes: float
    """Where an attempt can be partly right, the sum of those shares. For a net, the sum of the nets."""
    cases: int = 1
    """For a net, how many cases an attempt's is a mean of."""

    @property
    def rate(self) -> float:
        return self.passes / self.attempts


@dataclass(frozen=True)
class Estimate:
    """A figure, and the bounds of its 95% interval."""

    value: float
    low: float
    high: float


def student_t(freedom: int) -> float:
    """The 97.5% point of Student's t distribution, with these degrees of freedom.

    Beyond the table, the Cornish-Fisher series is right to four places.
    """
    terms = (
        (Z**3 + Z) / 4,
        (5 * Z**5 + 16 * Z**3 + 3 * Z) / 96,
        (3 * Z**7 + 19 * Z**5 + 17 * Z**3 - 15 * Z) / 384,
        (79 * Z**9 + 776 * Z**7 + 1482 * Z**5 - 1920 * Z**3 - 945 * Z) / 92160,
    )
    return _T_FOR_FEW.get(freedom, Z + sum(term / freedom**power for power, term in enumerate(terms, start=1)))


def _least_mean(weights: Mapping[float, float], size: float, floor: float) -> float:
    """The lower end of Wilson's interval for a mean, where the values needn't be only 0 and 1.

    Takes each value's share of a sample, and the sample's size. It gives the least mean of any population of those
    values and `floor` from which the sample passes Pearson's chi-squared test. Raising a value never lowers that.
    """

    def bound(stretch: float) -> float:
        """A lower bound for any stretch from 0 to 1. By duality, the highest of them is the least mean."""
        shift = (stretch / (1 - stretch)) ** 2 - floor
        root = math.fsum(weight * math.sqrt(value + shift) for value, weight in weights.items())
        return root**2 / (1 + Z**2 / size) - shift

    low, high = 0.0, 1.0
    for _ in range(_NARROWINGS):
        left, right = low + (high - low) / 3, high - (high - low) / 3
        low, high = (left, high) if bound(left) < bound(right) else (low, right)
    return max(floor, bound(0), bound(low))


def _shares(groups: Sequence[Sequence[float]]) -> dict[float, float]:
    """For each mean that a group has, the share of all the values that are in such groups."""
    shares: dict[float, float] = defaultdict(float)
    count = sum(map(len, groups))
    for group in groups:
        shares[fmean(group)] += len(group) / count
    return shares


def _lower_bound(clusters: Sequence[Sequence[float]], floor: float, discount: float) -> float:
    """The lower end of the 95% interval for a mean over tasks: by task or by cluster, whichever is lower.

    Takes the tasks' values, cluster by cluster, and the least value that a task could have.
    """
    # Few clusters, or a score near 0% or 100%, can't show how alike a cluster's tasks are. So they count for less.
    independent_tasks = math.fsum(len(group) / min(len(group), _MOST_DISCOUNTED) ** discount for group in clusters)
    by_task = _least_mean(_shares([[value] for group in clusters for value in group]), independent_tasks, floor)
    if len(clusters) == 1:
        return by_task
    shares, freedom = _shares(clusters), len(clusters) - 1
    equal_clusters = sum(map(len, clusters)) ** 2 / sum(len(group) ** 2 for group in clusters)
    size = equal_clusters * freedom / len(clusters) * (Z / student_t(freedom)) ** 2
    return min(by_task, _least_mean(shares, size, max(floor, min(shares) - _BELOW_THE_WORST_CLUSTER)))


def _mean(values: Sequence[tuple[str, float]], least: float, discount: float) -> Estimate:
    """The mean of values from `least` to 1, with its interval. Takes each task's cluster and value."""
    clusters: dict[str, list[float]] = defaultdict(list)
    for cluster, value in values:
        clusters[cluster].append(value)
    mirrored = [[-value for value in group] for group in clusters.values()]
    low, high = _lower_bound([*clusters.values()], least, discount), 0 - _lower_bound(mirrored, -1.0, discount)
    return Estimate(fmean(value for _, value in values), round(low, 10), round(high, 10))


def pass_rate(tasks: Sequence[Tries]) -> Estimate:
    """The mean of the tasks' pass rates, with an interval that allows for clusters."""
    return _mean([(task.cluster, task.rate) for task in tasks], 0.0, _DISCOUNT_FOR_A_RATE)


def _all_among(some: float, task: Tries, k: int) -> float:
    """The chance that k of a task's attempts are all among `some` of them. If it has fewer, all of them count."""
    k = min(k, task.attempts)
    return math.comb(round(some), k) / math.comb(task.attempts, k)


def pass_at(tasks: Sequence[Tries], k: int) -> float:
    """pass@k: the chance that at least one of k attempts passes, as a mean over the tasks."""
    return fmean(1 - _all_among(task.attempts - task.passes, task, k) for task in tasks)


def pass_all(tasks: Sequence[Tries], k: int) -> float:
    """pass^k: the chance that all of k attempts pass."""
    return fmean(_all_among(task.passes, task, k) for task in tasks)


def paired_difference(pairs: Sequence[tuple[Tries, Tries]]) -> Estimate:
    """The mean difference between two runs, with its interval: the second's rate less the first's, task by task."""
    return _mean(
        [(first.cluster, second.rate - first.rate) for first, second in pairs], -1.0, _DISCOUNT_FOR_A_DIFFERENCE
    )


def _stretched_mean(values: Sequence[tuple[str, float]], origin: float, unit: float, is_difference: bool) -> Estimate:
    """Like `_mean`, for values that have its range once they are measured from `origin`, in `unit`s."""
    least, discount = (-1.0, _DISCOUNT_FOR_A_DIFFERENCE) if is_difference else (0.0, _DISCOUNT_FOR_A_RATE)
    found = _mean([(cluster, (value - origin) / unit) for cluster, value in values], least, discount)
    low, high = (round(origin + unit * bound, 8) for bound in (found.low, found.high))
    return Estimate(fmean(value for _, value in values), low, high)


def _average_out(tasks: Sequence[Tries]) -> bool:
    return all(task.cases >= _CASES_THAT_AVERAGE_OUT for task in tasks)


def _least_net(tasks: Sequence[Tries], floor: float) -> float:
    """The least net of an unseen task that an interval allows for. Strays can take one that was seen lower still."""
    worst = min(task.rate for task in tasks)
    if _average_out(tasks):
        floor = max(floor, worst - _BELOW_THE_WORST_NET)
    return min(floor, worst)


def mean_net(tasks: Sequence[Tries], floor: float) -> Estimate:
    """The mean of the tasks' nets, with an interval that allows for clusters.

    `floor` is the net of a task with every case wrong.
    """
    floor = _least_net(tasks, floor)
    return _stretched_mean([(task.cluster, task.rate) for task in tasks], floor, 1 - floor, is_difference=False)


def net_difference(pairs: Sequence[tuple[Tries, Tries]], floor: float) -> Estimate:
    """Like `paired_difference`, for nets. `floor` is as in `mean_net`."""
    tasks = [task for pair in pairs for task in pair]
    gains = [(first.cluster, second.rate - first.rate) for first, second in pairs]
    most = 1 - _least_net(tasks, floor)
    least = -most
    if _average_out(tasks):
        least = max(least, min(gain for _, gain in gains) - _BELOW_THE_WORST_NET)
        most = min(most, max(gain for _, gain in gains) + _BELOW_THE_WORST_NET)
    return _stretched_mean(gains, (least + most) / 2, (most - least) / 2, is_difference=True)


def chance_of_such_a_fall(tasks: Sequence[tuple[Sequence[float], Sequence[float]]]) -> float:
    """The chance that the second run would be so far below the first, or further, if one agent had played both.

    Takes the values of each task's attempts in either run. It is a permutation test: the attempts at each task are
    dealt out afresh between the two, many times, with dice that are always the same.
    """
    # A task's difference rises with the second run's sum, by this weight.
    varying = [([*old, *new], len(new), 1 / len(old) + 1 / len(new)) for old, new in tasks if len({*old, *new}) > 1]
    seen = math.fsum(weight * math.fsum(pool[-count:]) for pool, count, weight in varying)
    dice, as_low = random.Random(0), 0
    for dealt in range(1, _SHUFFLES + 1):
        as_low += sum(weight * sum(dice.sample(pool, count)) for pool, count, weight in varying) <= seen + 1e-9
        if as_low == _ENOUGH_AS_LOW:
            # It is far from rare, and more shuffles would only say how far.
            return as_low / dealt
    return (as_low + 1) / (_SHUFFLES + 1)
