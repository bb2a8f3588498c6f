"""Reports on what isn't a run's folder, and finding one's way among a report's episodes."""

import json
import shutil

import pytest

import arc_crm
from arc_crm.tasks.task import play
from arc_crm.tasks.verdict import VERDICT
from tests.support import CORE, act, assert_one_line_error, calls, cli, cli_json, create, rows, task
from tests.weeks.ways import EASY, net_of_sloppy, sloppy

CREDIT, LOSS = "credit-holds-easy-1000", "loss-review-easy-1000"


def test_a_served_episode_is_reported_while_it_is_served(serve):
    server = serve(EASY)
    act(f"{server.url}/", sloppy(EASY))
    found = cli_json("report", server.folder)
    (summary,) = found["runs"]
    assert (summary["net"]["value"], summary["isolated"], summary["ends"]) == (
        net_of_sloppy(EASY),
        False,
        {"answered": 1},
    )
    assert (found["report"], summary["by_shift"][0]["apprentice"]) == (str(server.folder / "report.html"), None)
    server.stop()
    assert serve(EASY).call("hubbench.context.get").status == 410


def test_a_servers_episodes_are_attempts_and_a_broken_one_is_an_error(host, tmp_path):
    server = host("--episodes", tmp_path / "kept")
    made = [create(server.url, task_id).json for task_id in (CREDIT, CREDIT, CORE[0], LOSS)]
    for episode, task_id in ((made[0], CREDIT), (made[2], CORE[0])):
        act(episode["url"], calls(task_id))
    server.stop()
    (tmp_path / "kept" / made[3]["id"] / "world.sqlite").write_text("lost")
    found = cli_json("report", tmp_path / "kept", "--csv", tmp_path / "r.csv")
    counts = [found["runs"][0][name] for name in ("episodes", "strict_passes", "errors", "unplayed", "worst_case_rate")]
    assert (counts, found["report"]) == ([4, 2, 1, 0, 0.5], str(tmp_path / "kept-report.html"))
    assert host("--episodes", tmp_path / "kept").url


def trial(job, name, task_id, given, exception=None):
    """The files of a trial that a report reads, as Harbor lays them out. A test under real Harbor has the whole."""
    snapshot = play(task(task_id).blueprint, [arc_crm.Call(*pair) for pair in given])
    record = {
        "task_name": f"arc-crm/{task_id}",
        "agent_info": {"name": "terminus-2", "model_info": {"name": "m-1"}},
        "agent_result": {"n_input_tokens": 900, "n_output_tokens": 40, "cost_usd": 0.25},
        "exception_info": exception and {"exception_type": exception, "exception_message": "It broke."},
    }
    steps = [{"source": "user", "message": "The brief."}, {"source": "agent", "message": "Let me look."}]
    files = {
        "config.json": json.dumps({"task": {"path": f"tasks/{task_id}"}}),
        "result.json": json.dumps(record),
        "agent/trajectory.json": json.dumps({"steps": steps}),
        "artifacts/snapshot/snapshot.json": snapshot.dumps(),
        "verifier/verdict.json": VERDICT.dumps(task(task_id).grader.grade(snapshot)),
    }
    for path, content in files.items():
        (job / name / path).parent.mkdir(parents=True, exist_ok=True)
        (job / name / path).write_text(content)


def test_a_harbor_job_is_isolated_and_its_faults_are_errors(tmp_path):
    job = tmp_path / "job"
    trial(job, "a", CREDIT, calls(CREDIT))
    trial(job, "b", CREDIT, calls(CREDIT)[:-1], "AgentTimeoutError")
    trial(job, "c", LOSS, calls(LOSS), "ApiError")
    trial(job, "d", LOSS, [])
    shutil.copy(job / "c/verifier/verdict.json", job / "d/verifier")
    (job / "config.json").write_text("{}")
    (job / "result.json").write_text('{"n_total_trials": 5}')
    (summary,) = cli_json("report", job)["runs"]
    assert [summary[name] for name in ("agent", "isolated", "strict_passes", "cost")] == ["m-1", True, 1, 0.5]
    assert summary["ends"] == {"error": 3, "answered": 1, "time": 1}
    assert_one_line_error(cli("report", job, "--regrade"), "holds no keys")
    assert_one_line_error(cli("report", tmp_path), "one Harbor job's")
    assert_one_line_error(cli("report", tmp_path / "none"), "There is no folder")


@pytest.fixture(scope="module")
def page(tmp_path_factory, chromium):
    folder = tmp_path_factory.mktemp("two")
    for agent in ("oracle", "idle"):
        cli_json("run", CREDIT, LOSS, CORE[0], "--agent", agent, "--out", folder / agent)
    cli_json("report", folder / "oracle", folder / "idle", "--out", folder / "r.html")
    opened = chromium.new_page(viewport={"width": 1280, "height": 900})
    opened.goto((folder / "r.html").as_uri())
    return opened


def test_episodes_are_filtered_by_job_cause_and_text(page):
    def shown(count):
        page.get_by_text(f"{count} of 6 episodes").wait_for()
        return [cell.get_attribute("id") for cell in page.locator("a.cell:visible").all()]

    page.get_by_label("Job").select_option("loss-review")
    assert shown(2) == [f"r1-{LOSS}-1", f"r2-{LOSS}-1"]
    page.get_by_label("Cause").select_option(label="Made no calls")
    assert (shown(1), page.locator("tr[data-job]:visible").count()) == ([f"r2-{LOSS}-1"], 1)
    page.get_by_label("Job").select_option("")
    assert len(shown(3)) == 3
    page.get_by_label("Cause").select_option("")
    # Only a result of the oracle's has the handbook's words.
    (article,) = rows(CREDIT, "articles", title="Credit holds")
    page.get_by_label("Text").fill(f" {article['text'][:40].upper()}")
    assert shown(1) == [f"r1-{CREDIT}-1"]
    page.get_by_label("Text").fill("")
    assert len(shown(6)) == 6


def test_two_runs_episodes_of_one_task_open_side_by_side(page):
    page.locator(f"#r2-{CREDIT}-1").click()
    page.get_by_role("link", name="oracle, attempt 1").click()
    page.locator(".pane").nth(1).wait_for()
    page.reload()
    left, right = (page.locator(".pane").nth(side) for side in (0, 1))
    assert ("idle" in left.locator("header").inner_text(), right.locator("[data-step]").count()) == (
        True,
        len(calls(CREDIT)),
    )
    assert left.bounding_box()["x"] + left.bounding_box()["width"] <= right.bounding_box()["x"] + 1
    right.get_by_role("button", name="Close").click()
    page.wait_for_function("() => !location.hash")
