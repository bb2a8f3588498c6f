"""The web app. Most of these tests use a workflow's task, and those of what both families share use both."""

import html
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from urllib.parse import quote_plus, urlencode

import pytest

import arc_crm
from arc_crm.agents.browser import Browser, Page, form_values
from arc_crm.core.errors import ToolError
from arc_crm.core.money import spell_money
from arc_crm.hosting.local import LocalServer
from arc_crm.surfaces.web.blocks import render_markdown
from arc_crm.surfaces.web.forms import gather
from arc_crm.world.blueprint import Blueprint
from arc_crm.world.world import World
from tests.support import arguments_of, calls, cli, cli_json, leaves, request, rows, saved_trace, task, wait_until

TASK, ASSIGNMENT = "arc-crm-004", "renewal-book-medium-201"
MARKUP = '"></textarea></pre><script>alert(1)</script><b data-reads-left="7" a="{{ 7+7 }}">'


@pytest.fixture
def server(serve):
    return serve(TASK, "--surfaces", "web")


@pytest.fixture(scope="module")
def local():
    return LocalServer(("web",))


def words(text):
    """Without layout, and without the marks of Markdown."""
    return " ".join(re.sub(r"[*`]", "", text).split())


def post(server, path, values, **headers):
    return request(server.url + path, urlencode(values).encode(), **headers)


def note(**values):
    return {"entity_type": "client", "entity_id": rows(TASK, "clients")[0]["client_id"], "content": "Hello", **values}


def test_the_other_surfaces_are_closed(server):
    assert server.call("hubbench.context.get").status == 404
    for path in ("/mcp", "/mcp/desk", "/api/v1/tools", "/api/v1/task", "/openapi.json"):
        assert request(server.url + path).status == 404
    assert cli("tool", "list", "--url", server.url).returncode == 1
    assert request(f"{server.url}/files/{rows(TASK, 'files')[0]['asset_id']}").status == 200
    assert [entry.surface for entry in saved_trace(server.folder)] == ["web"]


def test_every_tool_has_a_form_that_runs_no_call_and_nothing_is_cached(server):
    for tool in task(TASK).blueprint.tools:
        # A search's form has a cursor only once it is given one.
        reply = request(f"{server.url}/app/{tool.name.replace('.', '/')}?cursor=Q-1")
        assert (reply.status, reply.headers["Cache-Control"]) == (200, "no-store")
        assert all(f'name="{name}' in reply.text for name in tool.arguments.schema["properties"])
        assert not re.search(r"<script|https?://", reply.text)
    assert request(f"{server.url}/").status == request(f"{server.url}/app").status == 200
    assert request(f"{server.url}/view/desk/permissions/list", method="HEAD").status == 405
    assert request(f"{server.url}/view/arccrm/notes/create?{urlencode(note())}").status == 400
    assert saved_trace(server.folder) == ()


@pytest.mark.slow
@pytest.mark.parametrize(
    "task_id", [TASK, "renewal-book-easy-203", "credit-holds-easy-203", ASSIGNMENT, "inbox-medium-201"]
)
def test_every_link_works_and_a_page_is_either_free_and_bare_or_one_read_shown_whole(task_id, local):
    world = World(task(task_id).blueprint)
    budget, tools = world.brief.budget, world.blueprint.tools
    waiting, seen, kinds, reads = ["/"], set(), [], 0
    if budget:
        # An assignment's menu leads to filters, and not to results.
        waiting += [f"/view/{rows(task_id, 'clients')[0]['client_id']}"]
        waiting += [f"/view/{tool.name.replace('.', '/')}" for tool in tools if tool.name.endswith(".search")]
    with local.hosting(world) as url:
        prefix = "/" + url.split("/", 3)[3]
        while waiting:
            path = waiting.pop(0)
            # A dozen of each kind of page are enough. A workflow's records are few, so all of those are read.
            kind, is_read = re.sub(r"-[0-9]+|=[^&]*", "", path), path.startswith("/view/")
            if path in seen or (kinds.count(kind) == 12 and (budget or not is_read)):
                continue
            seen.add(path)
            kinds.append(kind)
            reply = request(url + path)
            reads += path.startswith(("/view/", "/files/"))
            with world.viewing() as store:
                trace = list(store.journal.trace)
            assert (reply.status, len(trace)) == (200, reads), path
            if path.startswith("/files/"):
                continue
            page = Page(reply.text, prefix)
            if budget:
                assert world.reads_left == budget - reads
                assert f"Reads left: {budget - reads}." in page.text
                assert len(page.text) < 6000 or not is_read, path
            else:
                assert (page.budget, reply.headers["Cache-Control"]) == ({}, "no-store")
            if is_read:
                in_text, in_html = words(page.text), html.unescape(reply.text)
                assert [leaf for leaf in leaves(trace[-1].result) if words(leaf) not in in_text] == [], path
                assert budget or [leaf for leaf in leaves(trace[-1].result) if leaf not in in_html] == [], path
            else:
                allowed = re.findall(r"[A-Z]+-[0-9]+", path + world.brief.text)
                assert set(re.findall(r"\b[A-Z]+-[0-9]+", page.text)) <= set(allowed), path
            for href, rest in re.findall(rf'<a href="{prefix}([^"#]*)[^"]*"([^>]*)', reply.text):
                assert ("Costs one read" in rest) == bool(budget and href.startswith("/view/"))
                waiting.append(html.unescape(href))
    offered = {tool.name for tool in tools if tool.kind == "read"}
    unreached = offered - {entry.tool for entry in trace}
    if budget:
        assert unreached == (set() if rows(task_id, "tickets") else offered & {"support.tickets.get"})
    else:
        assert (unreached, reads > 200) == ({"arccrm.quotes.compare"}, True)


