"""A conversation's progress at points of its journal, so that a late signal costs the same however long that is."""

import msgspec

from tray_monitor.core.journal import Journal
from tray_monitor.core.progress import Progress
from tray_monitor.store.database import Database
from tray_monitor.store.shapes import decode


def before(database: Database, key: str, at_us: int) -> Journal:
    """The last one before then, or else the conversation's very beginning."""
    query = "SELECT at_us, progress FROM snapshots WHERE conversation = ? AND at_us < ? ORDER BY at_us DESC LIMIT 1"
    return _first(database, query, key, at_us) or Journal(Progress())


def after(database: Database, key: str, at_us: int) -> Journal | None:
    query = "SELECT at_us, progress FROM snapshots WHERE conversation = ? AND at_us > ? ORDER BY at_us LIMIT 1"
    return _first(database, query, key, at_us)


def origin(database: Database, key: str) -> Journal:
    """What the conversation's kept signals start from."""
    query = "SELECT at_us, progress FROM snapshots WHERE conversation = ? AND is_origin = ?"
    return _first(database, query, key, 1) or Journal(Progress())


def save(database: Database, key: str, journal: Journal, *, is_origin: bool = False) -> None:
    row = (key, journal.latest_us, msgspec.json.encode(journal.progress), is_origin)
    database.execute("INSERT OR REPLACE INTO snapshots VALUES (?, ?, ?, ?)", row)


def delete_from(database: Database, key: str, at_us: int) -> bool:
    query = "DELETE FROM snapshots WHERE conversation = ? AND at_us >= ?"
    return database.execute(query, (key, at_us)).rowcount > 0


def _first(database: Database, query: str, key: str, value: int) -> Journal | None:
    row = database.execute(query, (key, value)).fetchone()
    return Journal(decode(row[1], Progress), row[0]) if row else None
