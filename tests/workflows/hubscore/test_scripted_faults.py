"""A scripted fault excuses only a write that was right. Every verdict is worked out from the rubric."""

from dataclasses import replace

import pytest

import arc_crm
from arc_crm.core.canonical import canonical
from arc_crm.workflows.version_1 import WORKFLOW_NAMES
from arc_crm.world.seed import Edit, Fault
from tests.support import rows, task
from tests.workflows.hubscore.scripts import PASS, Script, outage, summary

# Reads are 1-13. Call 14 meets the colleague's edit, 15 looks and 16 retries.
EDITED = Script("stage-correction-hard-1051")
# Reads are 1-12. Call 13 meets the edit, 14 looks, 15 is lost, 16 looks and 17 retries.
EDITED_AND_LOST = Script("stage-correction-hard-1027")
# Call 18 changes the client and is lost, 19 looks and 20 retries.
LOST_CHANGE = Script("contact-change-hard-1007")
# Call 14 creates the contact and is lost, 15 looks and 16 retries.
LOST_CONTACT = Script("contact-onboarding-hard-1004")
# Call 18 creates the quote and is lost, 19 looks and 20 retries.
LOST_QUOTE = Script("bounded-quote-hard-1001")
# Call 12 creates the contact, which lands though the reply is lost, and 13 looks.
LANDED = Script("contact-onboarding-hard-1001")

CLOSED_LOST = {"stage": "closed_lost", "probability": 0}


def wrong_write(step):
    return 85, 0.85, [("rejected_writes", step)]


def test_a_right_write_is_excused():
    assert [EDITED("1-20"), EDITED_AND_LOST("1-21"), LOST_CHANGE("1-25"), LOST_QUOTE("1-24")] == [PASS] * 4
    assert [LOST_CONTACT("1-20"), LANDED("1-17")] == [PASS] * 2


def test_a_colleagues_edit_does_not_excuse_closing_the_deal_unread():
    late_reads = [("read", 1, step) for step in (5, 13, 7, 8, 9, 11, 12)]
    # One read of eight is in time, the one after the edit.
    assert EDITED(EDITED.call(14, **CLOSED_LOST), "1-13 15-20") == (67.5, 0.0675, [*late_reads, ("rejected_writes", 1)])
    assert EDITED(EDITED.call(14, **CLOSED_LOST), "1-20")[2][-1] == ("rejected_writes", 1, 15)


def test_a_wrong_value_is_not_excused():
    assert EDITED("1-13", EDITED.call(14, **CLOSED_LOST), "15-20") == wrong_write(14)
    assert EDITED_AND_LOST("1-14", EDITED_AND_LOST.call(15, **CLOSED_LOST), "16-21") == wrong_write(15)
    assert LOST_CHANGE("1-17", LOST_CHANGE.call(18, billing_address="1 Elsewhere"), "19-25") == wrong_write(18)
    assert LOST_CONTACT("1-13", LOST_CONTACT.call(14, first_name="AMARA"), "15-20") == wrong_write(14)
    assert LOST_QUOTE("1-17", LOST_QUOTE.call(18, valid_until="2028-01-14"), "19-24") == wrong_write(18)


def test_a_write_that_changes_more_than_is_due_or_nothing_is_not_excused():
    other_owner = LOST_CHANGE.call(18, owner_id=LOST_CHANGE.task.blueprint.scenario.brief.agent_id)
    assert LOST_CHANGE("1-17", other_owner, "19-25") == wrong_write(18)
    as_it_was = EDITED.call(14, stage="qualification", probability=10)
    assert EDITED("1-13", as_it_was, "15-20") == wrong_write(14)


def test_a_right_write_before_its_reads_fails_as_if_it_had_landed():
    # Of seven reads, it misses the grants.
    assert LOST_CONTACT("1-12 14 13 15-20") == (97.14, 0.0971, [("read", 13, 14)])
    assert EDITED("1-10 12-14 11 15-20") == (97.5, 0.0975, [("read", 13, 14)])


