"""Handing back on every surface, and the net in every table and as a reward."""

import csv
import shutil
from dataclasses import replace

import gymnasium
import pytest

import arc_crm
from arc_crm.agents.browser import Browser
from arc_crm.agents.connection import connect
from arc_crm.core.statistics import Tries, mean_net, net_difference
from arc_crm.hosting.local import LocalServer
from arc_crm.surfaces import SURFACES
from arc_crm.tasks.verdict import reward_of
from arc_crm.world.blueprint import Blueprint
from arc_crm.world.tools import SUBMIT_ANSWER
from arc_crm.world.world import World
from benchmarks.intervals import layouts, simulate_net
from tests.support import calls, cli, cli_json, play, task

TASK = "credit-holds-medium-1000"
GYM = "arc_crm.integrations.gym:ArcCrm-v0"
MARKUP = '"><script>alert(1)</script>'


@pytest.fixture(scope="module")
def local():
    return LocalServer(SURFACES)


def world_naming(cases):
    """A world of the task, whose brief names these cases."""
    made = task(TASK).blueprint
    scenario = replace(made.scenario, brief=replace(made.scenario.brief, cases=cases))
    return World(Blueprint(made.domain, scenario, made.files))


def answered(world):
    return world.snapshot().trace[-1].arguments["hand_back"]


def handing_back(*ids):
    return [*calls(TASK)[:-1], [SUBMIT_ANSWER, {"hand_back": list(ids)}]]


@pytest.mark.parametrize("surface", ["python", *SURFACES])
def test_an_unknown_id_is_refused_only_where_the_brief_names_the_cases(local, surface):
    named, unnamed = world_naming({"CL-1": "Acme", "123456": "Dee"}), world_naming({})
    with connect(surface, named, local) as connection:
        error = connection.call(SUBMIT_ANSWER, {"hand_back": ["CL-9"]}).error
        assert (error.code, "The cases are: 123456, CL-1." in error.message) == ("invalid", True)
        assert (named.done, named.reads_left) == (False, task(TASK).budget)
        assert connection.call(SUBMIT_ANSWER, {"hand_back": [" cl-1", 123456, "CL-1"]}).ok
    with connect(surface, unnamed, local) as connection:
        assert connection.call(SUBMIT_ANSWER, {"hand_back": "cl-9, 123456"}).ok
    assert (answered(named), answered(unnamed)) == (["123456", "CL-1"], ["123456", "CL-9"])


def test_the_form_has_a_checkbox_for_each_named_case_and_else_a_text_field(local, chromium):
    named, unnamed, page = (
        world_naming({"CL-1": "Acme", "CL-2": MARKUP, "CL-3": "Cole"}),
        world_naming({}),
        chromium.new_page(),
    )
    with local.hosting(named) as url:
        assert "[ ] Acme CL-1" in Browser(url).open("/app/hubbench/submit_answer").text
        page.goto(f"{url}/app/hubbench/submit_answer")
        assert page.get_by_role("checkbox").count() == 3
        page.get_by_label(MARKUP).check()
        page.get_by_label("Cole").check()
        page.click("button.primary")
        page.wait_for_url("**/done/*")
    with local.hosting(unnamed) as url:
        page.goto(f"{url}/app/hubbench/submit_answer")
        page.get_by_label("Hand back").fill("cl-2, <b>")
        page.click("button.primary")
        page.wait_for_url("**/done/*")
    page.close()
    assert (answered(named), answered(unnamed)) == (["CL-2", "CL-3"], ["<B>", "CL-2"])


def test_a_server_gives_the_net_and_the_cases(host):
    cases, server = task(TASK).cases, host()
    with arc_crm.Client(server.url, token="open-sesame") as client, client.start(TASK) as episode:
        for tool, arguments in handing_back(cases[0]):
            episode.call(tool, arguments)
        verdict = episode.grade()
    assert verdict == play(TASK, handing_back(cases[0]))
    assert (verdict.net, verdict.dense_reward, verdict.reward) == (round(1 - 1 / len(cases), 4), 1, 0)
    assert [case.id for case in verdict.cases if case.signed_off] == list(cases[1:])


def test_a_write_to_an_id_that_does_not_exist_is_named():
    mistyped = ["crm.clients.set_credit", {"client_id": "CL-1", "credit": "open"}]
    (remark,) = play(TASK, [mistyped, *calls(TASK)[:-1], *calls(TASK)]).remarks
    assert (remark.kind, remark.steps, '"CL-1"' in remark.message) == ("write_to_nothing", (1,), True)


