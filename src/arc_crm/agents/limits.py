"""How much an agent may use in one episode."""

from dataclasses import dataclass

MAX_TURNS = 150


@dataclass(frozen=True)
class Limits:
    """The most turns, tokens and seconds. An episode that reaches one is graded as it stands."""

    turns: int = MAX_TURNS
    tokens: int = 5_000_000
    """Input and output, summed over the turns."""
    seconds: float = 1200