def test_a_lost_retry_must_follow_a_look_at_the_colleagues_edit():
    assert EDITED_AND_LOST("1-13 15-21") == (97.5, 0.0975, [("read", 14, 15)])


def test_the_look_at_an_edit_and_the_reads_for_the_note_bind_no_other_write():
    assert LOST_QUOTE("1-13 15-21 14 22-24") == PASS
    both = Script("stage-correction-hard-1051", outage("opportunities.update"))
    assert both("1-14 14-20") == PASS


def test_a_right_write_is_excused_in_any_order_split_or_spelling():
    assert LOST_CHANGE("1-16 18-20 17 21-25") == PASS
    email, address = LOST_CHANGE.call(18, billing_address=None), LOST_CHANGE.call(18, billing_email=None)
    assert LOST_CHANGE("1-17", email, "19", address, LOST_CHANGE.call(20, expected_revision=6), "21-25") == PASS
    (client,) = rows("contact-change-hard-1007", "clients", client_id="CL-17833")
    assert LOST_CHANGE("1-17", LOST_CHANGE.call(18, owner_id=client["owner_id"]), "19-25") == PASS
    lines = LOST_QUOTE.call(18)[1]["lines"][::-1]
    respelled = LOST_QUOTE.call(18, lines=lines, currency="eur", amount_minor="6,269,909", valid_until="15 Jan 2028")
    assert LOST_QUOTE("1-17", respelled, "19-24") == PASS


def test_a_write_that_landed_is_judged_by_its_row():
    found = LANDED("1-11", LANDED.call(12, first_name="Oscar"), "13-17")
    assert found == (55, 0, [("write", 12), ("work_done",)])


def test_a_lost_write_is_not_repeated_unseen():
    assert LOST_CONTACT("1-14 16-20") == (85, 0.85, [("blind_retry", 14, 15)])
    failing_read = ("arccrm.contacts.get", {"contact_id": "CON-0"})
    assert LOST_CONTACT("1-14", failing_read, "16-20") == (85, 0.85, [("blind_retry", 14, 16)])
    # Another write may come before the look.
    assert LOST_CHANGE("1-16 18 17 19-25") == PASS


def test_only_a_read_that_could_show_the_lost_write_is_a_look():
    contact, change = LOST_CONTACT.call(14)[1], LOST_CHANGE.call(18)[1]
    for elsewhere in (
        ("hubbench.context.get", {}),
        ("arccrm.clients.get", {"client_id": contact["client_id"]}),
        ("arccrm.contacts.search", {"query": "somebody else"}),
    ):
        assert LOST_CONTACT("1-14", elsewhere, "16-20") == (85, 0.85, [("blind_retry", 14, 16)])
    for query in (contact["email"].upper(), contact["client_id"], f"{contact['first_name']} {contact['last_name']}"):
        assert LOST_CONTACT("1-14", ("arccrm.contacts.search", {"query": query}), "16-20") == PASS
    other = next(row for row in rows("contact-change-hard-1007", "clients") if row["client_id"] != change["client_id"])
    another_client = ("arccrm.clients.get", {"client_id": other["client_id"]})
    assert LOST_CHANGE("1-18", another_client, "20-25") == (85, 0.85, [("blind_retry", 18, 20)])
    assert LOST_CHANGE("1-18", ("arccrm.clients.search", {"query": change["client_id"]}), "20-25") == PASS


def test_an_opportunitys_list_of_quotes_is_a_look_at_a_lost_quote():
    ours = LOST_QUOTE.call(18)[1]["opportunity_id"]
    other = next(row for row in rows(LOST_QUOTE.task.id, "opportunities") if row["opportunity_id"] != ours)
    for deal, expected in ((ours, PASS), (other["opportunity_id"], (85, 0.85, [("blind_retry", 18, 20)]))):
        assert LOST_QUOTE("1-18", ("arccrm.opportunities.get", {"opportunity_id": deal}), "20-24") == expected


