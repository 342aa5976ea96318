"""Sums of tokens and of their cost."""

from collections.abc import Iterator, Sequence
from datetime import date
from functools import lru_cache
from typing import Any, NamedTuple

from msgspec import Struct

from tray_monitor.core.pricing import PriceList, Product, Rates, cost_of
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

# Responses; input, cache write, cache read and output, each None while no response has reported it; the picodollars of
# those that have a price; above 0 if any has none; above 0 if any may have cost more.
# A plain tuple, as SQLite returns it: a report may have tens of thousands.
Figures = tuple[int, int | None, int | None, int | None, int | None, float | None, int, int]
NOTHING: Figures = (0, None, None, None, None, None, 0, 0)


class Kind(Struct, frozen=True, array_like=True):
    """What the responses of one stored sum have in common. "" is none."""

    agent: str
    model: str
    provider: str
    tier: str
    region: str
    partial: int
    unreported: int  # A bit for each figure that they lack, lowest first: input, output, cache write, cache read.

    @property
    def product(self) -> Product:
        return Product(self.model, self.provider, self.tier, self.region)

    def charge(self, rates: Rates | None) -> "Charge | None":
        """Return what each unit of this kind costs at these rates, or None if its responses cannot be priced."""
        return None if rates is None or self.unreported & _INPUT_OR_OUTPUT else _charge(rates, bool(self.partial))


class Charge(NamedTuple):
    """What one of each of the `UNITS` adds to a cost. By it SQL prices many sums at once."""

    picodollars: tuple[float, ...]
    doubts: int  # A bit for each unit whose cost is a lower bound.

    def over(self, base: "Charge") -> "Charge | None":
        """Return what is left to charge once `base` has been charged, or None if nothing is."""
        extra = tuple(own - paid for own, paid in zip(self.picodollars, base.picodollars, strict=True))
        return Charge(extra, self.doubts) if any(extra) or self.doubts & ~base.doubts else None


class Run(NamedTuple):
    """Some consecutive days on which a kind was used."""

    first_day: str
    last_day: str
    span_us: tuple[int, int] | None  # All that those days can cover, or None if the price changed in that time.


def added(parts: Sequence[Figures]) -> Figures:
    if len(parts) < 2:
        return parts[0] if parts else NOTHING
    return tuple(map(_sum_known, zip(*parts, strict=True)))


def expense(figures: Figures) -> tuple[float, int]:
    """Return the key to rank usage by: the cost, and then the output, for usage with no known cost."""
    return figures[5] or 0, figures[4] or 0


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


@lru_cache(maxsize=256)
def _charge(rates: Rates, partial: bool) -> Charge:
    """Price one of each unit with `cost_of`, so that the rules of pricing stay in one place."""
    priced = (cost_of(rates, usage, partial=partial, **{"responses": 0} | counts) for usage, counts in _UNITS.values())
    costs = list(filter(None, priced))
    doubts = sum(cost.lower_bound << bit for bit, cost in enumerate(costs))
    return Charge(tuple(round(cost.usd * PICODOLLARS, 0) for cost in costs), doubts)


def _sum_known(figures: Sequence[Any]) -> Any:
    return sum(filter(None, figures)) or (None if figures.count(None) == len(figures) else 0)
