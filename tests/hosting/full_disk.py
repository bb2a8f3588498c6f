"""Fills the small disk at the given path just before an episode's last call, and prints what each reader is told."""

import json
import os
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import urlencode

from tests.support import ARC_CRM, Server, calls, create, request

TASK = "arc-crm-001"
disk = Path(sys.argv[1])
folder, filler = disk / "episode", disk / "filler"
*work, (tool, answer) = calls(TASK)


def fill():
    with suppress(OSError), filler.open("ab", buffering=0) as file:
        while True:
            file.write(bytes(4096))


def graded():
    finished = subprocess.run([*ARC_CRM, "grade", folder], capture_output=True, text=True)
    return finished.returncode, finished.stdout + finished.stderr


def started(*arguments):
    server = Server("serve", "--port", 0, *arguments, ARC_TOKEN="open-sesame")
    servers.callback(server.stop)
    return server


with ExitStack() as servers:
    one, many = started(TASK, "--episode", folder), started("--episodes", disk / "many")
    assert all(one.call(*pair).status == 200 for pair in work)
    # The answer takes 2 kB of SQLite's log, which must not fit in what is left of the log's last block.
    while -(folder / "world.sqlite-wal").stat().st_size % os.statvfs(disk).f_bsize > 2000:
        one.call("desk.permissions.list")
    fill()
    rpc = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": answer}}
    replies = {
        "rest": one.call(tool, answer),
        "mcp": request(f"{one.url}/mcp", rpc, Content_Type="application/json", Accept="application/json"),
        "web": request(f"{one.url}/app/hubbench/submit_answer", urlencode(answer).encode()),
        "create": create(many.url),
    }
    found = {name: (reply.status, reply.text) for name, reply in replies.items()}
    found["left by the refused episode"] = [path.name for path in (disk / "many").iterdir()]
    one.stop()
    fill()
    found["while full"] = graded()
    filler.unlink()
    found["with room"] = graded()
    assert started(TASK, "--episode", folder).call(tool, answer).status == 200
    found["answered late"] = graded()
print(json.dumps(found))
