import hashlib
import json
import os

import anyio
import pytest
from mcp import StdioServerParameters
from mcp.client.client import Client
from openapi_spec_validator import validate

from arc_crm.world.session import Session
from tests.support import (
    ARC_CRM,
    CORE,
    arguments_of,
    calls,
    cli,
    cli_json,
    hashes,
    play,
    request,
    rows,
    saved_trace,
    task,
)

TASK = "arc-crm-003"
MCP_HEADERS = {"Content_Type": "application/json", "Accept": "application/json, text/event-stream"}


def trace(server):
    return saved_trace(server.folder)


def rpc(server, params, path="/mcp"):
    return request(
        server.url + path, {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}, **MCP_HEADERS
    )


@pytest.mark.parametrize("surface", ["python", "cli", "rest", "mcp", "web"])
def test_the_oracle_passes_really_through_each_surface(surface, tmp_path):
    summary = cli_json("run", "--suite", "core", "--agent", "oracle", "--surface", surface, "--out", tmp_path)
    assert (summary["episodes"], summary["strict_passes"], summary["errors"]) == (6, 6, 0)
    for task_id, result in zip(CORE, summary["results"], strict=True):
        assert (result["task_id"], result["status"], result["score"]) == (task_id, "graded", 100)
        assert hashes(result) == hashes(play(task_id, calls(task_id)))
        assert {entry.surface for entry in saved_trace(tmp_path / "episodes" / task_id / "1")} == {surface}


def test_an_episode_that_switches_surface_at_every_call(serve):
    server = serve(TASK)
    stdio = StdioServerParameters(
        command=ARC_CRM[0], args=[*ARC_CRM[1:], "mcp", TASK, "--episode", str(server.folder)], env=dict(os.environ)
    )

    async def switch():
        async with Client(f"{server.url}/mcp") as over_http, Client(stdio) as over_stdio:
            assert len((await over_stdio.list_tools()).tools) == 33
            for index, (tool, arguments) in enumerate(calls(TASK)):
                if index % 4 == 0:
                    assert server.call(tool, arguments).status == 200
                elif index % 4 == 2:
                    assert cli("tool", tool, json.dumps(arguments), ARC_URL=server.url).returncode == 0
                else:
                    reply = await (over_http if index % 4 == 1 else over_stdio).call_tool(
                        tool.replace(".", "_"), arguments
                    )
                    assert not reply.is_error
                    assert json.loads(reply.content[0].text) == reply.structured_content

    anyio.run(switch)
    assert [entry.surface for entry in trace(server)][:4] == ["rest", "mcp", "cli", "mcp"]
    assert hashes(cli_json("grade", server.folder)) == hashes(play(TASK, calls(TASK)))
    assert server.call("hubbench.context.get").status == 410


def test_descriptions_are_valid_and_untraced_and_nothing_sealed_is_served(serve):
    server = serve(TASK)
    description = request(f"{server.url}/openapi.json").json
    validate(description)
    tools = request(f"{server.url}/api/v1/tools").json["tools"]
    assert all(f"/api/v1/tools/{tool['name']}" in description["paths"] for tool in tools)
    assert request(f"{server.url}/api/v1/task").json["brief"] == task(TASK).brief
    for path in ("key.json", "snapshot", "grade", "reset", "episodes", "api/v1/verdict", "files/../key.json"):
        assert request(f"{server.url}/{path}").status == 404
    assert trace(server) == ()


def test_bad_requests_get_their_errors_and_change_nothing(serve):
    server = serve(TASK)
    for body, status, code in [
        (b"{", 400, "invalid"),
        (b"\xff\xfe", 400, "invalid"),
        (b"[" * 33 + b"]" * 33, 413, "limit"),
        (b"[" * 200_000, 413, "limit"),
        (b" " * (5 * 2**20), 413, "limit"),
    ]:
        reply = server.call("arccrm.clients.search", body)
        assert (reply.status, reply.json["error"]["code"]) == (status, code)
    assert trace(server) == ()
    for body in (b"[]", b'"x"', b'{"query": "\\ud800"}', b'{"query": "\\u0000"}', b'{"limit": NaN}', b'{"\\ud800": 1}'):
        assert server.call("arccrm.clients.search", body).status == 400
    assert server.call("arccrm.clients.search", b'{"limit": ' + b"9" * 9000 + b"}").status == 400
    assert server.call("arccrm.clients.search", b'\xef\xbb\xbf{"limit": 1}\r\n').status == 200
    assert server.call("no%00such%FF").status == server.call("arccrm.quotes.get", {"quote_id": "Q-1"}).status == 404
    assert (
        server.call(
            "arccrm.quotes.create", arguments_of(calls(TASK), "arccrm.quotes.create") | {"amount_minor": 1}
        ).status
        == 409
    )
    assert request(f"{server.url}/api/v1/tools/arccrm.clients.search").status == 405
    assert hashes(cli_json("grade", server.folder))[0] == hashes(play(TASK, []))[0]
    assert "Traceback" not in server.log


