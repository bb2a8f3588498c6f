"""Weeks on every surface and server, in a browser, and in a report."""

import re

import anyio
import pytest
from mcp.client.client import Client

import arc_crm
from arc_crm.agents.connection import connect
from arc_crm.hosting.local import LocalServer
from arc_crm.surfaces import SURFACES
from tests.support import TOKEN, calls, cli, cli_json, hashes, play, request, slow, task
from tests.weeks.ways import ASK, EASY, MEDIUM, SUBMIT, as_turns, first_due, net_of_sloppy, shifts_of, sloppy, writes

NOTES = "Round <b>up</b>.\n```\n# Ask Zoë"


@pytest.fixture(scope="module")
def local():
    return LocalServer(SURFACES)


@pytest.mark.parametrize("surface", ["python", "rest", "mcp", "web", slow("cli")])
def test_the_apprentice_leaves_the_same_hashes_on_every_surface(local, surface):
    pairs = [(call.tool, call.arguments) for call in task(EASY).apprentice_calls()]
    with arc_crm.Episode(task(EASY)) as episode, connect(surface, episode.world, local) as crm:
        assert all(crm.call(*pair).ok for pair in pairs)
        assert (crm.shift, "Tuesday" in crm.brief, hashes(episode.grade())) == (2, True, hashes(play(EASY, pairs)))


def test_every_way_to_the_brief_gives_the_present_shifts(local):
    async def prompt(url):
        async with Client(f"{url}/mcp") as client:
            return (await client.get_prompt("brief")).messages[0].content.text

    with arc_crm.Episode(task(MEDIUM)) as episode, connect("cli", episode.world, local) as crm:
        brief = crm.call(SUBMIT, {"shift": 1, "notebook": NOTES}).data["next_shift"]
        described = request(f"{crm.url}/api/v1/task").json
        assert [described[name] for name in ("brief", "shift", "shifts", "budget")] == [brief, 2, 3, 6000]
        assert (crm.run_client(["brief"]).stdout.decode().strip(), anyio.run(prompt, crm.url)) == (brief.strip(), brief)
        assert "Tuesday, shift 2 of 3" in request(f"{crm.url}/").text


@pytest.mark.slow
def test_a_week_is_served_again_after_a_kill_in_any_shift(serve):
    pairs = sloppy(MEDIUM)
    ends = [number for number, (tool, _) in enumerate(pairs) if tool == SUBMIT]
    server = serve(MEDIUM)
    for number, pair in enumerate(pairs):
        if number in (3, ends[0] + 1, ends[1] + 4):
            before = request(f"{server.url}/api/v1/task").json
            server.kill()
            server = serve(MEDIUM)
            assert request(f"{server.url}/api/v1/task").json == before
        assert server.call(*pair).status == 200
    verdict = cli_json("grade", server.folder)
    assert (verdict["net"], hashes(verdict)) == (net_of_sloppy(MEDIUM), hashes(play(MEDIUM, pairs)))
    printed = cli("grade", server.folder).stdout
    assert ("Shift 3: net 1.00" in printed, "Cause: a" in printed) == (True, True)


def test_the_server_of_many_episodes_plays_and_forks_a_week(host):
    server, turns = host(), as_turns(sloppy(MEDIUM))
    with arc_crm.Client(server.url, TOKEN["Authorization"].split()[1]) as client, client.start(MEDIUM) as episode:
        chat, here = arc_crm.Chat(episode), arc_crm.Chat(arc_crm.Episode(task(MEDIUM)))
        for turn in turns[:-1]:
            assert chat.step(turn) == here.step(turn)
        assert (chat.messages, episode.shift, episode.brief) == (here.messages, 3, here.episode.brief)
        twin = chat.fork()
        twin.step(turns[-1])
        assert (twin.episode.grade().net, episode.done) == (net_of_sloppy(MEDIUM), False)

    async def second_brief():
        async with arc_crm.AsyncClient(server.url, TOKEN["Authorization"].split()[1]) as client:
            started = await client.start(MEDIUM, memory="none")
            await started.step(as_turns([(SUBMIT, {"shift": 1})])[0])
            return started.brief, started.chat.messages[1]["content"]

    whole, shown = anyio.run(second_brief)
    assert ("Tuesday" in shown, "review of shift 1" in shown, "review of shift 1" in whole) == (True, False, True)


