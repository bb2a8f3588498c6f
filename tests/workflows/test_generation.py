import json
import os
import subprocess
import sys
from collections import Counter

import pytest

import arc_crm
from arc_crm.authoring import id_of
from arc_crm.evidence.readback import require_same_text
from tests.support import CORE, ROOT, require, rows, task

PINNED = ROOT / "tests/fixtures/core-hashes.json"
FINGERPRINT = """
import arc_crm, hashlib, json
found = {}
for task_id in arc_crm.list_tasks("core"):
    task = arc_crm.load_task(task_id)
    with arc_crm.Episode(task) as episode:
        for call in task.solution:
            episode.call(call.tool, call.arguments)
        verdict = episode.grade()
    files = hashlib.sha256(b"".join(task.blueprint.files.values())).hexdigest()
    found[task_id] = {"state": verdict.state_sha256, "trace": verdict.trace_sha256, "files": files}
print(json.dumps(found, indent=1))
"""


def fingerprint(python=sys.executable, **environment):
    return json.loads(subprocess.check_output([python, "-c", FINGERPRINT], env=os.environ | environment))


def pinned():
    return json.loads(PINNED.read_text())


@pytest.mark.parametrize(
    "environment",
    [
        {
            "PYTHONHASHSEED": "1",
            "TZ": "Pacific/Kiritimati",
            "LC_ALL": "C",
            "PYTHONUTF8": "0",
            "PYTHONCOERCECLOCALE": "0",
        },
        {"PYTHONHASHSEED": "2", "TZ": "America/St_Johns", "LC_ALL": "tr_TR.UTF-8"},
    ],
)
def test_the_core_tasks_are_pinned_whatever_the_environment(environment):
    assert fingerprint(**environment) == pinned()


def test_the_hashes_are_the_same_on_another_python():
    other = require(
        os.environ.get("ARC_OTHER_PYTHON"), "ARC_OTHER_PYTHON: another Python with arc-crm's lock installed"
    )
    assert subprocess.check_output([other, "-V"]).split()[1].decode() != sys.version.split()[0]
    assert fingerprint(other) == pinned()


@pytest.mark.parametrize("task_id", CORE)
def test_every_native_file_says_what_its_text_says(task_id):
    for file in rows(task_id, "files"):
        require_same_text(file["media_type"], task(task_id).blueprint.files[file["asset_id"]], file["content"])


def test_the_core_tasks_have_files_of_all_three_kinds():
    kinds = Counter(file["file_name"].rpartition(".")[2] for task_id in CORE for file in rows(task_id, "files"))
    assert set(kinds) == {"pdf", "xlsx", "eml"}
    assert kinds.total() >= 33


@pytest.mark.parametrize("task_id", CORE)
def test_instances_vary_and_never_show_their_seed(task_id):
    seeds = range(7_654_321, 7_654_327)
    instances = [arc_crm.load_task(f"{task(task_id).workflow}-standard-{seed}") for seed in seeds]
    assert len({json.dumps(made.solution[-1].arguments) for made in instances}) == len(instances)
    for instance, seed in zip(instances, seeds, strict=True):
        assert f"standard-{seed}" not in repr(instance.blueprint.scenario)
        assert str(seed) not in instance.brief


def test_a_records_id_is_its_own_whatever_the_order_of_its_fields():
    quote = rows("arc-crm-004", "quotes")[0]
    assert id_of(dict(sorted(quote.items()))) == id_of(dict(reversed(quote.items()))) == quote["quote_id"]
    with pytest.raises(arc_crm.ArcCrmError, match="not a record"):
        id_of({"name": "Acme"})
