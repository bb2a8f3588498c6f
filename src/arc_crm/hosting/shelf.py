"""The folder in which a server keeps its episodes, each in a folder that is named by its id."""

import re
from contextlib import suppress
from pathlib import Path

from arc_crm.core.errors import InputError
from arc_crm.core.folders import clear_partials, contents, remove_own
from arc_crm.core.stored import PARTIAL, publish
from arc_crm.hosting.episode import Episode
from arc_crm.hosting.folder import FILES, episode_files, holds_episode, open_episode, own_files
from arc_crm.world.machine import require_spare_descriptors

_ID = re.compile("[0-9a-f]{32}")
_SPARE_DESCRIPTORS = 32
"""An episode on disk takes three. The rest are left for connections, so that the live ones can still be played."""


class Shelf:
    """The episodes in a folder that this process holds. Only one thread at a time may work on one id."""

    def __init__(self, folder: Path) -> None:
        """Raises InputError, and changes nothing, if the folder holds anything but episodes."""
        self._folder = folder
        self._faults: dict[str, str] = {}
        """Why a closed episode is spoiled, in case its folder couldn't be marked."""
        names = contents(folder)
        self.ids: set[str] = set()
        """The episodes that it found at the start or has opened since, and that aren't known to be gone."""
        self.ids.update(filter(self.has, names))
        for name in names:
            # A deletion that was cut short may have left an empty folder.
            is_empty = _ID.fullmatch(name) and (folder / name).is_dir() and not contents(folder / name)
            if not (is_empty or name in self.ids):
                raise InputError(f"{folder} holds something else ({name}). Move it, or choose an empty or new folder.")
        clear_partials(folder)

    def has(self, episode_id: str) -> bool:
        """Whether a folder of this name holds a file of an episode. Ask only while it is closed."""
        path = self._folder / episode_id
        if _ID.fullmatch(episode_id) and not path.is_symlink() and holds_episode(path):
            return True
        self.ids.discard(episode_id)
        return False

    def save(self, episode_id: str, episode: Episode) -> Episode:
        """Saves the episode under this new id, and opens the copy. If that fails, no folder is left."""
        require_spare_descriptors(_SPARE_DESCRIPTORS)
        staged, path = self._folder / f"{PARTIAL}{episode_id}", self._folder / episode_id
        try:
            staged.mkdir()
            for name, content in episode_files(episode).items():
                (staged / name).write_bytes(content)
            publish(staged, path)
            return self._opened(episode_id)
        except BaseException:
            # By name, since they were written just now, and there may be no descriptor to read them with.
            for written in (staged, path):
                with suppress(OSError):
                    remove_own(written, FILES)
            raise

    def open(self, episode_id: str) -> Episode:
        require_spare_descriptors(_SPARE_DESCRIPTORS)
        return self._opened(episode_id)

    def _opened(self, episode_id: str) -> Episode:
        episode = open_episode(self._folder / episode_id)
        self.ids.add(episode_id)
        if (cause := self._faults.get(episode_id)) and (store := episode.world.store):
            store.keep_unsaved_fault(cause)
        return episode

    def close(self, episode_id: str, episode: Episode) -> None:
        store = episode.world.store
        episode.close()
        if store and (cause := store.unsaved_fault()):
            self._faults[episode_id] = cause

    def remove(self, episode_id: str) -> None:
        """Deletes a closed episode's files, and its folder unless something else has been put there."""
        self._faults.pop(episode_id, None)
        self.ids.discard(episode_id)
        if self.has(episode_id):
            remove_own(self._folder / episode_id, own_files(self._folder / episode_id))
