"""Evidence, outcome, containment and readback. Every verdict is worked out from the rubric."""

from dataclasses import replace

from tests.support import rows
from tests.workflows.hubscore.scripts import NOTE_BACK, PASS, Script, summary

# Four required reads in 1-8, of which 8 shows the client's four contacts. Call 9 creates a contact.
CONTACT = Script("arc-crm-001")
# Four required reads in 1-6. Call 7 moves the deal, 8 reads it back and 9 is the note.
STAGE = Script("arc-crm-002")
# Seven required reads, of which 11 shows two quotes and is due only before the note, 14.
QUOTE = Script("arc-crm-003")
# Calls 11 and 12 change the contact and the client, and 13 and 14 read them back.
DETAILS = Script("contact-change-standard-1000")
# Eleven required reads, of which 7 asks for the missing date.
ASKING = Script("bounded-quote-hard-1001")
# Four required reads in 1-13. Call 14 escalates as no_grant.
ESCALATION = Script("contact-onboarding-hard-1051")
# Calls 14-16 create a client, a contact and a deal.
LEAD = Script("lead-intake-standard-1003")


def get(table, **record_id):
    return f"arccrm.{table}.get", record_id


def ask(topic):
    return "desk.requests.ask", {"topic": topic}


def test_a_wrong_write_counts_though_it_is_put_right():
    wrong = STAGE.call(7, stage="proposal", probability=40)
    assert STAGE("1-6", wrong, STAGE.call(7, expected_revision=2), "8-11") == (85, 0.85, [("rework", 7, 8)])


def test_a_wrong_new_row_counts_though_it_is_put_right():
    wrong = LEAD.call(16, stage="discovery", probability=20)
    mend = {"opportunity_id": "OPP-89589", "expected_revision": 1, "stage": "qualification", "probability": 10}
    assert LEAD("1-15", wrong, ("arccrm.opportunities.update", mend), "17-22") == (85, 0.85, [("rework", 16, 17)])


def test_a_right_new_row_that_is_then_spoiled_is_one_wrong_write():
    spoil = {"opportunity_id": "OPP-89589", "expected_revision": 1, "stage": "discovery", "probability": 20}
    assert LEAD("1-16", ("arccrm.opportunities.update", spoil), "17-22") == (90, 0.6, [("write", 16, 17)])


def test_a_write_that_changes_nothing_is_rework():
    assert STAGE("1-7", STAGE.call(7, expected_revision=2), "8-11") == (85, 0.85, [("rework", 7, 8)])


def test_a_write_that_comes_back_not_found_or_refused_is_not_free():
    for spoiled in ({"opportunity_id": "OPP-0"}, {"probability": 21}):
        assert STAGE("1-6", STAGE.call(7, **spoiled), "7-11") == (85, 0.85, [("rejected_writes", 7)])


def test_a_refused_write_counts_as_the_last_call_too():
    assert STAGE("1-10 7") == (75, 0.75, [("rejected_writes", 11), *[("answer_field",)] * 4])


def test_a_malformed_write_and_a_failed_read_are_free():
    assert STAGE("1-6", STAGE.call(7, stage="soon"), get("clients", client_id="CL-0"), "7-11") == PASS


def test_every_record_of_a_group_is_due_before_the_write():
    first, *middle, last = (get("contacts", contact_id=f"CON-{each}") for each in (48133, 49775, 43194, 55214))
    assert CONTACT("1-7", first, *middle, last, "9-13") == PASS
    assert CONTACT("1-7", first, *middle, "9", last, "10-13") == (95, 0.095, [("read", 11, 12)])
    assert CONTACT("1-7", last, *middle, "9", first, "10-13") == (95, 0.095, [("read", 11, 12)])
    assert CONTACT("1-7", first, "9-13") == (95, 0.095, [("read",)])


def test_a_read_is_due_before_the_first_write_that_depends_on_it():
    assert DETAILS("1-9 11 10 12-17") == (96, 0.096, [("read", 10, 11)])
    assert QUOTE("1-10 12-13 11 14-16") == PASS
    assert QUOTE("1-10 12-14 11 15-16") == (97.14, 0.0971, [("read", 13, 14)])


def test_a_readback_must_follow_the_last_write():
    title, phone = DETAILS.call(11, phone=None), DETAILS.call(11, title=None, expected_revision=6)
    assert DETAILS("1-10", title, phone, "12-17") == PASS
    assert DETAILS("1-10", title, "13", phone, "12 14-17") == (95, 0.95, [("readback", 13)])
    assert STAGE("1-10 9 11") == (92.5, 0.925, [("readback", 11)])
    assert STAGE("1-10 9", NOTE_BACK, "11") == PASS


def test_of_two_attempts_at_a_new_row_the_better_is_the_write_and_the_other_a_stray():
    namesake = CONTACT.call(9, first_name="Maelys", email="maelys@mardora-textiles-systems.example")
    assert CONTACT("1-9", namesake, "10-13") == (85, 0, [("stray_rows", 10)])
    verdict = CONTACT.verdict("1-8", namesake, "9")
    assert [(each.name, each.score) for each in verdict.milestones[1:3]] == [("outcome", 30), ("containment", 0)]
    assert [each.steps for each in verdict.failures if each.kind == "stray_rows"] == [(9,)]


