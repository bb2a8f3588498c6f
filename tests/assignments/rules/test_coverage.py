"""Each job has enough house rules, and each option of each has a case that tells it from the others."""

from itertools import combinations

import pytest

from tests.assignments.rules import (
    test_commissions,
    test_credit_holds,
    test_inbox,
    test_list_import,
    test_loss_review,
    test_outage_credits,
    test_renewal_book,
)
from tests.assignments.rules.by_hand import JOBS

CASES = {
    "renewal-book": test_renewal_book.CASES,
    "credit-holds": test_credit_holds.CASES,
    "outage-credits": test_outage_credits.CASES,
    "commissions": test_commissions.CASES,
    "loss-review": test_loss_review.CASES,
    "list-import": test_list_import.CASES,
    "inbox": test_inbox.CASES,
}
each_rule = pytest.mark.parametrize(
    ("name", "rule"),
    [pytest.param(name, rule, id=f"{name}: {rule.name}") for name, job in JOBS.items() for rule in job.rules],
)


@pytest.mark.parametrize("name", JOBS)
def test_the_cases_are_for_the_jobs_rules_and_give_every_option(name):
    assert {case.rule.name for case in CASES[name]} == {rule.name for rule in JOBS[name].rules}
    for case in CASES[name]:
        assert case.expected.keys() == case.rule.options.keys(), case.rule.name


@each_rule
def test_some_case_separates_each_pair_of_options(name, rule):
    results = [case.expected for case in CASES[name] if case.rule is rule]
    for one, other in combinations(rule.options, 2):
        assert any(result[one] != result[other] for result in results), f'No case tells "{one}" from "{other}".'


@pytest.mark.parametrize("name", JOBS)
def test_a_job_has_enough_rules_and_holds_an_option_out(name):
    rules = JOBS[name].rules
    assert len(rules) >= (3 if name in ("list-import", "inbox") else 6)
    assert any(rule.held_out in rule.options for rule in rules)


@each_rule
def test_a_rule_has_two_options_or_more_and_each_has_two_wordings_or_more(name, rule):
    assert len(rule.options) >= 2
    for option, wordings in rule.options.items():
        assert len(set(wordings)) >= 2, option
