"""The suites `assignments`, `smoke` and `official` are what they were when their version was pinned."""

import json

import pytest

import arc_crm
from arc_crm.assignments.itemscore.key import ITEM_KEY
from arc_crm.assignments.task import JOBS
from arc_crm.core.canonical import digest
from tests.assignments.companies import marks_in_large_companies
from tests.support import ROOT, slow

PINNED_ASSIGNMENTS = ROOT / f"tests/fixtures/tasks-{JOBS['inbox'].version}.json"


def fingerprints(task_ids):
    """The key holds the digest of the brief, with its budget, and of every record."""
    return {task_id: digest(ITEM_KEY.dumps(arc_crm.load_task(task_id).key))[:16] for task_id in task_ids}


def pinned_ids():
    """Seed by seed, since the tasks of one share their companies."""
    ids = dict.fromkeys(each for suite in ("assignments", "smoke", "official") for each in arc_crm.list_tasks(suite))
    return sorted(ids, key=lambda task_id: task_id[-3:])


@pytest.mark.parametrize("seed", [100, *map(slow, range(101, 130))])
def test_the_suites_are_pinned(seed):
    task_ids = [task_id for task_id in pinned_ids() if task_id.endswith(f"-{seed}")]
    pinned = json.loads(PINNED_ASSIGNMENTS.read_text())
    assert (bool(task_ids), list(pinned), len(pinned)) == (True, pinned_ids(), 350 + 4 + 30)
    assert fingerprints(task_ids) == {task_id: pinned[task_id] for task_id in task_ids}, "A pinned assignment changed."


@pytest.mark.slow
def test_every_complication_decides_something_in_the_large_tasks():
    keys = [arc_crm.load_task(task_id).key for task_id in arc_crm.list_tasks("assignments", tier="open")]
    deciding = {name for key in keys for item in (*key.items, *key.left_alone) for name in item.complications}
    assert deciding == {mark.complication for mark in marks_in_large_companies()}
