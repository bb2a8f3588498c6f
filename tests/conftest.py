import gc
import os
import shutil
import socket
import tarfile

import pytest
from hypothesis import HealthCheck, settings

from arc_crm.agents.providers.endpoint import APIS
from tests.scripted import ScriptedEndpoint
from tests.support import ROOT, Server, require

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
# The cached tasks are millions of objects, which the default would search again and again.
gc.set_threshold(50_000)


@pytest.fixture
def serve(tmp_path):
    """Starts real `arc-crm serve` processes, and stops them afterwards."""
    servers = []

    def start(task_id, *options, folder=tmp_path / "episode"):
        servers.append(Server("serve", task_id, "--episode", folder, "--port", 0, *options))
        servers[-1].folder = folder
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    """What earlier releases stored. Those of version 1 are at the top, and each later set has a folder."""
    folder = tmp_path_factory.mktemp("formats")
    for path in (ROOT / "tests/fixtures/formats").glob("*.tar.xz"):
        with tarfile.open(path) as archive:
            archive.extractall(folder, **({"filter": "data"} if hasattr(tarfile, "data_filter") else {}))
    return folder


@pytest.fixture
def host():
    """Starts real servers of many episodes, and stops them afterwards."""
    servers = []

    def start(*options, **environment):
        servers.append(Server("serve", "--port", 0, *options, ARC_TOKEN="open-sesame", **environment))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


@pytest.fixture(scope="session")
def closed_port():
    """A base URL on a port that this process holds, and on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}/v1"


@pytest.fixture(autouse=True)
def no_real_endpoint(request, monkeypatch, closed_port):
    """No test may reach a provider, or see a developer's key."""
    for name in list(os.environ):
        is_proxy = name.upper().endswith("_PROXY") and not request.node.get_closest_marker("harbor")
        if is_proxy or name.startswith(("OPENAI_", "ANTHROPIC_", "GEMINI_", "GOOGLE_", "ARC_SECRET", "ARC_TOKEN")):
            monkeypatch.delenv(name)
    for api in APIS.values():
        monkeypatch.setenv(api.url_variable, closed_port)


@pytest.fixture
def endpoint():
    with ScriptedEndpoint() as scripted:
        yield scripted


@pytest.fixture(scope="module")
def chromium():
    from playwright.sync_api import sync_playwright

    path = require(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path,
            args=["--disable-background-networking", "--disable-component-update", "--disable-sync"],
            # As in a person's browser.
            ignore_default_args=["--disable-back-forward-cache"],
        )
