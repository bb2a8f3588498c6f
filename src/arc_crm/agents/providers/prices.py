"""What tokens cost: at a price that the user gave, or at the list price that genai-prices ships as data."""

import math
import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, Self

from arc_crm.agents.providers.bills import Bill
from arc_crm.agents.usage import Usage, Used
from arc_crm.core.canonical import excerpt
from arc_crm.core.errors import InputError

if TYPE_CHECKING:
    from genai_prices.types import PriceCalculation

_TIERS_PRICED_APART = ("priority", "flex", "fast", "ultrafast")


class Price(Protocol):
    """A way to work out what tokens cost."""

    def cost(self, used: Used, cache_write_tokens: int = 0) -> float:
        """The cost of one request's tokens on standard terms, in US dollars."""

    def charge(self, bill: Bill) -> float | None:
        """What the tokens of a response are charged on its terms, in US dollars. None if that isn't known."""


@dataclass(frozen=True)
class GivenPrice:
    """A price that the user gave, in US dollars for a million tokens. A cache write costs as any other input does."""

    input: float
    cached: float
    output: float

    @classmethod
    def read(cls, text: str) -> Self:
        """Reads a price that is written as `IN,CACHED,OUT`. Raises InputError for any other text."""
        parts = [part.strip().removeprefix("$") for part in text.split(",")]
        if len(parts) != 3 or not all(re.fullmatch(r"[0-9]{1,9}(\.[0-9]*)?|\.[0-9]+", part) for part in parts):
            form = "IN,CACHED,OUT in dollars for a million tokens, such as 1.25,0.125,10"
            raise InputError(f"The price is {form}, not {excerpt(text)}.")
        return cls(*map(float, parts))

    def charge(self, bill: Bill) -> float | None:
        return self.cost(bill.usage)

    def cost(self, used: Used, cache_write_tokens: int = 0) -> float:
        fresh = used.input_tokens - used.cached_tokens
        amounts = (fresh * self.input, used.cached_tokens * self.cached, used.output_tokens * self.output)
        return round(math.fsum(amounts) / 1_000_000, 10)


@dataclass(frozen=True)
class ListPrice:
    """A provider's price on the day of the request, for its tier, the input's length and its cache writes."""

    model: str
    provider: str

    def cost(self, used: Used, cache_write_tokens: int = 0) -> float:
        usage = Usage(used.input_tokens, used.cached_tokens, used.output_tokens)
        return _dollars(self._calculate(Bill(usage, cache_write_tokens)))

    def charge(self, bill: Bill) -> float | None:
        """None on a tier whose price the list lacks."""
        found = self._calculate(bill)
        listed = [term for variant in found.model.price_variants or () for term in variant.when.items()]
        is_unlisted = any(term[1] in _TIERS_PRICED_APART and term not in listed for term in bill.terms.items())
        return None if is_unlisted else _dollars(found)

    def _calculate(self, bill: Bill) -> "PriceCalculation":
        import genai_prices

        written = min(bill.cache_write_tokens, bill.usage.input_tokens - bill.usage.cached_tokens)
        usage = genai_prices.Usage(
            input_tokens=bill.usage.input_tokens,
            cache_read_tokens=bill.usage.cached_tokens,
            cache_write_tokens=written,
            cache_write_1h_tokens=min(bill.hour_write_tokens, written),
            output_tokens=bill.usage.output_tokens,
        )
        return genai_prices.calc_price(usage, self.model, provider_id=self.provider, price_context=bill.terms)


def _dollars(found: "PriceCalculation") -> float:
    return round(float(found.total_price), 10)


def list_price(model: str, url: str) -> ListPrice | None:
    """Looks up a model's list price, and gives None if it has none.

    It is that of the provider at the address or, at an address that is no known provider's, of the model's maker.
    """
    import genai_prices

    for where in (url, None):
        try:
            found = genai_prices.calc_price(genai_prices.Usage(input_tokens=1), model, provider_api_url=where)
        except LookupError:
            continue
        return ListPrice(model, found.provider.id)
    return None
