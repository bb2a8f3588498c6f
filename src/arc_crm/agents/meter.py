"""The one way in which an episode's usage is counted, so that its run hears of each token as it is reported."""

from collections.abc import Callable
from dataclasses import replace

from arc_crm.agents.providers.prices import Price
from arc_crm.agents.transcript import Transcript
from arc_crm.agents.usage import Usage, total

TellRun = Callable[[Usage | None, bool], bool]
"""Tells the run of some usage, or of none, and whether it is discarded. Gives whether the run allows more."""


class SpendingStopped(BaseException):
    """The run allows no more spending. It is no `Exception`, so that an agent's own handlers let it through."""


class Meter:
    """Counts usage into an episode's transcript, and passes it on to the run."""

    def __init__(self, transcript: Transcript, tell: TellRun = lambda *_: True, price: Price | None = None) -> None:
        """`price` is for tokens that are reported without their cost."""
        self.transcript = transcript
        self._tell = tell
        self._price = price
        self._is_cost_known = True

    @property
    def used(self) -> Usage:
        """What the turns have used. One of unknown cost makes the sum's unknown, since the rest would understate it."""
        used = total(self.transcript.usage)
        return used if self._is_cost_known else replace(used, cost=None)

    def count(self, usage: Usage, *, is_discarded: bool = False) -> None:
        """Counts what a turn used or, with `is_discarded`, what a reply used that failed and is no turn."""
        if self._price and usage.cost is None and usage.tokens:
            usage = replace(usage, cost=self._price.cost(usage))
        (self.transcript.discarded_usage if is_discarded else self.transcript.usage).append(usage)
        self._is_cost_known &= is_discarded or usage.cost is not None
        self._tell(usage, is_discarded)

    def require_money(self) -> None:
        """Raises SpendingStopped, and ends the episode as `cost`, unless the run allows another request."""
        if not self._tell(None, False):
            self.transcript.end = "cost"
            raise SpendingStopped

    def between_own_turns(self) -> None:
        """`require_money`, for a user's own agent that has just reported usage and isn't done.

        Its first report may be for the whole episode, which is then paid for and worth finishing.
        """
        if len(self.transcript.usage) > 1:
            self.require_money()