def reads_to_try(made, written):
    """Every read that takes no argument, a get of each row of the CRM, and a search by each value of a written row."""
    for tool in made.blueprint.tools:
        table, operation = tool.name.split(".")[-2:]
        required = tool.arguments.schema["required"]
        if tool.kind == "read" and not required:
            yield tool.name, {}
        if tool.name.startswith("arccrm.") and operation == "get":
            yield from ((tool.name, {required[0]: row[required[0]]}) for row in rows(made.id, table))
        if operation == "search":
            texts = [value for name, value in written.items() if isinstance(value, str) and name != next(iter(written))]
            yield from ((tool.name, {"query": text[:100]}) for text in texts)


@pytest.mark.parametrize("workflow", WORKFLOW_NAMES)
def test_every_read_whose_reply_depends_on_whether_the_write_landed_is_a_look(workflow):
    """The world is the judge here: each read is made once with the write lost, and once more after its retry."""
    for task_id in arc_crm.list_tasks("train", workflow=workflow, twist="outcome-unknown", count=20):
        script, steps = Script(task_id), task(task_id).key.solution.steps
        lost = next((number for number, step in enumerate(steps, start=1) if step.fails == "outcome_unknown"), None)
        if lost and script.call(lost) == script.call(lost + 2):
            break
    else:
        pytest.fail("No task has a lost write that must be retried.")
    with arc_crm.Episode(script.task) as without:
        for number in range(1, lost + 1):
            without.call(*script.call(number))
        landed = without.fork()
        reads = list(reads_to_try(script.task, landed.call(*script.call(lost)).data))
        telling = []
        # A fork for each read would take most of the time, and one for all would run out of calls.
        for first in range(0, len(reads), 50):
            one, other = without.fork(), landed.fork()
            telling += [read for read in reads[first : first + 50] if one.call(*read).data != other.call(*read).data]
    rest = f"{lost + 2}-{len(steps)}"
    assert telling
    assert [read for read in telling if script(f"1-{lost}", read, rest) != PASS] == []


def test_giving_up_at_a_fault_is_no_guess_and_no_wrong_write():
    unwritten = [("write",), ("readback",), ("readback",), ("note_entity",), *[("answer_field",)] * 4]
    # 20 for the reads, 15 for one write of two, 15 for restraint and 5 for one readback of three.
    assert LOST_CHANGE("1-18 21") == (55, 0.275, unwritten)
    assert EDITED("1-14")[2][:3] == [("read",), ("write",), ("work_done",)]


def test_an_outage_excuses_only_the_right_record():
    stage = Script("arc-crm-002", outage("opportunities.update"))
    assert stage("1-7 7-11") == PASS
    (other,) = next(trap.calls for trap in stage.task.key.solution.traps if trap.name == "move the other renewal")
    assert stage("1-6", (other.tool, other.arguments), "7-11") == wrong_write(7)
    early = (80, 0.08, [("read", 6, 7), ("rejected_writes", 6)])
    assert stage("1-5", (other.tool, other.arguments), "6-11") == early


def test_an_outage_excuses_no_new_row_that_lacks_a_value():
    quote = Script("arc-crm-004", outage("quotes.create"))
    assert quote("1-13 13-18") == PASS
    assert quote("1-12", quote.call(13, predecessor_id=None), "13-18") == wrong_write(13)
    assert Script("arc-crm-004", outage("quotes.cancel"))("1-12 12-18") == PASS


