"""A request's inputs: the spreadsheet of `list-import`, and the inbox."""

import hashlib
import io
import re
from collections import Counter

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


@pytest.mark.parametrize("seed", [1000, 1001])
def test_an_inbox_has_five_to_ten_requests_and_each_of_its_own_complications(seed):
    key = task(f"inbox-open-{seed}").key
    named = Counter(name for item in (*key.items, *key.left_alone) for name in item.complications)
    assert 5 <= len({item.label for item in (*key.items, *key.left_alone)}) <= 10
    assert named["request-withdrawn"] + named["request-amended"] >= 1
    assert min(named["no-say"], named["already-done"], named["same-record"]) >= 1


def test_a_renewal_that_was_done_already_must_not_be_done_again():
    (done,) = rows(INBOX, "renewals")[:1]
    *work, answer = calls(INBOX)
    again = ("crm.renewals.decline", {"contract_id": done["contract_id"], "reason": "already_renewed"})
    again = ("crm.renewals.clear", {"contract_id": done["contract_id"]}) if done["reason"] else again
    verdict = play(INBOX, [*work, again, answer])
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
    task_id = "loss-review-open-1000"
    spared = next(
        item
        for item in task(task_id).key.left_alone
        if "successor-opted-out" in item.complications and item.record_id.startswith("ENR")
    )
    enrol = ("crm.campaigns.enrol", {"deal_id": spared.record_id.replace("ENR", "DEAL"), "contact_id": "CON-1"})
    (stray,) = (item for item in play(task_id, [enrol]).items if item.status == "stray")
    assert ("successor-opted-out" in stray.complications, stray.message.startswith(spared.label)) == (True, True)
    assert any(record.id.startswith("THR") and not record.shown for record in stray.records)
