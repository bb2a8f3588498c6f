"""A folder as a mapping from relative paths to bytes, and writing one whole or not at all."""

import os
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from arc_crm.core.canonical import sha256
from arc_crm.core.errors import InputError
from arc_crm.core.folders import holding
from arc_crm.core.stored import PARTIAL, publish

Tree = dict[str, bytes]


def under(folder: str, tree: Mapping[str, bytes]) -> Tree:
    """The tree with each of its paths moved into `folder`."""
    return {f"{folder}/{name}": content for name, content in tree.items()}


def harbor_digest(package: Mapping[str, bytes]) -> str:
    """Harbor's content hash of a task."""
    return "sha256:" + sha256("".join(f"{name}\0{sha256(package[name])}\n" for name in sorted(package)))


def require_unused(folder: Path) -> None:
    """Raises InputError unless the path is free or is an empty folder. A symbolic link is neither."""
    if folder.is_symlink() or (folder.exists() and (not folder.is_dir() or any(folder.iterdir()))):
        raise InputError(f"{folder} exists, and is never overwritten. Choose a new folder.")


def write_new(folder: Path, files: Iterable[tuple[str, bytes]]) -> None:
    """Writes the files as a new folder, which appears in one rename.

    What a killed attempt left beside it is cleared by the next.
    """
    folder = folder.absolute()
    staging = folder.with_name(f"{PARTIAL}{folder.name}")
    with holding(staging, wait=False):
        try:
            staged = staging / "tree"
            shutil.rmtree(staged, ignore_errors=True)
            wheels: dict[bytes, Path] = {}
            for name, content in files:
                path = staged / name
                path.parent.mkdir(parents=True, exist_ok=True)
                # Every task has the same wheels, which would otherwise be most of a freeze's size.
                if name.endswith(".whl"):
                    first_copy = wheels.setdefault(content, path)
                    # The first copy doesn't exist yet when it is linked to itself, so that fails and it is written.
                    if _linked(first_copy, path):
                        continue
                path.write_bytes(content)
                path.chmod(0o755 if name.endswith(".sh") else 0o644)
            require_unused(folder)
            publish(staged, folder)
        finally:
            shutil.rmtree(staging)


def _linked(original: Path, path: Path) -> bool:
    """Makes `path` a hard link to `original`, and gives whether that worked."""
    try:
        os.link(original, path)
    except OSError:
        return False
    return True