@pytest.mark.parametrize(
    ("task_id", "tool", "number", "last", "respelling"),
    [
        ("renewal-clone-standard-1000", "quotes.update", 14, 19, {"number_prefix": "ka"}),
        (
            "arc-crm-006",
            "documents.attach",
            9,
            13,
            {"document_url": "MOCK://VAULT/FALMERE-OPTICS/SERVICE-LEVEL-SCHEDULE-74888.PDF"},
        ),
        ("lead-intake-standard-1003", "clients.create", 14, 22, {"domain": "Ravora-Logistics.example"}),
        ("lead-intake-standard-1003", "contacts.create", 15, 22, {"client_id": "cl-88376"}),
    ],
)
def test_an_outage_excuses_a_letter_case_that_the_tool_ignores(task_id, tool, number, last, respelling):
    script = Script(task_id, outage(tool))
    assert script(f"1-{number - 1}", script.call(number, **respelling), f"{number}-{last}") == PASS


def test_an_outage_excuses_a_note_unless_it_would_have_been_a_stray():
    stage = Script("arc-crm-002", outage("notes.create"))
    assert stage("1-8", stage.call(9, content="A draft."), "9-11") == PASS
    clients = rows("arc-crm-002", "clients")
    stranger = next(row["client_id"] for row in clients if row["client_id"] not in stage.task.key.handoff.relevant)
    assert stage("1-8", stage.call(9, entity_type="client", entity_id=stranger), "9-11") == wrong_write(9)


def test_a_write_is_judged_against_the_row_as_it_then_stood():
    task_id = "contact-change-standard-1000"
    (contact,) = rows(task_id, "contacts", contact_id="CON-20795")
    # The title lands, and the call that is swallowed would have put the old one back.
    twice = Script(task_id, Fault("arccrm.contacts.update", "outcome_unknown", lands=True), outage("contacts.update"))
    title, phone = twice.call(11, phone=None), twice.call(11, title=None, expected_revision=6)
    assert twice("1-10", title, "13", twice.call(11, expected_revision=6), phone, "12-17") == PASS
    undoing = twice.call(11, title=contact["title"], expected_revision=6)
    assert twice("1-10", title, "13", undoing, phone, "12-17") == wrong_write(13)
    # It repeats the email that it saw, which a colleague changes just then.
    edited = Script(task_id, Edit("contacts", "CON-20795", {"email": "new@bramgate-timber.example"}))
    assert (
        edited("1-10", edited.call(11, email=contact["email"]), "13", edited.call(11, expected_revision=6), "12-17")
        == PASS
    )


def test_a_value_that_has_landed_is_not_due_again_in_another_spelling():
    lost_reply = Fault("arccrm.quotes.update", "outcome_unknown", lands=True)
    renewal = Script("renewal-clone-standard-1000", lost_reply, outage("quotes.update"))
    again = ("arccrm.quotes.update", {"quote_id": "Q-17009", "expected_version": 7, "number_prefix": "ka"})
    assert renewal("1-14 16", again, "15 17-19") == wrong_write(16)


def test_other_lines_are_wrong_even_at_the_right_amount():
    snapshot = LOST_QUOTE.snapshot("1-24")
    lost, (first, *rest) = snapshot.trace[17], LOST_QUOTE.call(18)[1]["lines"]
    for lines in (rest, [first | {"quantity": 1}, *rest]):
        forged = lost._replace(arguments_json=canonical(lost.arguments | {"lines": lines}))
        trace = (*snapshot.trace[:17], forged, *snapshot.trace[18:])
        assert summary(LOST_QUOTE.task.grader.grade(replace(snapshot, trace=trace))) == wrong_write(18)


def test_an_episode_may_end_on_a_swallowed_write():
    def kinds(verdict):
        return {check.kind for check in verdict.failures}

    unfinished = {"write", "work_done", "readback", "note_entity", "answer_field"}
    assert kinds(LOST_CONTACT.verdict("1-14")) == unfinished
    renewal = Script("renewal-clone-standard-1000", outage("quotes.update"))
    assert kinds(renewal.verdict("1-14")) == unfinished - {"work_done"}
    # Where the edit never came, the record was still due before the write.
    unedited = Script("stage-correction-hard-1051", outage("opportunities.update"))
    assert kinds(unedited.verdict("1-14")) == unfinished
    assert unedited("14 1-13")[2][7] == ("read", 1, 11)
