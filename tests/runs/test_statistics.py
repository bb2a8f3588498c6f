"""Rates and intervals. With z = 1.96, Wilson's bound for n of n is n / (n + z²), and for half of n it is
(1 - z / √(n + z²)) / 2.
"""

import random
from itertools import combinations, product
from statistics import fmean

import pytest

from arc_crm.core.statistics import Tries, paired_difference, pass_all, pass_at, pass_rate, student_t
from benchmarks.intervals import layouts, simulate
from tests.support import slow


def bounds(estimate):
    return pytest.approx((estimate.value, estimate.low, estimate.high), abs=2e-4)


def once_each(clusters):
    """Takes each cluster's outcomes, as in "110 0"."""
    return [Tries(str(name), 1, int(each)) for name, outcomes in enumerate(clusters.split()) for each in outcomes]


def over_nothing(tasks):
    return paired_difference([(Tries(task.cluster, 1, 0), task) for task in tasks])


def test_against_published_tables():
    assert [student_t(each) for each in (5, 7, 11, 30, 120)] == pytest.approx(
        [2.5706, 2.3646, 2.2010, 2.0423, 1.9799], abs=2e-4
    )
    # Newcombe (1998), "Two-sided confidence intervals for the single proportion", table II.
    assert bounds(pass_rate(once_each("0 " * 20))) == (0, 0, 0.1611)
    assert bounds(pass_rate(once_each("1 " * 29))) == (1, 0.8830, 1)


def test_a_task_counts_once_however_many_attempts_it_has():
    for attempts in (1, 50):
        assert bounds(pass_rate([Tries(str(each), attempts, attempts) for each in range(6)])) == (1, 0.6097, 1)
    # Pooled, these would be 1 of 4. Two clusters count as 2 * (1 / 2) * (1.96 / 12.706)² = 0.0238.
    assert bounds(pass_rate([Tries("a", 1, 1), Tries("b", 3, 0)])) == (0.5, 0.0015, 0.9985)
    assert over_nothing([Tries("a", 1, 1), Tries("a", 4, 1)]).value == (1 + 1 / 4) / 2


@pytest.mark.parametrize(
    ("clusters", "low"),
    [
        # They count as 7 / 7^0.55 = 2.4005.
        ("1" * 7, 0.3846),
        # 100 / 25^0.55 = 17.03.
        ("1" * 100, 0.8159),
        # The clusters agree, and the tasks count as 4 * 10 / 10^0.55 = 11.27.
        ("1010101010 " * 4, 0.2479),
        # The clusters differ, and count as 4 * (3 / 4) * (1.96 / 3.1824)² = 1.138.
        ("1111111111 0000000000 " * 2, 0.0608),
    ],
)
def test_the_tasks_of_a_cluster_count_for_less(clusters, low):
    assert pass_rate(once_each(clusters)).low == pytest.approx(low, abs=2e-4)


def test_a_difference_may_be_as_low_as_minus_one_and_allows_for_clusters():
    six = once_each("1 " * 6)
    # At most 39.03% of all tasks are unlike these six, and at worst each of those is lost.
    assert bounds(over_nothing(six)) == (1, 0.6097 - 0.3903, 1)
    assert bounds(paired_difference([(each, each) for each in six])) == (0, -0.3903, 0.3903)
    # An unseen cluster may be at -0.05: (√0.05 + √1.05)² / 4 / (1 + 1.96² / 1.138) - 0.05. None can be above 1.
    assert bounds(over_nothing(once_each("1111111111 0000000000 " * 2))) == (0.5, 0.0390, 1 - 0.0608)


def test_a_bound_is_the_least_mean_that_a_chi_squared_test_allows():
    """One cluster, so only the bound by task applies. Its four tasks count as 4^0.45."""
    seen, size, steps = {0.25: 0.25, 0.5: 0.25, 1: 0.5}, 4**0.45, 100
    means = []
    for shares in product(range(1, steps), repeat=2):
        for last in range(1, steps - sum(shares) + 1):
            # The rest of the population scores 0.
            truth = dict(zip(seen, (each / steps for each in (*shares, last)), strict=True))
            if size * (sum(seen[value] ** 2 / share for value, share in truth.items()) - 1) <= 1.96**2:
                means.append(sum(value * share for value, share in truth.items()))
    assert pass_rate([Tries("a", 4, each) for each in (1, 2, 4, 4)]).low == pytest.approx(min(means), abs=3e-3)


@pytest.mark.parametrize("estimate", [pass_rate, over_nothing])
def test_another_pass_lowers_no_bound(estimate):
    dice = random.Random(1)
    for _ in range(300):
        clusters, attempts = dice.randint(1, 6), dice.randint(1, 4)
        others = range(dice.randint(0, 20))
        tasks = [Tries(str(dice.randrange(clusters)), attempts, dice.randint(0, attempts)) for _ in others]
        passes = dice.randrange(attempts)
        before, after = (estimate([Tries("0", attempts, each), *tasks]) for each in (passes, passes + 1))
        assert before.low - 1e-8 <= after.low <= after.value <= after.high + 1e-8
        assert before.high <= after.high + 1e-8


@pytest.mark.parametrize("layout", ["assignments", "one tier", "workflows"])
def test_more_perfect_tasks_of_a_suite_give_a_higher_bound(layout):
    lows = [pass_rate([Tries(each, 1, 1) for each in layouts(size)[layout]]).low for size in (5, 7, 14, 21, 70, 350)]
    assert lows == sorted(set(lows))


@pytest.mark.parametrize("size", [7, 14, slow(70), slow(350)])
def test_the_intervals_cover_the_truth_where_clusters_differ_most(size):
    for clusters, rate in product(layouts(size).values(), (0.5, 0.95)):
        for cell in simulate(clusters, rate, likeness=0.4, attempts=1, runs=200):
            assert cell.coverage >= 0.93


@pytest.mark.parametrize("k", [1, 2, 3, 5])
def test_pass_at_k_and_pass_hat_k_equal_a_count_of_every_subset(k):
    outcomes = [[1, 0, 0, 0, 0], [1, 1, 1, 0, 1], [0] * 5, [1] * 6]
    tasks = [Tries("w", len(each), sum(each)) for each in outcomes]
    for measure, test in ((pass_at, any), (pass_all, all)):
        assert measure(tasks, k) == pytest.approx(fmean(fmean(map(test, combinations(each, k))) for each in outcomes))