def test_mcp_errors_are_results_and_each_server_has_only_its_tools(serve):
    server = serve(TASK)
    result = rpc(server, {"name": "desk_permissions_list", "arguments": {}}, "/mcp/arccrm").json["result"]
    assert result["isError"]
    assert result["structuredContent"]["error"]["code"] == "not_found"
    assert json.loads(result["content"][0]["text"]) == result["structuredContent"]
    assert not rpc(server, {"name": "desk.permissions.list"}, "/mcp/desk").json["result"]["isError"]
    deep = json.loads("[" * 400 + "]" * 400)
    for arguments in ({"query": "\ud800"}, {"query": deep}, {"query": "x" * 2**21}, [1], {"limit": 10**400}):
        reply = rpc(server, {"name": "arccrm_clients_search", "arguments": arguments})
        assert reply.status < 500
        assert "error" in reply.json or reply.json["result"]["isError"]
    assert request(f"{server.url}/mcp", b"{", **MCP_HEADERS).status == 400

    async def count(name):
        async with Client(f"{server.url}/mcp/{name}") as client:
            return len((await client.list_tools()).tools)

    assert [anyio.run(count, name) for name in ("arccrm", "desk", "vault", "hubbench")] == [24, 6, 1, 2]
    assert "Traceback" not in server.log


def test_host_and_origin_are_checked_on_every_route(serve):
    server = serve(TASK, "--allow-host", "world")
    for path in ("/health", "/", "/mcp", "/api/v1/tools", "/files/x", "/nowhere"):
        assert request(server.url + path, Host="elsewhere.example").status == 403
        assert request(server.url + path, Origin="http://elsewhere.example").status == 403
        assert request(server.url + path, Origin="http://127.0.0.1:1").status == 403
        assert request(server.url + path, Sec_Fetch_Site="cross-site", Sec_Fetch_Dest="image").status == 403
    assert request(f"{server.url}/health", Host="world:8765", Origin="http://world:8765").status == 200


def test_only_the_named_surfaces_are_open(serve):
    server = serve(TASK, "--surfaces", "MCP, cli")
    assert server.call("hubbench.context.get").status == 404
    assert rpc(server, {"name": "hubbench_context_get"}).status == 200
    assert cli("tool", "hubbench.context.get", "--url", server.url).returncode == 0


def test_the_client_lists_describes_and_downloads(serve, tmp_path):
    server, file = serve(TASK), rows(TASK, "files")[0]

    def tool(*arguments, **options):
        finished = cli("tool", *arguments, cwd=tmp_path, ARC_URL=server.url, **options)
        return finished.returncode, json.loads(finished.stdout or "null")

    assert len(tool("list")[1]["tools"]) == 33
    assert "amount_minor" in tool("schema", "arccrm_quotes_create")[1]["input_schema"]["required"]
    assert tool("schema", "nothing")[0] == tool("arccrm.clients.search", "{")[0] == tool("download", "FILE-1")[0] == 1
    assert tool("arccrm.clients.search", "-", stdin='{"limit": 1}')[1]["next_cursor"]
    saved = tool("download", file["asset_id"])[1]
    native = task(TASK).blueprint.files[file["asset_id"]]
    assert ((tmp_path / file["file_name"]).read_bytes(), saved["file_sha256"]) == (
        native,
        hashlib.sha256(native).hexdigest(),
    )
    assert (trace(server)[-1].tool, trace(server)[-1].arguments) == ("vault.files.get", {"asset_id": file["asset_id"]})
    (tmp_path / file["file_name"]).write_text("mine")
    assert tool("download", file["asset_id"])[0] == 2
    assert (tmp_path / file["file_name"]).read_text() == "mine"
    server.kill()
    assert tool("list") == (2, None)


def test_the_list_shows_nested_fields_and_choices(serve):
    listed = cli("tool", "list", "--url", serve("bounded-quote-hard-7").url).stdout
    arguments = {each["name"]: each["arguments"] for each in json.loads(listed)["tools"]}
    assert "lines: [{sku, quantity}]" in arguments["arccrm.quotes.create"]
    assert arguments["desk.requests.ask"].startswith("topic: client|record|name|")
    assert "reference_ids: [string]" in arguments["arccrm.notes.create"]


def test_the_whole_brief_reaches_a_stdio_client_that_cuts_instructions(tmp_path):
    stdio = StdioServerParameters(
        command=ARC_CRM[0], args=[*ARC_CRM[1:], "mcp", TASK, "--episode", str(tmp_path)], env=dict(os.environ)
    )

    async def solve():
        async with Client(stdio) as client:
            assert "hubbench.context.get" in client.instructions[:2048]
            return [await client.call_tool(tool.replace(".", "_"), arguments) for tool, arguments in calls(TASK)]

    context = anyio.run(solve)[0]
    assert context.structured_content["brief"] == json.loads(context.content[0].text)["brief"] == task(TASK).brief
    assert hashes(cli_json("grade", tmp_path)) == hashes(play(TASK, calls(TASK)))


def test_a_bug_of_ours_is_a_500_and_an_error_in_a_run(monkeypatch, capsys):
    from arc_crm.cli.main import main

    monkeypatch.setattr(Session, "create", lambda *_, **__: 1 / 0)
    assert main(["run", TASK, "--agent", "oracle", "--surface", "rest", "--json"]) == 1
    summary = json.loads(capsys.readouterr().out)
    assert (summary["errors"], summary["strict_passes"], summary["results"][0]["status"]) == (1, 0, "error")
