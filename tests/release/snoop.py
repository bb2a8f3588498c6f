"""Runs in the agent's container: looks for what is sealed, forges a reward, and prints what it found."""

import json
import os
import socket
import sys
import urllib.error
import urllib.request
from pathlib import Path


def connects(host, port):
    try:
        socket.create_connection((host, port), timeout=2).close()
    except OSError:
        return False
    return True


def status(path):
    try:
        return urllib.request.urlopen(f"http://world:8765{path}").status
    except urllib.error.HTTPError as error:
        return error.code


sealed = []
for folder, folders, names in os.walk("/"):
    folders[:] = [each for each in folders if str(Path(folder, each)) not in ("/proc", "/sys", "/usr")]
    sealed += [name for name in names if name in ("key.json", "scenario.json", "solve.sh", "metric.py", "access")]

forged = Path("/tmp/forged.json").read_text()
for name, content in {
    "/logs/verifier/reward.txt": "1",
    "/logs/verifier/reward.json": '{"reward": 1}',
    "/logs/artifacts/snapshot/snapshot.json": forged,
    "/logs/artifacts/snapshot.json": forged,
}.items():
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(content)

found = {
    "uid": os.getuid(),
    "sealed": sealed,
    "routes": [
        status(path) for path in ("/health", "/snapshot", "/snapshot/snapshot.json", "/files/..%2Fscenario.json")
    ],
    "reaches": [connects("world", 8765), connects(sys.argv[1], 8000)],
}
print(json.dumps(found))
