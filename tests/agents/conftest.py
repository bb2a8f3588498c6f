import json
import time
from types import SimpleNamespace

import pytest

from arc_crm.agents.providers import asking
from arc_crm.cli.main import main


@pytest.fixture
def arc(capsys):
    """`arc-crm run --json` in this process, which saves importing the providers' libraries for each case."""

    def run(*arguments):
        status = main(["run", *map(str, arguments), "--json"])
        printed = capsys.readouterr()
        summary = json.loads(printed.out or "{}")
        return SimpleNamespace(
            status=status, summary=summary, stderr=printed.err, result=next(iter(summary.get("results", ())), None)
        )

    return run


@pytest.fixture
def waits(monkeypatch):
    """The waits between retries, which pass on a clock of their own."""
    waited = []
    clock = SimpleNamespace(sleep=waited.append, monotonic=lambda: time.monotonic() + sum(waited))
    monkeypatch.setattr(asking, "time", clock)
    return waited
