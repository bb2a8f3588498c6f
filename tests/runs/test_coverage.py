"""A run says what it covers in every output, and pools nothing that differs."""

import csv
import json
import shutil

import pytest

import arc_crm
from tests.scripted import failure
from tests.support import CORE, ROOT, assert_one_line_error, cli, cli_json

GIVING_UP = {"role": "assistant", "content": "I give up."}
PARTLY = """
import arc_crm

def doing(share):
    def play(crm):
        (task,) = (each for each in map(arc_crm.load_task, {tasks!r}) if each.brief == crm.brief)
        *work, answer = task.solution
        for call in [*work[: int(share * len(work))], answer]:
            crm.call(call.tool, call.arguments)
    return play

some, most = doing(0.8), doing(0.95)
"""


def outputs(folder, *runs):
    """The JSON, the rows of the CSV, the Markdown table and the page of one report."""
    page, rows, table = (folder / name for name in ("r.html", "r.csv", "r.md"))
    printed = cli_json("report", *runs, "--out", page, "--csv", rows, "--table", table)
    listed = list(csv.DictReader(rows.read_text(encoding="utf-8-sig").splitlines()))
    return printed, listed, table.read_text(), page.read_text()


def test_missing_and_damaged_episodes_count_in_the_worst_case_and_every_output_says_so(tmp_path):
    run = tmp_path / "run"
    cli_json("run", *CORE[:4], "--agent", "oracle", "--out", run)
    shutil.rmtree(run / "episodes" / CORE[0])
    shutil.rmtree(run / "episodes" / CORE[1])
    (run / "episodes" / CORE[2] / "1/result.json").write_text("{")
    printed, rows, table, page = outputs(tmp_path, run)
    for summary in (printed["runs"][0], json.loads(cli("grade", run, "--json").stdout)):
        assert (summary["strict_pass_rate"]["value"], summary["worst_case_rate"]) == (1, 0.25)
        assert (summary["unplayed"], summary["damaged"], summary["isolated"]) == (2, 1, False)
    assert [(row["run_unplayed"], row["run_damaged"]) for row in rows] == [("2", "1")]
    for text in (table, page, cli("grade", run).stdout):
        assert all(words in text for words in ("2 episodes unplayed", "1 episode damaged", "25.0%"))


def test_a_run_that_lost_its_failures_does_not_outrank_one_that_kept_them(tmp_path, endpoint):
    for name, failures in (("lossy", 2), ("whole", 1)):
        endpoint.script = [GIVING_UP] * failures
        cli_json("run", *CORE[:3], "--model", "m", "--base-url", endpoint.url, "-n", 1, "--out", tmp_path / name)
    for task_id in CORE[:2]:
        shutil.rmtree(tmp_path / "lossy/episodes" / task_id)
    assert [each["rank"] for each in cli_json("report", tmp_path / "lossy", tmp_path / "whole")["runs"]] == [2, 1]


def test_pass_at_k_covers_the_same_tasks_for_every_k(endpoint):
    endpoint.script = [GIVING_UP, GIVING_UP, failure(503, "busy")]
    options = ("--model", "m", "--base-url", endpoint.url, "-k", 2, "-n", 1, "--retries", 0, "--json")
    summary = json.loads(cli("run", *CORE[:2], *options).stdout)
    assert [each["reward"] for each in summary["results"] if each["status"] == "graded"] == [0, 0, 1]
    assert (summary["pass_at_k"], summary["worst_case_pass_at_k"]) == ({"1": 0.5, "2": 0.5}, {"1": 0.25, "2": 0.5})


@pytest.mark.slow
def test_the_oracle_is_told_from_idle_and_more_passes_raise_its_bound(tmp_path):
    lows = []
    for count in (7, 14, 21):
        options = ("--tier", "easy", "--count", count, "--agent", "oracle", "--out", tmp_path / str(count))
        summary = cli_json("run", *options)
        lows.append(summary["strict_pass_rate"]["low"])
        assert len({each["cluster"] for each in summary["results"]}) == min(count, 10)
    # Seven tasks of seven companies: 7 / (7 + 1.96²).
    assert pytest.approx(0.6457, abs=1e-4) == lows[0] < lows[1] < lows[2]
    cli_json("run", "--tier", "easy", "--count", 21, "--agent", "idle", "--out", tmp_path / "idle")
    printed, _, _, page = outputs(tmp_path, tmp_path / "idle", tmp_path / "21")
    assert (printed["comparisons"][0]["difference"]["low"] > 0.5, "tell them apart" in page) == (True, False)


@pytest.mark.slow
def test_assignments_with_no_strict_pass_are_ranked_and_compared_by_their_items(tmp_path):
    tasks = [f"renewal-book-tight-{seed}" for seed in (1000, 1001)]
    (tmp_path / "agents.py").write_text(PARTLY.format(tasks=tasks))
    for name, agent in (("idle", "idle"), ("some", "agents.py:some"), ("most", "agents.py:most")):
        assert cli_json("run", *tasks, "--agent", agent, "--out", name, cwd=tmp_path)["strict_passes"] == 0
    printed, _, table, _ = outputs(tmp_path, *(tmp_path / name for name in ("idle", "some", "most")))
    idle, some, most = (each["items_right"]["value"] for each in printed["runs"])
    assert ([each["rank"] for each in printed["runs"]], idle < some < most) == ([3, 2, 1], True)
    assert [each["items_right"]["better"] for each in printed["comparisons"]] == [2, 2]
    assert f"{most:.1%}" in table.splitlines()[2]


