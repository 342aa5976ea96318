"""Sums of tokens, and what they would cost."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import astuple

from tray_monitor.core.records import Response, Usage

Grouping = Literal["day", "project", "model", "agent"]

# Prices step up with a request's size, at these sizes. Requests of one band cost the same per token.
_PRICE_STEPS = (32_000, 100_000, 128_000, 200_000, 256_000, 272_000, 512_000)
WHOLE_TURNS = -1


class UsageSlice(Struct, frozen=True):
    day: str
    agent: str
    model: str | None
    project: str | None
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


def sum_usage(priced: Sequence[PricedSlice], by: Grouping) -> tuple[list[UsageTotal], UsageTotal]:
    """One total for each name, in order, and the total of all."""
    groups: dict[str | None, list[PricedSlice]] = {}
    for pair in priced:
        groups.setdefault(getattr(pair[0], by), []).append(pair)
    names = sorted(groups, key=lambda name: (name is None, name))
    return [_total(name, groups[name]) for name in names], _total(None, priced)


def _total(name: str | None, priced: Sequence[PricedSlice]) -> UsageTotal:
    columns = zip(*(astuple(each.usage) for each, _ in priced), strict=True)
    reported = ([count for count in column if count is not None] for column in columns)
    usage = Usage(*(sum(counts) if counts else None for counts in reported))
    costs = [cost for _, cost in priced if cost is not None]
    cost = round(sum(costs), 6) if costs else None
    responses = sum(each.responses for each, _ in priced)
    return UsageTotal(name, responses, usage, cost if len(costs) == len(priced) else None, cost)