def test_a_person_works_a_week_in_the_web_app(local, chromium):
    first, second = shifts_of(EASY)
    page, stale = chromium.new_page(), chromium.new_page()
    with arc_crm.Episode(task(EASY)) as episode, local.hosting(episode.world) as url:
        page.goto(f"{url}/app/people/mentor/ask")
        page.get_by_label("Record ID").fill(first_due(first))
        page.get_by_role("button", name="Show").click()
        assert "Reads left: 1,997" in page.inner_text("main")
        for pair in writes(first):
            episode.call(*pair)
        for each in (page, stale):
            each.goto(f"{url}/app/hubbench/submit_answer")
        page.get_by_label(first_due(first)).check()
        page.get_by_label("Notebook").fill(NOTES)
        page.get_by_role("button", name="Submit").click()
        assert "The shift has ended" in page.get_by_role("status").inner_text()
        assert page.locator(".brief pre").first.inner_text().strip() == NOTES
        assert f"({first_due(first)}), handed back" in page.inner_text(".brief")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        stale.get_by_role("button", name="Submit").click()
        assert ("Shift 1 has ended" in stale.inner_text("main"), episode.shift) == (True, 2)
        for pair in writes(second):
            episode.call(*pair)
        page.goto(f"{url}/app/hubbench/submit_answer")
        assert (page.get_by_label("Notebook").input_value(), page.get_by_role("checkbox").count()) == (
            NOTES,
            len(second),
        )
        page.get_by_role("button", name="Submit").click()
        assert (episode.done, episode.grade().net_by_shift) == (True, [round(1 - 1 / len(first), 4), 1])


def test_the_report_plots_each_shift_and_shows_the_notebook_as_it_changed(tmp_path, endpoint, chromium):
    pairs = sloppy(MEDIUM)
    pairs[[number for number, pair in enumerate(pairs) if pair[0] == SUBMIT][1]][1]["notebook"] = NOTES
    endpoint.script = as_turns(pairs)
    cli_json("run", MEDIUM, "--model", "m", "--base-url", endpoint.url, "--api", "chat", "--out", tmp_path / "model")
    cli_json("run", MEDIUM, "--agent", "idle", "--out", tmp_path / "idle")
    (summary, _) = cli_json("report", tmp_path / "model", tmp_path / "idle", "--out", tmp_path / "r.html")["runs"]
    one, two, _ = map(len, shifts_of(MEDIUM))
    nets = [round((one - 5) / one, 4), round((two - 1) / two, 4), 1]
    assert summary["by_shift"] == [{"net": net, "apprentice": 1} for net in nets]
    assert sum(summary["wrong_sign_offs"].values()) == 1
    page = chromium.new_page()
    page.goto((tmp_path / "r.html").as_uri())
    table = [
        re.sub(r"\s+", " ", row).strip() for row in page.locator("#shifts table").first.locator("tr").all_inner_texts()
    ]
    assert table[1:] == [
        "1 model " + " ".join(f"{net:.2f}" for net in nets),
        "2 idle 0.00 0.00 0.00",
        "The apprentice 1.00 1.00 1.00",
    ]
    assert (page.locator("#shifts circle").count(), page.locator("#shifts .yardstick line").count()) == (6, 2)
    page.locator(f"#r1-{MEDIUM}-1").click()
    page.get_by_text("The notebook, as it changed").click()
    last = page.locator(".notebook").last
    assert (last.locator("del").all_inner_texts(), last.locator("ins").all_inner_texts()) == (
        ["Ask early."],
        NOTES.split("\n"),
    )
    assert page.locator("dialog [data-step]").count() == len(pairs)


def test_no_page_or_route_shows_a_review_early(local):
    week = task(MEDIUM).blueprint.scenario.week
    with arc_crm.Episode(task(MEDIUM)) as episode, local.hosting(episode.world) as url:
        paths = ["/", "/app", "/openapi.json", "/api/v1/task", "/api/v1/tools", "/done/1", f"/view/{SUBMIT}?shift=1"]
        paths += [f"/app/{SUBMIT}?shift=2", f"/view/{ASK}?record_id={next(iter(week.shifts[0].cases))}"]
        shown = "".join(request(url + path).text for path in paths)
        assert (episode.shift, "Due:" in shown, [each for each in week.shifts[1].cases if each in shown]) == (
            1,
            False,
            [],
        )
        for pair in calls(MEDIUM):
            episode.call(*pair)
        assert "Due:" in request(f"{url}/").text