def test_a_button_fills_in_the_revision_so_a_stale_page_is_refused(local):
    with local.hosting(World(task(TASK).blueprint)) as url:
        browser = Browser(url)
        quote_id = arguments_of(calls(TASK), "arccrm.quotes.cancel")["quote_id"]
        (quote,) = rows(TASK, "quotes", quote_id=quote_id)
        cancel = re.search(r"\[Cancel quote\]\((.*?)\)", browser.open(f"/view/{quote_id}").text)[1]
        assert browser.open(cancel).forms[0].values["expected_version"] == str(quote["version"])
        assert browser.submit({}).error_code is None
        browser.open(cancel)
        assert browser.submit({}).error_code == "refused"


def test_a_line_is_in_its_quotes_currency_and_a_list_of_ids_links_to_each(local):
    blueprint, quote = task(TASK).blueprint, rows(TASK, "quotes")[0]
    scenario = replace(blueprint.scenario, brief=replace(blueprint.scenario.brief, currency="JPY"))
    with local.hosting(World(Blueprint(blueprint.domain, scenario, blueprint.files))) as url:
        quote_page = request(f"{url}/view/{quote['quote_id']}").text
        deal_page = Browser(url).open(f"/view/{quote['opportunity_id']}").text
    assert spell_money(quote["lines"][0]["unit_price_minor"], "EUR") in quote_page
    assert " JPY" not in quote_page
    assert re.search(rf"Quote IDs: .*\[{quote['quote_id']}\]", deal_page)


def test_a_notice_of_new_mail_is_an_alert(local):
    blueprint = task(arc_crm.list_tasks("train", count=1, twist="late-correction")[0]).blueprint
    arrival = blueprint.scenario.seed.events[0]
    with local.hosting(World(blueprint)) as url:
        first, second = (html.unescape(request(f"{url}/view/{arrival.record_id}").text) for _ in range(2))
    assert f'role="alert">{arrival.notice}<' in first
    assert 'role="alert"' not in second


@pytest.mark.parametrize(
    ("task_id", "lacking", "count"),
    [
        (TASK, ["/view/EMP-1"], {}),
        ("renewal-book-easy-203", ["/files/FILE-1", "/view/crm/deals/search", "/view/DEAL-1"], {"reads_left": 2000}),
    ],
)
def test_a_browser_that_is_lost_gets_a_page_with_any_count(task_id, lacking, count, local):
    world = World(task(task_id).blueprint)
    with local.hosting(world) as url:
        for path in ("/nowhere", "/done/x", "/view/no/such/tool", *lacking):
            reply = request(url + path, Accept="text/html")
            page = Page(reply.text, "")
            assert (reply.status, page.error_code, page.budget) == (404, "not_found", count)
    assert world.snapshot().trace == ()


def test_double_submitting_or_reloading_writes_once_even_across_a_restart(server, serve):
    values = Browser(server.url).open("/app/arccrm/notes/create").forms[0].values | note()
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda _: post(server, "/app/arccrm/notes/create", values), range(8)))
    server.kill()
    server = serve(TASK, "--surfaces", "web")
    replies.append(post(server, "/app/arccrm/notes/create", values))
    ((status, location),) = {(reply.status, reply.headers["Location"]) for reply in replies}
    assert status == 303
    assert "Open the record" in request(server.url + location).text
    assert [entry.tool for entry in saved_trace(server.folder)] == ["arccrm.notes.create"]


