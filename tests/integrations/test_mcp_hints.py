"""The hints that MCP clients go by, against what the tools do."""

import anyio
import pytest
from mcp import Client

import arc_crm
from arc_crm.assignments.task import JOBS
from arc_crm.families import domain_named
from arc_crm.surfaces.mcp import _server
from arc_crm.workflows.built_in import WORKFLOWS
from tests.support import ROOT, task


def hints_of(episode):
    """Whether each tool is read-only, destructive and idempotent, as a client is told."""

    async def listed():
        async with Client(_server(None, lambda _: episode.world)) as client:
            return (await client.list_tools()).tools

    hints = {each.name: each.annotations for each in anyio.run(listed)}
    return {name: (each.read_only_hint, each.destructive_hint, each.idempotent_hint) for name, each in hints.items()}


def changes_by(episode, call):
    """For each change that the call makes, whether it replaced a row."""
    before = len(episode.world.snapshot().changes)
    episode.call(call.tool, call.arguments)
    return [each.before is not None for each in episode.world.snapshot().changes[before:] if each.actor == "agent"]


def test_the_hints_of_the_crms_tools_are_what_they_do():
    seen = set()
    for workflow in WORKFLOWS:
        for seed in range(1000, 1004):
            made = task(f"{workflow}-standard-{seed}")
            with arc_crm.Episode(made) as episode:
                hints = hints_of(episode)
                for call in made.solution:
                    changes = changes_by(episode, call)
                    with episode.fork() as twin:
                        repeats = bool(changes_by(twin, call))
                    reads = not changes and call.tool != "hubbench.submit_answer"
                    assert hints[call.tool.replace(".", "_")] == (reads, any(changes), not repeats), call.tool
                    seen.add(call.tool)
    assert {tool.name for tool in domain_named("crm").tools if tool.kind == "write"} - seen == set()


@pytest.mark.parametrize("job", JOBS)
def test_an_assignments_writes_replace_earlier_ones_and_can_be_repeated(job):
    made = task(f"{job}-easy-1000")
    with arc_crm.Episode(made) as episode:
        hints, writes = hints_of(episode), {each["name"] for each in episode.tools() if each["write"]}
        for call in (each for each in made.solution[:-1] if each.tool in writes):
            assert (bool(changes_by(episode, call)), changes_by(episode, call)) == (True, [])
            assert hints[call.tool.replace(".", "_")] == (False, True, True)
    assert hints["hubbench_submit_answer"] == (False, False, True)


def test_a_users_own_table_has_hints_too():
    made = arc_crm.load_task("site-visits-easy-1000", workflows=ROOT / "examples/site_visits.py")
    with arc_crm.Episode(made) as episode:
        hints = hints_of(episode)
    assert [hints[f"apps_visits_{action}"] for action in ("search", "book", "clear")] == [
        (True, False, True),
        (False, True, True),
        (False, True, True),
    ]
