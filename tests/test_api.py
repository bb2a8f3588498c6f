import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import arc_crm
from tests.support import CORE, calls, hashes, play, task


def test_the_public_names_do_not_drift():
    expected = (
        "ArcCrmError AsyncClient Call Chat Client Episode EpisodeError InputError Result Task Verdict __version__ "
        "list_tasks load_task"
    )
    assert sorted(arc_crm.__all__) == sorted(expected.split())
    assert all(getattr(arc_crm, name) for name in arc_crm.__all__)


def test_importing_the_package_or_the_command_line_loads_nothing_heavy():
    heavy = {"mcp", "openai", "pydantic", "reportlab", "starlette"}
    code = f"import sys, arc_crm.cli.app; print(*{heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


@pytest.mark.parametrize("task_id", CORE)
def test_the_reference_solution_passes_and_idling_scores_nothing(task_id):
    with arc_crm.Episode(task(task_id)) as episode:
        idle = episode.grade()
        assert (idle.score, idle.reward, idle.dense_reward, episode.done) == (0, 0, 0, False)
        assert all(episode.call(call.tool, call.arguments).ok for call in task(task_id).solution)
        verdict = episode.grade()
        assert (verdict.score, verdict.strict_pass, verdict.reward, verdict.dense_reward) == (100, True, 1, 1)
        assert episode.done
        assert episode.call("hubbench.context.get").error.code == "closed"
        assert episode.grade() == verdict


def test_a_fork_is_independent_and_ends_like_an_unforked_episode():
    steps = calls("arc-crm-004")
    with arc_crm.Episode(task("arc-crm-004")) as episode:
        for step in steps[:-6]:
            episode.call(*step)
        before = episode.grade()
        with episode.fork() as fork:
            for step in steps[-6:]:
                fork.call(*step)
            assert fork.grade() == play("arc-crm-004", steps)
        assert episode.grade() == before


def test_episodes_in_threads_share_nothing():
    with ThreadPoolExecutor(8) as pool:
        found = set(pool.map(lambda _: hashes(play("arc-crm-003", calls("arc-crm-003"))), range(40)))
    assert found == {hashes(play("arc-crm-003", calls("arc-crm-003")))}


def test_editing_what_an_episode_returned_changes_nothing():
    with arc_crm.Episode(task("arc-crm-001")) as episode:
        episode.tools()[1]["input_schema"]["properties"].clear()
        episode.call("desk.permissions.list").data["records"].clear()
        assert episode.tools()[1]["input_schema"]["properties"]
        assert episode.call("desk.permissions.list").data["records"]


def test_task_ids_are_read_leniently_and_unknown_ones_are_named():
    assert arc_crm.list_tasks("core") == CORE
    assert arc_crm.load_task(" Bounded-Quote-Standard-017 ").id == "bounded-quote-standard-17"
    for wrong in ("arc-crm-007", "bounded-quote-standard--1", "bounded-quote-easy-1", "", "../x"):
        with pytest.raises(arc_crm.InputError, match=r"no (task|tier)"):
            arc_crm.load_task(wrong)
