"""How data is kept in files: named, versioned, checksummed, and written whole or not at all."""

import json
import os
import secrets
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import MISSING, Field, dataclass, field, fields, is_dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter, ValidationError

from arc_crm.core.canonical import Record, digest
from arc_crm.core.errors import InputError, NewerFormatError

T = TypeVar("T")

PARTIAL = ".partial-arc-crm-"
"""The prefix of a file that is still being written. It names us, so one that a crash left is safe to delete."""
_RELEASED_FIELDS: dict[type, frozenset[str]] = {}


def released_with(names: str) -> Callable[[type[T]], type[T]]:
    """Marks a dataclass with the names of the fields that it had in version 1. Never add to them.

    A released task's hash covers those. A later field enters it only where it differs from its default, so adding one
    changes no task that doesn't use it.
    """

    def mark(kind: type[T]) -> type[T]:
        _RELEASED_FIELDS[kind] = frozenset(names.split())
        return kind

    return mark


def drop_unused_later_fields(value: object, plain: Any) -> None:
    """Deletes from `plain`, which is `value` as JSON data, each later field that still has its default."""
    if isinstance(value, list | tuple):
        for item, plain_item in zip(value, plain, strict=True):
            drop_unused_later_fields(item, plain_item)
    elif is_dataclass(value):
        released = _RELEASED_FIELDS[type(value)]
        for declared in fields(value):
            held = getattr(value, declared.name)
            if declared.name not in released and held == _default(declared):
                del plain[declared.name]
            else:
                drop_unused_later_fields(held, plain[declared.name])


def _default(declared: Field[Any]) -> object:
    return declared.default if declared.default_factory is MISSING else declared.default_factory()


@dataclass(frozen=True)
class Format(Generic[T]):
    """A kind of JSON file. It is written at the newest version, and read at any."""

    name: str
    version: int
    body: type[T]
    upgrades: Mapping[int, Callable[[Record], Record]] = field(default_factory=dict)
    """For each older version, what turns its plain body into the next version's."""

    @cached_property
    def _adapter(self) -> TypeAdapter[T]:
        return TypeAdapter(self.body)

    def plain(self, value: T) -> Any:
        """The value as JSON data, without an envelope."""
        return self._adapter.dump_python(value, mode="json")

    def from_plain(self, plain: Any) -> T:
        return self._adapter.validate_python(plain)

    def as_released(self, value: T) -> Any:
        """The plain form to hash, which a new field leaves as it was. See `released_with`."""
        plain = self.plain(value)
        drop_unused_later_fields(value, plain)
        return plain

    def dumps(self, value: T, indent: int | None = 1) -> str:
        """The text of a file: the value, in an envelope with the format's name, its version and a checksum."""
        body = self.plain(value)
        envelope = {"format": self.name, "version": self.version, "sha256": digest(body), "body": body}
        return json.dumps(envelope, indent=indent, ensure_ascii=False) + "\n"

    def loads(self, content: str | bytes, source: object, checksum: Callable[[Record], str] = digest) -> T:
        """Checks a file's content, upgrades it if it is older, and gives its value. Errors name it as `source`."""
        with self.reading(source):
            envelope = json.loads(content)
            name, version = envelope["format"], envelope["version"]
            if name != self.name:
                raise InputError(f"{source} is not an {self.name} file.")
            require_known_version(source, version, self.version)
            if checksum(envelope["body"]) != envelope["sha256"]:
                raise InputError(f"{source} is damaged: its content doesn't match its checksum.")
            body = envelope["body"]
            for older in range(version, self.version):
                body = self.upgrades[older](body)
            return self.from_plain(body)

    @contextmanager
    def reading(self, source: object) -> Iterator[None]:
        """Turns whatever malformed content raises in the block into an InputError that names the source."""
        try:
            yield
        except (ValidationError, ValueError, KeyError, TypeError, RecursionError) as error:
            raise InputError(f"{source} is damaged: it doesn't read as an {self.name} file.") from error

    def save(self, path: Path, value: T) -> None:
        write_atomically(path, self.dumps(value).encode())

    def load(self, path: Path) -> T:
        return self.loads(read_bytes(path), path)


def require_intact(path: Path) -> None:
    """Checks a file of any format against its checksum, which is quicker than loading it."""
    try:
        envelope = json.loads(read_bytes(path))
        is_intact = digest(envelope["body"]) == envelope["sha256"]
    except (ValueError, KeyError, TypeError, RecursionError):
        is_intact = False
    if not is_intact:
        raise InputError(f"{path} is damaged: its content doesn't match its checksum.")


def format_name(content: bytes) -> str:
    """The format that a file says it has, or "" if it says none."""
    try:
        return str(json.loads(content)["format"])
    except (ValueError, KeyError, TypeError, RecursionError):
        return ""


def require_known_version(source: object, found: int, newest: int) -> None:
    if found > newest:
        raise NewerFormatError(
            f"{source} has the newer format {found}, and this release reads {newest}. Upgrade arc-crm."
        )
    if found < 1:
        raise InputError(f"{source} is damaged: there is no format {found}.")


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}.") from error


@contextmanager
def unfinished_in(parent: Path) -> Iterator[Path]:
    """Gives a new hidden folder, and deletes it afterwards.

    A `TemporaryDirectory` would stay if a signal came just after it was made, when nothing yet knows its name.
    """
    folder = parent / f"{PARTIAL}{secrets.token_hex(8)}"
    try:
        folder.mkdir(0o700)
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def staging(path: Path) -> Iterator[Path]:
    """Gives a place to write a file, which takes the place of `path` if all goes well. Only then is its folder made."""
    nearest = next(folder for folder in path.absolute().parents if folder.exists())
    with unfinished_in(nearest) as folder:
        yield folder / path.name
        path.parent.mkdir(parents=True, exist_ok=True)
        publish(folder / path.name, path)


def write_atomically(path: Path, content: bytes) -> None:
    with staging(path) as staged:
        staged.write_bytes(content)


def write_folder(path: Path, files: Mapping[str, bytes], staging_in: Path) -> None:
    """Writes a folder of files. It appears whole or not at all, in place of any that was there."""
    with unfinished_in(staging_in) as folder:
        staged = folder / "new"
        staged.mkdir()
        for name, content in files.items():
            (staged / name).write_bytes(content)
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists():
            path.rename(folder / "replaced")
        publish(staged, path)


def publish(staged: Path, path: Path) -> None:
    """Renames a finished file or folder into place, in a way that survives a power cut."""
    for written in (*staged.rglob("*"), staged):
        _flush(written)
    staged.replace(path)
    _flush(path.parent)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
