"""What an earlier release stored must open whole. The samples are never regenerated."""

import json
import re
import shutil

from arc_crm.agents.transcript import TRANSCRIPT
from arc_crm.core.canonical import digest
from arc_crm.hosting.folder import open_episode
from arc_crm.release.admit import RECEIPT
from arc_crm.release.records import QUALIFICATION
from arc_crm.runs.records import RESULT
from arc_crm.tasks.verdict import GRADER_VERSION, VERDICT
from arc_crm.workflows.hubscore.key import KEY, resolve
from arc_crm.workflows.hubscore.metric import grade
from arc_crm.world.seed import SCENARIO
from arc_crm.world.snapshot import Snapshot
from tests.support import ROOT, assert_one_line_error, cli, cli_json, tree


def test_every_format_has_a_sample(samples):
    source = "".join(path.read_text() for path in (ROOT / "src").rglob("*.py"))
    declared = {(name, int(version)) for name, version in re.findall(r'Format\(\s*"([\w/-]+)", (\d+)', source)}
    files = [json.loads(path.read_text()) for path in samples.rglob("*.json")]
    files += [json.loads(line) for path in samples.rglob("*.jsonl") for line in path.read_text().splitlines()]
    # The report is stored only as a part of qualification.json.
    assert declared - {(each.get("format"), each.get("version")) for each in files} == {
        ("arc-crm/qualification-report", 2)
    }


def test_an_unfinished_episode_with_every_kind_of_event_is_finished(samples):
    with open_episode(samples / "episode") as episode:
        solution = episode.grader.key.solution
        assert episode.world.call_with_nonce("r0")[0] == "hubbench.context.get"
        for step in solution.steps[-3:]:
            assert episode.call(step.tool, resolve(step.arguments, solution.planned_ids)).ok
    assert cli_json("grade", samples / "episode")["strict_pass"]


def test_a_run_is_regraded_and_reported(samples):
    (result,) = cli_json("grade", samples / "run")["results"]
    assert (result["score"], result["calls"], result["input_tokens"]) == (0, 1, 6326)
    assert cli_json("report", samples / "run")["runs"][0]["episodes"] == 1
    assert TRANSCRIPT.load(samples / "run/episodes/arc-crm-001/1/transcript.json").end == "answered"


def test_a_freeze_and_what_harbor_made_of_it_open(samples):
    assert cli_json("release", "dataset", samples / "freeze")["ok"]
    key = KEY.load(next((samples / "freeze").rglob("key.json")))
    verdict = grade(key, Snapshot.loads((samples / "snapshot.json").read_bytes(), "snapshot"))
    assert (verdict.reward, verdict.state_sha256) == (1, VERDICT.load(samples / "verdict.json").state_sha256)
    assert len(RECEIPT.load(samples / "local-oracle-receipt.json").trials) == 6


def test_an_unfinished_assignment_keeps_its_budget_and_is_finished(samples):
    # 368.00 a seat, plus 6%, less 7%, rounded down.
    quote = {"contract_id": "CTR-546211", "sku": "RTP", "seats": 129, "unit_price_minor": 36277}
    with open_episode(samples / "assignments/episode") as episode:
        assert (episode.reads_left, episode.grade().items[0].status) == (1997, "wrong")
        assert episode.call("crm.renewals.draft", quote | {"starts_on": "2028-07-23", "contact_id": "CON-29651"}).ok
    assert cli_json("grade", samples / "assignments/episode")["strict_pass"]


def test_a_run_of_an_assignment_and_its_other_files_open(samples):
    folder = samples / "assignments"
    (result,) = cli_json("grade", folder / "run")["results"]
    assert (result["score"], result["calls"], result["input_tokens"]) == (100, 11, 577_500)
    assert cli_json("report", folder / "run")["runs"][0]["episodes"] == 1
    assert TRANSCRIPT.load(folder / "run/episodes/renewal-book-easy-1006/1/transcript.json").end == "answered"
    assert VERDICT.load(folder / "verdict.json").items[0].complications == ("concession-corrected",)
    assert SCENARIO.load(folder / "scenario.json").brief.budget == 2000


def test_a_run_that_holds_a_key_is_reported_without_it(samples):
    folder, key = samples / "assignments-2/run", "made-up-key-0001"
    typed = json.loads((folder / "run.json").read_text())["body"]
    assert key in typed["agent"]
    reported = cli("report", folder, "--json", "--csv", folder / "r.csv", "--table", folder / "r.md")
    assert key not in reported.stdout + (folder / "r.csv").read_text() + (folder / "r.md").read_text()
    checks = RESULT.load(folder / "episodes/arc-crm-003/1/result.json").verdict.milestones[0].checks
    assert [check.name for check in checks if check.due_before == "note"] == ["the two earlier quotes"]


