"""The public JSON document of the prices in force, and of what has none."""

from msgspec.structs import asdict

from tray_monitor.core.own_prices import price_key
from tray_monitor.prices.chosen import chosen_lists
from tray_monitor.prices.downloaded import read_downloaded
from tray_monitor.store import usage
from tray_monitor.store.database import Database
from tray_monitor.system.settings_file import settings_in_force
from tray_monitor.web.document_parts import Document, iso_time


def price_document(database: Database) -> Document:
    spans, downloaded = usage.products(database), read_downloaded(database.home)
    lists = chosen_lists(database, spans)
    unpriced = {
        price_key(each.model, each.tier): each for each in sorted(spans) if lists[each].rates(*spans[each], 0) is None
    }
    return {
        "downloaded": downloaded and {"at": iso_time(downloaded.at_us), "models": downloaded.models},
        "own": [asdict(each) | {"tier": each.tier or None} for each in settings_in_force(database.home).prices],
        "unpriced": [{"model": each.model, "tier": tier or None} for (_, tier), each in unpriced.items()],
    }
