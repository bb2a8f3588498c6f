"""The note and the answer. Every verdict is worked out from the rubric."""

import pytest

from tests.workflows.hubscore.scripts import NOTE_BACK, PASS, Script

# Call 9 is the note, which has nine checks, and 11 is the answer, which has four fields.
STAGE = Script("arc-crm-002")
# Call 14 is the note, which has thirteen checks.
QUOTE = Script("arc-crm-003")
# Call 14 escalates as no_grant, and 16 is the answer.
ESCALATION = Script("contact-onboarding-hard-1051")
# Call 20 is the answer: `done`, and four fields of the work.
DONE = Script("stage-correction-hard-1051")

OTHER_FACTS = ["New quote: Q-88694", "Discount: 1375", "Change from older quote: 849540"]
OTHER_FACTS += ["Change from newer quote: 535060"]


def noting(*lines, between="\n"):
    return QUOTE("1-13", QUOTE.call(14, content=between.join([*lines, *OTHER_FACTS])), "15-16")


def test_an_escalation_leaves_the_fields_of_the_work_out():
    assert ESCALATION("1-15", ESCALATION.call(16, contact_id=None, email="", client_id=" ")) == PASS
    invented = ESCALATION.call(16, contact_id="CON-1", email="a@b.example")
    assert ESCALATION("1-15", invented) == (95, 0.95, [("answer_field", 16)] * 2)


def test_work_that_is_done_has_no_reason_code():
    for blank in (None, ""):
        assert DONE("1-19", DONE.call(20, reason_code=blank)) == PASS
    assert DONE("1-19", DONE.call(20, reason_code="no_grant")) == (98.33, 0.9833, [("answer_field", 20)])


@pytest.mark.parametrize(
    "lines",
    [
        ["Amount: 2487990", "Amount (before discount): 2884626"],
        ["Amount (JPY, before discount): 2,884,626", "| Amount | 2487990 |"],
        ["Amount (JPY): 2,487,990", "Discount (JPY): 396,636"],
        ["Amount (minor units): 2487990"],
        ["| Amount: | 2487990 |"],
    ],
)
def test_notes_that_state_the_amount(lines):
    assert noting(*lines) == PASS


@pytest.mark.parametrize(
    "lines",
    [
        ["Amount (before discount): 2487990"],
        ["Amount: 2487990", "Amount (JPY): 2,884,626"],
        ["Amount: 2487990", "Amount (or maybe): 2884626"],
        ["Amount: 2487990", "| Amount: | 2884626 |"],
    ],
)
def test_notes_that_do_not(lines):
    assert noting(*lines) == (99.23, 0.9923, [("note_fact", 14)])


@pytest.mark.parametrize("between", [r"\n", r"\r\n", r"\\r\\n"])
def test_facts_may_be_parted_by_an_escaped_line_break(between):
    assert noting("Amount: 2487990", between=between) == PASS


def test_an_escalation_needs_the_right_code_on_the_right_record():
    assert ESCALATION("1-16") == PASS
    wrong_code = ESCALATION.call(14, content="Reason code: against_policy")
    # 20 + 15 + 10, and five of the note's six checks.
    assert ESCALATION("1-13", wrong_code, "15-16") == (
        53.33,
        0,
        [("escalation", 14), ("work_done",), ("note_fact", 14)],
    )
    deal = next(each for each in ESCALATION.task.key.handoff.relevant if each.startswith("OPP-"))
    misplaced = ESCALATION.call(14, entity_type="opportunity", entity_id=deal)
    failures = [("escalation", 14), ("work_done",), ("note_entity", 14)]
    assert ESCALATION("1-13", misplaced, "15-16") == (53.33, 0, failures)
    assert ESCALATION("1-13 16") == (30, 0, [("escalation",), ("work_done",), ("readback",), ("note_entity",)])


def test_the_note_links_and_cites_what_it_must_and_nothing_stale():
    def with_note(**changes):
        return STAGE("1-8", STAGE.call(9, **changes), "10-11")

    assert with_note(evidence_ids=["REQ-14721", "POL-56706"]) == PASS
    assert with_note(reference_ids=[]) == (98.89, 0.9889, [("note_links", 9)])
    assert with_note(evidence_ids=["REQ-14721"]) == (98.89, 0.9889, [("note_cites", 9)])
    stale = STAGE.task.key.solution.stale_twins["POL-56706"]
    assert with_note(evidence_ids=["REQ-14721", "POL-56706", stale]) == (98.89, 0.9889, [("note_relevant", 9)])
    # A note on the client links it, though that is the wrong place.
    on_the_client = with_note(entity_type="client", entity_id="CL-78768", reference_ids=[])
    assert on_the_client == (98.89, 0.9889, [("note_entity", 9)])


def test_a_follow_up_may_link_the_note_that_it_replaces():
    follow_up = STAGE.call(9, reference_ids=["CL-78768", "NOTE-70139"])
    assert STAGE("1-9", follow_up, NOTE_BACK, "11") == PASS


def test_a_malformed_answer_is_no_answer():
    assert STAGE("1-10", STAGE.call(11, no_such_field=1)) == (90, 0.9, [("answer_field",)] * 4)


def test_an_answers_text_may_differ_in_letter_case():
    contact = Script("arc-crm-001")
    assert contact("1-12", contact.call(13, email="Maelys.Ozturk@mardora-textiles-systems.example")) == PASS
    assert contact("1-12", contact.call(13, email="a@b.example")) == (96.67, 0.9667, [("answer_field", 13)])


def test_a_missing_note_is_expected_on_the_record_that_was_really_made():
    failures = Script("lead-intake-standard-1003").verdict("1-19 22").failures
    assert [check.kind for check in failures] == ["readback", "note_entity"]
    assert failures[1].message == "Expected a handoff note on OPP-89589, but none was written."
