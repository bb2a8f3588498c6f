"""Assignments wherever a task is taken."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import gymnasium
import pytest

import arc_crm
from arc_crm.agents.limits import Limits
from tests.scripted import completion, says
from tests.support import assert_one_line_error, calls, cli, cli_json, figures, task

TASK = "renewal-book-medium-1000"


def playing(task_ids, extra_reads=0):
    """A model that makes the reference calls, one a turn, after some needless reads."""

    def model(body):
        task_id = next(name for name in task_ids if task(name).brief.strip() == body["messages"][1]["content"].strip())
        turn = sum(message["role"] == "assistant" for message in body["messages"])
        tool, arguments = [*[("hubbench.context.get", {})] * extra_reads, *calls(task_id)][turn]
        usage = {"prompt_tokens": 20_000 + 200 * turn, "completion_tokens": 10, "total_tokens": 20_010 + 200 * turn}
        return completion(says((tool.replace(".", "_"), arguments)), usage)

    return model


@pytest.mark.slow
def test_the_default_limits_leave_the_budget_to_bind(endpoint):
    endpoint.model = playing([TASK], extra_reads=160)
    command = ("run", TASK, "--model", "m", "--base-url", endpoint.url)
    (result,) = cli_json(*command)["results"]
    assert (result["strict_pass"], result["calls"] > 150, result["input_tokens"] > 5_000_000) == (True, True, True)
    assert json.loads(endpoint.requests[1]["messages"][-1]["content"])["reads_left"] == 1999
    assert cli_json(*command, "--max-turns", 150)["results"][0]["end"] == "turns"
    assert Limits.given(tokens=7).fitted("inbox-par-1", 100) == Limits(200, 7, 4200)


def test_a_chat_has_turns_enough_for_its_budget():
    chat = arc_crm.Chat(arc_crm.Episode(task(TASK)))
    for call in [*[("hubbench_context_get", {})] * 200, *calls(TASK)]:
        chat.step(says(call))
    assert (chat.end, chat.episode.grade().reward) == ("answered", 1)


def test_replay_names_each_item_and_its_records():
    *work, last_write, answer = calls(TASK)
    sent = json.dumps([{"tool": tool, "arguments": arguments} for tool, arguments in (*work, answer)])
    verdict = cli_json("replay", TASK, "-", stdin=sent)
    assert ([item["status"] for item in verdict["items"]][-2:], verdict["milestones"]) == (["right", "missed"], [])
    assert f"missed {last_write[1]['contract_id'].replace('CTR', 'RNW')}" in cli("replay", TASK, "-", stdin=sent).stdout


def test_the_naive_agent_is_run_regraded_and_reported_beside_a_workflow(tmp_path, chromium):
    ids = [f"{job}-medium-{seed}" for job in ("renewal-book", "credit-holds") for seed in (1000, 1001)]
    naive = cli_json("run", *ids, "--agent", "naive", "--out", tmp_path / "naive")
    assert (naive["strict_passes"], naive["causes"], naive["reads"]) == (0, {"never_shown": 4}, 0)
    assert [result["cluster"] for result in naive["results"]] == ["medium-company-1000", "medium-company-1001"] * 2
    checked = {"changed": [], "matches_recorded": True, "recorded_digest": naive["digest"]}
    assert cli_json("grade", tmp_path / "naive") == figures(naive) | checked
    mixed = cli_json("run", ids[0], "arc-crm-001", "--agent", "oracle", "--out", tmp_path / "mixed")
    assert (mixed["strict_passes"], mixed["by_milestone"]["outcome"]) == (2, 1)

    cli_json("report", tmp_path / "naive", tmp_path / "mixed", "--csv", tmp_path / "all.csv")
    listed = list(csv.DictReader((tmp_path / "all.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [(row["causes"], row["outcome"]) for row in listed[3:]] == [("never_shown", ""), ("", ""), ("", "30.0")]
    page = chromium.new_page()
    page.goto((tmp_path / "naive/report.html").as_uri())
    assert page.get_by_role("row", name="medium 4").get_by_role("cell").last.inner_text() == "0.00 ×"
    page.goto(f"{(tmp_path / 'naive/report.html').as_uri()}#r1-{ids[0]}-1")
    wrong = next(item for item in naive["results"][0]["items"] if item["status"] != "right")
    page.get_by_text(next(record["words"] for record in wrong["records"] if record["words"])).first.wait_for()
    assert_one_line_error(cli("run", "arc-crm-001", "--agent", "naive"), "only assignments")


def test_gymnasium_draws_assignments():
    environment = gymnasium.make("arc_crm.integrations.gym:ArcCrm-v0", reward="dense", tier="easy")
    task_id = environment.reset(seed=1)[1]["task_id"]
    assert ("-easy-" in task_id, int(task_id.rpartition("-")[2]) >= 1000) == (True, True)
    assert environment.step(json.dumps(says(*calls(task_id))))[1:4] == (1, True, False)


@pytest.mark.slow
def test_inspect_takes_the_suite(endpoint, tmp_path):
    endpoint.model = playing(arc_crm.list_tasks("assignments", tier="easy", count=2))
    command = [Path(sys.executable).with_name("inspect"), "eval", "arc_crm/arc_crm", "--model", "openai-api/local/m"]
    command += ["-T", "suite=assignments", "-T", "tier=easy", "-T", "count=2"]
    command += ["--log-dir", tmp_path / "logs", "--log-format", "json", "--display", "none"]
    settings = {
        "LOCAL_BASE_URL": endpoint.url,
        "LOCAL_API_KEY": "none",
        "HOME": str(tmp_path),
        "XDG_DATA_HOME": str(tmp_path),
    }
    subprocess.run(command, env=os.environ | settings, cwd=tmp_path, check=True)
    (log,) = (json.loads(path.read_text()) for path in tmp_path.glob("logs/2*.json"))
    assert [sample["scores"]["hubscore"]["value"]["strict_pass"] for sample in log["samples"]] == [1, 1]
