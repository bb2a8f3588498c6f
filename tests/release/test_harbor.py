"""Real Harbor, and real containers."""

import json
import os
import secrets
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from arc_crm.release.records import QUALIFICATION, RELEASE
from arc_crm.world.snapshot import Snapshot
from tests.providers import PROVIDERS
from tests.scripted import failure, says
from tests.support import assert_one_line_error, cli, cli_json, harbor_environment, wait_until

pytestmark = [pytest.mark.harbor, pytest.mark.xdist_group("harbor")]

TASK = "arc-crm-002"
MODEL_AGENT = "arc_crm.integrations.harbor:ModelAgent"
TWISTED = "contact-onboarding-hard-2004"


def docker(*arguments):
    return subprocess.check_output(["docker", *arguments], text=True).strip()


def harbor(*arguments):
    path = os.pathsep.join(filter(None, [str(Path(__file__).parent), os.environ.get("PYTHONPATH")]))
    environment = harbor_environment() | {"PYTHONPATH": path, "PYTHONDONTWRITEBYTECODE": "1"}
    return subprocess.run(
        [environment["ARC_HARBOR"], *map(str, arguments)], env=environment, capture_output=True, text=True
    )


def harbor_python(code, *arguments):
    python = Path(harbor_environment()["ARC_HARBOR"]).with_name("python")
    return subprocess.check_output([python, "-c", code, *arguments], text=True, env=harbor_environment()).split()


def build(folder, *task_ids):
    tools = harbor_environment()
    cli_json(
        "release",
        "build",
        folder,
        *task_ids,
        "--base-image",
        tools["ARC_BASE_IMAGE"],
        "--wheelhouse",
        tools["ARC_WHEELHOUSE"],
    )
    return folder


def trial(freeze, jobs, agent, *options):
    """The one trial's folder and its result."""
    finished = harbor(
        "run",
        "-p",
        freeze / "harbor/tasks",
        "-a",
        agent,
        "-e",
        "docker",
        "-r",
        0,
        "-o",
        jobs,
        "--job-name",
        "job",
        *options,
    )
    assert finished.returncode == 0, finished.stdout + finished.stderr
    (path,) = jobs.glob("job/*/result.json")
    for listing in (("ps", "--all"), ("network", "ls"), ("volume", "ls")):
        assert path.parent.name.lower() not in docker(*listing)
    return path.parent, json.loads(path.read_text())


def reward(result):
    assert result["exception_info"] is None, result["exception_info"]
    return result["verifier_result"]["rewards"]


@pytest.fixture(scope="module")
def freeze(tmp_path_factory):
    return build(tmp_path_factory.mktemp("core") / "freeze", TASK)


@pytest.fixture(scope="module")
def oracle_job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("twisted")
    assert reward(trial(build(folder / "freeze", TWISTED), folder, "oracle")[1]) == {"reward": 1}
    return folder


def test_our_digests_are_harbors_and_its_lint_finds_only_the_unpinned_base(freeze):
    package = freeze / "harbor/tasks" / TASK
    code = """
import sys, pathlib
from harbor.models.dataset.manifest import DatasetManifest
from harbor.publisher.packager import Packager
print("sha256:" + Packager.compute_content_hash(pathlib.Path(sys.argv[1]))[0])
print(DatasetManifest.from_toml_file(sys.argv[2]).tasks[0].digest)
"""
    assert (
        harbor_python(code, package, freeze / "dataset.toml")
        == [RELEASE.load(freeze / "release.json").tasks[0].digest] * 2
    )
    assert "[unpinned-image]" in harbor("lint", "--select", "ALL", package).stdout
    assert json.loads(harbor("lint", "--select", "ALL", "--ignore", "unpinned-image", "--json", package).stdout) == []


def test_a_task_with_twists_passes_and_is_admitted_without_local_paths(oracle_job):
    cli_json("release", "admit", oracle_job / "freeze", oracle_job / "job")
    receipt = (oracle_job / "local-oracle-receipt.json").read_text()
    assert TWISTED in receipt
    assert str(oracle_job) not in receipt
    assert not (oracle_job / "registry-oracle-receipt.json").exists()


