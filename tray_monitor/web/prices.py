"""Estimated cost at list prices. Import this only when a price is asked for: the price table takes 10 MiB."""

from datetime import UTC, datetime
from math import ceil

import genai_prices

from tray_monitor.core.usage import WHOLE_TURNS, UsageSlice, prompt_size

# The requests of a turn that was reported as one sum are taken to be small, at the lowest price step.
_SMALL_REQUEST_TOKENS = 30_000


def price(usage_slice: UsageSlice) -> float | None:
    """None if the model or the counts are not known."""
    usage, model = usage_slice.usage, usage_slice.model
    if model is None or usage.input is None or usage.output is None:
        return None
    requests = usage_slice.responses
    if usage_slice.band == WHOLE_TURNS:
        requests = max(1, ceil(prompt_size(usage) / _SMALL_REQUEST_TOKENS))
    # Priced as one request, the sum would reach the price step of a very long prompt.
    mean = genai_prices.Usage(
        input_tokens=prompt_size(usage) / requests,
        cache_write_tokens=(usage.cache_write or 0) / requests,
        cache_read_tokens=(usage.cache_read or 0) / requests,
        output_tokens=usage.output / requests,
    )
    noon = datetime.fromisoformat(usage_slice.day).replace(hour=12, tzinfo=UTC)
    try:
        # Claude Code marks the long context window with a suffix, "[1m]".
        calculation = genai_prices.calc_price(mean, model.partition("[")[0], genai_request_timestamp=noon)
    except LookupError:
        return None
    return float(calculation.total_price) * requests
