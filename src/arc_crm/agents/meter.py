"""The one way in which an episode's usage is counted, so that its run hears of each token as it is reported."""

from collections.abc import Callable
from dataclasses import replace

from arc_crm.agents.providers.prices import Price
from arc_crm.agents.transcript import Transcript
from arc_crm.agents.usage import Usage

Tell = Callable[[Usage | None], bool]
"""Tells the run of some usage, or of none. Gives whether the run's episodes may spend more."""


class SpendingStopped(BaseException):
    """The run allows no more spending. It is no `Exception`, so that an agent's own handlers let it through."""


class Meter:
    """Counts usage into an episode's transcript, and passes it on to the run."""

    def __init__(self, transcript: Transcript, tell: Tell = lambda _: True, price: Price | None = None) -> None:
        """`price` is for tokens that are reported without their cost."""
        self.transcript = transcript
        self._tell = tell
        self._price = price

    def count(self, usage: Usage, *, is_discarded: bool = False) -> None:
        """Counts what a turn used or, with `is_discarded`, what a reply used that failed and is no turn."""
        if self._price and usage.cost is None and usage.tokens:
            usage = replace(usage, cost=self._price.cost(usage))
        (self.transcript.discarded_usage if is_discarded else self.transcript.usage).append(usage)
        self._tell(usage)

    @property
    def may_spend(self) -> bool:
        return self._tell(None)

    def require_money(self) -> None:
        """Raises SpendingStopped unless the run allows another request."""
        if not self.may_spend:
            raise SpendingStopped
