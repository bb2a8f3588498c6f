"""Many live episodes, each under an unguessable id, within a cap on their number and one on their memory."""

import logging
import secrets
import threading
import time
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from arc_crm.core.errors import ToolError
from arc_crm.core.sharing import Turns
from arc_crm.hosting.episode import Episode
from arc_crm.hosting.memory import MIB, Footprint, MemoryInUse
from arc_crm.hosting.shelf import Shelf
from arc_crm.hosting.watching import call_line, print_line_if_read

logger = logging.getLogger("arc_crm")

_KEPT_FOR_GROWTH = 0.25
"""The share of the memory that no new episode may take, so that a full server can still play the live ones out."""


@dataclass
class _Slot:
    """One live episode's place in the pool."""

    episode: Episode
    footprint: Footprint
    used: float
    is_cut_off: bool = False
    """Whether its agent's last request was refused for want of memory."""


class EpisodePool:
    """A server's episodes, by id. The caps are on the live ones, which are those in memory.

    With a `folder`, an episode that is let go stays there, and is loaded again when it is asked for. Without one it is
    lost, so it is let go only if it is idle and its room is needed.
    """

    def __init__(
        self,
        most: int,
        idle_seconds: float,
        folder: Path | None = None,
        most_mib: int = 4096,
        clock: Callable[[], float] = time.monotonic,
        logs_calls: bool = False,
    ) -> None:
        self._logs_calls = logs_calls
        self.most = most
        self.most_mib = most_mib
        self.idle_seconds = idle_seconds
        self.shelf = Shelf(folder) if folder else None
        self._clock = clock
        self._lock = threading.Lock()
        self._turns = Turns()
        """An episode's turn is held while it is loaded, unloaded or deleted, and is taken before the lock."""
        self._memory = MemoryInUse()
        self._requests: Counter[str] = Counter()
        self._slots: OrderedDict[str, _Slot] = OrderedDict()
        """The least recently used first."""

    def __len__(self) -> int:
        return len(self._slots)

    @property
    def mib(self) -> float:
        """The memory that the live episodes take."""
        return self._memory.total / MIB

    def add(self, make: Callable[[], Episode]) -> str:
        """Adds the episode that `make` gives, and returns its id. At a cap, raises ToolError and keeps nothing."""
        self._admit()
        episode_id, episode = secrets.token_hex(16), make()
        if self.shelf:
            with episode:
                episode = self.shelf.save(episode_id, episode)
        try:
            self._admit((episode_id, _Slot(episode, Footprint(episode.world), self._clock())))
        except BaseException:
            self._discard(episode_id, episode)
            raise
        return episode_id

    def _admit(self, new: tuple[str, _Slot] | None = None) -> None:
        """Lets idle episodes go until there is room for one more, and puts any `new` one in. Else raises ToolError."""
        while True:
            with self._lock:
                wanted = self._memory.total + (self._memory.cost_of(new[1].footprint) if new else 0)
                if len(self._slots) >= self.most:
                    refusal = f"The server holds {self.most:,} live episodes, its cap. Delete one first."
                # However low the cap is, one episode may live.
                elif self._slots and wanted > (1 - _KEPT_FOR_GROWTH) * self.most_mib * MIB:
                    refusal = (
                        f"The live episodes take {self.mib:,.0f} MiB of the server's --max-memory of "
                        f"{self.most_mib:,}, and need the rest to grow. Delete one first."
                    )
                else:
                    if new:
                        self._put(*new)
                    return
            if not self._let_one_go(self.idle_seconds):
                raise ToolError("limit", refusal)

    def _put(self, episode_id: str, slot: _Slot) -> None:
        if self._logs_calls:
            # The whole id would let whoever reads the log play the episode.
            slot.episode.world.watcher = lambda *call: print_line_if_read(call_line(episode_id[:8], *call))
        slot.used = self._clock()
        self._slots[episode_id] = slot
        self._memory.add(slot.footprint)

    def _pop(self, episode_id: str) -> Episode | None:
        if slot := self._slots.pop(episode_id, None):
            self._memory.remove(slot.footprint)
        return slot.episode if slot else None

    def _touch(self, episode_id: str) -> _Slot | None:
        """The slot of a live episode, marked as just used."""
        if slot := self._slots.get(episode_id):
            slot.used = self._clock()
            self._slots.move_to_end(episode_id)
        return slot

    @contextmanager
    def serving(self, episode_id: str) -> Iterator[None]:
        """Keeps the episode from being let go during a request, and then counts what it has grown by."""
        with self._lock:
            self._requests[episode_id] += 1
        try:
            yield
        finally:
            with self._lock:
                self._requests[episode_id] -= 1
                if not self._requests[episode_id]:
                    del self._requests[episode_id]
                if slot := self._touch(episode_id):
                    self._memory.total += slot.footprint.catch_up()

    def get(self, episode_id: str) -> Episode:
        """The episode, loaded from its folder if need be. Raises ToolError if there is none."""
        with self._lock:
            if slot := self._touch(episode_id):
                return slot.episode
        if self.shelf is None:
            raise self._not_found()
        with self._turns.at(episode_id):
            if (slot := self._slots.get(episode_id)) is None:
                if not self.shelf.has(episode_id):
                    raise self._not_found()
                episode = self.shelf.open(episode_id)
                slot = _Slot(episode, Footprint(episode.world), self._clock())
                with self._lock:
                    self._put(episode_id, slot)
            return slot.episode

    def _not_found(self) -> ToolError:
        expired = f", expired after {self.idle_seconds:g} idle seconds on a full server," if self.shelf is None else ""
        return ToolError("not_found", f"There is no episode at this address. It was deleted{expired} or never existed.")

    def _is_overfull(self) -> bool:
        return len(self._slots) > self.most or self.mib > self.most_mib

    def is_ready(self, episode_id: str) -> bool:
        """Whether a request for this id can do without `make_ready`, which may be slow."""
        return not self._is_overfull() and (self.shelf is None or episode_id in self._slots)

    def make_ready(self, episode_id: str) -> None:
        """Loads an episode that is being served, and lets others go while the pool is beyond a cap."""
        self.get(episode_id)
        # Nothing is lost by unloading, so an episode on disk need not be idle.
        while self._is_overfull() and self._let_one_go(self.idle_seconds if self.shelf is None else 0):
            pass

    def may_grow(self, episode_id: str) -> bool:
        """Whether its agent may make a request. With no memory left, only one that has grown by little may.

        An episode on disk always may, since others are unloaded for it.
        """
        with self._lock:
            if self.shelf or (slot := self._slots.get(episode_id)) is None:
                return True
            share = _KEPT_FOR_GROWTH * self.most_mib * MIB / len(self._slots)
            slot.is_cut_off = self.mib > self.most_mib and slot.footprint.grown > share
            return not slot.is_cut_off

    def is_cut_off(self, episode_id: str) -> bool:
        """Whether `may_grow` said no, the last time that it was asked of this episode."""
        slot = self._slots.get(episode_id)
        return slot is not None and slot.is_cut_off

    def delete(self, episode_id: str) -> None:
        """Deletes an episode, from disk too. Raises ToolError if there is none."""
        with self._turns.at(episode_id):
            with self._lock:
                episode = self._pop(episode_id)
            if episode is None and (self.shelf is None or not self.shelf.has(episode_id)):
                raise self._not_found()
            self._discard(episode_id, episode)

    def _discard(self, episode_id: str, episode: Episode | None) -> None:
        if episode:
            episode.close()
        if self.shelf:
            self.shelf.remove(episode_id)

    def _least_used(self, idle_seconds: float) -> str | None:
        """The episode that has gone longest without a request, if that is this long."""
        episode_id = next((live_id for live_id in self._slots if live_id not in self._requests), None)
        return episode_id if episode_id and self._clock() - self._slots[episode_id].used >= idle_seconds else None

    def _let_one_go(self, idle_seconds: float) -> bool:
        """Takes the least used episode out of memory, unless it is asked for meanwhile. False if none is so idle."""
        with self._lock:
            episode_id = self._least_used(idle_seconds)
        if episode_id is None:
            return False
        with self._turns.at(episode_id):
            with self._lock:
                episode = self._pop(episode_id) if self._least_used(idle_seconds) == episode_id else None
            try:
                if episode and self.shelf:
                    self.shelf.close(episode_id, episode)
                elif episode:
                    logger.warning("An idle episode of %s was deleted, since the server is full.", episode.task_id)
                    episode.close()
            except Exception as error:
                # Neither the other idle episodes nor the caller, who may be making a new one, should suffer for it.
                logger.error("The episode %s was not closed: %s", episode_id, error)
        return True

    def unload_idle(self) -> None:
        """Unloads every episode on disk that has been idle for long enough."""
        while self.shelf and self._let_one_go(self.idle_seconds):
            pass

    def keep_unloading(self) -> None:
        """Starts a thread that unloads idle episodes from now on, also while no request comes."""

        def sweep() -> None:
            while True:
                time.sleep(min(self.idle_seconds, 60))
                self.unload_idle()

        threading.Thread(target=sweep, daemon=True).start()
