"""Rates and intervals where attempts share a task, and tasks a cluster: a workflow or a company."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean

Z = NormalDist().inv_cdf(0.975)
_T_FOR_FEW = {1: 12.706205, 2: 4.302653, 3: 3.182446, 4: 2.776445, 5: 2.570582, 6: 2.446912}


@dataclass(frozen=True)
class Tries:
    """One task's graded attempts."""

    cluster: str
    attempts: int
    passes: int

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


def wilson(rate: float, size: float) -> Estimate:
    """Wilson's 95% interval for a rate that was seen in a sample of this size."""
    centre, spread = rate + Z**2 / (2 * size), Z * math.sqrt(rate * (1 - rate) / size + Z**2 / (4 * size**2))
    low, high = ((centre + sign * spread) / (1 + Z**2 / size) for sign in (-1, 1))
    return Estimate(rate, 0.0 if rate == 0 else low, 1.0 if rate == 1 else high)


def _margin(values: Sequence[tuple[str, float]]) -> tuple[float, int]:
    """The 95% margin of error of the mean of per-task values, and the number of clusters.

    Takes each task's cluster and value. The margin is worked out by cluster and by task, and the wider is given. If all
    the tasks share one cluster, each counts as a cluster of its own.
    """
    mean = fmean(value for _, value in values)
    by_cluster: dict[str, float] = defaultdict(float)
    for cluster, value in values:
        by_cluster[cluster] += value - mean
    by_task = [value - mean for _, value in values]
    groupings = [sums for sums in (list(by_cluster.values()), by_task) if len(sums) > 1]
    margins = [
        student_t(len(sums) - 1)
        * math.sqrt(len(sums) / (len(sums) - 1) * math.fsum(each**2 for each in sums))
        / len(values)
        for sums in groupings
    ]
    return max(margins, default=0.0), min(map(len, groupings), default=1)


def pass_rate(tasks: Sequence[Tries]) -> Estimate:
    """The mean of the tasks' pass rates, with an interval that allows for clusters.

    It is Wilson's interval at the effective sample size, after Korn and Graubard (1998).
    """
    rate = fmean(task.rate for task in tasks)
    margin, clusters = _margin([(task.cluster, task.rate) for task in tasks])
    attempts, passes = sum(task.attempts for task in tasks), sum(task.passes for task in tasks)
    measured_size = rate * (1 - rate) * (Z / margin) ** 2 if margin > 1e-12 else math.inf
    # Near 0% or 100%, little shows how alike a cluster's results are. With no exception at all, each counts once.
    exceptions = min(passes, attempts - passes)
    effective_size = min(max(measured_size, 1), attempts, clusters * (1 + exceptions))
    return wilson(rate, effective_size)


def pass_at(tasks: Sequence[Tries], k: int) -> float:
    """pass@k: the chance that at least one of k attempts passes, as a mean over the tasks that have k."""
    return fmean(
        1 - math.comb(each.attempts - each.passes, k) / math.comb(each.attempts, k)
        for each in tasks
        if each.attempts >= k
    )


def pass_all(tasks: Sequence[Tries], k: int) -> float:
    """pass^k: the chance that all of k attempts pass."""
    return fmean(math.comb(each.passes, k) / math.comb(each.attempts, k) for each in tasks if each.attempts >= k)


def paired_difference(pairs: Sequence[tuple[Tries, Tries]]) -> Estimate:
    """The mean difference between two runs, with its interval: the second's rate less the first's, task by task."""
    differences = [(first.cluster, second.rate - first.rate) for first, second in pairs]
    mean = fmean(value for _, value in differences)
    margin, clusters = _margin(differences)
    # Differences that happen to be all alike have no variance, and yet prove little when they are few.
    unlike = len(pairs) - max(Counter(value for _, value in differences).values())
    margin = max(margin, (1 + abs(mean)) * wilson(0, clusters * (1 + unlike)).high)
    return Estimate(mean, max(-1.0, mean - margin), min(1.0, mean + margin))
