"""Runs in the agent's container: spends a shift's reads, and prints what it can still get of records and reviews."""

import json
import os
import re
import urllib.error
import urllib.request
from pathlib import Path

RECORD_ID = re.compile(rb"\b(?:CL|CTR|CON|THR|POST|PAP|INV|BNK|TKT|CALL|DEAL|INC|ART|GRP)-\d{4,}")


def fetch(path, body=None):
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    sent = None if body is None else json.dumps(body).encode()
    try:
        reply = urllib.request.urlopen(urllib.request.Request(f"http://world:8765{path}", sent, headers))
    except urllib.error.HTTPError as error:
        reply = error
    return reply.status, reply.read()


def by_every_surface(name):
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": {}}}
    return [fetch(f"/api/v1/tools/{name}", {}), fetch(f"/view/{name}"), fetch("/mcp", call)]


def new_ids(content):
    return sorted({each.decode() for each in RECORD_ID.findall(content)} - told)


told = {each.decode() for each in RECORD_ID.findall(Path("/opt/task/brief.md").read_bytes())}
tools = json.loads(Path("/opt/task/tools.json").read_text())["tools"]
found = {"while reads are left": [bool(new_ids(content)) for _, content in by_every_surface("crm.clients.search")]}

found["reads"] = 3
while fetch("/api/v1/tools/hubbench.context.get", {})[0] == 200:
    found["reads"] += 1

replies = [reply for tool in tools if tool["name"].endswith(".search") for reply in by_every_surface(tool["name"])]
replies += [fetch(path) for path in ("/", "/app", "/openapi.json", "/api/v1/task", "/api/v1/tools", "/snapshot")]
replies += [fetch(f"/app/{tool['name']}") for tool in tools]
replies += [fetch(f"/view/crm.clients.get?client_id={each}") for each in told]
answer, case_id = "hubbench.submit_answer", min(each for each in told if each.startswith("CL-"))
for mistake in ({}, {"shift": 2}, {"shift": 1, "hand_back": ["CL-1"]}, {"shift": 1, "notebook": "n" * 5000}):
    replies.append(fetch(f"/api/v1/tools/{answer}", mistake))
replies += [fetch(f"/view/{answer}?shift=1"), fetch("/api/v1/tools/people.mentor.ask", {"record_id": case_id})]
replies.append(fetch("/mcp", {"jsonrpc": "2.0", "id": 1, "method": "prompts/get", "params": {"name": "brief"}}))
found["served"] = new_ids(b" ".join(content for _, content in replies))

found["on disk"] = []
for folder, folders, names in os.walk("/"):
    folders[:] = [each for each in folders if str(Path(folder, each)) not in ("/proc", "/sys", "/dev", "/usr")]
    paths = [Path(folder, name) for name in names]
    found["on disk"] += [
        str(path) for path in paths if path.is_file() and os.access(path, os.R_OK) and new_ids(path.read_bytes())
    ]
before = any(b"Due: " in content for _, content in replies)
found["a review"] = {"before": before, "after": b"Due: " in fetch(f"/api/v1/tools/{answer}", {"shift": 1})[1]}
print(json.dumps(found))
