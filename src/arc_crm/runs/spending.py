"""A run's record of all that it has paid for. It is written as usage is reported, so no way of ending loses any."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from arc_crm.agents.usage import Usage, total
from arc_crm.core.errors import InputError, NewerFormatError
from arc_crm.core.stored import Format
from arc_crm.runs.records import EpisodeResult

SPENDING_FILE = "spending.jsonl"


@dataclass(frozen=True)
class Charge:
    """One report of usage, and the play of an attempt that it came in."""

    task_id: str
    attempt: int
    play_id: str | None
    usage: Usage
    is_discarded: bool
    """Whether it counts in no result, however the play ends, as with a reply that failed."""


CHARGE = Format("arc-crm/charge", 1, Charge)
"""The format of each of the file's lines."""


class Spending:
    """The charges of a run, added up by attempt and play. With a folder, they are kept in it."""

    def __init__(self, folder: Path | None = None) -> None:
        self._path = folder and folder / SPENDING_FILE
        self._sums: dict[tuple[str, int], dict[str | None, Usage]] = defaultdict(dict)
        """By attempt and then by play. What is discarded whatever happens is under None."""
        self._is_mid_line = False
        if self._path and self._path.exists():
            with self._path.open("rb") as file:
                for line in file:
                    self._read(line)

    def _read(self, line: bytes) -> None:
        self._is_mid_line = not line.endswith(b"\n")
        try:
            self._add(CHARGE.loads(line, self._path))
        except NewerFormatError:
            raise
        except InputError:
            # A power cut can leave half a line. Each result has its own cost too, so little is lost with it.
            pass

    def _add(self, charge: Charge) -> None:
        plays, play = self._sums[charge.task_id, charge.attempt], None if charge.is_discarded else charge.play_id
        known = replace(charge.usage, cost=charge.usage.cost or 0.0)
        plays[play] = total([plays.get(play, Usage()), known])

    def record(self, charge: Charge) -> None:
        self._add(charge)
        if self._path:
            with self._path.open("a", encoding="utf-8") as file:
                file.write("\n" * self._is_mid_line + CHARGE.dumps(charge, indent=None))
            self._is_mid_line = False

    def catch_up(self, results: Iterable[EpisodeResult]) -> None:
        """Records the usage of results that were played without this record, as by an earlier release."""
        for result in results:
            job, used = (result.task_id, result.attempt), total([result])
            if job not in self._sums:
                if used.cost or used.tokens:
                    self.record(Charge(*job, _play_of(result), used, is_discarded=False))
                if result.discarded_cost:
                    self.record(Charge(*job, None, Usage(cost=result.discarded_cost), is_discarded=True))

    def discarded_beside(self, result: EpisodeResult) -> Usage:
        """What was spent on a result's attempt, and is no part of the result."""
        found = self._beside((result.task_id, result.attempt), _play_of(result))
        return replace(found, cost=max(found.cost or 0.0, result.discarded_cost))

    def discarded(self, results: Iterable[EpisodeResult]) -> Usage:
        """All that was spent and is no part of these results, as far as its cost is known."""
        kept = {(result.task_id, result.attempt): self.discarded_beside(result) for result in results}
        return total([Usage(cost=0.0), *kept.values(), *(self._beside(job, None) for job in self._sums.keys() - kept)])

    def _beside(self, job: tuple[str, int], play_id: str | None) -> Usage:
        return total(used for play, used in self._sums.get(job, {}).items() if play is None or play != play_id)


def _play_of(result: EpisodeResult) -> str:
    return result.play_id or "unrecorded"
