"""Version 1 stays fixed, whatever is added later."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT, cli_json

PINNED = json.loads((ROOT / "tests/fixtures/behaviour-version-1.json").read_text())

SURVEYS_TOOL = """
from arc_crm.workflows.crm.lookup import list_tool

DOMAIN = Domain(SCHEMA, (list_tool("arccrm", "surveys", "List surveys."), *DOMAIN.tools), vault.GET_FILE)
"""
SURVEYS_TABLE = '        TableSpec("surveys", "survey", "SRV"),\n'


def behaviour(**environment):
    return json.loads(
        subprocess.check_output([sys.executable, "-m", "tests.version_1"], cwd=ROOT, env=os.environ | environment)
    )


def test_suites_tasks_prompts_and_hashes_are_as_released():
    assert behaviour() == PINNED


@pytest.fixture(scope="module")
def later_release(tmp_path_factory):
    """A copy of the package with one more table, tool, workflow and tier, and a new field on the brief and the key."""
    source = tmp_path_factory.mktemp("later")
    package = shutil.copytree(ROOT / "src/arc_crm", source / "arc_crm", ignore=shutil.ignore_patterns("__pycache__"))

    def insert(name, after, text):
        before, found, rest = (
            (package / name).read_text().partition(after) if after else ((package / name).read_text(), "\n", "")
        )
        assert found, f"{name} has no {after!r}"
        (package / name).write_text(before + found + text + rest)

    insert(
        "workflows/crm/schema.sql", None, "CREATE TABLE surveys (survey_id TEXT PRIMARY KEY, score INTEGER) STRICT;\n"
    )
    insert("workflows/crm/tables.py", '        TableSpec("employees", "employee", "EMP"),\n', SURVEYS_TABLE)
    insert("workflows/crm/domain.py", None, SURVEYS_TOOL)
    insert("world/seed.py", "    answer_fields: tuple[Field, ...]\n", '    language: str = "en"\n')
    insert("workflows/hubscore/key.py", "    scripted: tuple[str, ...] = ()\n", "    hints: tuple[str, ...] = ()\n")
    workflow = (ROOT / "examples/lost_deal.py").read_text()
    (package / "workflows/lost_deal.py").write_text(
        workflow.replace('"lost-deal",', '"lost-deal", tools=["arccrm.surveys.list"],')
    )
    insert("workflows/built_in.py", None, 'WORKFLOWS["lost-deal"] = _load("lost-deal")\n')
    insert("workflows/built_in.py", None, "for each in WORKFLOWS.values():\n    vars(each)['tiers'] += ('expert',)\n")
    return {"PYTHONPATH": str(source)}


def test_what_is_added_works(later_release):
    listed = cli_json("tasks", "--suite", "train", "--workflow", "lost-deal", "--count", 1, **later_release)
    assert listed[0]["task_id"] == "lost-deal-standard-1000"
    code = """
import arc_crm
for task_id in ("lost-deal-standard-1000", "arc-crm-001"):
    print(arc_crm.Episode(arc_crm.load_task(task_id)).call("arccrm.surveys.list").ok)
"""
    assert subprocess.check_output([sys.executable, "-c", code], env=os.environ | later_release).split() == [
        b"True",
        b"False",
    ]


@pytest.mark.slow
def test_what_is_added_leaves_the_hashes_and_the_samples_untouched(later_release):
    assert behaviour(**later_release) == PINNED
    tests = ["tests/test_formats.py", "tests/workflows/test_suites.py::test_the_test_suite_is_pinned"]
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *tests]
    finished = subprocess.run(command, cwd=ROOT, env=os.environ | later_release, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout
