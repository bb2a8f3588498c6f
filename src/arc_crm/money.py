"""Money is an integer number of minor units. This is how it is shown to people."""

from decimal import Decimal
from typing import NamedTuple


class Currency(NamedTuple):
    sign: str
    decimals: int


CURRENCIES = {
    "USD": Currency("$", 2),
    "EUR": Currency("€", 2),
    "GBP": Currency("£", 2),
    "JPY": Currency("¥", 0),
}


def major_units(minor: int, currency: str) -> Decimal:
    return Decimal(minor).scaleb(-CURRENCIES[currency].decimals)


def spell_money(minor: int, currency: str) -> str:
    return f"{major_units(minor, currency):,f} {currency}"


def spell_bps(bps: int) -> str:
    return f"{Decimal(bps).scaleb(-2).normalize():f}%"


def spell_dollars(cost: float | None, unknown: str = "unknown") -> str:
    """What a model cost. Under a dollar it has four decimals, since an episode may cost a fraction of a cent."""
    if cost is None:
        return unknown
    return f"${cost:.4f}" if 0 < cost < 1 else f"${cost:,.2f}"
