"""The user's own prices, from the settings file."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from tray_monitor.core.own_prices import OwnPrice, price_key
from tray_monitor.core.pricing import Product
from tray_monitor.prices.lists import Lists, file_stamp
from tray_monitor.system.home import Home
from tray_monitor.system.settings_file import settings_in_force


def own_lists(home: Home, products: Iterable[Product]) -> Lists:
    """Of those products that the user has given a price for."""
    prices = _by_key(home.root, f"{file_stamp(home.settings)} {file_stamp(home.last_good_settings)}")
    found = ((each, prices.get(price_key(each.model, each.tier))) for each in products)
    return {product: price.price_list(product) for product, price in found if price}


@lru_cache(maxsize=2)
def _by_key(root: Path, version: str) -> dict[tuple[str, str], OwnPrice]:
    return {each.key: each for each in settings_in_force(Home(root)).prices}
