import csv
import json

import pytest

from tests.support import CORE, assert_one_line_error, cli, cli_json, tree

MARKUP = "</td><script>alert(1)</script><img src=x>"
AGENT = f"""
import arc_crm

def play(crm):
    tasks = enumerate(map(arc_crm.load_task, arc_crm.list_tasks()))
    number, task = next(each for each in tasks if each[1].brief == crm.brief)
    if number == 0:
        raise arc_crm.EpisodeError('=HYPERLINK("x");@SUM(1)')
    for call in task.solution:
        spoiled = number < 3 and "content" in call.arguments
        crm.call(call.tool, call.arguments | ({{"content": {MARKUP!r}}} if spoiled else {{}}))
"""


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    (folder / "agent.py").write_text(AGENT)
    assert cli("run", "--agent", "agent:play", "--out", "mixed", cwd=folder).returncode == 1
    cli_json("run", "--agent", "oracle", "--out", folder / "oracle")
    return folder


def test_the_report_compares_runs_and_links_a_failed_check_to_its_call(runs, tmp_path, chromium):
    printed = cli_json("report", runs / "mixed", runs / "oracle", "--out", tmp_path / "report.html")
    mixed, (compared,) = printed["runs"][0], printed["comparisons"]
    assert (mixed["errors"], mixed["strict_pass_rate"]["value"], mixed["causes"]) == (1, 0.6, {"note_fact": 2})
    assert (compared["tasks"], compared["better"], compared["difference"]["value"]) == (5, 2, 0.4)

    page, fetched = chromium.new_page(), []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto((tmp_path / "report.html").as_uri())
    page.get_by_title("Attempt 1: fail").first.click()
    page.get_by_role("link", name="call ").first.click()
    assert "arccrm.notes.create" in page.locator("tr:target").inner_text()
    assert MARKUP in page.locator("tr:target").inner_text()
    assert (page.locator("script, img").count(), len(fetched)) == (0, 1)


def test_the_csv_is_safe_to_open(runs, tmp_path):
    cli_json("report", runs / "mixed", "--out", tmp_path / "r.html", "--csv", tmp_path / "r.csv")
    rows = list(csv.DictReader((tmp_path / "r.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [(row["task_id"], row["reward"]) for row in rows] == list(zip(CORE, ["", *"00111"], strict=True))
    assert rows[0]["first_problem"] == "'=HYPERLINK(\"x\");'@SUM(1)"


def test_a_run_is_regraded_and_left_as_it_is(runs):
    before = tree(runs / "mixed")
    finished = cli("grade", runs / "mixed", "--json")
    assert (finished.returncode, json.loads(finished.stdout)["strict_passes"]) == (1, 3)
    assert_one_line_error(cli("report", runs / "mixed", "--out", runs / "mixed/run.json"), "left alone")
    assert_one_line_error(cli("report", runs), "not a run's folder")
    assert tree(runs / "mixed") == before
