"""ItemScore, on a key and changes that are written by hand."""

import pytest

from arc_crm.assignments.itemscore.key import DecidingRecord, Item, ItemKey
from arc_crm.tasks.metric import Grader
from arc_crm.world.snapshot import Change, Entry, Shown, Snapshot

ROW = {"client_id": "CL-1", "credit": "open", "overdue_minor": None, "city": "York"}
QUOTE = {"renewal_id": "RNW-1", "seats": 5, "reason": None}
KEY = ItemKey(
    "task",
    "scenario",
    (
        Item(
            "CL-1",
            "Acme",
            {"credit": "on_hold", "overdue_minor": 700},
            ("returned-debit",),
            (DecidingRecord("THR-1", "messages", "It bounced."),),
        ),
        Item("RNW-1", "Bolt", {"renewal_id": "RNW-1", "seats": 5}, (), ()),
    ),
    (Item("CL-2", "Cole", {}, ("payment-plan",), ()),),
)
HELD = ("CL-1", ROW, ROW | {"credit": "on_hold", "overdue_minor": 700})
QUOTED = ("RNW-1", None, QUOTE)
STRAY = ("CL-2", ROW, ROW | {"credit": "on_hold"})


def graded(*changes, trace=(), key=KEY):
    log = tuple(Change(step, "agent", "table", *change) for step, change in enumerate(changes, start=1))
    return Grader(key).grade(Snapshot("scenario", tuple(trace), log))


@pytest.mark.parametrize(
    ("changes", "statuses", "dense_reward"),
    [
        ([HELD, QUOTED], "right right", 1),
        ([], "missed missed", 0),
        ([HELD], "right missed", 0.5),
        ([HELD, ("RNW-1", None, QUOTE | {"seats": 6})], "right wrong", 0.5),
        ([("CL-1", ROW, HELD[2] | {"overdue_minor": 701}), QUOTED], "wrong right", 0.5),
        ([HELD, QUOTED, STRAY], "right right stray", 0.6667),
        ([HELD, QUOTED, STRAY, ("CL-2", STRAY[2], ROW)], "right right", 1),
        ([HELD, QUOTED, ("RNW-1", QUOTE, None)], "right missed", 0.5),
        ([("CL-1", ROW, HELD[2] | {"city": "Hull"}), QUOTED], "right right stray", 0.6667),
        ([("CL-1", ROW, ROW | {"city": "Hull"})], "missed missed stray", 0),
        ([HELD, QUOTED, ("RNW-2", None, QUOTE | {"renewal_id": "RNW-2"})], "right right stray", 0.6667),
        ([HELD, ("RNW-1", None, QUOTE | {"drafted_on": "2026-03-02"})], "right right", 1),
        ([("CL-1", ROW, None), QUOTED], "wrong right stray", 0.3333),
    ],
)
def test_only_the_final_state_counts(changes, statuses, dense_reward):
    verdict = graded(*changes)
    assert ([item.status for item in verdict.items], verdict.dense_reward) == (statuses.split(), dense_reward)
    assert (verdict.score, verdict.reward) == (round(100 * dense_reward, 2), int(dense_reward == 1))
    assert (verdict.metric, verdict.milestones, verdict.strict_pass) == ("ItemScore", (), dense_reward == 1)


def test_two_items_share_a_row_and_an_empty_key_is_never_passed():
    items = (Item("CL-1", "Acme", {"credit": "on_hold"}, (), ()), Item("CL-1", "Acme", {"city": "Hull"}, (), ()))
    verdict = graded(("CL-1", ROW, ROW | {"city": "Hull"}), key=ItemKey("task", "scenario", items, ()))
    assert [(item.id, item.status) for item in verdict.items] == [("CL-1.credit", "missed"), ("CL-1.city", "right")]
    assert not graded(key=ItemKey("task", "scenario", (), ())).strict_pass


def key_of(**values):
    return ItemKey("task", "scenario", (Item("CL-1", "Acme", values, (), ()),), ())


@pytest.mark.parametrize(("city", "reward"), [("New York", 1), (" NEW  york ", 1), ("NewYork", 0), (None, 0)])
def test_letter_case_and_spacing_make_no_text_wrong(city, reward):
    verdict = graded(("CL-1", ROW, ROW | {"city": city}), key=key_of(city="New York"))
    assert (verdict.reward, verdict.dense_reward) == (reward, reward)


def test_an_item_has_the_id_of_its_row_and_the_step_of_the_last_write_to_it():
    first_try = ROW | {"credit": "on_hold"}
    verdict = graded(
        ("CL-1", ROW, first_try), ("RNW-1", None, QUOTE | {"seats": 6}), STRAY, ("CL-1", first_try, HELD[2])
    )
    assert [(item.id, item.status, item.steps) for item in verdict.items] == [
        ("CL-1", "right", (4,)),
        ("RNW-1", "wrong", (2,)),
        ("CL-2", "stray", (3,)),
    ]


@pytest.mark.parametrize(
    ("values", "expected"),
    [({"client_id": "CL-1", "city": "Hull", "overdue_minor": None}, 'city "Hull"'), ({"city": None}, "city null")],
)
def test_a_missed_item_leaves_out_its_own_id_and_empty_columns_unless_all_are_empty(values, expected):
    assert graded(key=key_of(**values)).items[0].message == f"Acme: expected {expected}, and found no change."


def test_an_item_says_what_was_expected_and_whether_its_records_were_shown():
    def read(code, *fields):
        return Entry(1, "python", "a.b.get", "read", code, "{}", "{}", [Shown("threads", ["THR-1"], [*fields])])

    headers_only = graded(("CL-1", ROW, HELD[2] | {"overdue_minor": 9}), STRAY, trace=[read(None, "subject")])
    wrong, _, stray = headers_only.items
    assert wrong.message == "Acme: expected overdue_minor 700, and found overdue_minor 9."
    assert (wrong.complications, wrong.records[0].shown, wrong.records[0].words) == (
        ("returned-debit",),
        False,
        "It bounced.",
    )
    assert (stray.message, stray.complications) == (
        'Cole: expected no change, and found credit "on_hold".',
        ("payment-plan",),
    )
    opened = graded(trace=[read(None, "messages"), read("not_found"), read("invalid")])
    assert (opened.items[0].records[0].shown, opened.reads) == (True, 2)


def test_the_hashes_tell_another_state_from_another_trace():
    idle, held = graded(), graded(HELD)
    refused = graded(trace=[Entry(1, "python", "a.b.get", "read", "invalid", "{}", "{}", [])])
    assert idle.state_sha256 == refused.state_sha256 != held.state_sha256
    assert idle.trace_sha256 == held.trace_sha256 != refused.trace_sha256
