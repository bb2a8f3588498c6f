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
