"""An episode's page: the model's own words and calls, with the trace laid over them."""

import json
import tarfile

import pytest

from arc_crm.agents.transcript import Transcript
from arc_crm.report import Run
from arc_crm.report.timeline import timeline
from arc_crm.runs.folder import RunFolder
from tests.scripted import failure, says
from tests.support import ROOT, calls, cli_json, note_on_a_client, rows

TASK = "arc-crm-001"
MARKUP = "</script><img src=x onerror=alert(1)>"
ASSET = rows(TASK, "files")[0]["asset_id"]
THREAD = rows(TASK, "requests")[0]["thread_id"]
# On each surface, calls that the world never sees and, marked with its tool, one that it does.
DETOURS = {
    "python": [("hubbench_context_get", "{oops", None), ("no_such", {}, "no_such")],
    "cli": [
        ("tool", {"command": "tool list"}, None),
        ("tool", {"command": "tool hubbench.context.get '{oops'"}, None),
        ("tool", {"command": f"tool download {ASSET}"}, "vault.files.get"),
    ],
    "web": [
        ("submit_form", {"fields": {}}, None),
        ("open_page", {"path": "/view/no/such"}, None),
        ("open_page", {"path": "/app/arccrm/clients/get"}, None),
        ("open_page", {"path": "/view/arccrm/clients/get?client_id=CL-0&client_id=CL-1"}, None),
        ("open_page", {"path": "/view/arccrm/clients/get?client_id=CL-0"}, "arccrm.clients.get"),
        ("open_page", {"path": "/view/arccrm/clients/search?query=a&query=b"}, None),
        ("open_page", {"path": "/view/arccrm/clients/search?query=a"}, "arccrm.clients.search"),
        ("open_page", {"path": f"/view/{THREAD}"}, "desk.requests.search"),
        ("submit_form", {"fields": {"query": "a"}}, "desk.requests.search"),
        ("open_page", {"path": "/app/arccrm/notes/create"}, None),
        ("submit_form", {"fields": note_on_a_client("# That didn't work\nrefused: so it says")}, "arccrm.notes.create"),
    ],
}


def run_model(endpoint, folder, *options):
    cli_json("run", TASK, "--model", "scripted", "--base-url", endpoint.url, "--out", folder, *options)
    return Run(RunFolder(folder), RunFolder(folder).results())


def open_first_episode(chromium, folder):
    page = chromium.new_page()
    page.goto(f"file://{cli_json('report', folder)['report']}")
    page.locator("a.cell").first.click()
    page.locator("dialog[open]").wait_for()
    return page


@pytest.mark.parametrize("surface", DETOURS)
def test_each_traced_call_is_laid_over_the_call_that_made_it(surface, endpoint, tmp_path):
    endpoint.script = [says((name, arguments)) for name, arguments, _ in DETOURS[surface]]
    run = run_model(endpoint, tmp_path, "--surface", surface)
    transcript, trace = run.folder.transcript(run.results[0]), run.folder.snapshot(run.results[0]).trace
    shown = [item for item in timeline(transcript, trace) if item["kind"] == "call"]

    expected = [tool for _, _, tool in DETOURS[surface]]
    for tool, _ in calls(TASK):
        expected += [None, tool] if surface == "web" else [tool]
    assert [item["tool"] if "step" in item else None for item in shown] == expected
    assert [item["step"] for item in shown if "step" in item] == list(range(1, len(trace) + 1))
    assert [item["result"] for item in shown] == [
        each["content"] for each in transcript.messages if each["role"] == "tool"
    ]


def test_a_record_that_is_opened_by_its_id_is_one_call_and_so_is_each_later_one(endpoint, tmp_path):
    paths = ("/view/CL-906730", "/view/cl-906730", "/view/hubbench/context/get")
    endpoint.script = [*(says(("open_page", {"path": path})) for path in paths), {"content": "I give up."}]
    options = ("--model", "scripted", "--base-url", endpoint.url, "--surface", "web", "--out", tmp_path)
    cli_json("run", "renewal-book-easy-1006", *options)
    run = Run(RunFolder(tmp_path), RunFolder(tmp_path).results())
    shown = timeline(run.folder.transcript(run.results[0]), run.folder.snapshot(run.results[0]).trace)
    assert [item.get("step") for item in shown if item["kind"] == "call"] == [1, 2, 3]


def test_calls_that_the_messages_lack_are_still_shown(endpoint, tmp_path):
    run = run_model(endpoint, tmp_path)
    messages, trace = run.folder.transcript(run.results[0]).messages, run.folder.snapshot(run.results[0]).trace
    parts = {"role": "assistant", "content": [{"type": "text", "text": "In parts."}]}
    notice = {"role": "user", "content": "Try again."}
    items = list(timeline(Transcript([*messages[:2], parts, notice, *messages[4:-2]]), trace))
    assert items[:2] == [{"kind": "text", "text": "In parts."}, {"kind": "notice", "text": "Try again."}]
    assert [item["step"] for item in items if item["kind"] == "call"] == list(range(1, len(trace) + 1))


def test_an_episode_shows_the_brief_the_words_and_whole_results(endpoint, tmp_path, chromium):
    reasoning = "Let me think of Győr. " * 400 + "Decided."
    endpoint.script = [
        failure(503, f"Overloaded {MARKUP}", **{"Retry-After": "0"}),
        says(("arccrm_clients_search", {}), content=MARKUP, reasoning_content=reasoning),
        {"role": "assistant", "content": "I give up."},
    ]
    run = run_model(endpoint, tmp_path)
    page = open_first_episode(chromium, tmp_path)

    assert page.locator("dialog .cause").all_inner_texts() == ["Stopped without answering"]
    assert f"Overloaded {MARKUP}" in page.locator(".incident").inner_text()
    assert page.locator(".text p").all_inner_texts() == [MARKUP, "I give up."]
    page.get_by_role("button", name="Show all").click()
    assert page.locator(".reasoning p").inner_text() == reasoning
    page.get_by_text("Brief", exact=True).click()
    assert page.locator("dialog pre").text_content() == endpoint.requests[0]["messages"][1]["content"]
    page.locator(".call summary").click()
    result = run.folder.snapshot(run.results[0]).trace[0].result
    assert len(result["records"]) > 5
    assert json.loads(page.locator(".call pre").last.text_content()) == result
    assert page.locator("img").count() == 0


def test_an_episode_of_version_1_opens(tmp_path, chromium):
    with tarfile.open(ROOT / "tests/fixtures/formats/version-1.tar.xz") as archive:
        archive.extractall(tmp_path, **({"filter": "data"} if hasattr(tarfile, "data_filter") else {}))
    page = open_first_episode(chromium, tmp_path / "run")
    assert "Time unknown Cost unknown" in " ".join(page.locator("dialog dl").inner_text().split())
    assert "hubbench.submit_answer" in page.locator("[data-step='1']").inner_text()
