"""On a server: the prices that each machine uses."""

from collections.abc import Sequence

from tray_monitor.core.price_sheet import PriceSheet
from tray_monitor.store.database import Database

_PREFIX = "price_sheet:"
_REVISION = "price_sheets_revision"


def put_sheet(database: Database, machine_id: str, earlier_ids: Sequence[str], sheet: PriceSheet) -> None:
    """`earlier_ids` are the same machine's, whose sheets this one replaces too."""
    with database.transaction():
        database.execute_many("DELETE FROM meta WHERE name = ?", [(_PREFIX + id,) for id in earlier_ids])
        database.set_meta_record(_PREFIX + machine_id, sheet)
        database.set_meta(_REVISION, revision(database) + 1)


def revision(database: Database) -> int:
    """Rises with each sheet that is put. Always 0 on a PC."""
    stored = database.meta(_REVISION)
    return int(stored) if str(stored).isdecimal() and stored else 0


def all_sheets(database: Database) -> list[PriceSheet]:
    names = database.execute("SELECT name FROM meta WHERE name GLOB ? ORDER BY name", (_PREFIX + "*",)).fetchall()
    return [sheet for (name,) in names if (sheet := database.meta_record(name, PriceSheet))]