def test_an_error_is_beside_its_field_and_what_was_typed_is_kept(server):
    browser = Browser(server.url)
    browser.open("/app/arccrm/quotes/create")
    typed = dict(form_values(arguments_of(calls(TASK), "arccrm.quotes.create"))) | {"lines[1].quantity": "1.5"}
    page = browser.submit(typed)
    assert page.error_code == "invalid"
    assert '[field lines[1].quantity = "1.5"]\ninvalid: lines[1].quantity takes a whole number' in page.text
    assert typed.items() <= page.forms[0].values.items()


def test_rows_can_be_added_without_a_call(server):
    browser = Browser(server.url)
    browser.open("/app/arccrm/quotes/create")
    values = browser.submit({"lines[2].sku": "KEPT", "_add": "lines"}).forms[0].values
    assert (values["lines[2].sku"], values["lines[3].sku"], saved_trace(server.folder)) == ("KEPT", "", ())
    browser.open("/app/arccrm/clients/search")
    values = browser.submit({"query": "kept", "_add": "query"}).forms[0].values
    assert (values["query"], saved_trace(server.folder)) == ("kept", ())


def test_markup_stays_text_and_line_ends_are_normal(server):
    location = post(server, "/app/arccrm/notes/create", note(content=f"{MARKUP}\r\nb")).headers["Location"]
    stored = saved_trace(server.folder)[0].result
    assert (stored["content"], stored["reference_ids"]) == (f"{MARKUP}\nb", [])
    for reply in (
        request(server.url + location),
        request(f"{server.url}/view/arccrm/notes/search?query=alert"),
        request(f"{server.url}/app/arccrm/notes/create?{urlencode({'content': MARKUP})}"),
        post(server, "/app/arccrm/notes/create", note(entity_id=MARKUP)),
    ):
        assert "<script" not in reply.text
        assert MARKUP in html.unescape(reply.text)


@pytest.mark.parametrize(
    ("task_id", "path", "count"),
    [
        (TASK, "/view/arccrm/notes/search?query={}", {}),
        (TASK, "/app/arccrm/notes/create?entity_type={}", {}),
        (ASSIGNMENT, "/view/mail/threads/search?query={}", {"reads_left": 1999}),
        (ASSIGNMENT, "/app/mail/threads/search?query={}", {"reads_left": 2000}),
        (ASSIGNMENT, "/view/chat/posts/search?channel={0}&since={0}", {"reads_left": 2000}),
        (ASSIGNMENT, "/app/crm/renewals/draft?sku={}", {"reads_left": 2000}),
    ],
)
def test_markup_in_an_address_stays_text(task_id, path, count, local):
    with local.hosting(World(task(task_id).blueprint)) as url:
        reply = request(url + path.format(quote_plus(MARKUP)))
    page = Page(reply.text, "")
    assert "<script" not in reply.text
    assert MARKUP in page.forms[0].values.values()
    assert page.budget == count


def test_markdown_keeps_its_numbers_and_runs_nothing():
    source = "<script>x</script> [a](javascript:b) ![c](d.png)\n\n[e]: f\n\n3. **Third**\n7. Seventh"
    rendered = render_markdown(source)
    assert set(re.findall(r"<(\w+)", rendered)) == {"p", "ol", "li", "strong"}
    assert Page(rendered, "").text == "<script>x</script> [a](javascript:b) ![c](d.png)\n[e]: f\n3. Third\n7. Seventh"


def test_bad_posts_are_refused(server):
    path = "/app/arccrm/notes/create"
    assert post(server, path, note(), Origin="http://elsewhere.example").status == 403
    assert post(server, path, note(), Origin="null").status == 403
    assert post(server, path, note(content="x" * 2**20)).status == 413
    assert post(server, "/app/no/such/tool", {}).status == request(f"{server.url}/done/x").status == 404
    for body in (
        b"content=%FF",
        b"content=a&content=b",
        b"reference_ids=[",
        b"reference_ids[0]=a&reference_ids[0].x=b",
    ):
        assert request(server.url + path, body).status == 400
    assert all(entry.code for entry in saved_trace(server.folder))