def test_an_earlier_run_of_workflows_is_resumed_with_its_cost(samples, tmp_path):
    # The sample, less its assignment.
    folder = shutil.copytree(samples / "assignments-2/run", tmp_path / "run", ignore=shutil.ignore_patterns("renewal*"))
    stored = json.loads((folder / "run.json").read_text())
    body = stored["body"] | {"tasks": ["arc-crm-003"], "tasks_version": "1"}
    (folder / "run.json").write_text(json.dumps(stored | {"body": body, "sha256": digest(body)}))
    resumed = cli_json("run", "arc-crm-003", "--agent-command", body["agent"], "-k", 2, "--out", folder)
    assert (resumed["reused"], resumed["played"], resumed["cost"], resumed["discarded_cost"]) == (1, 1, 0.5, 0)


def test_no_id_of_assignments_2_is_taken_for_the_task_that_it_now_means(samples, tmp_path):
    folder = shutil.copytree(samples / "assignments-2-release/run", tmp_path / "run")
    shutil.rmtree(folder / "episodes/inbox-easy-1000")
    before = tree(folder)
    resumed = cli("run", "credit-holds-easy-1000", "inbox-easy-1000", "--agent", "oracle", "--out", folder)
    assert_one_line_error(resumed, "assignments-2", "b7cfbd5")
    assert tree(folder) == before
    assert_one_line_error(cli("tasks", "--failed-in", samples / "spending/run"), "assignments-2", "b7cfbd5")


def test_a_finished_run_of_assignments_2_is_regraded_reported_and_exported(samples, tmp_path):
    folder = samples / "assignments-2-release/run"
    regraded = cli_json("grade", folder)
    (reported,) = cli_json("report", folder, "--out", tmp_path / "r.html")["runs"]
    assert [(each["strict_passes"], each["net"]) for each in (regraded, reported)] == [(2, None)] * 2
    stored = [RESULT.load(path).to_dict() for path in sorted(folder.rglob("result.json"))]
    assert regraded["results"] == [each | {"grader_version": GRADER_VERSION} for each in stored]
    assert cli_json("export", "--run", folder, "--out", tmp_path / "sft.jsonl")["episodes"] == 2
    for line in (tmp_path / "sft.jsonl").read_text().splitlines():
        assert ("which takes no fields" in line, "hand_back" in line) == (True, False)


def test_a_freeze_of_assignments_2_verifies(samples):
    assert cli_json("release", "verify", samples / "assignments-2-release/freeze")["ok"]


def test_a_run_with_cases_and_its_other_files_open(samples):
    folder = samples / "assignments-3"
    (result,) = cli_json("grade", folder / "run")["results"]
    assert (result["score"], result["net"], result["signed_off"], result["strict_pass"]) == (100, 1, 1, True)
    cases = SCENARIO.load(folder / "scenario.json").brief.cases
    assert {case.id for case in VERDICT.load(folder / "verdict.json").cases} >= set(cases)
    assert QUALIFICATION.load(folder / "qualification.json").report.qualified


def test_a_week_that_was_left_in_its_second_shift_is_finished_and_its_run_opens(samples):
    folder = samples / "weeks"
    with open_episode(folder / "episode") as episode:
        assert (episode.shift, episode.reads_left, "## The review of shift 1" in episode.brief) == (2, 1999, True)
        assert episode.grade().net_by_shift == VERDICT.load(folder / "verdict.json").net_by_shift == [1, 0]
        cases = SCENARIO.load(folder / "scenario.json").week.shifts[1].cases
        assert episode.call("hubbench.submit_answer", {"shift": 2, "hand_back": list(cases)}).ok
        assert (episode.done, episode.grade().net) == (True, 0.5)
    regraded = cli_json("grade", folder / "run")
    assert (regraded["matches_recorded"], regraded["by_shift"]) == (True, [{"net": 1, "apprentice": 1}] * 2)


def test_a_run_that_its_cap_cut_short_opens_with_its_spending(samples):
    # A turn cost $0.20. One play was cut short after two, and the next gave up after one.
    (summary,) = cli_json("report", samples / "spending/run")["runs"]
    assert (summary["agent"], summary["cost"], summary["discarded_cost"]) == ("Sample", 0.2, 0.4)
    assert TRANSCRIPT.load(samples / "spending/run/episodes/inbox-easy-1000/1/transcript.json").end == "stopped"
    assert VERDICT.load(samples / "spending/verdict.json").failures[0].due_before == "write"
