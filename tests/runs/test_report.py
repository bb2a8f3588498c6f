import csv
import json
import shutil
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from arc_crm.report.spelling import cost_axis
from arc_crm.runs.records import RESULT, SETTINGS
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
TRAPPED = """
import arc_crm

def play(crm):
    task = arc_crm.load_task("bounded-quote-standard-0")
    (wrong,) = next(trap for trap in task.key.solution.traps if trap.name.startswith("keep the first")).calls
    for call in task.solution:
        crm.call(call.tool, wrong.arguments if call.tool == wrong.tool else call.arguments)
"""


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    (folder / "agent.py").write_text(AGENT)
    assert cli("run", "--agent", "agent:play", "--out", "mixed", cwd=folder).returncode == 1
    cli_json("run", "--agent", "oracle", "--out", folder / "oracle")
    for path in (folder / "mixed").rglob("result.json"):
        used = {"input_tokens": 3000, "cached_tokens": 700, "output_tokens": 50, "cost": 0.25, "seconds": 12.5}
        RESULT.save(path, replace(RESULT.load(path), **used))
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
    page.get_by_role("button", name="call ").first.click()
    page.locator(".current pre").first.wait_for()
    assert "arccrm.notes.create" in page.locator(".current").inner_text()
    assert MARKUP in page.locator(".current pre").first.inner_text()
    assert all(each in page.locator("dialog dl").inner_text() for each in ("3,000 (700 cached)", "12.5 s", "$0.25"))
    assert (page.locator("img, dialog script").count(), len([url for url in fetched if "blob:" not in url])) == (0, 1)

    page.reload()
    assert "arc-crm-002, attempt 1" in page.locator("dialog[open] h2").inner_text()
    page.go_back()
    page.locator("dialog").wait_for(state="hidden")
    page.get_by_text("Errors, which are not failures").click()
    page.locator("details[open] a").click()
    assert '=HYPERLINK("x")' in page.locator("dialog[open] .problem").inner_text()


def test_the_figures_need_no_script_and_give_the_worst_case_beside_each_rate(runs, tmp_path, chromium):
    cli_json("report", runs / "mixed", runs / "oracle", "--out", tmp_path / "report.html")
    page = chromium.new_page(java_script_enabled=False, viewport={"width": 390, "height": 800})
    page.goto((tmp_path / "report.html").as_uri())

    def words(selector):
        return [" ".join(each.split()) for each in page.locator(selector).all_inner_texts()]

    # Of six episodes, three pass, two have only a wrong note, and one is an error.
    leader, mixed = words(".board tbody tr")
    assert leader.startswith("1 oracle")
    assert "60.0%" in mixed
    assert "50.0% 1 error 100.0% worst case 83.3% 6 6 tasks $1.50 $0.2500 each 18.0k in 300 out" in mixed
    assert words(".legend li") == ["1 oracle 100.0% at an unknown cost", "2 mixed 60.0% worst case 50.0% at $0.2500"]
    assert (page.locator(".point circle").count(), page.locator(".point path").count()) == (2, 1)
    rows = words("#r1 tr")
    assert {"standard 60.0% worst case 50.0%", "contact-onboarding none worst case 0.0%"} <= set(rows)
    assert "1 60.0% worst case 50.0% 60.0% worst case 50.0%" in rows
    assert page.locator("#r2 .worst").count() == 0
    assert "+50.0 with both at their worst case" in words("#leaderboard")[0]
    cells = [page.locator(f".grid td:last-child .{each}").count() for each in ("pass", "near", "fail", "error")]
    assert cells == [3, 2, 0, 1]
    assert page.locator("body").bounding_box()["width"] == 390
    page.locator("summary").get_by_text("A fact of the note is missing or wrong").click()
    page.locator("details[open] a").last.click()
    assert page.locator(".cell:target").get_attribute("id") == "r1-arc-crm-003-1"


def test_a_cause_names_its_trap(tmp_path, chromium):
    (tmp_path / "agent.py").write_text(TRAPPED)
    cli_json("run", "bounded-quote-standard-0", "--agent", "agent:play", "--out", "run", cwd=tmp_path)
    cli_json("report", tmp_path / "run", "--csv", tmp_path / "r.csv")
    (row,) = csv.DictReader((tmp_path / "r.csv").read_text(encoding="utf-8-sig").splitlines())
    assert (row["traps"], row["records_right"]) == ("keep the first message's quantities", "0")
    page = chromium.new_page()
    page.goto((tmp_path / "run/report.html").as_uri())
    page.locator("summary", has_text="Trap: keep the first message's quantities (1)").click()
    page.locator("details[open] a").click()
    page.locator(".trap", has_text="keep the first message's quantities").get_by_role("button").click()
    assert "arccrm.quotes.create" in page.locator(".current").inner_text()


