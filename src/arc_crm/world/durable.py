"""A world in a file. The file is self-contained: it holds the brief, the starting rows and the files too."""

import os
import sqlite3
import zlib
from collections.abc import Callable
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from weakref import WeakValueDictionary

from arc_crm.core.canonical import sha256
from arc_crm.core.errors import InputError
from arc_crm.core.stored import require_known_version
from arc_crm.world import file_store
from arc_crm.world.blueprint import Blueprint, Domain, connect
from arc_crm.world.journal import Journal
from arc_crm.world.machine import machine_fault
from arc_crm.world.seed import SCENARIO
from arc_crm.world.snapshot import Snapshot
from arc_crm.world.world import World

_LARGE_SCENARIO = 2**21
FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"ARCw")

_SQL = f"""
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
CREATE TABLE _scenario (scenario BLOB NOT NULL) STRICT;
CREATE TABLE _files (asset_id TEXT PRIMARY KEY, content BLOB NOT NULL) STRICT;
"""
_SETTINGS = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
-- In KiB. The system caches the file too, and a server has thousands of them open.
PRAGMA cache_size = -256;
-- A read opens SQLite's side files now, so that no call can fail for want of a descriptor.
SELECT count(*) FROM _trace;
"""

_blueprints: WeakValueDictionary[tuple[object, ...], Blueprint] = WeakValueDictionary()
"""By the bytes that each was read from. The open episodes of a task share one, as those in memory do."""


def dump_world(world: World) -> bytes:
    """The bytes of a `world.sqlite` that holds this in-memory world as it stands."""
    blueprint = world.blueprint
    with closing(connect()) as db:
        with world.viewing() as store:
            db.deserialize(store.db.serialize())
            db.executescript(_SQL + file_store.SQL)
            file_store.write_journal(db, store.journal, since=[0, 0, 0, 0])
        scenario, files = _packed(blueprint)
        db.execute("INSERT INTO _scenario VALUES (?)", (scenario,))
        db.executemany("INSERT INTO _files VALUES (?, ?)", files)
        return db.serialize()


def is_world(path: Path) -> bool:
    """Whether the file's header says that it is a world. Ask only of one that is closed, or it loses its locks."""
    with path.open("rb") as file:
        header = file.read(72)
    return header.startswith(b"SQLite format 3\0") and int.from_bytes(header[68:]) == _APPLICATION_ID


def read_snapshot(path: Path, scenario_sha256: str) -> Snapshot:
    """Reads a saved world's snapshot from its journal alone, at a cost that doesn't depend on the world's size."""
    journal = Journal()
    try:
        with closing(connect(f"{path.absolute().as_uri()}?{_access(path, read_only=True)}")) as db:
            require_known_version(path, db.execute("PRAGMA user_version").fetchone()[0], FORMAT_VERSION)
            file_store.read_journal(db, journal, path)
    except sqlite3.Error as error:
        raise InputError(f"{path} is missing or damaged: {error}.") from error
    return Snapshot(scenario_sha256, tuple(journal.trace), journal.decoded_changes())


@lru_cache(maxsize=4)
def _packed(blueprint: Blueprint) -> tuple[bytes, list[tuple[str, bytes]]]:
    """The compressed scenario and native files. They are cached, being the same for every attempt at a task."""
    files = [(asset_id, _pack(content)) for asset_id, content in blueprint.files.items()]
    # A large company is most of its episode's size, so it is worth packing harder.
    scenario = SCENARIO.dumps(blueprint.scenario, indent=None).encode()
    return _pack(scenario, 6 if len(scenario) > _LARGE_SCENARIO else 1), files


def open_world(domain_named: Callable[[str], Domain], path: Path, *, read_only: bool = False) -> World:
    """Opens a saved world. It checks the whole file first, and changes nothing in one that fails."""
    db = None
    try:
        db = connect(f"{path.absolute().as_uri()}?{_access(path, read_only)}")
        world = World(_read_blueprint(domain_named, db, path), file_store.FileStore(db, path))
        export(world, path)
        if not read_only:
            db.executescript(_SETTINGS)
        return world
    except (InputError, sqlite3.Error, zlib.error, ValueError, TypeError) as error:
        if db:
            db.close()
        if isinstance(error, InputError):
            raise
        if cause := machine_fault(error):
            raise InputError(f"Can't open {path}: {cause}.") from error
        raise InputError(f"{path} is damaged, or is not an arc-crm world: {error}.") from error


def export(world: World, source: object) -> Snapshot:
    """The snapshot, once a full diff has borne out its change log."""
    snapshot, full_diff = world.audit()
    if snapshot.net_changes != full_diff:
        rows = snapshot.net_changes.keys() | full_diff.keys()
        table, record_id = min(row for row in rows if snapshot.net_changes.get(row) != full_diff.get(row))
        raise InputError(f"{source} is damaged: {table} {record_id} differs from what its change log says.")
    return snapshot


def _read_blueprint(domain_named: Callable[[str], Domain], db: sqlite3.Connection, path: Path) -> Blueprint:
    """Checks that the file is a sound world, and gives the blueprint of the scenario and files that it holds."""
    with db:
        db.execute("BEGIN")
        if db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
            raise InputError(f"{path} is damaged, or is not an arc-crm world.")
        require_known_version(path, db.execute("PRAGMA user_version").fetchone()[0], FORMAT_VERSION)
        if (finding := db.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
            raise InputError(f"{path} is damaged: {' '.join(finding.split())}.")
        (packed_scenario,) = db.execute("SELECT scenario FROM _scenario").fetchone()
        packed_files = db.execute("SELECT * FROM _files").fetchall()
    origin = (domain_named, sha256(packed_scenario), *((name, sha256(content)) for name, content in packed_files))
    if known := _blueprints.get(origin):
        return known
    scenario = SCENARIO.loads(zlib.decompress(packed_scenario), path)
    files = {asset_id: zlib.decompress(content) for asset_id, content in packed_files}
    return _blueprints.setdefault(origin, Blueprint(domain_named(scenario.domain), scenario, files))


def _pack(content: bytes, level: int = 1) -> bytes:
    """Compresses the content. The stream ends in a checksum, so unpacking also finds damage."""
    return zlib.compress(content, level)


def _access(path: Path, read_only: bool) -> str:
    """The query of the SQLite URI that opens the file, which says in what mode."""
    if not read_only or (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK)):
        # Only a connection that may write clears SQLite's side files away when it closes.
        return "mode=rw"
    return "mode=ro" if path.with_name(f"{path.name}-wal").exists() else "immutable=1"
