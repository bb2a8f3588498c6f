import http.client
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

import pytest

import arc_crm
from arc_crm.agents.limits import Limits
from arc_crm.runs.records import Settings
from arc_crm.runs.spending import Spending
from arc_crm.runs.summary import summarize
from tests import warm_start

ROOT = Path(__file__).parent.parent
CORE = [f"arc-crm-00{number}" for number in range(1, 7)]
ARC_CRM = [sys.executable, "-m", "arc_crm"]
TOKEN = {"Authorization": "Bearer open-sesame"}

task = cache(arc_crm.load_task)


def slow(*values):
    """A case of a parametrised test that `make test` leaves to `make test-all` and CI."""
    return pytest.param(*values, marks=pytest.mark.slow)


def require(found, what):
    """A user without it is told why the test skips. In CI nothing may skip."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"This test needs {what}.")
    return found


def cli(*arguments, stdin=None, cwd=None, **environment):
    """Runs `arc-crm`. It gets a new interpreter only for a setting that Python reads as it starts."""
    words, settings = [str(each) for each in arguments], os.environ | environment
    if not any(name.startswith(("PYTHON", "LC_", "LANG", "TZ")) for name in environment):
        return warm_start.run(words, stdin, cwd, settings, timeout=600)
    return subprocess.run(
        [*ARC_CRM, *words], input=stdin, capture_output=True, encoding="utf-8", cwd=cwd, env=settings, timeout=600
    )


def cli_json(*arguments, **options):
    finished = cli(*arguments, "--json", **options)
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout)


def assert_one_line_error(finished, *words):
    assert (finished.returncode, finished.stdout) == (2, ""), finished.stderr
    assert len(finished.stderr.splitlines()) == 1, finished.stderr
    for word in words:
        assert word in finished.stderr


def calls(task_id):
    """The reference solution as pairs that a test may edit."""
    return json.loads(json.dumps([[call.tool, call.arguments] for call in task(task_id).solution]))


def arguments_of(pairs, tool):
    return next(arguments for name, arguments in pairs if name == tool)


def play(task_id, pairs):
    with arc_crm.Episode(task(task_id)) as episode:
        for tool, arguments in pairs:
            episode.call(tool, arguments)
        return episode.grade()


def figures(printed):
    """What `run --json` printed, less how many episodes this sitting played and reused."""
    return {name: value for name, value in printed.items() if name not in ("played", "reused")}


def summary_of(results):
    """The summary of a run that planned just these episodes, as many of each task as of the most attempted."""
    attempts = Counter(result.task_id for result in results)
    settings = Settings("mine", "python", max(attempts.values()), tuple(attempts), "1", "1", Limits(), isolated=False)
    return summarize(settings, results, 0, Spending())


def hashes(verdict):
    verdict = verdict if isinstance(verdict, dict) else verdict.to_dict()
    return verdict["state_sha256"], verdict["trace_sha256"]


def rows(task_id, table, **where):
    found = task(task_id).blueprint.scenario.seed.rows[table]
    return [row for row in found if all(row[column] == value for column, value in where.items())]


def tree(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


class Reply:
    def __init__(self, response):
        self.status, self.headers, self.content = response.status, response.headers, response.read()

    @property
    def json(self):
        return json.loads(self.content)

    @property
    def text(self):
        return self.content.decode()


def request(url, body=None, method=None, **headers):
    parts = urlsplit(url)
    if body is not None and not isinstance(body, bytes):
        body = json.dumps(body).encode()
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    with closing(http.client.HTTPConnection(parts.netloc, timeout=60)) as connection:
        target = parts.path + (f"?{parts.query}" if parts.query else "")
        connection.request(method or ("GET" if body is None else "POST"), target or "/", body, headers)
        return Reply(connection.getresponse())


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "Gave up waiting."
        time.sleep(0.01)
    return value


class Server:
    def __init__(self, *arguments, **environment):
        descriptor, name = tempfile.mkstemp()
        self._log = Path(name)
        self.process = subprocess.Popen(
            [*ARC_CRM, *map(str, arguments)], stderr=descriptor, env=os.environ | environment
        )
        os.close(descriptor)
        found = wait_until(lambda: re.search(r"http://\S+", self.log) or self.process.poll() is not None)
        assert found is not True, self.log
        self.url = found[0]
        assert request(f"{self.url}/health").status == 200

    @property
    def log(self):
        return self._log.read_text()

    def call(self, tool, arguments=b"", **headers):
        return request(f"{self.url}/api/v1/tools/{tool}", arguments, **headers)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.process.terminate()
        self.process.wait()
        self._log.unlink(missing_ok=True)


def create(url, task_id=CORE[0]):
    return request(f"{url}/episodes", {"task_id": task_id}, **TOKEN)


def control(url, action):
    return request(url + action, b"", **TOKEN)


def act(url, pairs):
    return [request(f"{url}api/v1/tools/{tool}", arguments).status for tool, arguments in pairs]


def saved_trace(folder):
    from arc_crm.hosting.folder import open_episode

    with open_episode(folder, read_only=True) as episode:
        return episode.world.snapshot().trace


def harbor_environment():
    """What `make harbor-tools` set up."""
    settings = ROOT / ".tools/harbor.env"
    require(settings.exists() and shutil.which("docker"), "Docker, and `make harbor-tools` to have been run")
    listing = subprocess.check_output(["bash", "-c", 'source "$0"; env -0', settings], text=True)
    return dict(each.split("=", 1) for each in listing.split("\0") if each)


def note_on_a_client(content):
    """Arguments for a note in arc-crm-001 that needs no earlier write."""
    client_id = arguments_of(calls(CORE[0]), "arccrm.contacts.create")["client_id"]
    return {
        "entity_type": "client",
        "entity_id": client_id,
        "content": content,
        "reference_ids": [],
        "evidence_ids": [],
    }


def leaves(value):
    """Every value in some JSON, as text."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    elif value is not None:
        yield str(value)
