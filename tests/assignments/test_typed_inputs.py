"""What people and models type into the company's searches and writes."""

import random

import pytest

from arc_crm.agents.browser import Browser
from arc_crm.core.errors import EpisodeError
from arc_crm.hosting.local import LocalServer
from arc_crm.world.shared import SharedSession
from arc_crm.world.spelling import loose
from tests.assignments.by_hand import BUDGET, MARTA, ROWS, call, company, found, table
from tests.support import request

POSTS, MAIL, CLIENTS = "chat.posts.search", "mail.threads.search", "crm.clients.search"
DRAFT = {"contract_id": "CTR-1", "sku": "A", "seats": 2, "starts_on": "2028-05-01", "contact_id": "CON-1"}
EVERY_POST = [1, 2, 3, 4]


@pytest.fixture(scope="module")
def local():
    return LocalServer(("web", "rest", "mcp"))


@pytest.mark.parametrize(
    ("queries", "posts"),
    [
        (["service credits", "service AND credits", "serv* *redit*", "+service, credits?", '"service credits'], [1, 2]),
        (['"service credits"', "\u201cService credits\u201d", "'service credits'", "\u2018service credits\u2019"], [1]),
        (['"service cred*" more', "11:20", "5%", "% or", "(11:20)"], [1]),
        (["INV-77", "inv\u201177", "-40", "can't", "can\u2019t", "cant", "service: can't see"], [2]),
        (["Lefèvre", "@Lefevre", "won't", "lodz", "ŁÓDŹ", "Update: won't", '"do NOT"', "not"], [3]),
        (["null", "malmo", "Malmo\u0308", "AND"], [4]),
        (["*", '""', "* *"], EVERY_POST),
        (['"credits service"', '"from:Marta"', '"a OR b"', '"7*7"', "https://firm.example/a"], []),
    ],
)
def test_a_query_finds_what_was_meant(queries, posts):
    assert {query: found(company(), POSTS, query=query) for query in queries} == dict.fromkeys(queries, posts)


def test_an_operator_is_refused_for_free_whatever_the_tables_hold():
    for query in (
        *("marketing OR surname", '"a b" OR "c d"', "(a)OR(b)", "a | b", "a|b", "(a b) AND c", "NOT paid", "a -paid"),
        *('a -"not paid"', "from:Rasmussen", "From: Rasmussen", 'subject:"a b"', "label:x", "cr*dit", '"a * b"'),
    ):
        for name in ("query", "author"):
            full, empty = (call(world, POSTS, **{name: query}) for world in (company(), company(posts=[])))
            assert (full, full.reads_left, full.error.code, full.error.field) == (empty, BUDGET, "invalid", name), query
            assert 'takes words and "quoted phrases"' in full.error.message


def test_a_phrase_does_not_span_two_fields():
    assert [found(company(), MAIL, query=query) for query in ("service 2028", '"service 2028"')] == [[1], []]


def test_accents_go_and_scripts_stay():
    assert loose("Søren Łoś STRAßE Æsir Đorđe Iş\u0131k d\u2019Œuf") == "soren los strasse aesir dorde isik doeuf"
    assert loose("が 한") == "が 한"
    assert [found(company(), "crm.contacts.search", query=name) for name in ("ΚΟΒΑΤΣ", "Kovats")] == [[3], []]


def test_any_stretch_of_a_text_is_found_in_quotes_and_no_query_is_a_crash():
    dice = random.Random(0)
    for _ in range(150):
        text = "".join(dice.choices([*"aéøß-:|(@.'\u2019 \u0301", " OR ", " AND "], k=12))
        start = dice.randrange(12)
        world = company(**table("posts", "text", (text,)))
        assert found(world, POSTS, query=f'"{text[start : start + 6]}"') == [1], text
        for name in ("query", "sender"):
            result = call(world, MAIL, **{name: "".join(dice.sample(text + '"*', 6))})
            assert result.ok or result.error.code == "invalid"


def test_a_person_is_found_however_they_are_given():
    for person in (
        *("Marta Lefevre", "LEFÈVRE, Marta", '"Marta Lefèvre"', "M. Lefevre", "marta.lefevre@firm.example", MARTA),
        *("@Marta Lefèvre", "@marta.lefevre", "@MartaLefevre", "emp-1"),
    ):
        world = company()
        assert found(world, MAIL, sender=person) == [2], person
        assert found(world, POSTS, author=person) == found(world, CLIENTS, owner=person) == [1], person
    assert found(world, POSTS, author="@Marta") == [1, 3]
    assert found(world, POSTS, author="soren o\u2019neill") == [2]
    assert found(world, POSTS, author="bot") == [4]
    assert found(world, "people.staff.search", query=MARTA) == [1]
    assert found(world, "phone.calls.search", query="Marta Lefevre") == [1]


def test_all_the_words_of_a_sender_are_one_writers():
    senders = {
        "Aaron Valente": [2],
        "Aaron": [1, 2],
        "Aaron Ashton": [],
        "Aaron <rosalind.valente@firm.example>": [],
        "verhoeven@ashton.example": [],
        "ashton.example": [1],
        "@washton.example": [2],
    }
    assert {sender: found(company(), MAIL, sender=sender) for sender in senders} == senders


def test_a_client_is_found_by_its_mail_domain():
    world = company()
    for query in ("washton.example", "@Washton.example", "new@washton.example", "https://www.washton.example/ dairies"):
        assert found(world, CLIENTS, query=query) == [2]
    assert found(world, CLIENTS, query="ashton.example") == [1]
    assert found(world, "crm.deals.search", query="washton.example") == [2]
    assert found(world, "crm.contacts.search", query="washton.example") == [2]
    assert found(world, MAIL, query="new@washton.example") == []


