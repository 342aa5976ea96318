"""Estimated cost at list prices. Import this only when a price is asked for: the price table takes 10 MiB."""

from datetime import UTC, datetime
from functools import lru_cache

import genai_prices
from genai_prices.types import ModelInfo, ModelPrice

from tray_monitor.core.usage import UsageSlice, band_start

Rates = tuple[float, float, float, float]  # Dollars per token of input, cache write, cache read and output.

_rates_by_price_list: dict[tuple[int, int], Rates] = {}


def price(usage_slice: UsageSlice) -> float | None:
    """None if the model or the counts are not known."""
    usage = usage_slice.usage
    rates = _rates(usage_slice.model, usage_slice.day, usage_slice.band) if usage_slice.model else None
    if rates is None or usage.input is None or usage.output is None:
        return None
    input, cache_write, cache_read, output = rates
    cached = (usage.cache_write or 0) * cache_write + (usage.cache_read or 0) * cache_read
    return usage.input * input + cached + usage.output * output


@lru_cache(maxsize=4096)
def _rates(model: str, day: str, band: int) -> Rates | None:
    known = _find_model(model)
    if known is None:
        return None
    prices = known.get_prices(datetime.fromisoformat(day).replace(hour=12, tzinfo=UTC))
    # Most days share one price list, which lives as long as the program.
    if (id(prices), band) not in _rates_by_price_list:
        _rates_by_price_list[id(prices), band] = _measure(prices, band_start(band))
    return _rates_by_price_list[id(prices), band]


@lru_cache(maxsize=256)
def _find_model(model: str) -> ModelInfo | None:
    try:
        # Claude Code marks the long context window with a suffix, "[1m]".
        return genai_prices.calc_price(genai_prices.Usage(input_tokens=1), model.partition("[")[0]).model
    except LookupError:
        return None


def _measure(prices: ModelPrice, size: int) -> Rates:
    """Priced as one request, a day's sum would reach the price step of a very long prompt."""

    def per_token(**counts: int) -> float:
        return float(prices.calc_price(genai_prices.Usage(input_tokens=size, **counts))["total_price"]) / size

    input = per_token()
    return (
        input,
        per_token(cache_write_tokens=size),
        per_token(cache_read_tokens=size),
        per_token(output_tokens=size) - input,
    )
