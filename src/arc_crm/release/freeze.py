"""Building a freeze: the same tasks, options and source give the same bytes."""

import json
import shutil
import subprocess
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from arc_crm._version import __version__
from arc_crm.catalog.catalog import Catalog
from arc_crm.core.canonical import Record, sha256
from arc_crm.core.errors import GateError
from arc_crm.release import records
from arc_crm.release.packages import Packer, harbor_name
from arc_crm.release.payloads import PACKAGE
from arc_crm.release.trees import Tree, harbor_digest, under, write_new
from arc_crm.tasks.qualification import Report
from arc_crm.tasks.task import play
from arc_crm.tasks.verdict import GRADER_VERSION


def freeze(folder: Path, catalog: Catalog, report: Report, packer: Packer) -> None:
    """Freezes the tasks of the report, if it admits them all."""
    if not report.qualified:
        raise GateError("The tasks don't qualify, so nothing was built.", report.problems)
    write_new(folder, _files(catalog, report, packer))


def _files(catalog: Catalog, report: Report, packer: Packer) -> Iterator[tuple[str, bytes]]:
    """The freeze's files, as paths and bytes. `release.json` comes last, since it holds the hashes of the others."""
    hashes: dict[str, str] = {}
    frozen: list[records.FrozenTask] = []
    references: dict[str, Record] = {}

    def hashed(tree: Tree) -> Iterator[tuple[str, bytes]]:
        """Notes the hash of each of the tree's files, and gives the files."""
        hashes.update({name: sha256(content) for name, content in tree.items()})
        return iter(tree.items())

    for qualified in report.tasks:
        task = catalog.load(qualified.task_id)
        snapshot, replay = play(task.blueprint, task.solution), qualified.replays[0]
        outcome = (snapshot.state_sha256, snapshot.trace_sha256)
        if outcome != (replay.state_sha256, replay.trace_sha256):
            raise GateError("Nothing was built.", [f"{task.id} is another task each time that it is generated."])
        package = packer.package(task)
        tree = under(f"{records.TASKS_FOLDER}/{task.id}", package)
        frozen.append(
            records.FrozenTask(
                task_id=task.id,
                workflow=task.workflow,
                tier=task.tier,
                twists=task.twists,
                digest=harbor_digest(package),
                key=next(name for name in tree if name.endswith("/key.json")),
                scenario=next(name for name in tree if name.endswith("/scenario.json")),
                state_sha256=snapshot.state_sha256,
                trace_sha256=snapshot.trace_sha256,
            )
        )
        references[task.id] = json.loads(snapshot.dumps())
        yield from hashed(tree)

    yield from hashed(
        {
            "dataset.toml": _manifest(frozen).encode(),
            records.QUALIFICATION_FILE: records.QUALIFICATION.dumps(records.Qualification(report, references)).encode(),
            "source-lock.json": (PACKAGE / "release/source-lock.json").read_bytes(),
            **{
                file.name: file.read_binary()
                for file in metadata.files("arc-crm") or ()
                if file.name in ("LICENSE", "NOTICE") and "licenses" in file.parts
            },
        }
    )
    release = records.Release(
        version=__version__,
        source_commit=_source_commit(),
        tasks_version=catalog.version_of(task.task_id for task in frozen),
        grader_version=GRADER_VERSION,
        base_image=packer.base_image,
        agent_network="public" if packer.public_network else "none",
        tasks=tuple(frozen),
        files=dict(sorted(hashes.items())),
    )
    yield records.RELEASE_FILE, records.RELEASE.dumps(release).encode()


def _manifest(tasks: list[records.FrozenTask]) -> str:
    """The text of `dataset.toml`. It is in Harbor's own form, byte for byte, since `harbor publish` writes it back."""
    head = (
        f'[dataset]\nname = "arc-crm/arc-crm"\nversion = "{__version__}"\n'
        'description = "Sales-operations work in a stateful, synthetic CRM, graded without a model"\n'
        "authors = []\nkeywords = []\n\n"
    )
    return head + "".join(
        f'[[tasks]]\nname = "{harbor_name(task.task_id)}"\ndigest = "{task.digest}"\n\n' for task in tasks
    )


def _source_commit() -> str | None:
    """The git commit that this package comes from, or None for a wheel, which doesn't know.

    It is that of a checkout, marked if the package differs from it, or that of an install from git.
    """

    def git(*arguments: str) -> str:
        return subprocess.run(
            ["git", "-C", PACKAGE, *arguments], capture_output=True, text=True, check=False
        ).stdout.strip()

    if shutil.which("git") and git("ls-files", "_version.py"):
        head = git("rev-parse", "HEAD")
        return f"{head}-modified" if git("status", "--porcelain", ".") else head
    origin = json.loads(metadata.distribution("arc-crm").read_text("direct_url.json") or "{}")
    commit: str | None = origin.get("vcs_info", {}).get("commit_id")
    return commit
