import html
import re
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import pytest

from arc_crm.agents.browser import Browser
from arc_crm.agents.web_connection import form_values
from arc_crm.errors import ToolError
from arc_crm.surfaces.web.forms import gather
from tests.support import arguments_of, calls, cli, cli_json, leaves, request, rows, saved_trace, task

TASK = "arc-crm-004"
MARKUP = '</textarea></pre><script>alert(1)</script><b a="{{ 7*7 }}">'


@pytest.fixture
def server(serve):
    return serve(TASK, "--surfaces", "web")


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
        reply = request(f"{server.url}/app/{tool.name.replace('.', '/')}")
        assert (reply.status, reply.headers["Cache-Control"]) == (200, "no-store")
        assert all(f'name="{name}' in reply.text for name in tool.arguments.schema["properties"])
        assert not re.search(r"<script|https?://", reply.text)
    assert request(f"{server.url}/").status == request(f"{server.url}/app").status == 200
    assert request(f"{server.url}/view/desk/permissions/list", method="HEAD").status == 405
    assert request(f"{server.url}/view/arccrm/notes/create?{urlencode(note())}").status == 400
    assert saved_trace(server.folder) == ()


def test_every_page_within_reach_is_one_call_and_shows_all_that_it_returned(server):
    pages, waiting = [], dict.fromkeys(re.findall(r'href="(/view[^"#]*)', request(f"{server.url}/").text))
    while unseen := [path for path in waiting if waiting[path] is None]:
        reply = request(server.url + html.unescape(unseen[0]))
        assert reply.status == 200, unseen[0]
        waiting[unseen[0]] = reply
        pages.append(html.unescape(reply.text))
        waiting = dict.fromkeys(re.findall(r'href="(/view[^"#]*)', reply.text)) | waiting
    trace = saved_trace(server.folder)
    assert len(trace) == len(pages) > 200
    for entry, page in zip(trace, pages, strict=True):
        assert [leaf for leaf in leaves(entry.result) if leaf not in page] == []
    reads = {tool.name for tool in task(TASK).blueprint.tools if tool.kind == "read"}
    assert reads - {entry.tool for entry in trace} == {"arccrm.quotes.compare"}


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


def test_markup_stays_text_and_line_ends_are_normal(server):
    location = post(server, "/app/arccrm/notes/create", note(content=f"{MARKUP}\r\nb")).headers["Location"]
    stored = saved_trace(server.folder)[0].result
    assert (stored["content"], stored["reference_ids"]) == (f"{MARKUP}\nb", [])
    for reply in (
        request(server.url + location),
        request(f"{server.url}/view/arccrm/notes/search?{urlencode({'query': MARKUP})}"),
        request(f"{server.url}/app/arccrm/notes/create?{urlencode({'content': MARKUP, 'entity_type': MARKUP})}"),
        post(server, "/app/arccrm/notes/create", note(entity_id=MARKUP)),
    ):
        assert "<script" not in reply.text
        assert MARKUP in html.unescape(reply.text)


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


def test_chromium_solves_a_task_by_clicking_and_typing(server, chromium):
    page = chromium.new_context(java_script_enabled=False).new_page()
    quote = arguments_of(calls(TASK), "arccrm.quotes.create")
    key = task(TASK).key
    message, policy, approval = (cite.any_of[-1] for cite in key.handoff.cites)
    (deal,) = rows(TASK, "opportunities", opportunity_id=quote["opportunity_id"])

    def follow(name):
        page.get_by_role("link", name=name, exact=True).first.click()

    def fill(**values):
        for label, value in values.items():
            page.get_by_label(label, exact=True).fill(str(value))

    def save(button):
        page.get_by_role("button", name=button, exact=True).click()
        follow("Open the record")

    page.goto(server.url)
    follow("Start the day")
    follow(task(TASK).blueprint.scenario.brief.start_at)
    follow(message)
    follow("Policies")
    follow(policy)
    follow("Prices")
    follow("Clients")
    page.get_by_role("searchbox", name="Search").fill(deal["name"].split()[0])
    page.keyboard.press("Enter")
    page.wait_for_url("**query=*")
    follow(deal["client_id"])
    follow("Its opportunities")
    follow(deal["name"])
    follow("Its quotes")
    follow(quote["predecessor_id"])
    follow(approval)
    reads = len(saved_trace(server.folder))
    page.go_back()
    page.get_by_role("link", name="Cancel quote").wait_for()
    assert [entry.tool for entry in saved_trace(server.folder)[reads:]] == ["arccrm.quotes.get"]
    follow("Cancel quote")
    save("Cancel quote")

    follow("Create successor")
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
    follow("Create note")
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
