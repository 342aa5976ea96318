"""The prices that a PC uses, as it tells them to the server, so that a phone shows the same cost."""

from collections.abc import Iterable

from msgspec import Struct

from tray_monitor.core.pricing import PriceList, Product

SHEET_PATH = "/api/v1/price-sheet"


class PriceSheet(Struct, frozen=True):
    """Holds the price lists of the products that one PC has used, and that have a price there."""

    own: tuple[tuple[Product, PriceList], ...] = ()
    table: tuple[tuple[Product, PriceList], ...] = ()
    downloaded_us: int = 0  # When its table was last updated, or 0 for the built-in one.


def merge_sheets(sheets: Iterable[PriceSheet]) -> dict[Product, PriceList]:
    """Combine several PCs' prices. Where they differ, a user's own price wins, and then the newest table."""
    oldest_first = sorted(sheets, key=lambda sheet: sheet.downloaded_us)
    tables = [pair for sheet in oldest_first for pair in sheet.table]
    return dict(tables + [pair for sheet in oldest_first for pair in sheet.own])
