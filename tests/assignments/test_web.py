"""The company's pages, in Chromium and in the text browser."""

import html
import json
import re
from dataclasses import replace
from typing import Annotated
from urllib.parse import urlencode

import pytest

import arc_crm
from arc_crm.agents.browser import Browser, Page
from arc_crm.canonical import canonical
from arc_crm.company.domain import DOMAIN
from arc_crm.hosting.local import LocalServer
from arc_crm.surfaces.web.screens.blocks import render_markdown
from arc_crm.world.arguments import identifier, line, list_of
from arc_crm.world.blueprint import Blueprint
from arc_crm.world.schema import Schema, Table
from arc_crm.world.seed import Seed
from arc_crm.world.tools import tool
from arc_crm.world.world import World
from tests.support import arguments_of, calls, cli_json, hashes, leaves, play, request, rows, saved_trace, slow, task

EASY, MEDIUM = "renewal-book-easy-203", "renewal-book-medium-201"
MARKUP = '"></pre><script>alert(1)</script><b data-reads-left="7" a="{{ 7*7 }}">'


@pytest.fixture(scope="module")
def local():
    return LocalServer(("web",))


def words(text):
    """Without layout, and without the marks of Markdown."""
    return " ".join(re.sub(r"[*`]", "", text).split())


@pytest.mark.parametrize("task_id", [EASY, "credit-holds-easy-203", MEDIUM, slow("inbox-medium-201")])
def test_every_link_works_and_a_page_is_either_free_and_bare_or_one_read_shown_whole(task_id, local):
    world = World(task(task_id).blueprint)
    client_id = rows(task_id, "clients")[0]["client_id"]
    searches = [each.name.replace(".", "/") for each in world.blueprint.tools if each.name.endswith(".search")]
    waiting, seen, kinds = ["/", f"/view/{client_id}", *(f"/view/{name}" for name in searches)], set(), []
    with local.hosting(world) as url:
        prefix = "/" + url.split("/", 3)[3]
        while waiting:
            path = waiting.pop(0)
            # A dozen of each kind of page are enough.
            kind = re.sub(r"-[0-9]+|=[^&]*", "", path)
            if path in seen or kinds.count(kind) == 12:
                continue
            seen.add(path)
            kinds.append(kind)
            before, reply = world.reads_left, request(url + path)
            page, is_read = Page(reply.text, prefix), path.startswith("/view/")
            assert (reply.status, world.reads_left) == (200, before - is_read), path
            assert f"Reads left: {before - is_read}." in page.text
            if is_read:
                with world.viewing() as store:
                    result = store.journal.trace[-1].result
                assert [leaf for leaf in leaves(result) if words(leaf) not in words(page.text)] == [], path
                assert len(page.text) < 6000, path
            else:
                allowed = re.findall(r"[A-Z]+-[0-9]+", path + world.brief.text)
                assert set(re.findall(r"\b[A-Z]+-[0-9]+", page.text)) <= set(allowed), path
            for href, rest in re.findall(rf'<a href="{prefix}([^"]*)"([^>]*)', reply.text):
                assert ("Costs one read" in rest) == href.startswith("/view/")
                waiting.append(html.unescape(href))
    used = {entry.tool for entry in world.snapshot().trace}
    offered = {each.name for each in world.blueprint.tools if each.kind == "read"}
    assert offered - used == (set() if rows(task_id, "tickets") else offered & {"support.tickets.get"})


def test_new_filters_start_again_and_the_next_page_keeps_the_old_ones(local):
    posts = rows(MEDIUM, "posts", channel="deal-desk")
    with local.hosting(World(task(MEDIUM).blueprint)) as url:
        browser = Browser(url)
        assert browser.open("/app/chat/posts/search").budget == {"reads_left": 2000}
        first = browser.submit({"channel": "deal-desk"})
        second = browser.open(re.search(r"\[Next page\]\((.*)\)", first.text)[1])
        assert f"Showing 20 of {len(posts)}." in second.text
        assert re.findall(r"#deal-desk \[(POST-\d+)\]", second.text) == [post["post_id"] for post in posts[20:40]]
        reply = next(post for post in posts[20:40] if post["reply_to"])
        assert f"[{reply['post_id']}] reply to [{reply['reply_to']}]" in second.text
        assert "Nothing matches" in browser.submit({"query": "zzzz"}).text


def test_hostile_text_stays_text(local):
    query = urlencode({"query": MARKUP})
    with local.hosting(World(task(MEDIUM).blueprint)) as url:
        for path in (
            f"/view/mail/threads/search?{query}",
            f"/app/mail/threads/search?{query}",
            f"/view/chat/posts/search?{urlencode({'channel': MARKUP, 'since': MARKUP})}",
            f"/app/crm/renewals/draft?{urlencode({'sku': MARKUP})}",
        ):
            reply = request(url + path)
            assert "<script" not in reply.text
            page = Page(reply.text, "")
            assert MARKUP in page.forms[0].values.values()
            assert page.budget == {"reads_left": 1999}


def test_markdown_keeps_its_numbers_and_runs_nothing():
    source = "<script>x</script> [a](javascript:b) ![c](d.png)\n\n[e]: f\n\n3. **Third**\n7. Seventh"
    rendered = render_markdown(source)
    assert set(re.findall(r"<(\w+)", rendered)) == {"p", "ol", "li", "strong"}
    assert Page(rendered, "").text == "<script>x</script> [a](javascript:b) ![c](d.png)\n[e]: f\n3. Third\n7. Seventh"


