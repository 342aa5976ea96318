"""Prices that the user gives, which come before the table's."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Annotated

from msgspec import Meta, Struct

from tray_monitor.core.messages import UserError
from tray_monitor.core.pricing import PriceList, Product, Rates, flat_price, in_region

MAX_DOLLARS = 100_000
FIGURES = ("input", "output", "cache_read", "cache_write", "cache_write_1h", "web_searches")
_MAX_NAME = 300
_NUMBER = re.compile(r"[0-9]+\.?[0-9]*|\.[0-9]+")

_Dollars = Annotated[float, Meta(ge=0, le=MAX_DOLLARS)]


class OwnPrice(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Dollars for a million tokens, or for a thousand searches. What is left out makes a cost a lower bound."""

    model: Annotated[str, Meta(pattern=r"\S", max_length=_MAX_NAME)]
    input: _Dollars
    output: _Dollars
    cache_read: _Dollars | None = None
    cache_write: _Dollars | None = None
    cache_write_1h: _Dollars | None = None
    web_searches: _Dollars | None = None
    tier: Annotated[str, Meta(max_length=_MAX_NAME)] = ""

    @property
    def key(self) -> tuple[str, str]:
        return price_key(self.model, self.tier)

    def price_list(self, product: Product) -> PriceList:
        def each(dollars: float | None, per: int = 1_000_000) -> float | None:
            return None if dollars is None else dollars / per

        rates = Rates(
            input=self.input / 1_000_000,
            output=self.output / 1_000_000,
            cache_write=each(self.cache_write),
            cache_write_1h=each(self.cache_write_1h),
            cache_read=each(self.cache_read),
            web_search=each(self.web_searches, 1000),
        )
        return flat_price(in_region(rates, product.region))


def price_key(model: str, tier: str) -> tuple[str, str]:
    """Equal for a product and the price that is meant for it, however each was typed."""
    model, tier = (_as_ascii(text).lower() for text in (model, tier))
    return model, "" if tier in ("standard", "default") else tier


def typed_price(model: str, tier: str, figures: Mapping[str, str | float | None]) -> OwnPrice:
    """From a form or the command line. Raises a UserError that names the field at fault."""
    if not 0 < len(_as_ascii(model)) <= _MAX_NAME or len(_as_ascii(tier)) > _MAX_NAME:
        raise UserError("own_price_bad_model")
    if unknown := figures.keys() - set(FIGURES):
        raise UserError("own_price_unknown_figure", name=min(unknown), figures=", ".join(FIGURES))
    dollars = {name: _dollars(name, figures.get(name)) for name in FIGURES}
    input, output = dollars.pop("input"), dollars.pop("output")
    if input is None or output is None:
        raise UserError("own_price_incomplete")
    return OwnPrice(_as_ascii(model), input, output, tier=price_key(model, tier)[1], **dollars)


def with_price(prices: Iterable[OwnPrice], new: OwnPrice) -> tuple[OwnPrice, ...]:
    return tuple(({each.key: each for each in prices} | {new.key: new}).values())


def without_price(prices: tuple[OwnPrice, ...], model: str, tier: str) -> tuple[OwnPrice, ...]:
    kept = tuple(each for each in prices if each.key != price_key(model, tier))
    if kept == prices:
        raise UserError("own_price_not_given_at_tier" if tier else "own_price_not_given", model=model, tier=tier)
    return kept


def _dollars(name: str, typed: str | float | None) -> float | None:
    text = f"{typed:.12f}" if isinstance(typed, float | int) else _as_ascii(typed or "").replace("。", ".")
    if not text:
        return None
    # No commas: "1,250" is a thousand times more to some than to others.
    digits = text.removeprefix("$").strip()
    if not _NUMBER.fullmatch(digits) or float(digits) > MAX_DOLLARS:
        raise UserError("own_price_bad_figure", name=name, most=MAX_DOLLARS, typed=repr(typed)[:40])
    return float(digits)


def _as_ascii(text: str) -> str:
    """A Japanese or Korean keyboard may give full-width letters and digits."""
    return unicodedata.normalize("NFKC", text).strip()
