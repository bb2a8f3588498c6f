import shutil

import pytest
from hypothesis import HealthCheck, settings

from tests.support import Server, require

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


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