def test_only_a_table_that_is_too_wide_says_so_and_the_keyboard_scrolls_it(server, chromium):
    page = chromium.new_context(viewport={"width": 1000, "height": 700}).new_page()
    table = page.get_by_role("region", name="a table")

    def expect_cue(visibility):
        table.evaluate("() => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
        assert table.evaluate("table => getComputedStyle(table, '::before').visibility") == visibility

    page.goto(f"{server.url}/view/desk/permissions/list")
    expect_cue("hidden")
    page.goto(f"{server.url}/view/arccrm/clients/search")
    expect_cue("visible")
    page.get_by_role("button", name="Search").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    wait_until(lambda: table.evaluate("table => table === document.activeElement && table.scrollLeft > 0"))
    assert page.evaluate("document.documentElement.scrollWidth") == 1000


def test_chromium_solves_a_task_by_clicking_and_typing(server, chromium):
    page = chromium.new_context(java_script_enabled=False).new_page()
    quote = arguments_of(calls(TASK), "arccrm.quotes.create")
    key = task(TASK).key
    message, policy, approval = (cite.any_of[-1] for cite in key.handoff.cites)
    (deal,) = rows(TASK, "opportunities", opportunity_id=quote["opportunity_id"])

    def follow(name):
        page.get_by_role("link", name=name, exact=True).first.click()

    def follow_related(name):
        page.get_by_label("Its records").get_by_role("link", name=name, exact=True).click()

    def act(name):
        page.get_by_label("Actions").get_by_role("link", name=name, exact=True).click()

    def fill(**values):
        for label, value in values.items():
            page.get_by_label(label, exact=True).fill(str(value))

    def save(button):
        page.get_by_role("button", name=button, exact=True).click()
        follow("Open the record")

    page.goto(server.url)
    page.get_by_role("main").get_by_role("link", name="Today").click()
    follow(task(TASK).blueprint.scenario.brief.start_at)
    follow(message)
    follow("Policies")
    follow(policy)
    follow("Prices")
    follow("Clients")
    page.get_by_role("search").get_by_label("Query").fill(deal["name"].split()[0])
    page.keyboard.press("Enter")
    page.wait_for_url("**query=*")
    follow(deal["client_id"])
    follow_related("Opportunities")
    follow(deal["opportunity_id"])
    follow_related("Quotes")
    follow(quote["predecessor_id"])
    follow(approval)
    reads = len(saved_trace(server.folder))
    page.go_back()
    page.get_by_role("link", name="Create successor").wait_for()
    assert [entry.tool for entry in saved_trace(server.folder)[reads:]] == ["arccrm.quotes.get"]
    act("Cancel quote")
    save("Cancel quote")

    act("Create successor")
    for number, line in enumerate(quote["lines"], start=1):
        fill(**{f"Line {number}: SKU": line["sku"], f"Line {number}: Quantity": line["quantity"]})
    page.get_by_role("button", name="Add a row to Lines").click()
    page.get_by_label("Line 4: SKU").wait_for()
    page.get_by_label("Currency").select_option(quote["currency"])
    page.get_by_label("Status").select_option("draft")
    fill(**{"Discount (basis points)": quote["discount_bps"], "Approval ID": approval})
    fill(**{"Amount (minor units)": quote["amount_minor"], "Valid until": quote["valid_until"]})
    save("Create quote")
    successor = page.get_by_role("heading", level=1).inner_text().removeprefix("Quote ")

    follow(deal["opportunity_id"])
    act("Create note")
    facts = {"Cancelled quote": quote["predecessor_id"], "New quote": successor, "New amount": quote["amount_minor"]}
    fill(Content="\n".join(f"{label}: {value}" for label, value in facts.items()))
    fill(**{"Reference ID 1": quote["predecessor_id"], "Reference ID 2": successor})
    fill(**{"Evidence ID 1": message, "Evidence ID 2": policy, "Evidence ID 3": approval})
    page.keyboard.press("Enter")
    follow("Open the record")
    follow("Submit answer")
    fill(**dict(zip(("Cancelled quote ID", "Quote ID", "Amount (minor units)"), facts.values(), strict=True)))
    page.get_by_role("button", name="Submit answer").click()
    assert "episode is over" in page.get_by_role("status").inner_text()
    verdict = cli_json("grade", server.folder)
    assert verdict["strict_pass"], verdict


def test_a_list_that_is_given_by_index_and_by_name_loses_no_item():
    schema = {"properties": {"ids": {"items": {}}}}
    assert gather(schema, [("ids[1]", "a"), ("ids", "b, c")]) == {"ids": ["a", "b", "c"]}
    assert gather(schema, [("ids", "b"), ("ids[0]", "a"), ("ids[0]", "a")]) == {"ids": ["a", "b"]}


@pytest.mark.parametrize("names", ["ids[0] ids[0]", "ids[0].x ids[0].x", "ids[0] ids[0].x", "ids[0].x ids[0]"])
def test_an_item_that_is_given_twice_with_different_values_is_refused(names):
    with pytest.raises(ToolError, match=r"ids\[0\].* twice"):
        gather({"properties": {"ids": {"items": {}}}}, list(zip(names.split(), "ab", strict=True)))
