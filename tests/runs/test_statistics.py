import random
from itertools import combinations
from statistics import fmean

import pytest

from arc_crm.runs.statistics import Tries, paired_difference, pass_all, pass_at, pass_rate, student_t, wilson


def bounds(estimate):
    return pytest.approx((estimate.value, estimate.low, estimate.high), abs=2e-4)


def test_against_published_tables():
    assert [student_t(each) for each in (5, 7, 11, 30, 120)] == pytest.approx(
        [2.5706, 2.3646, 2.2010, 2.0423, 1.9799], abs=2e-4
    )
    # Newcombe (1998), "Two-sided confidence intervals for the single proportion", table II.
    assert bounds(wilson(81 / 263, 263)) == (81 / 263, 0.2553, 0.3662)
    assert bounds(wilson(0, 20)) == (0, 0, 0.1611)


def test_a_perfect_or_empty_score_counts_each_workflow_once():
    """Wilson's bound for 6 of 6 is 6 / (6 + 1.96²) = 0.6097, however many attempts there were."""
    assert bounds(pass_rate([Tries(str(each % 6), 50, 50) for each in range(60)])) == (1, 0.6097, 1)
    assert bounds(pass_rate([Tries(str(each), 4, 0) for each in range(6)])) == (0, 0, 0.3903)
    assert bounds(pass_rate([Tries("only", 9, 9)])) == (1, 0.2065, 1)


def test_a_case_worked_out_step_by_step():
    """Rates 0.2, 0.4, 0.6, 0.8: s = 0.2582, so the margin is 3.1824 * s / 2 = 0.41085.

    The effective size is 0.25 * (1.96 / 0.41085)² = 5.689, and Wilson's half-width there is 0.3174.
    """
    assert bounds(pass_rate([Tries(str(each), 10, each) for each in (2, 4, 6, 8)])) == (0.5, 0.1826, 0.8174)


@pytest.mark.parametrize(("strong", "weak"), [(1, 1), (4, 1), (5, 0.25), (0.3, 3), (50, 50)])
def test_the_interval_covers_the_true_rate_in_clustered_runs(strong, weak):
    dice, covered = random.Random(1), 0
    for _ in range(400):
        tasks = []
        for workflow in range(12):
            ease = min(max(dice.betavariate(strong, weak), 1e-4), 1 - 1e-4)
            for chance in (dice.betavariate(3 * ease, 3 * (1 - ease)) for _ in range(6)):
                tasks.append(Tries(str(workflow), 4, sum(dice.random() < chance for _ in range(4))))
        estimate = pass_rate(tasks)
        covered += estimate.low <= strong / (strong + weak) <= estimate.high
    assert covered >= 0.92 * 400


@pytest.mark.parametrize("k", [1, 2, 3, 5])
def test_pass_at_k_and_pass_hat_k_equal_a_count_of_every_subset(k):
    outcomes = [[1, 0, 0, 0, 0], [1, 1, 1, 0, 1], [0] * 5, [1] * 6]
    tasks = [Tries("w", len(each), sum(each)) for each in outcomes]
    for measure, test in ((pass_at, any), (pass_all, all)):
        assert measure(tasks, k) == pytest.approx(fmean(fmean(map(test, combinations(each, k))) for each in outcomes))


def test_a_paired_comparison():
    """Differences 0, 0.1, 0.2, ... 0.9: the paired t interval is 0.45 ± 2.2622 * 0.30277 / √10."""
    pairs = [(Tries(str(each), 10, 1), Tries(str(each), 10, 1 + each)) for each in range(10)]
    assert bounds(paired_difference(pairs)) == (0.45, 0.2334, 0.6666)
    assert bounds(paired_difference([(first, first) for first, _ in pairs[:6]])) == (0, -0.3903, 0.3903)
