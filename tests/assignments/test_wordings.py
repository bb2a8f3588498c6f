"""The wordings' pools are separate, and no keyword finds a fact or tells it from its twin."""

import re
from collections import Counter

import pytest

from tests.assignments.companies import WORDINGS as BOOK

POOLS = ("held_out", "train")
SLOTS = {
    "notice": "",
    "withdrawal": "",
    "seat_cut": "seats",
    "sold": "group acquirer",
    "new_buyer": "person",
    "payment_plan": "invoice date",
    "concession_ask": "client percent",
    "concession": "percent",
    "correction": "percent",
    "sector_concession": "sector percent",
    "delegation": "person first last",
    "product_withdrawn": "product successor",
    "dispute_raised": "invoice",
    "dispute_accepted": "",
    "moved": "",
    "down_longer": "time",
    "credited": "amount",
    "waived": "",
    "outage_end": "cluster time",
    "split": "client percent person",
    "cancelled": "",
    "rate": "person percent date",
    "rival": "rival",
    "rival_corrected": "rival",
    "departure": "person",
    "opt_out": "",
    "new_surname": "surname",
    "new_employer": "employer",
    "standing_order": "sector person",
    "renewal_ask": "client",
    "credit_ask": "client",
    "outage_ask": "client incident",
    "loss_ask": "client",
    "rival_ask": "client rival",
    "done_rumour": "client",
    "ask_withdrawn": "client",
    "ask_amended": "client other",
    "addressee": "client person",
}
CLAUSES = {
    "uplift_cap": "percent",
    "seat_floor": "seats",
    "end_moved": "date",
    "renewed_early": "",
    "seats_added": "seats",
    "longer_terms": "days",
    "better_level": "percent",
}
TWINNED = [key for key in SLOTS if not key.endswith(("_ask", "_raised", "_rumour"))]

SLOT = re.compile(r"\{(\w+)\}")
GRAMMAR_WORDS = """
    a about after all an and any are as at be been before being but by can could did do does for from had has have
    here i if in into is it its me my no not of off on one or our out over should so than that the their them then
    there they this to up us was we were what when who will with would you your
"""
STOP_WORDS = set(GRAMMAR_WORDS.split())
# A word is frequent if this many of a pool's wordings have it.
FREQUENT = 2
SHARE_IN_TWIN = 0.7


def stem(word):
    """A crude stem, under which renew, renews, renewing and renewals are one word."""
    word = re.sub(r"(?<=\w{3})(ations?|als?|ments?|ing|ed|ly|(?<!s)s)$", "", word)
    return re.sub(r"(\w)\1$", r"\1", word.removesuffix("e"))


def content_words(wording):
    text = re.sub(r"\w+n't|'\w+", " ", SLOT.sub(" ", wording).lower())
    return {stem(word) for word in re.findall(r"[a-z]+", text) if word not in STOP_WORDS}


def wordings_per_word(pool):
    return Counter(word for wording in pool for word in content_words(wording))


def sentences(pool):
    return {sentence for wording in pool for sentence in re.split(r"[.?!](?:\s+|$)", wording.lower()) if sentence}


def test_forms_of_a_word_count_as_one():
    assert content_words("We won't renew {product}: it's the renewals, renewing, renewed.") == {"renew"}
    assert content_words("Cancel, cancelled, cancellation. Price, prices, pricing.") == {"cancel", "pric"}


def test_every_fact_and_twin_has_a_table():
    assert set(BOOK) == {*SLOTS, *CLAUSES, *(f"{key}_twin" for key in TWINNED)}
    for table in BOOK.values():
        assert set(table) - {"subjects", "always"} == {"means", *POOLS}


@pytest.mark.parametrize("pool", POOLS)
@pytest.mark.parametrize("key", BOOK)
def test_a_pool_has_eight_different_wordings_or_more(key, pool):
    wordings = BOOK[key][pool]
    assert len(set(wordings)) == len(wordings) >= 8


def test_no_held_out_sentence_is_trained_on_under_any_key():
    held_out, train = (sentences(wording for table in BOOK.values() for wording in table[pool]) for pool in POOLS)
    assert held_out & train == set()


@pytest.mark.parametrize("key", BOOK)
def test_every_wording_has_the_slots_of_its_key_and_no_other_braces(key):
    expected = set((SLOTS | CLAUSES)[key.removesuffix("_twin")].split())
    for wording in BOOK[key]["held_out"] + BOOK[key]["train"]:
        assert set(SLOT.findall(wording)) == expected, wording
        assert not re.search(r"[{}]", SLOT.sub("", wording)), wording


@pytest.mark.parametrize("pool", POOLS)
@pytest.mark.parametrize("key", BOOK)
def test_no_content_word_is_in_more_than_half_of_a_pool(key, pool):
    wordings, always = BOOK[key][pool], content_words(" ".join(BOOK[key].get("always", ())))
    assert {word for word, count in wordings_per_word(wordings).items() if count > len(wordings) / 2} == always


@pytest.mark.parametrize("pool", POOLS)
@pytest.mark.parametrize("key", TWINNED)
def test_a_twin_uses_seven_tenths_of_its_facts_frequent_words(key, pool):
    frequent = {word for word, count in wordings_per_word(BOOK[key][pool]).items() if count >= FREQUENT}
    shared = frequent & set(wordings_per_word(BOOK[f"{key}_twin"][pool]))
    assert frequent
    assert len(shared) >= SHARE_IN_TWIN * len(frequent), frequent - shared
