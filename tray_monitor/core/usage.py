"""Sums of tokens, and what they would cost."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from operator import attrgetter
from typing import Literal

from msgspec import Struct
from msgspec.structs import astuple

from tray_monitor.core.records import Response, Usage

Grouping = Literal["day", "project", "model", "agent"]

# Prices step up with a request's size, at these sizes. Requests of one band cost the same per token.
_PRICE_STEPS = (32_000, 100_000, 128_000, 200_000, 256_000, 272_000, 512_000)
WHOLE_TURNS = -1
BANDS = range(WHOLE_TURNS, len(_PRICE_STEPS) + 1)


class Rates(Struct, frozen=True):
    """Dollars per token."""

    input: float
    cache_write: float
    cache_read: float
    output: float


class PriceList(Struct, frozen=True):
    from_day: str
    by_band: dict[int, Rates]


class UsageSlice(Struct, frozen=True, gc=False):
    day: str
    name: str | None  # Its day, project, model or agent, whichever it was grouped by.
    model: str | None
    band: int
    responses: int
    usage: Usage


PricedSlice = tuple[UsageSlice, float | None]


class UsageTotal(Struct, frozen=True):
    name: str | None
    responses: int
    usage: Usage
    cost_usd: float | None  # None unless every response has a price.
    priced_cost_usd: float | None  # Of those that have one.


def prompt_size(usage: Usage) -> int:
    return (usage.input or 0) + (usage.cache_write or 0) + (usage.cache_read or 0)


def size_band(response: Response) -> int:
    return WHOLE_TURNS if response.whole_turn else bisect_left(_PRICE_STEPS, prompt_size(response.usage))


def band_start(band: int) -> int:
    """A request size in this band. The requests of a turn reported as one sum are taken to be small."""
    return _PRICE_STEPS[band - 1] + 1000 if band > 0 else 1000


def cost_of(usage: Usage, rates: Rates | None) -> float | None:
    if rates is None or usage.input is None or usage.output is None:
        return None
    cached = (usage.cache_write or 0) * rates.cache_write + (usage.cache_read or 0) * rates.cache_read
    return usage.input * rates.input + cached + usage.output * rates.output


def sum_usage(priced: Sequence[PricedSlice]) -> tuple[list[UsageTotal], UsageTotal]:
    """One total for each name, in order, and the total of all."""
    groups: dict[str | None, list[PricedSlice]] = {}
    for pair in priced:
        groups.setdefault(pair[0].name, []).append(pair)
    names = sorted(groups, key=lambda name: (name is None, name))
    totals = [_total(name, groups[name]) for name in names]
    usage = _added(each.usage for each in totals)
    cost = _cost(each.priced_cost_usd for each in totals)
    all_priced = all(each.cost_usd is not None for each in totals)
    return totals, UsageTotal(None, sum(each.responses for each in totals), usage, cost if all_priced else None, cost)


def _total(name: str | None, priced: Sequence[PricedSlice]) -> UsageTotal:
    slices, costs = zip(*priced, strict=True)
    cost = _cost(costs)
    responses, usage = sum(map(attrgetter("responses"), slices)), _added(map(attrgetter("usage"), slices))
    return UsageTotal(name, responses, usage, None if None in costs else cost, cost)


def _cost(costs: Iterable[float | None]) -> float | None:
    known = [cost for cost in costs if cost is not None]
    return round(sum(known), 6) if known else None


def _added(usages: Iterable[Usage]) -> Usage:
    return Usage(*map(_sum_known, zip(*map(astuple, usages), strict=True)))


def _sum_known(figures: Iterable[int | None]) -> int | None:
    known = [figure for figure in figures if figure is not None]
    return sum(known) if known else None