def test_a_table_and_tools_that_nobody_declared_a_view_for_get_pages(local):
    client_id = rows(EASY, "clients")[0]["client_id"]
    van = {"van_id": "VAN-1", "client_id": client_id, "name": MARKUP, "parts": ["jack", "rope"], "engine": {"cc": 1998}}

    @tool("fleet.vans.get", "read", "Open a van.")
    def get(session, van_id: Annotated[str, identifier("A van.")]):
        return session.get("vans", van_id)

    @tool("fleet.vans.search", "read", "Find vans.")
    def search(session, client_id: Annotated[str | None, identifier("Whose.")] = None):
        return {"records": session.rows("vans").where("client_id", client_id), "total": 1, "next_cursor": None}

    @tool("fleet.vans.stock", "write", "Stock a van.")
    def stock(
        session, van_id: Annotated[str, identifier("A van.")], parts: Annotated[list, list_of("All.", line("One."))]
    ):
        session.put("vans", van_id, {"parts": parts})
        return {"van_id": van_id, "parts": parts}

    schema = Schema("", (*DOMAIN.schema.tables, Table("vans", "van", "VAN", columns=tuple(van))))
    scenario = task(EASY).blueprint.scenario
    brief = replace(scenario.brief, tools=(*scenario.brief.tools, get.name, search.name, stock.name))
    scenario = replace(scenario, brief=brief, seed=Seed(scenario.seed.rows | {"vans": [van]}))
    domain = replace(DOMAIN, schema=schema, tools=(*DOMAIN.tools, get, search, stock))
    with local.hosting(World(Blueprint(domain, scenario, {}))) as url:
        browser = Browser(url)
        assert ">Fleet</p>" in request(f"{url}/").text
        assert f"[Vans](/view/fleet/vans/search?client_id={client_id})" in browser.open(f"/view/{client_id}").text
        assert "[VAN-1]" in browser.open(f"/view/fleet/vans/search?client_id={client_id}").text
        text = browser.open("/view/van-1").text
        for part in (f"# {MARKUP}", "Parts: jack, rope", "Cc: 1998", "[Stock van](/app/fleet/vans/stock?van_id=VAN-1)"):
            assert part in text
        browser.open("/app/fleet/vans/stock?van_id=VAN-1")
        assert "Parts: saw" in browser.submit({"parts[0]": "saw"}).text


def test_a_browser_that_is_lost_gets_a_page_with_the_count(local):
    with arc_crm.Episode(task(EASY)) as episode, local.hosting(episode._world) as url:
        for path in ("/nowhere", "/files/FILE-1", "/done/x", "/view/crm/deals/search", "/view/DEAL-1"):
            reply = request(url + path, Accept="text/html")
            page = Page(reply.text, "")
            assert (reply.status, page.error_code, page.budget) == (404, "not_found", {"reads_left": 2000})


def test_chromium_solves_a_task_by_clicking_and_typing(serve, chromium):
    server, pairs = serve(EASY, "--surfaces", "web"), calls(EASY)
    page = chromium.new_context(java_script_enabled=False).new_page()
    quote = arguments_of(pairs, "crm.renewals.draft")

    def each_call(tool_name):
        return [arguments for name, arguments in pairs if name == tool_name]

    def follow(name):
        page.get_by_role("link", name=name, exact=True).first.click()

    def press(name):
        with page.expect_navigation():
            page.get_by_role("button", name=name, exact=True).click()

    def back(steps):
        for _ in range(steps):
            # A page that the browser has kept is not loaded again.
            page.go_back(wait_until="commit")

    def fill(values):
        for label, value in values.items():
            page.get_by_label(label, exact=True).fill(str(value))

    page.goto(server.url)
    follow("Handbook")
    follow(arguments_of(pairs, "handbook.articles.get")["article_id"])
    follow("Open client")
    fill({"Client ID": arguments_of(pairs, "crm.clients.get")["client_id"]})
    press("Show")
    for paper in each_call("legal.papers.get"):
        follow(paper["paper_id"])
        back(1)
    page.get_by_label("Its records").get_by_role("link", name="Mail", exact=True).click()
    for thread in each_call("mail.threads.get"):
        follow(thread["thread_id"])
        back(1)
    follow("Chat")
    for filters in each_call("chat.posts.search"):
        page.get_by_label("Channel").select_option(filters["channel"])
        fill({"Query": filters.get("query", ""), "Since": filters["since"]})
        press("Search")
    back(len(each_call("chat.posts.search")) + 2)
    page.get_by_role("main").get_by_role("link", name="Draft renewal").click()
    fill({"SKU": quote["sku"], "Seats": quote["seats"], "Unit price (minor units)": quote["unit_price_minor"]})
    fill({"Starts on": quote["starts_on"], "Contact ID": quote["contact_id"]})
    press("Draft renewal")
    follow("Submit answer")
    press("Submit answer")
    assert "episode is over" in page.get_by_role("status").inner_text()
    # Neither the forms nor going back cost a read: these are the reference's calls, in another order.
    made = [[entry.tool, json.loads(entry.arguments_json)] for entry in saved_trace(server.folder)]
    assert sorted(map(canonical, made)) == sorted(map(canonical, pairs))
    assert f"Reads left: {2000 - (len(pairs) - 2):,}" in page.get_by_role("main").inner_text()
    verdict = cli_json("grade", server.folder)
    assert (verdict["strict_pass"], hashes(verdict)) == (True, hashes(play(EASY, made)))
