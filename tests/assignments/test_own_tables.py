"""A job's own table, about each kind of record."""

from dataclasses import replace

import pytest

from arc_crm.assignments.systems.own_tables import parent_key, row_id
from arc_crm.core.errors import WorkflowError
from arc_crm.world.seed import SCENARIO, Field, Table
from tests.assignments.by_hand import call, company, found

FIELDS = (Field("note", "text", "Why."), Field("fee_minor", "integer", "The fee.", required=False))
REVIEWS = Table("reviews", "REV", "Reviews.", FIELDS, "set")


@pytest.mark.parametrize(
    ("per", "key", "prefix"),
    [
        ("clients", "client_id", "CL"),
        ("deals", "deal_id", "DEAL"),
        ("contracts", "contract_id", "CTR"),
        ("staff", "staff_id", "EMP"),
        ("contacts", "contact_id", "CON"),
    ],
)
def test_a_row_is_about_one_record(per, key, prefix):
    table = replace(REVIEWS, per=per)
    world, second = company(table), {key: f"{prefix}-2"}
    assert (parent_key(table), row_id(table, f"{prefix}-2")) == (key, "REV-2")
    for number in (1, 2, 9):
        sent = {key: f"{prefix}-{number}", "note": "Late"}
        assert call(world, "apps.reviews.set", **sent).data == {"review_id": f"REV-{number}", **sent, "reads_left": 100}
    assert found(world, "apps.reviews.search", query="late") == [1, 2]
    (row,) = call(world, "apps.reviews.search", **second).data["records"]
    assert row == {"review_id": "REV-2", **second, "note": "Late", "fee_minor": None}
    assert call(world, "apps.reviews.set", **{key: "INV-1"}, note="Late").error.field == key
    assert "send 1200" in call(world, "apps.reviews.set", **second, note="Late", fee_minor="12.00").error.message
    assert call(world, "apps.reviews.clear", **second).ok
    assert found(world, "apps.reviews.search") == [1]
    assert SCENARIO.loads(SCENARIO.dumps(world.blueprint.scenario), "it").tables[0].per == per


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"per": "invoices"}, "`per` is one of clients, deals, contracts, staff, contacts"),
        ({"per": "deals", "fields": (Field("deal_id", "id", "Which."),)}, "no field can be named deal_id"),
        ({"per": "deals", "name": "deal"}, "its name is taken"),
    ],
)
def test_a_wrong_declaration_is_refused(changes, words):
    with pytest.raises(WorkflowError, match=words):
        company(replace(REVIEWS, **changes))


def test_a_table_of_clients_is_hashed_and_stored_as_before_there_was_a_choice():
    scenario = company(REVIEWS).blueprint.scenario
    assert list(SCENARIO.as_released(scenario)["tables"][0]) == ["name", "prefix", "description", "fields", "write"]
    earlier = SCENARIO.plain(scenario)
    del earlier["tables"][0]["per"]
    assert SCENARIO.from_plain(earlier).sha256 == scenario.sha256
    assert company(replace(REVIEWS, per="deals")).blueprint.scenario.sha256 != scenario.sha256
