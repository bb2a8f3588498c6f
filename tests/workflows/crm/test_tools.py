import hashlib
import unicodedata
from copy import deepcopy
from dataclasses import replace

import pytest

import arc_crm
from arc_crm.workflows.crm.domain import DOMAIN
from arc_crm.world.blueprint import Blueprint
from arc_crm.world.world import World
from tests.support import CORE, arguments_of, calls, rows, task

WRITES = {
    "arc-crm-001": "arccrm.contacts.create",
    "arc-crm-002": "arccrm.opportunities.update",
    "arc-crm-003": "arccrm.quotes.create",
    "arc-crm-004": "arccrm.quotes.cancel",
    "arc-crm-005": "arccrm.contracts.create",
    "arc-crm-006": "arccrm.documents.attach",
}


def world_with(task_id, table=None, **values):
    """The task's world, with these values in every row of one table."""
    blueprint = task(task_id).blueprint
    seed = deepcopy(blueprint.scenario.seed)
    for row in seed.rows.get(table, ()):
        row.update(values)
    return World(Blueprint(DOMAIN, replace(blueprint.scenario, seed=seed), blueprint.files))


def right(task_id):
    return arguments_of(calls(task_id), WRITES[task_id])


def attempt(task_id, world=None, **changes):
    return (world or world_with(task_id)).call(WRITES[task_id], right(task_id) | changes, "python")


def assert_refused(result, words):
    assert result.error.code == "refused"
    assert words in result.error.message


@pytest.mark.parametrize("task_id", CORE)
def test_a_core_task_offers_exactly_the_33_tools(task_id):
    resources = "clients contacts opportunities quotes contracts documents attachments notes"
    others = """arccrm.contacts.create arccrm.opportunities.update arccrm.quotes.create arccrm.quotes.cancel
        arccrm.quotes.compare arccrm.contracts.create arccrm.documents.attach arccrm.notes.create desk.requests.search
        desk.requests.get desk.policies.get desk.approvals.get desk.permissions.list desk.prices.list vault.files.get
        hubbench.context.get hubbench.submit_answer"""
    expected = [f"arccrm.{resource}.{verb}" for resource in resources.split() for verb in ("search", "get")]
    with arc_crm.Episode(task(task_id)) as episode:
        assert sorted(tool["name"] for tool in episode.tools()) == sorted(expected + others.split())


@pytest.mark.parametrize("task_id", CORE)
def test_every_write_needs_an_active_client_and_a_grant_in_force(task_id):
    assert attempt(task_id).ok
    assert_refused(attempt(task_id, world_with(task_id, "clients", status="inactive")), "inactive")
    for lapse in ({"valid_until": "2020-01-01"}, {"valid_from": "2099-01-01"}, {"territory": "Mars"}, {"action": "x"}):
        assert_refused(attempt(task_id, world_with(task_id, "permissions", **lapse)), "no grant")


@pytest.mark.parametrize("task_id", CORE[1:])
def test_nothing_is_written_on_a_closed_deal(task_id):
    assert_refused(attempt(task_id, world_with(task_id, "opportunities", stage="closed_lost")), "closed")


def test_an_email_is_on_the_domain_and_unique_in_any_case_or_form():
    domain = right("arc-crm-001")["email"].partition("@")[2]
    for wrong in (f"a@x{domain}", f"a@{domain}.example", f"a@mail.{domain}"):
        assert_refused(attempt("arc-crm-001", email=wrong), "domain")
    world = world_with("arc-crm-001")
    assert attempt("arc-crm-001", world, email=f"strauß.é@{domain}").ok
    assert_refused(attempt("arc-crm-001", world, email=f"STRAUSS.E\u0301@{domain.upper()}"), "Another contact")


def test_a_stage_needs_its_probability_and_the_current_revision():
    arguments = right("arc-crm-002")
    wrong = attempt("arc-crm-002", probability=arguments["probability"] + 1)
    assert_refused(wrong, "paired")
    assert str(arguments["probability"]) not in wrong.error.message
    assert_refused(attempt("arc-crm-002", expected_revision=arguments["expected_revision"] + 1), "revision")
    assert attempt("arc-crm-002").data["revision"] == arguments["expected_revision"] + 1


def test_the_rules_of_a_new_quote():
    arguments = right("arc-crm-003")
    approvals = rows("arc-crm-003", "approvals")
    lapsed = next(
        each
        for each in approvals
        if each["opportunity_id"] == arguments["opportunity_id"] and each["approval_id"] != arguments["approval_id"]
    )
    foreign = next(each for each in approvals if each["opportunity_id"] != arguments["opportunity_id"])
    (expired,) = rows("arc-crm-003", "quotes", opportunity_id=arguments["opportunity_id"], status="expired")
    for change, words in [
        ({"amount_minor": arguments["amount_minor"] - 1}, "rounded half up"),
        ({"approval_id": lapsed["approval_id"]}, "not valid today"),
        ({"approval_id": foreign["approval_id"]}, "another opportunity"),
        ({"discount_bps": 9000}, "larger than"),
        ({"currency": "GBP" if arguments["currency"] != "GBP" else "EUR"}, "currency"),
        ({"status": "signed"}, "only the client signs"),
        ({"valid_until": "2020-01-01"}, "before today"),
        ({"valid_until": "9999-12-31"}, "longer than"),
        ({"predecessor_id": expired["quote_id"]}, "cancelled quote"),
    ]:
        result = attempt("arc-crm-003", **change)
        assert_refused(result, words)
        assert str(arguments["amount_minor"]) not in result.error.message
    world = world_with("arc-crm-003")
    assert attempt("arc-crm-003", world).ok
    assert_refused(attempt("arc-crm-003", world), "one open quote")


