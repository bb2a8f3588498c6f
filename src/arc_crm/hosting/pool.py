"""Many live episodes, each under an unguessable id, with a cap and an idle expiry."""

import re
import secrets
import shutil
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from arc_crm.errors import InputError, ToolError
from arc_crm.folders import clear_partials, contents
from arc_crm.hosting.episode import Episode
from arc_crm.hosting.folder import episode_files, open_episode
from arc_crm.stored import PARTIAL, write_folder

_ID = re.compile("[0-9a-f]{32}")


@dataclass
class _Slot:
    episode: Episode | None
    """None while it is on disk and has not been asked for since the server started."""
    used: float


class EpisodePool:
    def __init__(
        self, most: int, idle_seconds: float, folder: Path | None = None, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.most = most
        self.idle_seconds = idle_seconds
        self.folder = folder
        self._clock = clock
        self._lock = threading.Lock()
        self._waking = threading.Lock()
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
        self.expire()
        with self._lock:
            if len(self._slots) + self._making >= self.most:
                raise ToolError("limit", f"The server holds {self.most:,} live episodes, its cap. Delete one first.")
            self._making += 1
        try:
            episode_id, episode = secrets.token_hex(16), make()
            if self.folder:
                with episode:
                    write_folder(self.folder / episode_id, episode_files(episode), staging_in=self.folder)
                episode = open_episode(self.folder / episode_id)
            with self._lock:
                self._slots[episode_id] = _Slot(episode, self._clock())
            return episode_id
        finally:
            with self._lock:
                self._making -= 1

    def _use(self, episode_id: str) -> _Slot:
        with self._lock:
            slot, now = self._slots.get(episode_id), self._clock()
            if slot is None or now - slot.used > self.idle_seconds:
                why = f"It was deleted, expired after {self.idle_seconds:g} idle seconds, or never existed."
                raise ToolError("not_found", f"There is no episode at this address. {why}")
            slot.used = now
            self._slots.move_to_end(episode_id)
            return slot

    def is_on_disk_only(self, episode_id: str) -> bool:
        slot = self._slots.get(episode_id)
        return slot is not None and slot.episode is None

    def get(self, episode_id: str) -> Episode:
        slot = self._use(episode_id)
        if slot.episode is None:
            with self._waking:
                slot.episode = slot.episode or open_episode((self.folder or Path()) / episode_id)
        return slot.episode

    def delete(self, episode_id: str) -> None:
        self._use(episode_id)
        self._release(episode_id)

    def expire(self) -> None:
        with self._lock:
            limit = self._clock() - self.idle_seconds
            idle = [episode_id for episode_id, _ in takewhile(lambda each: each[1].used < limit, self._slots.items())]
        for episode_id in idle:
            self._release(episode_id)

    def keep_expiring(self) -> None:
        """From now on, also while no request comes."""

        def sweep() -> None:
            while True:
                time.sleep(min(self.idle_seconds, 60))
                self.expire()

        threading.Thread(target=sweep, daemon=True).start()

    def _release(self, episode_id: str) -> None:
        with self._lock:
            slot = self._slots.pop(episode_id, None)
        if slot and slot.episode:
            slot.episode.close()
        if slot and self.folder:
            # Renamed first, so that a crash leaves no half of an episode under its name.
            shutil.rmtree((self.folder / episode_id).rename(self.folder / f"{PARTIAL}{episode_id}"))
