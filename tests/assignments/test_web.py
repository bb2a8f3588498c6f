"""What only the company's pages have, in Chromium and in the text browser."""

import json
import re
from dataclasses import replace
from typing import Annotated

import pytest

from arc_crm.agents.browser import Browser
from arc_crm.assignments.systems.domain import DOMAIN
from arc_crm.core.canonical import canonical
from arc_crm.hosting.local import LocalServer
from arc_crm.world.arguments import identifier, line, list_of
from arc_crm.world.blueprint import Blueprint
from arc_crm.world.schema import Schema, TableSpec
from arc_crm.world.seed import StartingState
from arc_crm.world.tools import tool
from arc_crm.world.world import World
from tests.support import arguments_of, calls, cli_json, hashes, play, request, rows, saved_trace, task

EASY, MEDIUM = "renewal-book-easy-201", "renewal-book-medium-201"
MARKUP = '"></pre><script>alert(1)</script><b data-reads-left="7" a="{{ 7*7 }}">'


@pytest.fixture(scope="module")
def local():
    return LocalServer(("web",))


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


def test_mail_shows_its_readers_and_sets_what_it_quotes_apart(local, chromium):
    thread = next(
        thread
        for thread in rows(MEDIUM, "threads")
        if len(thread["messages"]) == 2 and thread["messages"][1]["cc"] and "\n> " in thread["messages"][1]["body"]
    )
    reply, page = thread["messages"][1], chromium.new_page()
    with local.hosting(World(task(MEDIUM).blueprint)) as url:
        page.goto(f"{url}/view/{thread['thread_id']}")
        shown = page.get_by_role("article").last
        assert shown.locator(".readers").inner_text().split() == f"To {reply['to']} Cc {reply['cc']}".split()
        own, quoted = shown.locator("pre").first.inner_text(), shown.get_by_role("blockquote").inner_text()
        assert (f"{own}\n\n{quoted}", ">" in own) == (reply["body"], False)
        assert all(words in Browser(url).open(f"/view/{thread['thread_id']}").text for words in (reply["cc"], own[-9:]))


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

    schema = Schema("", (*DOMAIN.schema.tables, TableSpec("vans", "van", "VAN", columns=tuple(van))))
    scenario = task(EASY).blueprint.scenario
    brief = replace(scenario.brief, tools=(*scenario.brief.tools, get.name, search.name, stock.name))
    scenario = replace(scenario, brief=brief, seed=StartingState(scenario.seed.rows | {"vans": [van]}))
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
    pairs[-1][1] = {"hand_back": []}
    assert sorted(map(canonical, made)) == sorted(map(canonical, pairs))
    assert f"Reads left: {2000 - (len(pairs) - 2):,}" in page.get_by_role("main").inner_text()
    verdict = cli_json("grade", server.folder)
    assert (verdict["strict_pass"], hashes(verdict)) == (True, hashes(play(EASY, made)))
