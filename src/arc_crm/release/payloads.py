"""What is copied into each image. A payload's folder is named by its content, so no cache mistakes it for another."""

import ensurepip
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from arc_crm.containers.guard import SUMS
from arc_crm.core.canonical import sha256
from arc_crm.core.errors import InputError
from arc_crm.release.trees import Tree, under

PACKAGE = Path(__file__).parents[1]
_SHARED = (
    *("__init__", "_version", "families", "containers/__init__", "workflows/__init__", "assignments/__init__"),
    *(f"core/{name}" for name in ("__init__", "canonical", "dates", "errors", "money", "stored")),
)
_SOURCES = {
    "world": (
        *(*_SHARED, "containers/world", "core/redaction", "world", "surfaces"),
        *("workflows/crm", "assignments/systems"),
    ),
    "verifier": (
        *(*_SHARED, "containers/verifier", "core/statistics", "world/__init__", "world/snapshot"),
        *("tasks/__init__", "tasks/metric", "tasks/verdict", "workflows/hubscore", "assignments/itemscore"),
    ),
}
_SOURCE_SUFFIXES = (".py", ".sql", ".html", ".css")
_PIN = re.compile(r"^([\w.-]+)==(\S+)( ;[^\\\n]+)?", re.MULTILINE)


@dataclass(frozen=True)
class Payload:
    """A folder of files that is copied into an image. Its digest is that of its `SHA256SUMS`, which lists the rest."""

    name: str
    digest: str
    files: Tree
    pip: str | None = None
    """The wheel from which pip itself runs, for a base image that lacks it."""

    @property
    def tree(self) -> Tree:
        return under(self.name, self.files)


def payload(role: str, files: Tree, pip: str | None = None) -> Payload:
    """A payload of these files and their `SHA256SUMS`, named for the role and the digest."""
    sums = "".join(f"{sha256(files[name])}  {name}\n" for name in sorted(files)).encode()
    return Payload(f"{role}-{sha256(sums)[:16]}", sha256(sums), files | {SUMS: sums}, pip)


@cache
def source(role: str) -> Tree:
    """The start-up guard, and the part of this package that the role's image may hold."""
    paths = [path for part in _SOURCES.get(role, ()) for path in (*(PACKAGE / part).rglob("*"), PACKAGE / f"{part}.py")]
    kept = [path for path in paths if path.suffix in _SOURCE_SUFFIXES and path.is_file()]
    tree = {path.relative_to(PACKAGE.parent).as_posix(): path.read_bytes() for path in kept}
    return tree | {"guard.py": (PACKAGE / "containers/guard.py").read_bytes()}


def libraries(role: str, wheelhouse: Path | None) -> Payload:
    """The payload from which the role's image installs its libraries.

    Without a wheelhouse it is only the lock. With one, it is the wheels, their hashed requirements and, if one can be
    found, a wheel of pip.
    """
    lock = PACKAGE / f"release/locks/{role}.txt"
    if wheelhouse is None:
        return payload("libraries", {"requirements.txt": lock.read_bytes()})
    if not wheelhouse.is_dir():
        raise InputError(f"There is no folder {wheelhouse}.")
    files: Tree = {}
    lines = []
    for name, version, marker in _PIN.findall(lock.read_text()):
        version, wheels = _wheels(wheelhouse, name, version)
        if not wheels and not marker:
            raise InputError(
                f"{wheelhouse} has no wheel of {name}. Fill it with: pip download -d {wheelhouse} -r {lock}"
            )
        found = {path.name: path.read_bytes() for path in wheels}
        hashes = "".join(f" --hash=sha256:{sha256(content)}" for content in found.values())
        if found:
            lines.append(f"{name}=={version}{marker.rstrip()}{hashes}\n")
        files |= found
    _, pips = _wheels(wheelhouse, "pip", pinned="")
    if not pips:
        pips = sorted(Path(ensurepip.__file__).parent.glob("_bundled/pip-*.whl"))
    pip = None
    if pips:
        pip = pips[0].name
        files[pip] = pips[0].read_bytes()
    return payload("libraries", files | {"requirements.txt": "".join(lines).encode()}, pip)


def _wheels(wheelhouse: Path, name: str, pinned: str) -> tuple[str, list[Path]]:
    """A library's version and its wheels: the pinned version if the wheelhouse has it, and else the newest there."""
    by_version: dict[str, list[Path]] = {}
    for path in sorted(wheelhouse.glob("*-*.whl")):
        distribution, version, *_ = path.name.split("-")
        if re.sub(r"[_.]+", "-", distribution).lower() == name:
            by_version.setdefault(version, []).append(path)
    newest = max(by_version, key=lambda version: [int(part) for part in re.findall(r"\d+", version)], default=pinned)
    version = pinned if pinned in by_version else newest
    return version, by_version.get(version, [])
