"""How much an agent may use in one episode."""

import re
from dataclasses import dataclass, replace

_TURNS_BESIDE_READS = 100
_SECONDS_A_READ = 30
_READS_AND_TOKENS = {
    "easy": (30, 1_000_000),
    "medium": (200, 10_000_000),
    "open": (900, 100_000_000),
    "par": (900, 30_000_000),
    "tight": (900, 15_000_000),
}
"""By tier, a few times the reads and the tokens that a thorough agent needs. A budget may allow fewer reads."""
_TIER_IN_AN_ID = re.compile(f"-({'|'.join(_READS_AND_TOKENS)})-p?[0-9]")


@dataclass(frozen=True)
class Limits:
    """The most turns, tokens and seconds. An episode that reaches one is graded as it stands."""

    turns: int = 150
    tokens: int = 5_000_000
    """Input and output, summed over the turns."""
    seconds: float = 1200
    defaults: tuple[str, ...] = ()
    """The names of the limits that the user didn't set. In an assignment they are those of its tier."""

    @classmethod
    def given(cls, turns: int | None = None, tokens: int | None = None, seconds: float | None = None) -> "Limits":
        """The limits that a user set. None stands for the default."""
        limits = {"turns": turns, "tokens": tokens, "seconds": seconds}
        defaults = tuple(name for name, limit in limits.items() if limit is None)
        return cls(turns or cls.turns, tokens or cls.tokens, seconds or cls.seconds, defaults)

    def fitted(self, task_id: str, budget: int | None, shifts: int = 1) -> "Limits":
        """These limits for one task: in an assignment, which has a budget, the defaults are those of its tier.

        A week's are for all its shifts, and leave room for each to send those before it again.
        """
        if budget is None:
            return self
        # A Harbor package may have been renamed.
        tier = _TIER_IN_AN_ID.search(task_id)
        reads, tokens = _READS_AND_TOKENS[tier[1] if tier else "open"]
        reads, tokens = min(reads * shifts, budget), tokens * shifts * (shifts + 1) // 2
        seconds = Limits.seconds * shifts + reads * _SECONDS_A_READ
        fitting = Limits(reads + _TURNS_BESIDE_READS * shifts, tokens, seconds)
        return replace(self, **{name: getattr(fitting, name) for name in self.defaults}, defaults=())

    def resuming(self, stored: "Limits") -> "Limits":
        """The limits for resuming a run that was begun with `stored`: those, save any that the user now sets."""
        given = {name: getattr(self, name) for name in ("turns", "tokens", "seconds") if name not in self.defaults}
        return replace(stored, **given)
