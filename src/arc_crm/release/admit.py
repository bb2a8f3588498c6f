"""Admitting a Harbor job as evidence that exactly these bytes pass. It believes no reward without regrading."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from arc_crm.core.canonical import digest, sha256
from arc_crm.core.errors import ArcCrmError, GateError, InputError
from arc_crm.core.folders import OwnFile
from arc_crm.core.stored import Format, format_name, read_bytes
from arc_crm.release.records import RELEASE_FILE, FrozenTask
from arc_crm.release.verify import verify
from arc_crm.tasks.metric import load_grader
from arc_crm.tasks.verdict import VERDICT
from arc_crm.world.snapshot import Snapshot

RECEIPT_FILES = {"local": "local-oracle-receipt.json", "registry": "registry-oracle-receipt.json"}
_SNAPSHOT = "artifacts/snapshot/snapshot.json"
_VERDICT = "verifier/verdict.json"
_ARTIFACTS = ("lock.json", "result.json", _SNAPSHOT, _VERDICT, "verifier/reward.txt")


@dataclass(frozen=True)
class AdmittedTrial:
    """One admitted run of a frozen task by the oracle, with the hashes of its outcome and of its files."""

    task_id: str
    digest: str
    origin: str
    """`local`, or `registry`."""
    dataset: str | None
    state_sha256: str
    trace_sha256: str
    artifacts: dict[str, str]


@dataclass(frozen=True)
class Receipt:
    """The proof that the oracle passed every task of one freeze, in one Harbor job."""

    release_sha256: str
    harbor_version: str | None
    trials: tuple[AdmittedTrial, ...]
    unredacted_sha256: str
    """A hash of the job's own records, which hold local paths: its `lock.json` and `result.json`, then each trial's."""


RECEIPT = Format("arc-crm/receipt", 1, Receipt)
_RECEIPT_FILE = OwnFile("a receipt", lambda file: format_name(file.read()) == RECEIPT.name)


class _Rejected(ArcCrmError):
    """Says why one trial is not admitted."""


def admit(folder: Path, job: Path, receipt_path: Path | None = None) -> tuple[Path, Receipt]:
    """Checks a Harbor job against the freeze in `folder`, and saves a receipt. Gives its path, and the receipt.

    Raises GateError unless every trial is admitted, every task has one, and all have the same origin.
    """
    release = verify(folder, texts=False)
    if receipt_path:
        _require_replaceable(receipt_path, folder)
    if not (job / "config.json").is_file():
        raise InputError(f"{job} is not a Harbor job: it has no config.json. Name one job's folder.")
    tasks = {task.task_id: task for task in release.tasks}
    places = sorted(path for path in job.iterdir() if path.is_dir() and not path.name.startswith("."))
    trials, problems = [], []
    for place in places:
        try:
            trials.append(_trial(folder, tasks, place))
        except ArcCrmError as error:
            problems.append(f"{place.name}: {error}")
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            problems.append(f"{place.name}: its records are not as Harbor writes them ({error!r}).")
    problems += [
        f"{task_id} has no admitted trial." for task_id in sorted(tasks.keys() - {trial.task_id for trial in trials})
    ]
    if len({trial.origin for trial in trials}) > 1:
        problems.append("It mixes local tasks with tasks from a registry.")
    if problems:
        raise GateError("The job is not admitted.", problems)

    originals = [place / name for place in (job, *places) for name in ("lock.json", "result.json")]
    receipt = Receipt(
        sha256(read_bytes(folder / RELEASE_FILE)),
        _harbor_version(job / "lock.json"),
        tuple(trials),
        digest([sha256(read_bytes(path)) for path in originals]),
    )
    path = receipt_path or folder.resolve().parent / RECEIPT_FILES[trials[0].origin]
    _require_replaceable(path, folder)
    with _RECEIPT_FILE.writing(path) as staged:
        staged.write_bytes(RECEIPT.dumps(receipt).encode())
    return path, receipt


def _require_replaceable(path: Path, folder: Path) -> None:
    """Raises InputError unless the path is outside the freeze in `folder`, and is free or holds its receipt."""
    if path.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{path} is inside the freeze, which must not change. Choose another file with --receipt.")
    _RECEIPT_FILE.require_replaceable(path)
    holds_one = path.exists() and path.stat().st_size
    if holds_one and RECEIPT.load(path).release_sha256 != sha256(read_bytes(folder / RELEASE_FILE)):
        raise InputError(f"{path} is another freeze's receipt. Choose another file with --receipt.")


def _harbor_version(path: Path) -> str | None:
    """The version that a job's lock file names, if it names one."""
    match _json(path):
        case {"harbor": {"version": str(version)}}:
            return version
        case dict():
            return None
    raise InputError(f"{path} is not as Harbor writes it.")


def _json(path: Path) -> Any:
    try:
        return json.loads(read_bytes(path))
    except ValueError as error:
        raise InputError(f"{path} is not JSON.") from error


def _require(condition: object, problem: str) -> None:
    if not condition:
        raise _Rejected(problem)


def _trial(folder: Path, tasks: dict[str, FrozenTask], place: Path) -> AdmittedTrial:
    """Checks and regrades the trial in the folder `place`. It must repeat the qualified run of one of the tasks."""
    locked, result = _json(place / "lock.json")["task"], _json(place / "result.json")
    task = tasks.get(locked["name"].rpartition("/")[2])
    if task is None:
        raise _Rejected(f"{locked['name']} is not a task of this freeze.")
    _require(
        locked["digest"] == task.digest, f"it ran the digest {locked['digest']}, and this freeze has {task.digest}."
    )
    _require(result["agent_info"]["name"] == "oracle", f"its agent is {result['agent_info']['name']}, not the oracle.")
    _require(not result["exception_info"], f"it ended in {(result['exception_info'] or {}).get('exception_type')}.")
    _require(result["verifier_result"]["rewards"] == {"reward": 1}, "its reward is not 1.")
    _require(float(read_bytes(place / "verifier/reward.txt")) == 1, "its reward file doesn't say 1.")
    verdict = load_grader(folder / task.key).grade(Snapshot.load(place / _SNAPSHOT, _SNAPSHOT))
    _require(verdict.strict_pass, "its snapshot is not a strict pass.")
    _require(verdict.state_sha256 == task.state_sha256, "its final state differs from the qualified run's.")
    _require(verdict.trace_sha256 == task.trace_sha256, "its trace differs from the qualified run's.")
    saved = VERDICT.load(place / _VERDICT)
    agreed = ("task_id", "strict_pass", "state_sha256", "trace_sha256")
    _require(
        all(getattr(saved, name) == getattr(verdict, name) for name in agreed), "its verdict isn't its snapshot's."
    )
    origin = "local" if locked["type"] == "local" else "registry"
    artifacts = {name: sha256(read_bytes(place / name)) for name in _ARTIFACTS}
    dataset = locked.get("source") if origin == "registry" else None
    return AdmittedTrial(
        task.task_id, task.digest, origin, dataset, verdict.state_sha256, verdict.trace_sha256, artifacts
    )
