"""What tokens cost: at a price that the user gave, or at the list price that genai-prices ships as data."""

import math
import re
from dataclasses import dataclass
from typing import Protocol, Self

from arc_crm.agents.usage import Used
from arc_crm.canonical import excerpt
from arc_crm.errors import InputError


class Price(Protocol):
    """A way to work out what tokens cost."""

    def cost(self, used: Used, cache_write_tokens: int = 0) -> float:
        """The cost of one request, in US dollars."""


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

    def cost(self, used: Used, cache_write_tokens: int = 0) -> float:
        fresh = used.input_tokens - used.cached_tokens
        amounts = (fresh * self.input, used.cached_tokens * self.cached, used.output_tokens * self.output)
        return round(math.fsum(amounts) / 1_000_000, 10)


@dataclass(frozen=True)
class ListPrice:
    """A provider's price on the day of the request, with its surcharges for long inputs and for cache writes."""

    model: str
    provider: str

    def cost(self, used: Used, cache_write_tokens: int = 0) -> float:
        import genai_prices

        usage = genai_prices.Usage(
            input_tokens=used.input_tokens,
            cache_read_tokens=used.cached_tokens,
            cache_write_tokens=min(cache_write_tokens, used.input_tokens - used.cached_tokens),
            output_tokens=used.output_tokens,
        )
        return round(float(genai_prices.calc_price(usage, self.model, provider_id=self.provider).total_price), 10)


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