def test_the_table_keeps_names_as_text_and_replaces_only_a_table(runs, tmp_path):
    name, model = "a|b `c` *d* <i>", "[x](y) \\| www.example.com\n# z"
    odd = shutil.copytree(runs / "mixed", tmp_path / name)
    SETTINGS.save(odd / "run.json", replace(SETTINGS.load(odd / "run.json"), model=model))
    table = tmp_path / "board.md"
    for _ in range(2):
        cli_json("report", odd, runs / "oracle", "--table", table)
    cells = [token.children for token in MarkdownIt("js-default").parse(table.read_text()) if token.type == "inline"]
    assert {child.type for cell in cells for child in cell} == {"text", "code_inline"}
    texts = ["".join(child.content for child in cell) for cell in cells]
    row = dict(zip(texts[:19], texts[38:], strict=True))
    assert (row["#"], row["Run"], row["Agent"]) == ("2", name, "[x](y) \\| www.example.com\\n# z")
    assert (row["Strict pass rate"], row["Worst case"], row["Cost"]) == ("60.0%", "50.0%", "$1.50")
    assert row["Records right"] == "100.0% (worst case 83.3%)"

    (tmp_path / "README.md").write_text("# Mine\n")
    table.write_text(table.read_text() + "\nMy remarks.\n")
    before = tree(tmp_path)
    for path in (tmp_path / "README.md", table, odd / "run.json", tmp_path):
        assert_one_line_error(cli("report", odd, "--table", path), "left alone")
    assert_one_line_error(cli("report", odd, "--table", tmp_path / "x", "--csv", tmp_path / "x"), "of their own")
    assert tree(tmp_path) == before


def test_runs_with_no_episode_or_only_errors_are_reported(runs, tmp_path):
    for name in ("a/run", "b/run"):
        (tmp_path / name).mkdir(parents=True)
        shutil.copy(runs / "mixed/run.json", tmp_path / name)
    shutil.copytree(runs / "mixed/episodes/arc-crm-001", tmp_path / "b/run/episodes/arc-crm-001")
    cli_json("report", "a/run", "b/run", "--table", "board.md", cwd=tmp_path)
    board = (tmp_path / "board.md").read_text()
    assert (
        "| `b/run` | `agent:play` | none | none | 0.0% | none | none (worst case 0.0%) | none | none | none | 1 | 1 |"
        in board
    )
    assert "6 episodes unplayed" in board
    assert (tmp_path / "a/run/report.html").read_text().count("has no graded episode") == 2


@pytest.mark.parametrize(
    ("costs", "labels", "place"),
    [
        ([0.3, 0.7], "$0 $0.20 $0.40 $0.60 $0.80", 0.875),
        ([0.002, 1], "$0.001 $0.01 $0.10 $1", 1),
        ([0, 150], "$0 $50 $100 $150", 1),
        ([0], "$0 $0.50 $1", 0),
    ],
)
def test_the_cost_axis(costs, labels, place):
    axis = cost_axis(costs)
    assert (" ".join(map(axis.label, axis.ticks)), axis.place(costs[-1])) == (labels, pytest.approx(place))


def test_the_csv_is_safe_to_open(runs, tmp_path):
    cli_json("report", runs / "mixed", "--out", tmp_path / "r.html", "--csv", tmp_path / "r.csv")
    rows = list(csv.DictReader((tmp_path / "r.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [(row["task_id"], row["reward"]) for row in rows] == list(zip(CORE, ["", *"00111"], strict=True))
    assert rows[0]["first_problem"] == "'=HYPERLINK(\"x\");'@SUM(1)"
    assert ",".join(rows[0]) == (
        "run,agent,isolated,task_id,workflow,tier,attempt,status,end,calls,input_tokens,output_tokens,twists,"
        "score,reward,dense_reward,evidence,outcome,containment,readback,handoff,answer,first_problem,"
        "cached_tokens,reasoning_tokens,cost,discarded_cost,seconds,detail,records_right,causes,traps,"
        "served_models,run_unplayed,run_damaged,run_notes,net,cases_right,signed_off"
    )
    assert list(rows[1].values())[-16:-7] == ["700", "0", "0.25", "0.0", "12.5", "", "1", "note_fact", ""]


def test_a_run_is_regraded_and_left_as_it_is(runs):
    before = tree(runs / "mixed")
    finished = cli("grade", runs / "mixed", "--json")
    assert (finished.returncode, json.loads(finished.stdout)["strict_passes"]) == (1, 3)
    assert_one_line_error(cli("report", runs / "mixed", "--out", runs / "mixed/run.json"), "left alone")
    assert_one_line_error(cli("report", runs), "not a run's folder")
    assert tree(runs / "mixed") == before