@pytest.mark.parametrize("agent", [("--agent", "mine.py:play"), ("--agent-command", "python3 mine.py")])
@pytest.mark.parametrize("edited", ["mine.py", "prompts.py"])
def test_an_edited_agent_is_another_agent(tmp_path, agent, edited):
    (tmp_path / "mine.py").write_text("import prompts\ndef play(crm): pass\n")
    (tmp_path / "prompts.py").write_text("PROMPT = 'Be brief.'\n")
    command = ("run", CORE[0], *agent, "--out", "run")
    assert [cli_json(*command, cwd=tmp_path)["played"] for _ in range(2)] == [1, 0]
    with (tmp_path / edited).open("a") as file:
        file.write("PROMPT = 'Be thorough.'\n")
    assert_one_line_error(cli(*command, cwd=tmp_path), "another agent", edited)


def test_an_agents_own_output_is_no_part_of_it(tmp_path):
    command = ("run", CORE[0], "--agent-command", "date +%N | tee trace.yaml", "--out", "run")
    assert [cli_json(*command, "-k", k, cwd=tmp_path)["played"] for k in (1, 2, 3)] == [1, 1, 1]


def test_a_label_names_the_agent_in_every_table_and_may_change(tmp_path):
    command = ("run", CORE[0], "--agent", "idle", "--out", tmp_path / "run")
    assert cli_json(*command, "--label", "First")["agent"] == cli_json(*command)["agent"] == "First"
    assert cli_json(*command, "--label", "Second <b>")["reused"] == 1
    printed, rows, table, page = outputs(tmp_path, tmp_path / "run")
    assert printed["runs"][0]["agent"] == rows[0]["agent"] == "Second <b>"
    assert ("`Second <b>`" in table, "Second &lt;b&gt;" in page) == (True, True)


def test_another_model_is_refused_on_resuming_and_marked_within_one_sitting(endpoint, tmp_path):
    endpoint.model = lambda body: GIVING_UP
    command = ("run", CORE[0], "--model", "m", "--base-url", endpoint.url, "-n", 1)
    cli_json(*command, "--out", tmp_path / "resumed")
    endpoint.served_as = "another"
    assert_one_line_error(cli(*command, "-k", 2, "--out", tmp_path / "resumed"), "another", "scripted-0613")
    assert cli_json("report", tmp_path / "resumed")["runs"][0]["served_models"] == ["scripted-0613"]

    def changing(body):
        endpoint.served_as = f"model-{len(endpoint.requests)}"
        return GIVING_UP

    endpoint.model = changing
    said = cli(*command, "-k", 2, "--out", tmp_path / "mixed").stdout
    printed, rows, table, page = outputs(tmp_path, tmp_path / "mixed")
    for text in (said, printed["runs"][0]["notes"][0], rows[0]["run_notes"], table, page):
        assert "played by 2 models: model-3, model-4" in text


def test_another_runs_episode_is_left_out_and_played_again(tmp_path):
    for agent in ("idle", "oracle"):
        cli_json("run", *CORE[:2], "--agent", agent, "--out", tmp_path / agent)
    shutil.copytree(tmp_path / "oracle/episodes" / CORE[0], tmp_path / "idle/episodes" / CORE[0], dirs_exist_ok=True)
    (summary,) = cli_json("report", tmp_path / "idle")["runs"]
    assert (summary["strict_passes"], summary["damaged"]) == (0, 1)
    resumed = cli_json("run", *CORE[:2], "--agent", "idle", "--out", tmp_path / "idle")
    assert (resumed["strict_passes"], resumed["played"], resumed["damaged"]) == (0, 1, 0)


def test_runs_on_two_versions_of_a_file_are_marked(tmp_path):
    source = (ROOT / "examples/lost_deal.py").read_text()
    for name in ("a", "b"):
        (tmp_path / "mine.py").write_text(f"{source}\n# Version {name}\n")
        cli_json("run", "--workflows", "mine.py", "--count", 1, "--agent", "oracle", "--out", name, cwd=tmp_path)
    printed, rows, table, page = outputs(tmp_path, tmp_path / "a", tmp_path / "b")
    for text in (printed["runs"][1]["notes"][-1], rows[1]["run_notes"], table, page):
        assert "other workflow or job files than the leader" in text


def test_an_agent_that_reaches_the_limit_on_calls_ends_as_calls(tmp_path):
    (tmp_path / "mine.py").write_text("def play(crm):\n    for _ in range(2001): crm.call('no.such.tool')")
    assert cli_json("run", CORE[0], "--agent", "mine.py:play", cwd=tmp_path)["ends"] == {"calls": 1}


@pytest.mark.parametrize("workers", [1, 2])
def test_what_an_agent_or_a_workflow_prints_stays_out_of_the_json(tmp_path, workers):
    (tmp_path / "mine.py").write_text("import os\nprint('Loaded.')\ndef play(crm): os.system('echo Playing.')")
    (tmp_path / "own.py").write_text((ROOT / "examples/lost_deal.py").read_text() + "\nprint('Defined.')\n")
    options = ("--workflows", "own.py", "--count", 2, "--agent", "mine.py:play", "--workers", workers, "--json")
    finished = cli("run", *options, cwd=tmp_path)
    assert json.loads(finished.stdout)["episodes"] == 2
    assert {"Loaded.", "Defined.", "Playing."} <= set(finished.stderr.split())


@pytest.mark.parametrize("tier", ["easy", "standard", "hard"])
def test_list_tasks_has_the_commands_default_suite(tier):
    listed = cli_json("tasks", "--tier", tier)
    assert arc_crm.list_tasks(tier=tier) == [each["task_id"] for each in listed] != []
