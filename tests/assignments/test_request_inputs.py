"""A request's inputs: the spreadsheet of `list-import`, and the inbox."""

import hashlib
import io
import re

import openpyxl
import pytest

import arc_crm
from arc_crm.assignments.task import JOBS
from tests.support import calls, cli_json, play, request, rows, task

SHEET, INBOX = "list-import-open-1000", "inbox-open-1000"


def test_the_spreadsheet_is_a_real_and_untidy_workbook_that_holds_what_its_text_does():
    (file,) = rows(SHEET, "files")
    sheet = openpyxl.load_workbook(io.BytesIO(task(SHEET).blueprint.files[file["asset_id"]])).active
    cells = [cell for row in sheet.iter_rows(values_only=True) for cell in row if cell not in (None, "")]
    assert [cell for cell in cells if str(cell) not in file["content"]] == []
    badges = [arguments["badge"] for _, arguments in calls(SHEET) if "badge" in arguments]
    spelled = [cell for cell in cells if re.fullmatch(r"(No\. )?[0-9]{6} ?", str(cell))]
    assert sorted(int(re.sub(r"\D", "", str(cell))) for cell in spelled) == sorted(badges)
    assert {type(cell) for cell in spelled} == {int, str}
    assert (len(sheet.merged_cells.ranges) > 3, "Badge #" in cells, "badge no" in cells) == (True, True, True)


def test_a_download_costs_a_read_and_is_the_same_after_a_restart(serve, tmp_path):
    task_id = "list-import-easy-1000"
    (file,) = rows(task_id, "files")
    server = serve(task_id)
    saved = cli_json("tool", "download", file["asset_id"], "-o", tmp_path, "--url", server.url)
    assert saved["path"].endswith(".xlsx")
    assert saved["file_sha256"] == hashlib.sha256(task(task_id).blueprint.files[file["asset_id"]]).hexdigest()
    assert request(f"{server.url}/api/v1/task").json["reads_left"] == 1999
    missing = request(f"{server.url}/files/FILE-1")
    assert (missing.status, missing.json["reads_left"]) == (404, 1998)
    page = request(f"{server.url}/view/{file['asset_id']}").text
    assert re.search(rf'href="/files/{file["asset_id"]}\?web"[^>]*Costs one read', page)


def test_one_requests_inputs_are_in_no_other_task_of_the_company():
    assert rows(SHEET, "threads") == rows(INBOX, "threads")
    assert (rows(SHEET, "messages"), rows(SHEET, "renewals"), rows(INBOX, "files")) == ([], [], [])
    assert "vault.files.get" not in task(INBOX).blueprint.scenario.brief.tools


@pytest.mark.parametrize("job", JOBS)
def test_the_reader_is_given_no_name_or_id_that_the_brief_lacks(job):
    made = task(f"{job}-open-1000")
    assert [text for pair in made.design.reader.named.items() for text in pair if text not in made.brief] == []


def test_a_new_contact_under_a_client_where_none_is_due_is_wrong():
    task_id, position, arguments = next(
        (task_id, position, arguments)
        for task_id in (f"list-import-medium-{seed}" for seed in range(1000, 1020))
        for position, (tool, arguments) in enumerate(calls(task_id))
        if tool == "crm.imports.add" and "client_id" not in arguments
    )
    sent = list(calls(task_id))
    sent[position] = ("crm.imports.add", arguments | {"client_id": rows(task_id, "clients")[0]["client_id"]})
    assert [item.status for item in play(task_id, sent).items if item.status != "right"] == ["wrong"]


def test_an_inboxs_cases_are_its_requests_and_a_follow_up_stands_for_its_request():
    made, messages = task(INBOX), [row["message_id"] for row in rows(INBOX, "messages")]
    assert 5 <= len(made.cases) <= 10
    assert sorted(name for case in made.key.cases for name in (case.id, *case.other_ids)) == sorted(messages)
    case = next(case for case in made.key.cases if case.other_ids)
    verdict = play(INBOX, [("hubbench.submit_answer", {"hand_back": case.other_ids})])
    assert [one.id for one in verdict.cases if one.handed_back] == [case.id]


@pytest.mark.slow
def test_a_renewal_that_was_done_already_must_not_be_done_again():
    task_id = next(name for name in (f"inbox-medium-{seed}" for seed in range(1000, 1040)) if rows(name, "renewals"))
    done, (*work, answer) = rows(task_id, "renewals")[0], calls(task_id)
    again = ("crm.renewals.decline", {"contract_id": done["contract_id"], "reason": "already_renewed"})
    again = ("crm.renewals.clear", {"contract_id": done["contract_id"]}) if done["reason"] else again
    verdict = play(task_id, [*work, again, answer])
    assert [(item.id, item.status) for item in verdict.items if item.status != "right"] == [
        (done["renewal_id"], "stray")
    ]


@pytest.mark.parametrize(
    ("task_id", "table", "stray", "undo"),
    [
        ("outage-credits-medium-1000", "clients", ("billing.credits.draft", {"incident_id": "INC-1"}), None),
        ("commissions-medium-1000", "staff", ("people.commissions.enter", {}), None),
        ("loss-review-medium-1000", "deals", ("crm.campaigns.enrol", {"contact_id": "CON-1"}), "crm.campaigns.unenrol"),
        (INBOX, "messages", ("inbox.messages.decline", {"reason": "no_say"}), "inbox.messages.reopen"),
    ],
)
def test_a_stray_write_of_each_job_can_be_taken_back(task_id, table, stray, undo):
    *work, _ = calls(task_id)
    written = {value for _, arguments in work[-len(task(task_id).key.items) :] for value in arguments.values()}
    key, record_id = next(pair for row in rows(task_id, table) if (pair := next(iter(row.items())))[1] not in written)
    tool, arguments = stray[0], {key: record_id, **stray[1]}
    with arc_crm.Episode(task(task_id)) as episode:
        for call in work:
            episode.call(*call)
        assert episode.call(tool, arguments if undo else arguments | {"amount_minor": 5}).ok
        assert episode.grade().dense_reward < 1
        assert episode.call(*((undo, {key: record_id}) if undo else (tool, arguments | {"amount_minor": 0}))).ok
        assert episode.call("hubbench.submit_answer").ok
        assert episode.grade().strict_pass


def test_a_stray_enrolment_is_explained_by_its_deals_records():
    task_id, spared = next(
        (task_id, item)
        for task_id in (f"loss-review-medium-{seed}" for seed in range(1000, 1100))
        for item in task(task_id).key.left_alone
        if "opted-out" in item.complications and item.record_id.startswith("ENR")
    )
    enrol = ("crm.campaigns.enrol", {"deal_id": spared.record_id.replace("ENR", "DEAL"), "contact_id": "CON-1"})
    (stray,) = (item for item in play(task_id, [enrol]).items if item.status == "stray")
    assert (stray.complications, stray.message.startswith(spared.label)) == (spared.complications, True)
    assert any(record.id.startswith("THR") and not record.shown for record in stray.records)