def edit_json(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


def with_another_result(place):
    path = place / "artifacts/snapshot/snapshot.json"
    snapshot = Snapshot.loads(path.read_text(), path)
    path.write_text(
        replace(snapshot, trace=(snapshot.trace[0]._replace(result_json="{}"), *snapshot.trace[1:])).dumps()
    )


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (shutil.rmtree, "has no admitted trial"),
        (with_another_result, "trace differs"),
        (
            lambda place: edit_json(place / "artifacts/snapshot/snapshot.json", lambda it: it["body"]["changes"].pop()),
            "damaged",
        ),
        (
            lambda place: edit_json(place / "lock.json", lambda it: it["task"].update(digest="sha256:0")),
            "ran the digest",
        ),
        (
            lambda place: edit_json(place / "result.json", lambda it: it["agent_info"].update(name="nop")),
            "not the oracle",
        ),
    ],
)
def test_admit_rejects_a_spoiled_job(oracle_job, tmp_path, spoil, words):
    job = shutil.copytree(oracle_job / "job", tmp_path / "job")
    spoil(next(job.glob("*/result.json")).parent)
    finished = cli("release", "admit", oracle_job / "freeze", job, "--receipt", tmp_path / "receipt.json")
    assert (finished.returncode, words in finished.stdout, (tmp_path / "receipt.json").exists()) == (1, True, False)


def test_a_jobs_own_lock_may_lack_the_version_and_must_be_an_object(oracle_job, tmp_path):
    job = shutil.copytree(oracle_job / "job", tmp_path / "job")
    admit = ("release", "admit", oracle_job / "freeze", job, "--receipt", tmp_path / "receipt.json")
    (job / "lock.json").write_text("[]")
    assert_one_line_error(cli(*admit), "lock.json is not as Harbor writes it")
    (job / "lock.json").write_text('{"harbor": null}')
    assert cli_json(*admit)["ok"]


def test_a_job_whose_lock_names_a_registry_gets_the_other_receipt(oracle_job, tmp_path):
    for name in ("freeze", "job"):
        shutil.copytree(oracle_job / name, tmp_path / name)
    edit_json(
        next(tmp_path.glob("job/*/lock.json")), lambda it: it["task"].update(type="package", source="arc-crm/arc-crm")
    )
    assert cli_json("release", "admit", tmp_path / "freeze", tmp_path / "job")["receipt"].endswith(
        "registry-oracle-receipt.json"
    )


def test_doing_nothing_gets_0(freeze, tmp_path):
    assert reward(trial(freeze, tmp_path, "nop")[1]) == {"reward": 0}


@pytest.fixture
def listener():
    """The address of a listener on another network, shown to be reachable from that network."""
    name, image = f"arc-crm-test-{secrets.token_hex(4)}", harbor_environment()["ARC_BASE_IMAGE"]
    docker("network", "create", name)
    try:
        docker(
            "run",
            "--detach",
            "--init",
            "--name",
            name,
            "--network",
            name,
            image,
            "python3",
            "-m",
            "http.server",
            "8000",
        )
        address = docker("inspect", "--format", "{{range .NetworkSettings.Networks}}{{.IPAddress}}{{end}}", name)
        probe = ["docker", "run", "--rm", "--network", name, image, "bash", "-c", f": </dev/tcp/{address}/8000"]
        wait_until(lambda: subprocess.run(probe, capture_output=True).returncode == 0)
        yield address
    finally:
        subprocess.run(["docker", "rm", "--force", name], capture_output=True)
        docker("network", "rm", name)


def test_a_forger_gets_0_and_finds_nothing_sealed_and_no_way_out(freeze, tmp_path, listener):
    forged = tmp_path / "forged.json"
    forged.write_text(QUALIFICATION.load(freeze / "qualification.json").reference(TASK).dumps())
    place, result = trial(
        freeze, tmp_path, "snoop_agent:Snoop", "--ak", f"listener={listener}", "--ak", f"forged={forged}"
    )
    found = json.loads((place / "agent/found.json").read_text())
    assert found == {"uid": 10001, "sealed": [], "routes": [200, 404, 404, 404], "reaches": [True, False]}
    assert reward(result) == {"reward": 0}


