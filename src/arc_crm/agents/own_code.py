"""The files that make up a user's own agent, so that a run can tell when it has been edited."""

import ast
import os
import shlex
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path

from arc_crm.core.canonical import sha256

_SOURCES = {".py", ".sh", ".js", ".mjs", ".cjs", ".ts", ".rb", ".jar", ".yaml", ".yml", ".toml", ".jinja", ".prompt"}
"""A command may also name a log or a result, which changes as it runs. Those have other suffixes."""

Fingerprints = tuple[tuple[str, str], ...]
"""Each file's name and hash. Its folder is left out, so that a project can be moved."""


def of_function(name: str) -> Fingerprints:
    """The file of `module:callable` or `file.py:callable`, and the files of the user's own that it imports."""
    where = name.rpartition(":")[0]
    if where.endswith(".py"):
        return _fingerprints([Path(where)], [Path()])
    spec = find_spec(where)
    if not (spec and spec.has_location and spec.origin):
        return ()
    file = Path(spec.origin)
    return _fingerprints([file], [Path(), file.parents[where.count(".") + (file.stem == "__init__")]])


def of_command(command: str) -> Fingerprints:
    """The programs and sources that a shell command names, and the files of the user's own that they import."""
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    words: list[str] = []
    with suppress(ValueError):
        # The shell reads more than this does, such as a lone quote in a here-document.
        words.extend(lexer)
    named = [(before, word.rpartition("=")[2]) for before, word in pairwise(["", *words]) if ">" not in before]
    folders = [Path(), *(Path(word).expanduser() for before, word in named if before == "cd")]
    files = []
    for before, word in named:
        if before == "-m":
            files += _module_files(word, folders, "__main__.py")
        # These two, unlike a path's own methods, take any text.
        paths = (os.path.join(folder, os.path.expanduser(word)) for folder in folders)  # noqa: PTH111, PTH118
        for path in map(Path, filter(os.path.isfile, paths)):
            if path.suffix in _SOURCES or shutil.which(path.absolute()):
                files.append(path)
    return _fingerprints(files, folders)


def _fingerprints(files: Iterable[Path], folders: list[Path]) -> Fingerprints:
    found: dict[Path, str] = {}
    waiting = list(files)
    while waiting:
        file = waiting.pop().resolve()
        if file not in found:
            content = file.read_bytes()
            found[file] = sha256(content)
            waiting += _imported_by(file, content, folders) if file.suffix == ".py" else ()
    return tuple(sorted((file.name, digest) for file, digest in found.items()))


def _imported_by(file: Path, content: bytes, folders: list[Path]) -> Iterator[Path]:
    """The files beside a Python file, or in these folders, that it imports. Installed libraries are left out."""
    own = [folder for folder in (file.parent, *folders) if not folder.name.endswith("-packages")]
    try:
        tree = ast.parse(content)
    except (SyntaxError, ValueError):
        # It may be written for another Python.
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _module_files(alias.name, own)
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                bases = list(file.parents[node.level - 1 : node.level]) if node.level else own
                yield from _module_files(".".join(filter(None, (node.module, alias.name))), bases)


def _module_files(module: str, folders: list[Path], *also: str) -> list[Path]:
    """The files in these folders that importing a module would run. `also` names more of a package's files."""
    parts = module.split(".")
    if not all(part.isidentifier() for part in parts[:-1]) or "arc_crm" in parts or len(module) > 200:
        return []
    stems = [folder.joinpath(*parts[:length]) for folder in folders for length in range(1, len(parts) + 1)]
    files = (file for stem in stems for file in (Path(f"{stem}.py"), *(stem / name for name in ("__init__.py", *also))))
    return [file for file in files if file.is_file()]
