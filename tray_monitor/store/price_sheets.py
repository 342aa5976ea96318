"""On a server: the prices that each machine uses."""

from collections.abc import Sequence

from tray_monitor.core.price_sheet import PriceSheet
from tray_monitor.store.database import Database

_PREFIX = "price_sheet:"


def put_sheet(database: Database, machine_id: str, earlier_ids: Sequence[str], sheet: PriceSheet) -> None:
    """Store a machine's prices, and delete those that it sent under its `earlier_ids`."""
    with database.transaction():
        database.execute_many("DELETE FROM meta WHERE name = ?", [(_PREFIX + id,) for id in earlier_ids])
        database.set_meta_record(_PREFIX + machine_id, sheet)


def all_sheets(database: Database) -> list[PriceSheet]:
    names = database.execute("SELECT name FROM meta WHERE name GLOB ? ORDER BY name", (_PREFIX + "*",)).fetchall()
    return [sheet for (name,) in names if (sheet := database.meta_record(name, PriceSheet))]
