import json

import jsonschema
import pytest

import arc_crm
from tests.support import arguments_of, calls, hashes, play, task

QUOTE = "arccrm.quotes.create"


@pytest.fixture
def episode():
    with arc_crm.Episode(task("arc-crm-003")) as made:
        yield made


def test_arguments_as_models_send_them_give_the_same_hashes():
    steps = calls("arc-crm-003")
    quote, note = arguments_of(steps, QUOTE), arguments_of(steps, "arccrm.notes.create")
    quote.update(
        opportunity_id=f" {quote['opportunity_id'].lower()}\n",
        lines=json.dumps([{"sku": line["sku"].lower(), "quantity": str(line["quantity"])} for line in quote["lines"]]),
        currency=quote["currency"].lower(),
        discount_bps=float(quote["discount_bps"]),
        amount_minor=f"{quote['amount_minor']:,}",
        valid_until=quote["valid_until"] + "T00:00:00Z",
        status="Draft",
        predecessor_id="",
    )
    note.update(
        content="\ufeff" + note["content"].replace("\n", "\r\n") + "\r\n", evidence_ids=", ".join(note["evidence_ids"])
    )
    arguments_of(steps, "arccrm.clients.search").update(cursor=None, limit="20")
    steps = [(tool.replace(".", "_"), json.dumps(arguments)) for tool, arguments in steps]
    assert hashes(play("arc-crm-003", steps)) == hashes(play("arc-crm-003", calls("arc-crm-003")))


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *(
            ("amount_minor", value)
            for value in (12.5, "12.5", True, "25.000", "1,35", 10**30, -1, "NaN", [], None, "٣")
        ),
        *(("amount_minor", value) for value in (float("inf"), float("nan"), "9" * 5000)),
        *(("valid_until", value) for value in ("03/04/2027", "2027-02-30", 20270304, "tomorrow")),
        *(("opportunity_id", value) for value in ("OPP\x00", "\ud800", "", {}, "x" * 65, 1.5)),
        *(("lines", value) for value in ([], "[{", [{"sku": "A"}], [{"sku": "A", "quantity": 1, "price": 1}], 7)),
        ("currency", "dollars"),
        ("surprise", 1),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_what_is_ambiguous_or_malformed_is_invalid_and_names_the_field(episode, field, value):
    before = episode.grade().state_sha256
    result = episode.call(QUOTE, arguments_of(calls("arc-crm-003"), QUOTE) | {field: value})
    assert result.data == {"error": {"code": "invalid", "message": result.error.message}}
    assert field in result.error.message or "price" in result.error.message
    assert episode.grade().state_sha256 == before
    assert len(episode.world.snapshot().dumps().encode()) > 0


def test_an_integer_too_long_to_print_is_invalid(episode):
    assert episode.call("arccrm.clients.search", {"limit": 10**5000}).error.code == "invalid"


def nested(depth):
    value = "x"
    for _ in range(depth - 1):
        value = [value]
    return {"query": value}


@pytest.mark.parametrize("as_text", [False, True])
def test_limits_are_exact_and_untraced(episode, as_text):
    def code(arguments):
        return episode.call("arccrm.clients.search", json.dumps(arguments) if as_text else arguments).error.code

    assert [code(nested(33)), code({"query": "x" * 2**20})] == ["limit", "limit"]
    assert episode.world.snapshot().trace == ()
    assert [code(nested(32)), code({"query": "x" * 2**19})] == ["invalid", "invalid"]
    assert len(episode.world.snapshot().trace) == 2


def test_unparsable_or_endless_arguments_are_not_traced(episode):
    loop = []
    loop.append(loop)
    sent = ("{", '{"limit": 1, "limit": 2}', b"\xff", "[" * 100_000, {"query": loop})
    codes = [episode.call("arccrm.clients.search", arguments).error.code for arguments in sent]
    assert codes == ["invalid", "invalid", "invalid", "limit", "limit"]
    assert episode.world.snapshot().trace == ()


def test_an_episode_has_2000_calls(episode):
    assert all(episode.call("arccrm.notes.get", {"note_id": "X"}).error.code == "not_found" for _ in range(2000))
    assert episode.call("hubbench.context.get").error.code == "limit"
    assert episode.done


def test_schemas_are_flat_valid_described_and_accept_the_solution(episode):
    def fields(schema):
        for field in schema.get("properties", {}).values():
            yield field
            yield from fields(field.get("items", {}))

    schemas = {tool["name"]: tool["input_schema"] for tool in episode.tools()}
    for schema in schemas.values():
        jsonschema.Draft202012Validator.check_schema(schema)
        assert schema["type"] == "object"
        assert not any(word in json.dumps(schema) for word in ("$ref", "anyOf", "oneOf"))
        assert all(field["description"] for field in fields(schema))
    for tool, arguments in calls("arc-crm-003"):
        jsonschema.validate(arguments, schemas[tool])