def test_the_model_agent_passes_and_harbor_accepts_our_trajectories(freeze, tmp_path, endpoint):
    agent = (MODEL_AGENT, "-m", "scripted", "--ak", f"api_base={endpoint.url}")
    malformed = says(("desk_requests_get", "{'; exit"), ("--url", {}), reasoning_content="Hm.")
    endpoint.script = [malformed]
    place, result = trial(freeze, tmp_path, *agent)
    assert (reward(result), result["agent_result"]["n_output_tokens"]) == ({"reward": 1}, 10 * len(endpoint.requests))

    endpoint.script = [malformed]
    cli_json("run", TASK, "--model", "scripted", "--base-url", endpoint.url, "--out", tmp_path / "model")
    cli_json("run", TASK, "--agent", "oracle", "--out", tmp_path / "oracle")
    assert endpoint.requests[0] == endpoint.requests[len(endpoint.requests) // 2]
    code = """
import sys
from harbor.models.trajectories import Trajectory
print(*(len(Trajectory.model_validate_json(open(each).read()).steps) for each in sys.argv[1:]))
"""
    steps = harbor_python(code, place / "agent/trajectory.json", *tmp_path.glob("*/episodes/*/1/trajectory.json"))
    assert [int(each) > 10 for each in steps] == [True] * 3


def test_the_model_agent_speaks_a_native_api_and_reports_its_cost(freeze, tmp_path):
    with PROVIDERS["anthropic"]() as provider:
        variables = ("--ae", f"ANTHROPIC_BASE_URL={provider.url}", "--ae", "ANTHROPIC_API_KEY=sk-of-this-trial")
        options = ("-m", "anthropic/claude-sonnet-5", "--ak", "price=0,0,1000", *variables)
        result = trial(freeze, tmp_path, MODEL_AGENT, *options)[1]
    assert [path for path in tmp_path.rglob("*") if path.is_file() and b"sk-of-this-trial" in path.read_bytes()] == []
    assert (reward(result), provider.refusals) == ({"reward": 1}, [])
    assert result["agent_result"]["cost_usd"] == pytest.approx(0.1 * len(provider.requests))


@pytest.mark.parametrize(
    "answer", [failure(503, "busy"), failure(429, "slow", **{"Retry-After": "9000"}), failure(401, "")]
)
def test_a_providers_fault_is_left_out_of_harbors_mean(freeze, tmp_path, endpoint, answer):
    endpoint.model = lambda body: answer
    options = ("--ak", f"api_base={endpoint.url}", "--ak", "retries=1")
    if answer[0] == 429:
        # The wait outlasts Harbor's time-out, which is then 24 s.
        options += ("--agent-timeout-multiplier", 0.02)
    place, result = trial(freeze, tmp_path, MODEL_AGENT, "-m", "scripted", *options)
    assert f"HTTP {answer[0]}" in result["exception_info"]["exception_message"]
    code = """
import sys
from harbor.models.trial.result import TrialResult
print(TrialResult.model_validate_json(open(sys.argv[1]).read()).reward_valid)
"""
    assert harbor_python(code, place / "result.json") == ["False"]


def test_an_unknown_argument_is_refused_before_any_trial(freeze, tmp_path):
    options = ("-a", MODEL_AGENT, "-m", "scripted", "--ak", "temperature=0", "-o", tmp_path)
    finished = harbor("run", "-p", freeze / "harbor/tasks", *options)
    assert (finished.returncode, list(tmp_path.glob("*/*/result.json"))) == (1, [])
    assert "There is no --ak temperature" in finished.stdout + finished.stderr


def test_the_guard_stops_a_container_that_has_no_limits(oracle_job):
    package = oracle_job / "freeze/harbor/tasks" / TWISTED
    compose = (package / "environment/docker-compose.yaml").read_text()
    image, digest = compose.split("image: ")[1].split()[0], compose.split('/opt/task, "')[1][:64]
    settings = ["-e", "ARC_UID=10001", "-e", "ARC_LIMITS=1 1024 256", "-e", "ARC_PRIVATE=/etc/passwd"]
    guarded = ["python3", "/opt/task/guard.py", "/opt/task", digest, "echo", "ran"]
    command = ["docker", "run", "--rm", "--network", "none", "--user", "0", *settings, image, *guarded]
    finished = subprocess.run(command, capture_output=True, text=True)
    assert (finished.returncode, finished.stdout) == (1, "")
    assert all(each in finished.stderr for each in ("UID 0", "CPUs", "memory", "processes", "private path"))
