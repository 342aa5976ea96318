"""`tray-monitor list-prices`: the short-lived process of web/prices.py."""

import sys
from datetime import UTC, date, datetime, time
from typing import TYPE_CHECKING

import click
import msgspec

from tray_monitor.core.usage import BANDS, PriceList, Rates, band_start

if TYPE_CHECKING:
    from genai_prices.types import ModelPrice


@click.command("list-prices", hidden=True)
def list_prices() -> None:
    """Read a JSON list of models, and print each one's price lists."""
    models = msgspec.json.decode(sys.stdin.buffer.read(), type=list[str])
    click.echo(msgspec.json.encode({model: _price_lists(model) for model in models}))


def _price_lists(model: str) -> list[PriceList]:
    # Not at the top: `--help` imports every command.
    from genai_prices import Usage, calc_price
    from genai_prices.types import ModelPrice, StartDateConstraint

    try:
        # Claude Code marks the long context window with a suffix, "[1m]".
        known = calc_price(Usage(input_tokens=1), model.partition("[")[0]).model
    except LookupError:
        return []
    constraints = [] if isinstance(known.prices, ModelPrice) else [each.constraint for each in known.prices]
    days = {date.min, *(each.start_date for each in constraints if isinstance(each, StartDateConstraint))}
    by_day = {day.isoformat(): known.get_prices(datetime.combine(day, time(12), UTC)) for day in sorted(days)}
    return [
        PriceList(day, {band: _measure(prices, band_start(band)) for band in BANDS}) for day, prices in by_day.items()
    ]


def _measure(prices: "ModelPrice", size: int) -> Rates:
    """Priced as one request, a day's sum would reach the price step of a very long prompt."""
    from genai_prices import Usage

    def per_token(**counts: int) -> float:
        return float(prices.calc_price(Usage(input_tokens=size, **counts))["total_price"]) / size

    input, with_output = per_token(), per_token(output_tokens=size)
    return Rates(input, per_token(cache_write_tokens=size), per_token(cache_read_tokens=size), with_output - input)
