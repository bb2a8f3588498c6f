import json
import shutil
import subprocess
import sys
import tomllib
from dataclasses import replace

import pytest

import arc_crm
from arc_crm.containers.guard import limit_faults, payload_faults
from arc_crm.core.canonical import sha256
from arc_crm.release.packages import Packer
from arc_crm.release.records import RELEASE
from arc_crm.release.trees import harbor_digest
from tests.support import ARC_CRM, ROOT, assert_one_line_error, cli, cli_json, task, tree, wait_until

TASK = "arc-crm-002"
PACKAGE = f"harbor/tasks/{TASK}"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release") / "freeze"
    cli_json("release", "build", folder, TASK)
    return folder


@pytest.fixture
def freeze(built, tmp_path):
    return shutil.copytree(built, tmp_path / "freeze")


def problems(folder):
    finished = cli("release", "verify", folder, "--json")
    assert finished.returncode == 1, finished.stderr
    return " ".join(json.loads(finished.stdout)["problems"])


@pytest.mark.slow
def test_a_killed_build_leaves_no_freeze_and_the_next_is_the_same_bytes(built, tmp_path):
    folder = tmp_path / "freeze"
    process = subprocess.Popen(
        [*ARC_CRM, "release", "build", folder, TASK, "arc-crm-001", "arc-crm-006"], stderr=subprocess.DEVNULL
    )
    wait_until(lambda: list(tmp_path.glob(".*/tree")))
    process.kill()
    process.wait()
    assert not folder.exists()
    cli_json("release", "build", folder, TASK, PYTHONHASHSEED="7", TZ="Asia/Tokyo")
    assert ([path.name for path in tmp_path.iterdir()], tree(folder)) == (["freeze"], tree(built))
    assert_one_line_error(cli("release", "build", folder, TASK), "never overwritten")
    names = {"LICENSE", "NOTICE", "dataset.toml", "harbor", "qualification.json", "release.json", "source-lock.json"}
    assert {path.name for path in folder.iterdir()} == names
    assert not [name for name, content in tree(folder).items() if str(ROOT).encode() in content]


def test_a_set_that_does_not_qualify_is_not_frozen(tmp_path):
    (tmp_path / "flow.py").write_text(
        (ROOT / "examples/lost_deal.py").read_text().replace("close(interim))", "close(deal))")
    )
    finished = cli("release", "build", tmp_path / "freeze", "lost-deal-standard-1", "--workflows", tmp_path / "flow.py")
    assert (finished.returncode, [path.name for path in tmp_path.iterdir()]) == (1, ["flow.py"])


def test_verify_names_a_flipped_byte_an_added_file_and_a_removed_one(freeze):
    assert cli_json("release", "verify", freeze)["tasks"] == 1
    pdf = next(freeze.rglob("*.pdf"))
    pdf.write_bytes(pdf.read_bytes()[:-1] + b"\0")
    (freeze / PACKAGE / ".extra").touch()
    (freeze / "NOTICE").unlink()
    found = problems(freeze)
    assert all(each in found for each in (f"{pdf.name} was changed", ".extra was added", "NOTICE is missing"))
    (freeze / "release.json").write_bytes((freeze / "release.json").read_bytes().replace(b"\n ", b"\n\t", 1))
    assert "release.json was changed" in problems(freeze)


def test_verify_reads_the_evidence_even_when_every_hash_agrees(freeze):
    first, second, *_ = sorted(freeze.rglob("*.pdf"))
    first.write_bytes(second.read_bytes())
    release = RELEASE.load(freeze / "release.json")
    files = release.files | {str(first.relative_to(freeze)): sha256(first.read_bytes())}
    tasks = (replace(release.tasks[0], digest=harbor_digest(tree(freeze / PACKAGE))),)
    RELEASE.save(freeze / "release.json", replace(release, files=files, tasks=tasks))
    assert f"{first.name} doesn't say what its text says" in problems(freeze)


def test_each_image_holds_only_its_part():
    made = task(arc_crm.list_tasks("train", count=1, twist="late-correction")[0])
    package = Packer("base", None, public_network=False).package(made)
    main, world = (
        [name for name in package if name.startswith(each)] for each in ("environment/main-", "environment/world/")
    )
    assert {name.split("/")[2] for name in main} == {
        "SHA256SUMS",
        "brief.md",
        "evidence",
        "guard.py",
        "tool",
        "tools.json",
    }
    source = [name.partition("/arc_crm/")[2] for name in world if "/arc_crm/" in name]
    of_a_family = {"/".join(name.split("/")[:2]) for name in source if name.startswith(("workflows", "assignments"))}
    assert of_a_family == {"workflows/__init__.py", "workflows/crm", "assignments/__init__.py", "assignments/systems"}
    assert not [name for name in world if any(word in name for word in ("tasks/", "score", "qualif", "key."))]
    late = made.blueprint.scenario.seed.events[0].rows[0][1]["asset_id"]
    assert [any(late in name for name in names) for names in (main, world)] == [False, True]
    assert not [name for name in (*main, *world, "instruction.md") if made.id.encode() in package[name]]
    assert len(tomllib.loads(package["task.toml"].decode())["environment"]["mcp_servers"]) == 4
    public = Packer("base", None, public_network=True).package(made)["environment/docker-compose.yaml"].decode()
    assert [line.strip() for line in public.splitlines() if "networks: [" in line] == [
        "networks: [crm, default]",
        "networks: [crm]",
    ]


