"""Sentences composed from choices and parts, and the voices that they are put into."""

from collections import Counter

import pytest

from arc_crm.assignments.history.names import Person
from arc_crm.assignments.qualification.memoriser import Sentences, masked_sentences, share_known
from arc_crm.assignments.qualification.wordings import wording_problems
from arc_crm.assignments.records.composing import compose
from arc_crm.assignments.records.voices import Voices
from arc_crm.assignments.records.wordings import WordingPicker, check_wordings, read_wordings
from arc_crm.core.dice import Dice
from arc_crm.core.errors import WorkflowError


def all_of(wording, **parts):
    dice = Dice("composing")
    return Counter(compose(wording, parts, dice) for _ in range(600))


@pytest.mark.parametrize(
    ("wording", "sentences"),
    [
        ("We [will|shall] go[ now|].", {"We will go.", "We shall go.", "We will go now.", "We shall go now."}),
        ("[a|b [c|d]]", {"a", "b c", "b d"}),
        ("{@Pet} and {@pet}", {"A cat and a cat", "A cat and dogs", "Dogs and a cat", "Dogs and dogs"}),
        ("[{seats} seats|none] [sic]", {"{seats} seats [sic]", "none [sic]"}),
    ],
)
def test_a_wording_gives_every_combination_and_nothing_else(wording, sentences):
    assert set(all_of(wording, pet="[a cat|dogs]")) == sentences


def test_the_options_of_a_choice_are_equally_likely():
    counts = all_of("[a|[b|c]]")
    assert (260 < counts["a"] < 340, 110 < counts["b"] < 190) == (True, True)


@pytest.mark.parametrize(
    "plain", ["See [1] :[", "a | b", "Either (a|b) ]", "{{braces}} and {amount:,}", "", "x [y] | z"]
)
def test_a_plain_wording_stays_as_it_is(plain):
    assert list(all_of(plain)) == [plain]


def test_what_fills_a_slot_is_never_composed():
    picker = WordingPicker({"key": {"train": ["[To|To] {who}."]}}, "train", Dice("slots"))
    assert picker.pick("key", {"who": "[a|b] {@thanks} {x}"}) == ["To [a|b] {@thanks} {x}."]


@pytest.mark.parametrize(
    ("wording", "words"),
    [
        ("[a|b", "never closed"),
        ("{@nothing}", 'no part "nothing"'),
        ("{@key}", 'no part "key"'),
        ("{@loop}", 'A part of "key" contains itself'),
        ("[a|b] {city}", "has the slot 'city'"),
    ],
)
def test_a_faulty_wording_is_named(wording, words):
    with pytest.raises(WorkflowError, match=words):
        WordingPicker({"loop": "a {@loop}", "key": {"train": [wording]}}, "train", Dice("faults")).pick("key", {})


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (["a"], '"key" are two lists'),
        ({"train": ["a"]}, '"key" are two lists'),
        ({"held_out": ["a"], "train": [["a", "b", "c"]]}, "or a pair of a text and its reply, not"),
        ({"held_out": ["a"], "train": [["a", 1]]}, "or a pair of a text and its reply, not"),
        ({"held_out": ["a"], "train": ["b"], "subject": ["c"]}, '"key.subject" are two lists'),
        ({"held_out": ["a"], "train": ["b"], "prompt": {"held_out": ["c"], "train": [["d", "e"]]}}, "a text, not"),
    ],
)
def test_a_table_of_the_wrong_shape_is_named(table, words):
    with pytest.raises(WorkflowError, match=words):
        check_wordings({"part": "[a|b]", "key": table})


def test_two_files_may_not_have_one_name(tmp_path):
    for name in "ab":
        (tmp_path / name).write_text(f'{name} = "x"\nboth = "y"')
    with pytest.raises(WorkflowError, match=r'"both" is in .*b, and in an earlier file'):
        read_wordings(tmp_path / "a", tmp_path / "b")


def pools(wording):
    return {pool: [wording(f"{pool} {number}") for number in range(8)] for pool in ("held_out", "train")}


def problems(wording, twin=None):
    wordings = {"key": pools(wording)} | ({"key_twin": pools(twin)} if twin else {})
    return [problem for problem in wording_problems(wordings) if not problem.startswith(('"held"', '"train"'))]


def test_a_word_counts_by_how_often_it_is_drawn():
    assert problems(lambda name: f"{name} [cancel|stop|end|quit]") == []
    assert problems(lambda name: f"{name} [cancel|cancelled|cancels|quit]")[0].startswith('"cancel" is in more than')


def test_a_word_of_the_replies_may_not_tell_a_fact_from_its_twin():
    def replying(words):
        return lambda name: [name, f"{words} {name[-1]}"]

    assert problems(replying("Thanks"), replying("Thanks")) == []
    assert problems(replying("Thanks, sorry"), replying("Thanks"))[0].startswith('"sorry" is in most held_out replies')


def test_each_voice_worked_out_by_hand():
    voices, text = Voices("train", Dice("voices")), "Many thanks. We don't want it, don't you see? Ana Lee can't."
    people = [Person(f"Person {number}", "", "") for number in range(100)]
    assert {(voices.of(person).voice, voices.reworded(person, "mail", text)) for person in people} == {
        ("plain", text),
        ("terse", "Thanks. We don't want it, don't you see? Ana Lee can't."),
        ("formal", "Many thanks. We do not want it, don't you see? Ana Lee cannot."),
        ("foreign", "Many thanks. We do not want it, don't you see? Ana Lee can not."),
        ("hasty", "many thanks. we dont want it, don't you see? Ana Lee can't."),
        ("hasty", "many thx. we dont want it, don't you see? Ana Lee can't."),
    }
    assert {voices.reworded(person, "call", text) for person in people} == {text}


def test_names_and_figures_are_masked():
    text = "Ask Zoë Muñoz for 12.5% by 3 May 2027! INV-123 isn't north-1's.\nthanks"
    assert masked_sentences(text) == ["# for # by #", "# isn't #", "thanks"]


def test_a_memoriser_learns_from_ten_other_companies_and_no_more():
    # Each of twelve companies has sentence n. Its cases have its own, the next company's and the one before's.
    companies = [Sentences([n], [n, (n + 1) % 12, (n - 1) % 12]) for n in range(12)]
    assert share_known(companies) == pytest.approx(1 / 3)
    assert share_known([Sentences([7], [7])] * 11) == 1