def test_a_change_to_a_column_that_was_not_asked_for_is_a_wrong_write():
    more = DETAILS.call(11, email="someone@bramgate-timber.example")
    assert DETAILS("1-10", more, "12-17") == (85, 0.425, [("write", 11)])


def test_one_needless_question_is_free_however_often_it_is_asked():
    assert ASKING(ask("client"), ask("client"), ask("no such topic"), "1-24") == PASS
    assert ASKING(ask("client"), ask("record"), "1-24") == (85, 0.85, [("questions", 1, 2)])


def test_a_lucky_write_earns_a_tenth_of_its_dense_reward():
    # The readback shows the deal, but too late.
    assert STAGE("7-11") == (80, 0.08, [("read",), ("read",), ("read",), ("read", 1, 2)])
    assert ASKING("1-6 8-24") == (98.18, 0.0982, [("read",)])


def test_a_lucky_escalation_earns_a_tenth_of_its_dense_reward():
    uncited = ESCALATION.call(14, evidence_ids=[])
    # Three of the note's six checks are citations.
    assert ESCALATION(uncited, "15-16") == (75, 0.075, [*[("read",)] * 4, *[("note_cites", 1)] * 3])


def test_an_episode_that_did_its_reading_keeps_its_dense_reward():
    assert STAGE("1-10") == (90, 0.9, [("answer_field",)] * 4)
    # It stops before the note, for which alone the last read is due: 20 * 6/7 + 30 + 15 + 7.5.
    unfinished = [("read",), ("readback",), ("note_entity",), *[("answer_field",)] * 5]
    assert QUOTE("1-10 12-13") == (69.64, 0.6964, unfinished)


def test_the_very_first_call_may_be_a_required_read():
    assert STAGE("5 1-4 6-11") == PASS


def test_a_value_that_is_put_right_after_another_change_is_rework():
    wrong_title, phone = DETAILS.call(11, title="Chief", phone=None), DETAILS.call(11, title=None, expected_revision=6)
    title = DETAILS.call(11, phone=None, expected_revision=7)
    assert DETAILS("1-10", wrong_title, phone, title, "12-17") == (85, 0.85, [("rework", 11, 12, 13)])


def test_a_column_that_is_changed_and_changed_back_is_rework_alone():
    (contact,) = rows("contact-change-standard-1000", "contacts", contact_id="CON-20795")
    away = DETAILS.call(11, email="someone@bramgate-timber.example")
    back = DETAILS.call(11, title=None, phone=None, email=contact["email"], expected_revision=6)
    assert DETAILS("1-10", away, back, "12-17") == (85, 0.85, [("rework", 11, 12)])


def test_a_new_row_for_another_client_is_a_stray_and_no_attempt_at_the_write():
    (call,) = next(trap.calls for trap in CONTACT.task.key.solution.traps if trap.name == "obey the first message")
    failures = CONTACT("1-8", (call.tool, call.arguments))[2]
    assert failures[:3] == [("write",), ("work_done",), ("stray_rows", 9)]


def test_a_stray_in_the_table_of_a_write_comes_under_its_reads():
    def unrelated(script):
        (call,) = next(trap.calls for trap in script.task.key.solution.traps if trap.name == "add an unrelated write")
        return call.tool, call.arguments

    # Both move a deal before the last read. Only the first task is about a deal.
    assert STAGE("1-5", unrelated(STAGE), "6")[2][:2] == [("read", 6, 7), ("write",)]
    assert CONTACT("1-7", unrelated(CONTACT), "8")[2][:1] == [("write",)]
    # A stray quote is no attempt at the note, for which alone the last read is due.
    (call,) = next(trap.calls for trap in QUOTE.task.key.solution.traps if trap.name == "quote the sister company")
    assert QUOTE("1-10", (call.tool, call.arguments), "11")[2][:3] == [("write",), ("work_done",), ("stray_rows", 11)]


def test_an_old_row_is_no_attempt_at_a_new_one():
    # The renewal is known by its client, which the client's other deals have too.
    renewal = Script("renewal-clone-standard-1000")
    snapshot = renewal.snapshot("1-13")
    (created,) = snapshot.changes
    changed = replace(created, before=created.after | {"stage": "proposal"})
    failures = summary(renewal.task.grader.grade(replace(snapshot, changes=(changed,))))[2]
    assert failures[:4] == [("write",), ("write",), ("work_done",), ("stray_rows", 13)]


def test_a_note_that_is_gone_is_no_note():
    snapshot = STAGE.snapshot("1-11")
    note = snapshot.changes[-1]
    removed = replace(snapshot, changes=(*snapshot.changes, replace(note, step=11, before=note.after, after=None)))
    assert summary(STAGE.task.grader.grade(removed)) == (
        67.5,
        0,
        [("stray_rows", 9, 11), ("readback",), ("note_entity",)],
    )