def test_the_verifier_gives_no_reward_for_a_missing_damaged_or_foreign_snapshot(freeze, tmp_path):
    (payload,) = freeze.glob(f"{PACKAGE}/tests/verifier-*")
    snapshot = tmp_path / "snapshot.json"

    def reward(content):
        if content is not None:
            snapshot.write_text(content)
        command = [sys.executable, "-B", "-m", "arc_crm.containers.verifier", "key.json", snapshot, tmp_path]
        finished = subprocess.run(command, cwd=payload, capture_output=True, text=True)
        assert "Traceback" not in finished.stderr
        return finished.returncode, [path.read_text() for path in tmp_path.glob("reward.*")]

    right = json.dumps(json.loads((freeze / "qualification.json").read_text())["body"]["references"][TASK])
    foreign = arc_crm.Episode(task("arc-crm-001")).world.snapshot().dumps()
    assert [reward(each) for each in (None, right[:-9], right.replace("Done", "Gone"), foreign)] == [(1, [])] * 4
    assert reward(right) == (0, ["1\n"])


def test_the_guard_notices_another_payload_and_loose_limits(freeze, tmp_path):
    (payload,) = freeze.glob(f"{PACKAGE}/environment/main-*")
    digest = sha256((payload / "SHA256SUMS").read_bytes())
    assert list(payload_faults(payload, digest)) == []
    (payload / "brief.md").write_text("Another task")
    assert len(list(payload_faults(payload, "0" * 64))) == 2
    assert len(list(limit_faults(tmp_path, 1, 1024, 256))) == 3
    for name, content in {"cpu.max": "100000 100000", "memory.max": str(2**30), "pids.max": "256"}.items():
        (tmp_path / name).write_text(content)
    assert list(limit_faults(tmp_path, 1, 1024, 256)) == []
    (tmp_path / "cpu.max").write_text("max 100000")
    assert len(list(limit_faults(tmp_path, 1, 1024, 128))) == 2


def test_the_dataset_folder_holds_the_freeze_unmodified_and_claims_no_run(freeze, tmp_path):
    cli_json("release", "dataset", freeze)
    out = tmp_path / "freeze-dataset"
    assert tree(out / "frozen") == tree(freeze)
    (row,) = map(json.loads, (out / "data/tasks.jsonl").read_text().splitlines())
    assert (row["brief"], {type(value) for value in row.values()}) == (task(TASK).brief, {str, int})
    assert len((out / f"evidence/{TASK}/trace.jsonl").read_text().splitlines()) == row["reference_calls"]
    assert "No Harbor job has been admitted" in (out / "README.md").read_text()


def test_a_freeze_of_both_families_fits_each_time_out_and_counts_both_on_its_card(tmp_path):
    assignment = "credit-holds-easy-100"
    cli_json("release", "build", tmp_path / "freeze", TASK, assignment)
    settings = [(tmp_path / "freeze/harbor/tasks" / each / "task.toml").read_text() for each in (TASK, assignment)]
    assert [tomllib.loads(each)["agent"]["timeout_sec"] for each in settings] == [1200, 1200 + 30 * 30]
    cli_json("release", "dataset", tmp_path / "freeze")
    card = (tmp_path / "freeze-dataset/README.md").read_text()
    assert ("| Workflows | 1 |" in card, "| Assignments | 1 |" in card) == (True, True)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["notes.txt", ".partial-download", ".DS_Store"])
def test_no_command_writes_over_what_is_not_its_own(freeze, tmp_path, name):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / name).write_text('{"format": "mine"}')
    (tmp_path / "link").symlink_to("nowhere")
    before = tree(tmp_path)
    for taken in (tmp_path / "mine", tmp_path / "mine" / name, tmp_path / "link"):
        assert_one_line_error(cli("release", "build", taken, TASK), "never overwritten")
        assert_one_line_error(cli("release", "dataset", freeze, "--out", taken), "never overwritten")
    for taken in (tmp_path / "mine", tmp_path / "mine" / name):
        assert_one_line_error(cli("release", "admit", freeze, tmp_path, "--receipt", taken), "is not a receipt")
    assert_one_line_error(
        cli("release", "admit", freeze, tmp_path, "--receipt", freeze / "r.json"), "inside the freeze"
    )
    assert (tree(tmp_path), (tmp_path / "link").is_symlink()) == (before, True)


def test_a_workflow_that_goes_by_the_order_of_a_set_is_not_frozen(tmp_path):
    source = (ROOT / "examples/lost_deal.py").read_text().replace("desk.cities(3)", "list({*desk.cities(9)})[:3]")
    (tmp_path / "flow.py").write_text(source)
    finished = cli("release", "build", tmp_path / "freeze", "lost-deal-standard-1", "--workflows", tmp_path / "flow.py")
    assert (finished.returncode, "another task each time" in finished.stdout) == (1, True), finished.stdout
    assert [path.name for path in tmp_path.iterdir()] == ["flow.py"]


def test_bad_options_build_nothing(tmp_path):
    assert_one_line_error(
        cli("release", "build", tmp_path / "a", "--base-image", "x\nRUN y"), "not the name of an image"
    )
    assert_one_line_error(cli("release", "build", tmp_path / "a", "--wheelhouse", tmp_path), "has no wheel of")
    assert_one_line_error(cli("release", "verify", tmp_path), "not a freeze")
    assert list(tmp_path.iterdir()) == []
