"""What tokens cost: rates by time and by a request's size, and when a cost is only a lower bound."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import Annotated, Any

from msgspec import Meta, Struct
from msgspec.structs import astuple, replace

from tray_monitor.core.records import SECOND_US, Response, Usage

DAY_S = 24 * 3600

# Prices step up with a request's size, past these sizes. Requests of one band cost the same per token.
_PRICE_STEPS = (32_000, 100_000, 128_000, 199_999, 200_000, 256_000, 272_000, 512_000)
# Stored, so a band keeps its number. Band 8 is exactly 200,000 tokens, which xAI counts as long and others do not.
_BAND_NUMBERS = (0, 1, 2, 3, 8, 4, 5, 6, 7)
_SIZES = dict(zip(_BAND_NUMBERS, zip((-1, *_PRICE_STEPS), (*_PRICE_STEPS, 2**63), strict=True), strict=True))

# Anthropic's surcharge on tokens, which genai-prices leaves out. Web searches do not bear it.
_REGION_FACTORS = {"": 1.0, "global": 1.0, "not_available": 1.0, "us": 1.1}

Dollars = Annotated[float, Meta(ge=0, le=1_000_000)]


class Product(Struct, frozen=True, order=True, array_like=True, gc=False):
    """A model and the terms that it was bought on, as the ledger has them: "" is none."""

    model: str
    provider: str = ""
    tier: str = ""
    region: str = ""


class Rates(Struct, frozen=True, omit_defaults=True):
    """Dollars for one token, search or request. None is a rate that is not known."""

    input: Dollars
    output: Dollars
    cache_write: Dollars | None = None
    cache_write_1h: Dollars | None = None
    cache_read: Dollars | None = None
    web_search: Dollars | None = None
    request: Dollars = 0
    at_least: bool = False  # The true rates may be higher.


class Step(Struct, frozen=True, array_like=True):
    above: Annotated[int, Meta(ge=-1, le=2**53)]  # Prompt tokens. All of a larger request is at these rates.
    rates: Rates


class Tariff(Struct, frozen=True, array_like=True):
    from_s: Annotated[int, Meta(ge=0, lt=DAY_S)]  # After midnight, UTC.
    steps: tuple[Step, ...]  # Smallest first. Empty where there is no price.


class Period(Struct, frozen=True, array_like=True):
    from_day: Annotated[int, Meta(ge=0, le=3_000_000)]  # Days after 1970-01-01, UTC.
    tariffs: tuple[Tariff, ...]  # Earliest first.


class PriceList(Struct, frozen=True, array_like=True):
    """One product's prices at all times. With no periods, the product has no price."""

    periods: tuple[Period, ...] = ()  # Oldest first.

    def is_steady(self, first_us: int, last_us: int) -> bool:
        """Whether one price held from the first time to the last, so that a sum over that span is priced exactly."""
        return len(self._in_force(first_us, last_us)) <= 1

    def rates(self, first_us: int, last_us: int, band: int) -> Rates | None:
        """Return the rates for this band and span. If the price varied, return the lowest, marked `at_least`."""
        in_force = self._in_force(first_us, last_us)
        if not in_force or not all(in_force):
            return None
        # The requests of a whole turn may have any size up to the turn's sum.
        above, up_to = (-1, _SIZES[-1 - band][1]) if is_whole_turn(band) else _SIZES[band]
        return _lowest([rates for steps in in_force for rates in _reached(steps, above, up_to)])

    def _in_force(self, first_us: int, last_us: int) -> list[tuple[Step, ...]]:
        first_s, last_s = first_us // SECOND_US, last_us // SECOND_US
        found: list[tuple[Step, ...]] = []
        for period in reversed(self.periods):
            begins_s = period.from_day * DAY_S
            if begins_s > last_s and period is not self.periods[0]:
                continue
            for steps in _tariffs_between(period.tariffs, max(first_s, min(begins_s, last_s)), last_s):
                if steps not in found:
                    found.append(steps)
            if begins_s <= first_s:
                break
            last_s = begins_s - 1
        return found


class Cost(Struct, frozen=True, gc=False):
    usd: float
    lower_bound: bool


def prompt_size(usage: Usage) -> int:
    return (usage.input or 0) + (usage.cache_write or 0) + (usage.cache_read or 0)


def size_band(response: Response) -> int:
    """Return the response's band of sizes. A whole turn's is negative: its sum only bounds its requests' sizes."""
    band = _BAND_NUMBERS[bisect_left(_PRICE_STEPS, prompt_size(response.usage))]
    return -1 - band if response.whole_turn else band


def is_whole_turn(band: int) -> bool:
    return band < 0


def cost_of(
    rates: Rates | None,
    usage: Usage,
    *,
    responses: int = 1,
    cache_write_1h: int = 0,
    web_searches: int = 0,
    partial: bool = False,
) -> Cost | None:
    """The cost of a sum of responses, or None if they have no price."""
    if rates is None or usage.input is None or usage.output is None:
        return None
    usd = usage.input * rates.input + usage.output * rates.output + responses * rates.request
    lower_bound = partial or rates.at_least
    written = usage.cache_write or 0
    for_an_hour = min(cache_write_1h, written)
    if for_an_hour and rates.cache_write_1h is None:  # Such a write costs no less than a short one.
        for_an_hour, lower_bound = 0, True
    for count, rate in (
        (written - for_an_hour, rates.cache_write),
        (for_an_hour, rates.cache_write_1h),
        (usage.cache_read, rates.cache_read),
        (web_searches, rates.web_search),
    ):
        if count and rate is None:
            lower_bound = True
        elif count and rate:
            usd += count * rate
    return Cost(usd, lower_bound)


def flat_price(rates: Rates) -> PriceList:
    return PriceList((Period(0, (Tariff(0, (Step(-1, rates),)),)),))


def in_region(rates: Rates, region: str) -> Rates:
    """Add a region's surcharge to the rates. An unknown region makes them a lower bound, since none is cheaper."""
    factor = _REGION_FACTORS.get(region.lower())
    if factor is None:
        return replace(rates, at_least=True)
    per_token = ("input", "output", "cache_write", "cache_write_1h", "cache_read")
    return replace(rates, **{name: rate * factor for name in per_token if (rate := getattr(rates, name))})


def _tariffs_between(tariffs: Sequence[Tariff], first_s: int, last_s: int) -> list[tuple[Step, ...]]:
    if len(tariffs) == 1:
        return [tariffs[0].steps]
    start_s = first_s % DAY_S
    begun = [each for each in tariffs if each.from_s <= start_s][-1:]
    later = [each for each in tariffs if 0 < (each.from_s - start_s) % DAY_S <= last_s - first_s]
    return [each.steps for each in begun + later]


def _reached(steps: Sequence[Step], above: int, up_to: int) -> list[Rates]:
    """The rates of requests larger than `above`, and no larger than `up_to`."""
    smallest = [step for step in steps if step.above <= above][-1:] or [steps[0]]
    return [step.rates for step in smallest + [step for step in steps if above < step.above < up_to]]


def _lowest(candidates: Sequence[Rates]) -> Rates:
    if all(each == candidates[0] for each in candidates[1:]):
        return candidates[0]
    columns = zip(*map(astuple, candidates), strict=True)
    lowest: list[Any] = [None if None in rates else min(rates) for rates in columns]
    return replace(Rates(*lowest), at_least=True)
