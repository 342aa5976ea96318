"""Each product's price list: the user's own, or on a server the PCs', or else the table's."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from tray_monitor.core.own_prices import OwnPrice, price_key
from tray_monitor.core.price_sheet import merge_sheets
from tray_monitor.core.pricing import PriceList, Product
from tray_monitor.prices.lists import Lists, TableLists, file_stamp
from tray_monitor.store import price_sheets
from tray_monitor.store.database import Database
from tray_monitor.system.home import Home
from tray_monitor.system.settings_file import settings_in_force

_tables: dict[Path, TableLists] = {}  # By data folder.


def chosen_lists(database: Database, products: Iterable[Product]) -> Lists:
    """Any thread may call this. It blocks for about a second if a product is new to this data folder."""
    wanted = set(products)
    given = merge_sheets(price_sheets.all_sheets(database)) | own_lists(database.home, wanted)
    found = given | table_lists(database.home, [each for each in wanted if each.model and each not in given])
    return {each: found.get(each, PriceList()) for each in wanted}


def table_lists(home: Home, products: list[Product]) -> Lists:
    return _tables.setdefault(home.root, TableLists(home)).of(products)


def own_lists(home: Home, products: Iterable[Product]) -> Lists:
    """Return the lists of those products that the user has given a price for in the settings."""
    prices = _own_prices(home.root, f"{file_stamp(home.settings)} {file_stamp(home.last_good_settings)}")
    found = ((each, prices.get(price_key(each.model, each.tier))) for each in products)
    return {product: price.price_list(product) for product, price in found if price}


@lru_cache(maxsize=2)
def _own_prices(root: Path, version: str) -> dict[tuple[str, str], OwnPrice]:
    return {each.key: each for each in settings_in_force(Home(root)).prices}
