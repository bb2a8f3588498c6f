"""The memory that a server's episodes take. It is worked out from their data, so it is the same on every machine.

The weights are fitted to a real server's resident memory. `python -m benchmarks accounting` compares the two.
"""

from collections import Counter
from weakref import WeakKeyDictionary

from arc_crm.core.canonical import canonical
from arc_crm.world.blueprint import Blueprint
from arc_crm.world.file_store import FileStore
from arc_crm.world.world import World

MIB = 2**20

_TASK_BYTES = 384 * 1024
_EPISODE_BYTES = 64 * 1024
_DATABASE_BYTES = 192 * 1024
"""A copy of a seed in SQLite, before its rows."""
_OPEN_FILE_BYTES = 384 * 1024
"""What an episode on disk takes besides, which is mostly its cache of pages."""
_CALL_BYTES = 1024
_WEIGHT_OF_A_SEED = 5
"""Bytes for each byte of its JSON: its rows as objects, their indexes, and what they were generated from."""
_WEIGHT_OF_A_COPY = 1.5
"""Likewise for a seed in SQLite, of which an episode has a copy unless its schema is shared."""
_WEIGHT_OF_A_CHANGE = 8
"""A written row is also in its table, and folded for searching."""

_table_sizes: WeakKeyDictionary[Blueprint, dict[int, int]] = WeakKeyDictionary()


class Footprint:
    """What one episode takes: the parts that it starts with, which others may share, and what it has grown by."""

    def __init__(self, world: World) -> None:
        self._world = world
        blueprint = world.blueprint
        if (tables := _table_sizes.get(blueprint)) is None:
            rows = blueprint.scenario.seed.rows.values()
            tables = _table_sizes[blueprint] = {id(table): len(canonical(table)) for table in rows}
        copy = 0 if blueprint.schema.is_shared else _DATABASE_BYTES + int(_WEIGHT_OF_A_COPY * sum(tables.values()))
        file = _OPEN_FILE_BYTES if isinstance(world.store, FileStore) else 0
        self.parts = {
            **{table: _WEIGHT_OF_A_SEED * size for table, size in tables.items()},
            id(blueprint): _TASK_BYTES + copy,
            id(world): _EPISODE_BYTES + copy + file,
        }
        """Bytes, by the identity of the object that takes them. The tasks of one company have the same tables."""
        self.grown = 0
        self._calls = self._changes = 0
        self.catch_up()

    def catch_up(self) -> int:
        """Counts the calls since it last did, and gives their bytes. It doesn't wait for a call that is under way."""
        if (store := self._world.store) is None:
            return 0
        calls, changes = store.journal.trace[self._calls :], store.journal.changes[self._changes :]
        self._calls += len(calls)
        self._changes += len(changes)
        added = sum(_CALL_BYTES + len(call.arguments_json) + len(call.result_json) for call in calls)
        added += sum(_WEIGHT_OF_A_CHANGE * len(change) for _, change in changes)
        self.grown += added
        return added


class MemoryInUse:
    """The sum of some footprints, in which a shared part counts once. Its owner guards it with a lock."""

    def __init__(self) -> None:
        self.total = 0
        self._holders: Counter[int] = Counter()

    def cost_of(self, footprint: Footprint) -> int:
        """What adding the footprint would add to the total."""
        return footprint.grown + sum(size for part, size in footprint.parts.items() if part not in self._holders)

    def add(self, footprint: Footprint) -> None:
        self.total += self.cost_of(footprint)
        self._holders.update(footprint.parts.keys())

    def remove(self, footprint: Footprint) -> None:
        for part in footprint.parts:
            self._holders[part] -= 1
            if not self._holders[part]:
                del self._holders[part]
        self.total -= self.cost_of(footprint)
