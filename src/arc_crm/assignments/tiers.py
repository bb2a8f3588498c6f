"""The five tiers: how large the company is, how much is asked, and how much may be read."""

import math
from dataclasses import dataclass
from typing import Literal

from arc_crm.assignments.history.history import Size

OPEN_BUDGET = 2000

SMALL = Size("small", clients=10, managers=2, eventfulness=0.4, chatter=0.2)
MEDIUM = Size("medium", clients=60, managers=5)
LARGE = Size("large", clients=540, managers=45, prevalence=0.42)


@dataclass(frozen=True)
class Tier:
    """A level of difficulty: the company's size, how many items a request may have, and how much may be read."""

    size: Size
    items: range
    reads: Literal["open", "par", "half of par"] = "open"

    def budget(self, par: int) -> int:
        """How many reads an agent gets in a task with this par. Half of par is rounded up."""
        return {"open": OPEN_BUDGET, "par": par, "half of par": math.ceil(par / 2)}[self.reads]


TIERS = {
    "easy": Tier(SMALL, range(1, 3)),
    "medium": Tier(MEDIUM, range(3, 7)),
    "open": Tier(LARGE, range(5, 21)),
    "par": Tier(LARGE, range(5, 21), "par"),
    "tight": Tier(LARGE, range(5, 21), "half of par"),
}


def par_for(reads: int) -> int:
    """The reader's reads and a tenth more, rounded up."""
    return reads + math.ceil(reads / 10)
