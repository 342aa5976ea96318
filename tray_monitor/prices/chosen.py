"""Each product's price list: the user's own, or on a server the PCs', or else the table's."""

from collections.abc import Iterable
from pathlib import Path

from tray_monitor.core.price_sheet import merge_sheets
from tray_monitor.core.pricing import PriceList, Product
from tray_monitor.prices.lists import Lists, TableLists
from tray_monitor.prices.own import own_lists
from tray_monitor.store import price_sheets
from tray_monitor.store.database import Database
from tray_monitor.system.home import Home


class Prices:
    """For any thread."""

    def __init__(self) -> None:
        self._tables: dict[Path, TableLists] = {}

    def lists(self, database: Database, products: Iterable[Product]) -> Lists:
        """Blocks for about a second if a product is new to this data folder."""
        wanted = set(products)
        given = merge_sheets(price_sheets.all_sheets(database)) | own_lists(database.home, wanted)
        found = given | self.table(database.home).of([each for each in wanted if each.model and each not in given])
        return {each: found.get(each, PriceList()) for each in wanted}

    def table(self, home: Home) -> TableLists:
        return self._tables.setdefault(home.root, TableLists(home))


PRICES = Prices()