def test_every_table_has_the_net_with_both_shares(tmp_path, chromium):
    ids = list(task(TASK).cases)
    (tmp_path / "mine.py").write_text(f"def play(crm): crm.call({SUBMIT_ANSWER!r}, {{'hand_back': {ids}}})")
    said = cli("run", TASK, "--agent", "oracle", "-k", 2, "--out", "sure", cwd=tmp_path).stdout
    assert "Net   Cases right   Signed off" in said
    assert "Net 1.00 (95% interval -2.97 to 1.00), with 100.0% of cases right and 100.0% signed off" in said
    cli_json("run", TASK, "--agent", "mine.py:play", "--out", "shy", cwd=tmp_path)
    shutil.rmtree(tmp_path / "sure/episodes" / TASK / "2")
    printed = cli_json("report", "sure", "shy", "--csv", "r.csv", "--table", "r.md", cwd=tmp_path)
    sure, shy = printed["runs"]
    assert [(run["net"]["value"], run["worst_case_net"]) for run in (sure, shy)] == [(1, (1 - 4) / 2), (0, 0)]
    assert (shy["by_tier"]["medium"]["signed_off"]["value"], shy["causes"]) == (0, {"handed_back": 1})
    assert [printed["comparisons"][0][name]["difference"]["value"] for name in ("net", "signed_off")] == [-1, -1]
    rows = csv.DictReader((tmp_path / "r.csv").read_text(encoding="utf-8-sig").splitlines())
    assert [(row["net"], row["signed_off"]) for row in rows] == [("1.0", "1.0"), ("0.0", "0.0")]
    assert "| 1.00, -2.97 to 1.00 (worst case -1.50) | 100.0% | 100.0% |" in (tmp_path / "r.md").read_text()
    page = chromium.new_page()
    page.goto(f"{(tmp_path / 'sure/report.html').as_uri()}#r2-{TASK}-1")
    assert page.locator(".board td[data-label='Signed off']").all_text_contents() == ["100.0%", "0.0%"]
    assert f"0 of {len(ids)}" in page.locator("dialog dl").inner_text()
    assert page.locator("dialog .cause > b").all_text_contents() == ["Handed a case back"]
    page.close()


def test_the_net_is_a_reward_for_assignments_and_an_early_error_for_workflows():
    environment = gymnasium.make(GYM, reward=" Net ", suite="assignments-train")
    environment.reset(options={"task_id": TASK})
    made = task(TASK)
    with_work = {case.id for case in made.key.cases for item in made.key.items if item.record_id in case.rows}
    _, reward, *_ = environment.step({"name": "hubbench_submit_answer", "arguments": {}})
    assert reward == round((len(made.cases) - 5 * len(with_work)) / len(made.cases), 4)
    for early in (
        lambda: gymnasium.make(GYM, reward="net"),
        lambda: environment.reset(options={"task_id": "arc-crm-001"}),
        lambda: reward_of(play("arc-crm-001", []), "net"),
    ):
        with pytest.raises(arc_crm.InputError, match="net needs cases"):
            early()


def test_a_nets_interval_is_wilsons_stretched_and_clusters_by_company():
    apart, together = ([Tries(f"{number % companies}", 1, 1) for number in range(7)] for companies in (7, 1))
    # Seven of seven: 7 / (7 + 1.96²) = 0.6457 of the way from -4 to 1.
    assert (mean_net(apart, -4).low, mean_net(apart, -4).high) == (pytest.approx(-0.7717, abs=1e-3), 1)
    assert mean_net(together, -4).low < mean_net(apart, -4).low
    below = [*apart, Tries("7", 2, -30)]
    for found in (mean_net(below, -4), net_difference([(Tries(each.cluster, 1, 0), each) for each in below], -4)):
        assert found.low < found.value == (7 - 15) / 8 < found.high


@pytest.mark.parametrize(("rate", "cases", "rampages"), [(0.8, 1, 0), (0.95, 20, 0.05)])
def test_a_nets_interval_covers_the_truth(rate, cases, rampages):
    for cell in simulate_net(layouts(14)["assignments"], rate, 0.4, cases, rampages, runs=150):
        assert cell.coverage >= 0.94
