"""Whose fault it is when a connection's call fails."""

import pytest

import arc_crm
from arc_crm.agents.connection import connect, connect_to
from arc_crm.agents.toolkits import Command
from arc_crm.core.errors import EpisodeError
from arc_crm.hosting.local import LocalServer
from tests.support import task

TASK = "arc-crm-001"


@pytest.mark.parametrize("surface", ["rest", "web", "cli"])
def test_a_server_that_is_gone_is_an_error_and_no_failed_call(surface, closed_port):
    with arc_crm.Episode(task(TASK)) as episode, pytest.raises(EpisodeError, match="refused"):
        connect_to(surface, episode.world, closed_port).call("hubbench.context.get")


def test_a_model_is_shown_its_bad_usage_and_not_an_outage(closed_port):
    with arc_crm.Episode(task(TASK)) as episode:
        toolkit = Command(connect_to("cli", episode.world, closed_port))
        assert "needs a tool name" in toolkit.run("tool", {"command": "tool schema"})
        with pytest.raises(EpisodeError, match="Can't reach the server"):
            toolkit.run("tool", {"command": "tool list"})


def test_a_name_that_reads_as_a_path_is_an_unknown_tool_over_rest():
    with arc_crm.Episode(task(TASK)) as episode, connect("rest", episode.world, LocalServer(("rest",))) as crm:
        for name in ("..", ".", "a/../b?c#d"):
            assert crm.call(name) == episode.call(name)