def test_a_total_is_rounded_half_up_once():
    """Two lines of 5 less 5% are 9.5, so 10. Rounding half to even a total of 28.5 would give 28."""
    skus = [line["sku"] for line in right("arc-crm-003")["lines"][:2]]
    for quantity, total in ((1, 10), (3, 29), (2, 19)):
        lines = [{"sku": sku, "quantity": quantity} for sku in skus]
        world = world_with("arc-crm-003", "prices", unit_price_minor=5)
        assert attempt("arc-crm-003", world, lines=lines, discount_bps=500, amount_minor=total).ok


def test_signed_and_approved_quotes_never_change():
    for status in ("signed", "approved"):
        assert_refused(attempt("arc-crm-004", world_with("arc-crm-004", "quotes", status=status)), "never change")
    assert_refused(attempt("arc-crm-004", world_with("arc-crm-004", "quotes", status="expired")), "open quote")
    assert_refused(attempt("arc-crm-004", expected_version=99), "version")


def test_a_contract_is_an_unsigned_draft_that_matches_an_approved_quote():
    other = next(
        each for each in rows("arc-crm-005", "quotes") if each["client_id"] != right("arc-crm-005")["client_id"]
    )
    assert_refused(attempt("arc-crm-005", status="signed"), "unsigned draft")
    assert_refused(attempt("arc-crm-005", value_minor=1), "value")
    assert_refused(attempt("arc-crm-005", client_id=other["client_id"]), "another client")
    assert_refused(attempt("arc-crm-005", quote_id=other["quote_id"]), "another opportunity")
    assert_refused(attempt("arc-crm-005", world_with("arc-crm-005", "quotes", status="expired")), "approved quote")


def test_only_an_approved_document_of_the_same_client_is_attached():
    (ours,) = rows("arc-crm-006", "documents", document_url=right("arc-crm-006")["document_url"])
    other = next(each for each in rows("arc-crm-006", "documents") if each["client_id"] != ours["client_id"])
    assert_refused(attempt("arc-crm-006", document_url=other["document_url"]), "another client")
    assert_refused(attempt("arc-crm-006", world_with("arc-crm-006", "documents", status="draft")), "approved")
    assert attempt("arc-crm-006", document_url="mock://vault/none.pdf").error.code == "not_found"


@pytest.mark.parametrize(
    "change", [{"reference_ids": ["Q-1"]}, {"evidence_ids": ["nothing"]}, {"entity_type": "quote"}]
)
def test_a_note_refers_only_to_what_exists(change):
    note = arguments_of(calls("arc-crm-002"), "arccrm.notes.create")
    assert world_with("arc-crm-002").call("arccrm.notes.create", note | change, "python").error.code == "not_found"


def test_search_is_literal_folded_and_paged_without_gaps():
    world = world_with("arc-crm-001", "clients", name="Élan Σοφός 100%")

    def search(**arguments):
        return world.call("arccrm.clients.search", arguments, "python").data

    everyone = sorted(row["client_id"] for row in rows("arc-crm-001", "clients"))
    for query in ("élan ΣΟΦΌΣ", unicodedata.normalize("NFD", " ÉLAN  "), "100%"):
        assert search(query=query)["total"] == len(everyone)
    for query in ("_lan", "É%n", "' OR 1=1 --", ".*"):
        assert search(query=query) == {"records": [], "total": 0, "next_cursor": None}
    found, page = [], {"next_cursor": ""}
    while page["next_cursor"] is not None:
        page = search(limit=4, cursor=page["next_cursor"])
        assert page["total"] == len(everyone)
        found += [record["client_id"] for record in page["records"]]
    assert found == everyone
    assert search(cursor="2")["error"]["code"] == search(limit=51)["error"]["code"] == "invalid"


def test_a_file_has_both_kinds_of_hash_and_only_the_text_is_traced():
    world = world_with("arc-crm-003")
    for entry in world.call("hubbench.context.get", {}, "python").data["evidence_index"]:
        file = world.call("vault.files.get", {"asset_id": entry["asset_id"]}, "python").data
        native = world.blueprint.files[entry["asset_id"]]
        assert file["sha256"] == file["content_sha256"] == hashlib.sha256(file["content"].encode()).hexdigest()
        assert (file["file_sha256"], file["file_bytes"]) == (hashlib.sha256(native).hexdigest(), len(native))
        assert file["file_sha256"] not in world.snapshot().trace[-1].result_json
