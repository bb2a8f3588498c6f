"""How much an agent may use in one episode."""

from dataclasses import dataclass, replace

_TURNS_BESIDE_READS = 500
_TOKENS_A_TURN = 400_000
_SECONDS_A_READ = 30


@dataclass(frozen=True)
class Limits:
    """The most turns, tokens and seconds. An episode that reaches one is graded as it stands."""

    turns: int = 150
    tokens: int = 5_000_000
    """Input and output, summed over the turns."""
    seconds: float = 1200
    defaults: tuple[str, ...] = ()
    """The names of the limits that the user didn't set. They grow to fit a task that has a budget."""

    @classmethod
    def given(cls, turns: int | None = None, tokens: int | None = None, seconds: float | None = None) -> "Limits":
        """The limits that a user set. None stands for the default."""
        limits = {"turns": turns, "tokens": tokens, "seconds": seconds}
        defaults = tuple(name for name, limit in limits.items() if limit is None)
        return cls(turns or cls.turns, tokens or cls.tokens, seconds or cls.seconds, defaults)

    def fitted(self, budget: int | None) -> "Limits":
        """These limits, with the defaults grown to fit a task's budget of reads, so that the budget is what binds."""
        if budget is None:
            return self
        turns = budget + _TURNS_BESIDE_READS
        fitting = Limits(turns, turns * _TOKENS_A_TURN, self.seconds + budget * _SECONDS_A_READ)
        return replace(self, **{name: getattr(fitting, name) for name in self.defaults}, defaults=())

    def resuming(self, stored: "Limits") -> "Limits":
        """The limits for resuming a run that was begun with `stored`: those, save any that the user now sets."""
        given = {name: getattr(self, name) for name in ("turns", "tokens", "seconds") if name not in self.defaults}
        return replace(stored, **given)