def test_a_filler_is_left_out():
    world = company()
    for word in ("null", " None", "UNDEFINED"):
        assert found(world, MAIL, **dict.fromkeys(("sender", "client_id", "since", "limit", "cursor"), word)) == [1, 2]
        assert found(world, POSTS, author=word, channel=word) == EVERY_POST
        assert call(world, "crm.imports.add", badge=1, owner="A", client_id=word).data["client_id"] is None
    assert [found(world, "billing.bank.search", amount_minor=sent) for sent in (0, "0", 654)] == [[1, 2], [1, 2], [2]]
    cursor = call(world, POSTS, limit=3, author="null").data["next_cursor"]
    assert found(world, POSTS, cursor=cursor) == [4]


def test_a_channel_and_a_day_are_read_as_they_are_written():
    world = company()
    assert [found(world, POSTS, channel=sent) for sent in ("#deal-desk", "Deal desk", "deal_desk")] == [[1]] * 3
    for time in ("T23:59:59Z", "T23:59:59.999+01:00", " 08:00", "T00:00:00Z"):
        assert found(world, POSTS, since=f"2028-03-02{time}", until=f"2028-03-03{time}") == [2, 3]
    assert call(world, POSTS, until="2028-02-30T23:59:59Z").error.code == "invalid"


def test_a_search_sees_what_was_written():
    world = company()
    assert found(world, CLIENTS, query="ferries") == [1]
    call(world, "crm.clients.set_credit", client_id="CL-1", credit="on_hold", overdue_minor=5)
    assert found(world, CLIENTS, query="ries", credit="on_hold") == [1]
    assert found(world, CLIENTS, query="dairies") == [2]


@pytest.mark.parametrize(
    ("spellings", "stored"),
    [
        (
            ["marta lefevre", "Lefèvre, Marta", "LEFEVRE", "M. Lefevre", MARTA, "@Marta.Lefevre", "emp-1"],
            "Marta Lefèvre",
        ),
        (["Soren O\u2019Neill", "oneill", "@Søren", "soren.oneill@firm.example"], "Søren O'Neill"),
        (["Marta Walesa Gross", "mwg@firm.example"], "Marta Wałęsa-Groß"),
        (["valente, rosalind"], "Rosalind Valente"),
        (["Marta", "Rosalind", "Lef", "S", "Marta O'Neill", "Marta <rvp@firm.example>", "EMP-9", "@"], None),
    ],
)
def test_an_owner_is_stored_as_the_one_colleague_that_is_named_and_the_reply_is_blind(spellings, stored):
    for owner in spellings:
        world, unstaffed = company(), company(staff=[])
        replies = [call(each, "crm.imports.add", badge=1, owner=owner).data for each in (world, unstaffed)]
        assert (replies[0], replies[0]["owner"]) == (replies[1], owner)
        assert call(world, "crm.imports.search").data["records"][0]["owner"] == (stored or owner)


def test_a_decimal_point_is_never_read_as_minor_units():
    world = company()
    for tool, name, others in (
        ("crm.renewals.draft", "unit_price_minor", DRAFT),
        ("crm.clients.set_credit", "overdue_minor", {"client_id": "CL-1", "credit": "on_hold"}),
        ("billing.credits.draft", "amount_minor", {"client_id": "CL-1", "incident_id": "INC-1"}),
        ("people.commissions.enter", "amount_minor", {"staff_id": "EMP-1"}),
        ("billing.bank.search", "amount_minor", {}),
    ):
        for sent, meant in (("654.00", 65400), (" 654.0", 65400), ("1,654.5", 165450), (6.54, 654), ("0.07", 7)):
            assert call(world, tool, **others, **{name: sent}).error.message.endswith(f"send {meant}.")
        assert [call(world, tool, **others, **{name: sent}).ok for sent in (65400.0, "65,400", "654.000", "654.")] == [
            *(True, True, False, False)
        ]


def test_the_web_app_refuses_a_decimal_price_and_says_only_that_a_write_was_sent(local):
    with local.hosting(company()) as url:
        browser, typed = Browser(url), {name: str(value) for name, value in DRAFT.items()}
        browser.open("/app/crm/renewals/draft")
        assert "For an amount of 654.00, send 65400." in browser.submit(typed | {"unit_price_minor": "654.00"}).text
        text = browser.submit({"unit_price_minor": "65400", "contract_id": "CTR-9"}).text
        assert ("Draft renewal: sent" in text, "changes nothing" in text, "done" in text) == (True, True, False)


@pytest.mark.parametrize("fault", [ZeroDivisionError, EpisodeError])
def test_a_403_and_a_500_have_the_reads_that_are_left(local, monkeypatch, fault):
    def fail(*_):
        raise fault("broken")

    with local.hosting(company()) as url:
        search = f"{url}/api/v1/tools/{POSTS}"
        assert request(search, {}).status == 200
        monkeypatch.setattr(SharedSession, "rows", fail)
        replies = [request(search, {}, Origin="http://elsewhere.example"), request(search, {})]
        assert [(reply.status, reply.json["reads_left"]) for reply in replies] == [(403, 99), (500, 99)]
        if fault is EpisodeError:
            message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": POSTS}}
            reply = request(f"{url}/mcp", message, Accept="application/json", Content_Type="application/json")
            assert reply.json["result"]["structuredContent"]["reads_left"] == 99
    assert "reads_left" not in request(search, {}, Origin="http://elsewhere.example").json


def test_rows_that_lack_a_later_column_are_searched():
    staff = [{"staff_id": row["staff_id"], "name": row["name"]} for row in ROWS["staff"]]
    assert found(company(staff=staff), POSTS, author="Lefevre") == [1]
