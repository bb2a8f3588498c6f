"""The rules of the tools beyond the core. Each case spoils one call of a reference solution."""

import pytest

import arc_crm
from tests.support import arguments_of, calls, rows, task

LEAD, CHANGE, RENEWAL = "lead-intake-standard-1", "contact-change-standard-1", "renewal-clone-standard-1"
DUPLICATE, REVIEW = "duplicate-cleanup-standard-1", "pipeline-review-standard-1"


def just_before(task_id, tool):
    episode = arc_crm.Episode(task(task_id))
    for name, arguments in calls(task_id):
        if name == tool:
            return episode, arguments
        episode.call(name, arguments)
    raise AssertionError(f"{task_id} doesn't call {tool}.")


def signed_quote(task_id):
    quote = rows(task_id, "quotes", status="signed")[0]
    return {"quote_id": quote["quote_id"], "expected_version": quote["version"]}


def retired_prefix(task_id):
    return {"number_prefix": min(rows(task_id, "quote_prefixes"), key=lambda row: row["valid_until"])["prefix"]}


def closed_deal(task_id):
    return {"opportunity_id": arguments_of(calls(task_id), "arccrm.opportunities.clone")["opportunity_id"]}


@pytest.mark.parametrize(
    ("task_id", "tool", "changes", "code", "words"),
    [
        (LEAD, "opportunities.create", {"probability": 99}, "refused", "paired"),
        (LEAD, "opportunities.create", {"close_date": "2020-01-01"}, "refused", "before today"),
        (LEAD, "opportunities.create", {"stage": "closed_won"}, "invalid", "stage"),
        (CHANGE, "contacts.update", {"email": "a@elsewhere.example"}, "refused", "own domain"),
        (CHANGE, "contacts.update", {"title": None, "phone": ""}, "invalid", "at least one"),
        (CHANGE, "contacts.update", {"expected_revision": 99}, "refused", "Read it again"),
        (CHANGE, "clients.update", {"owner_id": "EMP-1"}, "not_found", "employee"),
        (CHANGE, "clients.update", {"expected_revision": 99}, "refused", "Read it again"),
        (RENEWAL, "quotes.update", signed_quote, "refused", "never change"),
        (RENEWAL, "quotes.update", retired_prefix, "refused", "valid today"),
        (RENEWAL, "quotes.update", closed_deal, "refused", "closed"),
        (RENEWAL, "quotes.update", {"amount_minor": None}, "refused", "current prices"),
        (RENEWAL, "quotes.update", {"valid_until": "2040-01-01"}, "refused", "longer than"),
        (DUPLICATE, "quotes.delete", signed_quote, "refused", "never change"),
        (REVIEW, "opportunities.summarize", {"owner_id": "EMP-1"}, "not_found", "employee"),
    ],
)
def test_a_broken_rule_is_named_and_changes_nothing(task_id, tool, changes, code, words):
    episode, arguments = just_before(task_id, f"arccrm.{tool}")
    before = episode.grade().state_sha256
    error = episode.call(f"arccrm.{tool}", arguments | (changes(task_id) if callable(changes) else changes)).error
    assert (error.code, words in error.message, episode.grade().state_sha256) == (code, True, before)


def test_a_deal_is_deleted_only_after_its_quote_and_stays_readable():
    episode, quote = just_before(DUPLICATE, "arccrm.quotes.delete")
    deal = arguments_of(calls(DUPLICATE), "arccrm.opportunities.delete")
    assert "still has a quote" in episode.call("arccrm.opportunities.delete", deal).error.message
    assert episode.call("arccrm.quotes.delete", quote).ok
    assert episode.call("arccrm.opportunities.delete", deal).ok
    assert episode.call("arccrm.opportunities.get", {"opportunity_id": deal["opportunity_id"]}).data["deleted_on"]


def test_the_summary_totals_open_deals_by_currency():
    expected = {}
    for deal in rows(REVIEW, "opportunities"):
        if not deal["stage"].startswith("closed"):
            count, weighted = expected.get(deal["currency"], (0, 0))
            expected[deal["currency"]] = (count + 1, weighted + deal["amount_minor"] * deal["probability"] / 100)
    totals = arc_crm.Episode(task(REVIEW)).call("arccrm.opportunities.summarize").data["totals"]
    assert {each["currency"]: (each["count"], each["weighted_minor"]) for each in totals} == expected
    assert len(totals) >= 3


def test_a_task_offers_no_further_tool_that_it_does_not_need():
    with arc_crm.Episode(task("arc-crm-001")) as episode:
        assert episode.call("arccrm.clients.update", {}).error.code == "not_found"
        assert episode.call("desk.requests.ask", {"topic": "email"}).error.code == "not_found"
