"""How a report spells its numbers."""


def percent(share: float) -> str:
    """A share as a percentage, to one decimal place. Only all and none read as 100% and 0%."""
    if 0 < share < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= share < 1 else f"{share:.1%}"


def count(number: int) -> str:
    """A number in short, such as `12.3k` or `4.5M`. Below 10,000 it is written in full."""
    for size, unit in ((10**9, "B"), (10**6, "M"), (10**3, "k")):
        if number >= max(size, 10_000):
            return f"{number / size:.1f}{unit}"
    return f"{number:,}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "unknown"
    if seconds < 120:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.1f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
