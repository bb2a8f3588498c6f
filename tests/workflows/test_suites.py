import json
import re
from collections import Counter

import pytest

import arc_crm
from arc_crm.core.canonical import digest
from arc_crm.tasks.qualification import tally
from arc_crm.workflows.built_in import WORKFLOWS
from arc_crm.workflows.hubscore.key import KEY
from arc_crm.workflows.kit.twists import TWISTS
from arc_crm.workflows.qualification.reference import Reference
from arc_crm.workflows.qualification.shortcuts import trials
from tests.support import CORE, ROOT, assert_one_line_error, calls, cli, cli_json, hashes, play, request, slow, task

PINNED_SUITE = ROOT / "tests/fixtures/tasks-version-1.json"
SECRET = "correct horse battery staple"


def fingerprint(made):
    """The key holds the digest of the brief and the seed."""
    return digest(KEY.as_released(made.key))[:16]


def suite_fingerprint():
    return {task_id: fingerprint(arc_crm.load_task(task_id)) for task_id in [*CORE, *arc_crm.list_tasks("test")]}


def test_the_test_suite_is_pinned():
    assert suite_fingerprint() == json.loads(PINNED_SUITE.read_text()), "A released task changed."


@pytest.mark.slow
def test_the_test_suite_is_solved_varied_and_uses_every_upstream_name():
    used, tried, shapes, seen = set(), [], {}, Counter()
    for made in map(arc_crm.load_task, [*CORE, *arc_crm.list_tasks("test")]):
        reference, scenario = Reference(made, made.key), made.blueprint.scenario
        assert reference.played.verdict.strict_pass, made.id
        used |= {call.tool for call in made.solution}
        tried += trials(reference)
        seen.update([*made.twists, scenario.brief.currency])
        if made.tier == "hard":
            assert sum(map(len, scenario.seed.rows.values())) >= 2000
            assert len(made.key.solution.decisions[0].candidates) >= 5
            assert any(read.table == "files" for read in made.key.reads) or made.key.escalation
            rules = re.sub("You are .*", "", made.brief)
            shapes.setdefault(made.workflow, set()).add((rules, scenario.brief.tools, scenario.brief.answer_fields))
    assert {name: len(found) for name, found in shapes.items()} == dict.fromkeys(WORKFLOWS, 1), "A twist is given away."
    assert all(seen[feature] >= 5 for feature in (*TWISTS, "USD", "EUR", "GBP", "JPY"))
    assert not any(rule_tally.beats_chance for rule_tally in tally(tried).values())
    names = json.loads((ROOT / "src/arc_crm/release/source-lock.json").read_text())["tool_names"]
    assert (len(names), set(names.values()) - used) == (27, set())


def test_the_core_tasks_keep_exactly_their_tools():
    assert {len(task(task_id).blueprint.tools) for task_id in CORE} == {33}


def test_train_is_endless_filtered_and_apart_from_the_reserved_seeds():
    train = arc_crm.list_tasks("train", count=5000)
    assert len(set(train)) == 5000
    assert min(int(task_id.rpartition("-")[2]) for task_id in train) == 1000
    assert arc_crm.list_tasks("train", count=7) == train[:7]
    listed = cli_json(
        "tasks", "--suite", "train", "--count", 30, "--twist", "Partly_Done", "--without-workflow", "renewal-clone"
    )
    assert len(listed) == 30
    assert all("partly-done" in entry["twists"] and entry["workflow"] != "renewal-clone" for entry in listed)
    assert len(arc_crm.list_tasks("test", tier="hard", workflow=["lead-intake", "bounded-quote"])) == 20
    assert_one_line_error(cli("tasks", "--suite", "train", "--tier", "standard", "--twist", "injection"), "No task")
    assert_one_line_error(cli("tasks", "--suite", "test", "--count", 241), "only 240")
    assert_one_line_error(cli("tasks", "--twist", "rain"), "no twist")


def test_a_private_task_needs_its_secret_and_nothing_stored_reveals_it(tmp_path):
    private = arc_crm.list_tasks("test", secret=SECRET)
    assert len(private) == 240
    assert not set(private) & {*arc_crm.list_tasks("test"), *arc_crm.list_tasks("test", secret="another")}
    assert arc_crm.load_task(private[0], secret=SECRET).brief != task("contact-onboarding-standard-100").brief
    for wrong in (None, "another"):
        with pytest.raises(arc_crm.InputError, match="needs the secret"):
            arc_crm.load_task(private[0], secret=wrong)
    assert (
        cli_json("run", "--count", 1, "--agent", "oracle", "--out", tmp_path / "run", ARC_SECRET=SECRET)[
            "strict_passes"
        ]
        == 1
    )
    assert cli_json("release", "build", tmp_path / "freeze", "--count", 1, "--secret", SECRET)["tasks"] == private[:1]
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and SECRET.encode() in path.read_bytes()]


@pytest.mark.parametrize("surface", [slow("cli"), "rest", "mcp", "web"])
def test_the_further_tools_and_the_twists_work_on_every_surface(surface):
    ids = [
        "lead-intake-hard-2008",
        "contact-change-hard-2000",
        "renewal-clone-hard-2006",
        "duplicate-cleanup-hard-2008",
    ]
    ids += ["pipeline-review-hard-2003", "bounded-quote-hard-2000"]
    results = cli_json("run", *ids, "--agent", "oracle", "--surface", surface)["results"]
    assert [hashes(result) for result in results] == [hashes(play(task_id, calls(task_id))) for task_id in ids]


def test_late_mail_is_nowhere_until_it_arrives_and_then_survives_a_restart(serve):
    task_id = arc_crm.list_tasks("train", count=1, twist="late-correction")[0]
    arrival = task(task_id).blueprint.scenario.seed.events[0]
    (_, file), (_, message), *_ = arrival.rows
    server = serve(task_id)

    def sightings():
        listings = server.call("hubbench.context.get").text + server.call("desk.requests.search", {"limit": 50}).text
        download = request(f"{server.url}/files/{file['asset_id']}")
        return [file["asset_id"] in listings, message["request_id"] in listings, download.status == 200]

    assert sightings() == [False] * 3
    assert message["request_id"] in request(f"{server.url}/view/arccrm/clients/search?query={arrival.record_id}").text
    server.kill()
    server = serve(task_id)
    assert sightings() == [True] * 3
    assert "notice" not in server.call("arccrm.clients.get", {"client_id": arrival.record_id}).json
