"""Where a data folder has been, and which machine's folder it was copied from."""

from tray_monitor.store.database import Database

_ORIGIN_ID = "origin_id"


def origin_id(database: Database) -> str | None:
    """In a copy, the id of the first machine that had this database. The second half of each key comes from it."""
    stored = database.meta(_ORIGIN_ID)
    return None if stored is None else str(stored)
