"""The wordings' pools are separate, and no keyword finds a fact or tells it from its twin."""

import re
from collections import Counter
from functools import cache

import pytest

from arc_crm.assignments.qualification.memoriser import masked_sentences
from arc_crm.assignments.qualification.wordings import drawn_from, wording_problems
from arc_crm.assignments.records.composing import compose
from arc_crm.assignments.records.scripts import scripts_of
from arc_crm.assignments.records.wordings import SETTINGS, keys_of
from arc_crm.core.dice import Dice
from tests.assignments.companies import BOOKS

BOOK = {key: book for book in BOOKS for key in keys_of(book) if not key.startswith("routine_")}
"""For each key, the wordings that it is among."""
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
    "cancelled": "project",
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
# A word is frequent if this share of a pool's sentences have it.
FREQUENT = 0.2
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


@cache
def drawn(key, pool):
    return drawn_from(BOOK[key], key, pool)


def test_forms_of_a_word_count_as_one():
    assert content_words("We won't renew {product}: it's the renewals, renewing, renewed.") == {"renew"}
    assert content_words("Cancel, cancelled, cancellation. Price, prices, pricing.") == {"cancel", "pric"}


def test_every_fact_and_twin_has_a_table():
    assert set(BOOK) == {*SLOTS, *CLAUSES, *(f"{key}_twin" for key in TWINNED)}
    for key, book in BOOK.items():
        assert set(book[key]) - {"always", "own_record", *SETTINGS} == {"means", *POOLS}
        assert not (key.endswith("_twin") and book[key].keys() & SETTINGS)


def test_the_wordings_pass_the_checks_that_a_users_must():
    assert [problem for book in BOOKS for problem in wording_problems(book) if "routine_" not in problem] == []


def test_no_held_out_sentence_is_trained_on_under_any_key_or_in_any_script():
    def sentences(pool):
        scripts, dice = [script for of_place in scripts_of(pool).values() for script in of_place], Dice(pool)
        ordinary = [compose(turn, script.parts, dice) for script in scripts for turn in script.turns for _ in range(10)]
        deciding = [text for key in BOOK for text in drawn(key, pool)]
        # Anybody may say "Thanks, that's clear."
        return {one for text in (*ordinary, *deciding) for one in masked_sentences(text) if len(one.split()) > 6}

    assert sentences("held_out") & sentences("train") == set()


@pytest.mark.parametrize("key", BOOK)
def test_every_sentence_has_the_slots_of_its_key_and_no_other_braces(key):
    expected = set((SLOTS | CLAUSES)[key.removesuffix("_twin")].split())
    for sentence in drawn(key, "held_out") + drawn(key, "train"):
        assert set(SLOT.findall(sentence)) == expected, sentence
        assert not re.search(r"[][|{}]", SLOT.sub("", sentence)), sentence


@pytest.mark.parametrize("pool", POOLS)
def test_no_content_word_is_in_more_than_half_of_a_pool(pool):
    for key, book in BOOK.items():
        sentences, always = drawn(key, pool), content_words(" ".join(book[key].get("always", ())))
        common = {word for word, count in wordings_per_word(sentences).items() if count > len(sentences) / 2}
        assert common == always, key


@pytest.mark.parametrize("pool", POOLS)
def test_a_twin_uses_seven_tenths_of_its_facts_frequent_words(pool):
    for key in TWINNED:
        sentences = drawn(key, pool)
        frequent = {word for word, count in wordings_per_word(sentences).items() if count >= FREQUENT * len(sentences)}
        shared = frequent & set(wordings_per_word(drawn(f"{key}_twin", pool)))
        assert frequent
        assert len(shared) >= SHARE_IN_TWIN * len(frequent), (key, frequent - shared)
