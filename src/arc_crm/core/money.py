"""Money is an integer number of minor units. This is how it is shown to people."""

from decimal import Decimal
from typing import NamedTuple


class Currency(NamedTuple):
    """How a currency is written: its sign, and its number of decimal places."""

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
    """The amount in major units with its currency's code, as in `1,234.50 USD`."""
    return f"{major_units(minor, currency):,f} {currency}"


def spell_bps(bps: int) -> str:
    """Basis points as a percentage: 1250 is `12.5%`."""
    return f"{Decimal(bps).scaleb(-2).normalize():f}%"


def spell_dollars(cost: float | None, unknown: str = "unknown") -> str:
    """What a model cost. Under a dollar it has four decimals, since an episode may cost a fraction of a cent."""
    if cost is None:
        return unknown
    return f"${cost:.4f}" if 0 < cost < 1 else f"${cost:,.2f}"
