"""Sums of tokens and of their cost."""

from collections.abc import Iterator, Sequence
from datetime import date
from typing import Any, NamedTuple

from msgspec import Struct

from tray_monitor.core.pricing import Cost, PriceList, Product, Rates, cost_of
from tray_monitor.core.records import DAY_US, Usage
from tray_monitor.core.zones import EASTMOST_US, WESTMOST_US, utc_midnight_us

# Whole picodollars add up to the same in any order, so a PC and its server agree to the last digit.
PICODOLLARS = 10**12
_INPUT_OR_OUTPUT = 0b11

# Of each thing that is charged for, a sum that has exactly one.
_UNITS = {
    "response": (Usage(0, 0, 0, 0), {"responses": 1}),
    "input": (Usage(1, 0, 0, 0), {}),
    "short_write": (Usage(0, 1, 0, 0), {}),
    "long_write": (Usage(0, 1, 0, 0), {"cache_write_1h": 1}),
    "cache_read": (Usage(0, 0, 1, 0), {}),
    "output": (Usage(0, 0, 0, 1), {}),
    "web_search": (Usage(0, 0, 0, 0), {"web_searches": 1}),
}
UNITS = tuple(_UNITS)


class Kind(Struct, frozen=True, array_like=True):
    """What the responses of one stored sum have in common. "" is none."""

    agent: str
    model: str
    provider: str
    tier: str
    region: str
    partial: int
    band: int
    unreported: int  # A bit for each figure that they lack, lowest first: input, output, cache write, cache read.

    @property
    def product(self) -> Product:
        return Product(self.model, self.provider, self.tier, self.region)

    def unit_costs(self, rates: Rates | None) -> list[Cost] | None:
        """The cost of one of each of the `UNITS`, by which SQL prices many sums at once. None is no price."""
        costs = (
            cost_of(rates, usage, partial=bool(self.partial), **{"responses": 0} | counts)
            for usage, counts in _UNITS.values()
        )
        return None if rates is None or self.unreported & _INPUT_OR_OUTPUT else list(filter(None, costs))


class Figures(NamedTuple):
    """A token count is None while no response has reported it."""

    responses: int = 0
    input: int | None = None
    cache_write: int | None = None
    cache_read: int | None = None
    output: int | None = None
    picodollars: float | None = None  # Of the responses that have a price.
    unpriced: int = 0  # Above 0 if any has none.
    at_least: int = 0  # Above 0 if any may have cost more than its price.


class Run(NamedTuple):
    """Some consecutive days on which a kind was used."""

    first_day: str
    last_day: str
    span_us: tuple[int, int] | None  # All that those days can cover, or None if the price changed in that time.


def added(parts: Sequence[Figures]) -> Figures:
    return parts[0] if len(parts) == 1 else Figures(*map(_sum_known, zip(*parts, strict=True)))


def runs_at_one_price(prices: PriceList, days: Sequence[str]) -> Iterator[Run]:
    """Split these days, which are in order and may be of any time zone, where the price may have changed."""
    first_us, last_us = (utc_midnight_us(date.fromisoformat(day)) for day in (days[0], days[-1]))
    span_us = first_us - EASTMOST_US, last_us + DAY_US - WESTMOST_US
    if prices.is_steady(*span_us):
        yield Run(days[0], days[-1], span_us)
    elif len(days) == 1:
        yield Run(days[0], days[0], None)
    else:
        yield from runs_at_one_price(prices, days[: len(days) // 2])
        yield from runs_at_one_price(prices, days[len(days) // 2 :])


def _sum_known(figures: Sequence[Any]) -> Any:
    unknown = figures.count(None)
    return None if unknown == len(figures) else sum(filter(None, figures) if unknown else figures)
