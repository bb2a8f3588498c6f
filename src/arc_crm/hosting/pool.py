"""Many live episodes, each under an unguessable id, with a cap and an idle expiry."""

import logging
import re
import secrets
import shutil
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from arc_crm.errors import InputError, ToolError
from arc_crm.folders import clear_partials, contents
from arc_crm.hosting.episode import Episode
from arc_crm.hosting.folder import KEY_FILE, WORLD_FILE, episode_files, open_episode
from arc_crm.stored import PARTIAL, publish
from arc_crm.world.machine import require_spare_descriptors

logger = logging.getLogger("arc_crm")

_ID = re.compile("[0-9a-f]{32}")
_SPARE_DESCRIPTORS = 32
"""An episode on disk takes three. The rest are left for connections, so that the live ones can still be played."""


@dataclass
class _Slot:
    """One episode's place in the pool, and when it was last used."""

    episode: Episode | None
    """None while it is on disk and has not been asked for since the server started."""
    used: float
    waking: threading.Lock = field(default_factory=threading.Lock)


class EpisodePool:
    """A server's live episodes, by id. With a `folder`, each is kept on disk and survives a restart."""

    def __init__(
        self, most: int, idle_seconds: float, folder: Path | None = None, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.most = most
        self.idle_seconds = idle_seconds
        self.folder = folder
        self._clock = clock
        self._lock = threading.Lock()
        self._making = 0
        self._slots: OrderedDict[str, _Slot] = OrderedDict()
        """The least recently used first."""
        if folder:
            names = contents(folder)
            if strangers := [name for name in names if not _ID.fullmatch(name)]:
                raise InputError(f"{folder} holds something else ({strangers[0]}). Choose an empty or new folder.")
            clear_partials(folder)
            self._slots.update((name, _Slot(None, clock())) for name in names)

    def __len__(self) -> int:
        return len(self._slots)

    def add(self, make: Callable[[], Episode]) -> str:
        """Adds the episode that `make` gives, and returns its id. At the cap, raises ToolError and makes none."""
        self.expire()
        with self._lock:
            if len(self._slots) + self._making >= self.most:
                raise ToolError("limit", f"The server holds {self.most:,} live episodes, its cap. Delete one first.")
            self._making += 1
        try:
            episode_id, episode = secrets.token_hex(16), make()
            if self.folder:
                with episode:
                    episode = _saved(episode, self.folder / episode_id)
            with self._lock:
                self._slots[episode_id] = _Slot(episode, self._clock())
            return episode_id
        finally:
            with self._lock:
                self._making -= 1

    def _use(self, episode_id: str) -> _Slot:
        """Gets the episode's slot, and marks it as just used. Raises ToolError if it is unknown or has expired."""
        with self._lock:
            slot, now = self._slots.get(episode_id), self._clock()
            if slot is None or now - slot.used > self.idle_seconds:
                why = f"It was deleted, expired after {self.idle_seconds:g} idle seconds, or never existed."
                raise ToolError("not_found", f"There is no episode at this address. {why}")
            slot.used = now
            self._slots.move_to_end(episode_id)
            return slot

    def is_on_disk_only(self, episode_id: str) -> bool:
        """Whether the episode was saved before a restart, and has not been opened since."""
        slot = self._slots.get(episode_id)
        return slot is not None and slot.episode is None

    def get(self, episode_id: str) -> Episode:
        """The episode, opened from its folder if need be. Getting it restarts its idle time."""
        slot = self._use(episode_id)
        if slot.episode is None:
            path = (self.folder or Path()) / episode_id
            if not path.exists():
                self._release(episode_id)
                raise ToolError("not_found", "There is no episode at this address. Its folder was removed.")
            with slot.waking:
                slot.episode = slot.episode or _opened(path)
        return slot.episode

    def delete(self, episode_id: str) -> None:
        self._use(episode_id)
        self._release(episode_id)

    def expire(self) -> None:
        """Deletes every episode that has been idle for too long."""
        with self._lock:
            limit = self._clock() - self.idle_seconds
            idle = list(takewhile(lambda episode_id: self._slots[episode_id].used < limit, self._slots))
        for episode_id in idle:
            try:
                self._release(episode_id)
            except Exception as error:
                # Neither the other idle episodes nor the caller, who may be making a new one, should suffer for it.
                logger.error("The idle episode %s was not cleared away: %s", episode_id, error)

    def keep_expiring(self) -> None:
        """Starts a thread that expires idle episodes from now on, also while no request comes."""

        def sweep() -> None:
            while True:
                time.sleep(min(self.idle_seconds, 60))
                self.expire()

        threading.Thread(target=sweep, daemon=True).start()

    def _release(self, episode_id: str) -> None:
        """Drops the episode from the pool, closes it, and removes any folder of it."""
        with self._lock:
            slot = self._slots.pop(episode_id, None)
        if slot and slot.episode:
            slot.episode.close()
        if slot and self.folder:
            _remove(self.folder / episode_id)


def _partial(path: Path) -> Path:
    """The name that the folder has while it is being written or removed."""
    return path.with_name(PARTIAL + path.name)


def _opened(path: Path) -> Episode:
    require_spare_descriptors(_SPARE_DESCRIPTORS)
    return open_episode(path)


def _saved(episode: Episode, path: Path) -> Episode:
    """Saves the episode in this new folder, and opens the copy. If that fails, no folder is left."""
    require_spare_descriptors(_SPARE_DESCRIPTORS)
    try:
        _partial(path).mkdir()
        for name, content in episode_files(episode).items():
            (_partial(path) / name).write_bytes(content)
        publish(_partial(path), path)
        return open_episode(path)
    except BaseException:
        with suppress(OSError):
            _remove(path)
        raise


def _remove(path: Path) -> None:
    """Deletes an episode's folder, unless somebody has removed it already."""
    doomed = _partial(path)
    with suppress(FileNotFoundError):
        # Renamed first, so that a crash leaves no half of an episode under its name.
        path.rename(doomed)
    with suppress(FileNotFoundError):
        # By name first, since listing the folder takes a descriptor, and there may be none.
        for name in (KEY_FILE, WORLD_FILE, f"{WORLD_FILE}-wal", f"{WORLD_FILE}-shm"):
            (doomed / name).unlink(missing_ok=True)
        try:
            doomed.rmdir()
        except OSError:
            shutil.rmtree(doomed)
