"""Cases, sign-off and the net: on a key and changes that are written by hand."""

import json
from dataclasses import replace

import pytest

from arc_crm.assignments.itemscore.key import Case, Item, ItemKey
from arc_crm.assignments.itemscore.metric import METRIC
from arc_crm.cli.output import print_verdict
from arc_crm.core.errors import ToolError
from arc_crm.tasks.metric import Grader
from arc_crm.world.snapshot import Change, Entry, Snapshot
from arc_crm.world.tools import SUBMIT_ANSWER, answer_tool

KEY = ItemKey(
    "task",
    "scenario",
    (Item("CL-1", "Acme", {"credit": "on_hold"}, (), ()), Item("RNW-7", "Bolt", {"seats": 5}, (), ())),
    (),
    (
        Case("CL-1", "Acme", (), ("CL-1",), ("Hold at 30 days.",), ("INV-1 is 31 days late.",)),
        Case("CL-2", "Bolt", ("CTR-7",), ("CL-2", "RNW-7"), ("Seats are as signed.",), ("5 were signed.",)),
        Case("CL-3", "Cole", (), ("CL-3",), (), ()),
        Case("123456", "Dee", ("654321",), ("IMP-123456",), (), ()),
    ),
)


def hold(client_id):
    return client_id, {"credit": "open"}, {"credit": "on_hold"}


HELD, QUOTED, MISQUOTED = hold("CL-1"), ("RNW-7", None, {"seats": 5}), ("RNW-7", None, {"seats": 6})


def graded(changes, hand_back, idle_writes=(), key=KEY):
    """The verdict on these changes, and on writes that changed nothing. With `hand_back` None, there is no answer."""
    written = [json.dumps({"client_id": row}) for row in (*(change[0] for change in changes), *idle_writes)]
    trace = [Entry(step, "python", "crm.set", "write", None, text, text, []) for step, text in enumerate(written, 1)]
    refused = Entry(len(trace) + 1, "python", SUBMIT_ANSWER, "answer", "invalid", '{"hand_back":["CL-3"]}', "{}", [])
    trace.append(refused)
    if hand_back is not None:
        trace.append(
            refused._replace(step=len(trace) + 1, code=None, arguments_json=json.dumps({"hand_back": hand_back}))
        )
    log = tuple(Change(step, "agent", "table", *change) for step, change in enumerate(changes, start=1))
    return Grader(key).grade(Snapshot("scenario", tuple(trace), log))


@pytest.mark.parametrize(
    ("changes", "hand_back", "points", "right", "signed_off", "causes"),
    [
        ([HELD, QUOTED], [], 4, 4, 4, ""),
        ([HELD, QUOTED], ["CL-9"], 4, 4, 4, ""),
        ([HELD, QUOTED], ["CL-1"], 3, 4, 3, "handed_back"),
        ([HELD, QUOTED], ["123456", "654321"], 3, 4, 3, "handed_back"),
        ([HELD, QUOTED], None, 0, 4, 0, "never_submitted"),
        ([HELD, MISQUOTED], [], 3 - 4, 3, 4, "stray"),
        ([HELD, MISQUOTED], ["CTR-7"], 3, 3, 3, "handed_back"),
        ([HELD, MISQUOTED, hold("CL-2")], [], 3 - 4, 3, 4, "stray"),
        ([HELD, QUOTED, hold("CL-3")], [], 3 - 4, 3, 4, "stray"),
        ([HELD, QUOTED, hold("CL-3")], ["CL-3"], 3, 3, 3, "handed_back"),
        ([HELD, QUOTED, hold("CL-9")], ["CL-9"], 4 - 4, 4, 4, "stray"),
        ([HELD, QUOTED, hold("CL-9")], None, -4, 4, 0, "never_submitted stray"),
        ([], [], 2 - 8, 2, 4, "shown_and_missed"),
        ([hold("CL-3"), hold("IMP-123456"), hold("CL-9")], [], -16 - 4, 0, 4, "shown_and_missed stray"),
    ],
)
def test_the_net_is_the_points_over_the_cases(changes, hand_back, points, right, signed_off, causes):
    verdict = graded(changes, hand_back)
    assert (verdict.net, verdict.cases_right, verdict.signed_off) == (points / 4, right / 4, signed_off / 4)
    assert (verdict.strict_pass, bool(verdict.problems)) == (points == 4, points != 4)
    assert {problem.cause for problem in METRIC.problems(verdict)} - {None} == set(causes.split())
    without = graded(changes, hand_back, key=replace(KEY, cases=()))
    assert (verdict.dense_reward, verdict.shaped_reward) == (without.dense_reward, without.shaped_reward)
    assert (without.net, without.cases, without.remarks) == (None, (), ())
    assert without.strict_pass == (changes == [HELD, QUOTED]) == METRIC.records_right(verdict)


def test_a_wrong_case_an_unknown_id_and_a_write_to_a_mistyped_id_are_explained(capsys):
    verdict = graded([QUOTED], ["CL-9"], idle_writes=["CL-11", "CL-3", "RNW-7"])
    assert [(remark.kind, remark.steps) for remark in verdict.remarks] == [
        ("unknown_case", (6,)),
        ("write_to_nothing", (2,)),
    ]
    missed, _, mistyped = METRIC.problems(verdict)
    assert missed.records == ("Rule: Hold at 30 days.", "Working: INV-1 is 31 days late.")
    assert mistyped.cause == "write_to_nothing"
    assert [case["rules"] for case in verdict.to_dict()["cases"]] == [["Hold at 30 days."], [], [], []]
    print_verdict(verdict, as_json=False)
    printed = capsys.readouterr().out
    for words in (
        "Net -0.25, with 75% of cases right",
        *missed.records,
        '"CL-9"',
        'Call 2: crm.set {"client_id": "CL-11"}',
    ):
        assert words in printed


@pytest.mark.parametrize("cases", [{}, {"CL-1": "Acme", "123456": "Dee"}])
@pytest.mark.parametrize(
    ("sent", "read"),
    [
        *((nothing, []) for nothing in (None, "", " ", [], [""], "[]")),
        *((one, ["123456"]) for one in (123456, 123456.0, "123456", [123456, "123456"])),
        *(
            (both, ["123456", "CL-1"])
            for both in ([" cl-1 ", 123456, "CL-1"], "Cl-1,123456", ["cl - 1, 123456"], '["CL-1", 123456]')
        ),
    ],
)
def test_ids_are_read_however_they_come(cases, sent, read):
    assert answer_tool((), cases).arguments.read({"hand_back": sent}, "") == {"hand_back": read}


@pytest.mark.parametrize("sent", [True, 1.5, [None], [["CL-1"]], {"CL-1": True}, "[", "x" * 65])
def test_what_is_no_list_of_ids_is_invalid(sent):
    with pytest.raises(ToolError) as raised:
        answer_tool((), {}).arguments.read({"hand_back": sent}, "")
    assert raised.value.code == "invalid"


def test_an_answer_without_cases_takes_no_hand_back():
    with pytest.raises(ToolError, match="no field"):
        answer_tool(()).arguments.read({"hand_back": []}, "")
