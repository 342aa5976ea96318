"""A conversation's progress at points of its journal, so that a late signal costs the same however long that is."""

from contextlib import closing

import msgspec

from tray_monitor.core.journal import Journal
from tray_monitor.core.progress import Progress
from tray_monitor.store.database import Database

_SELECT = "SELECT at_us, progress, is_origin FROM snapshots WHERE conversation = ?"


def before(database: Database, key: str, at_us: int) -> Journal:
    """The last snapshot before then, or else the conversation's very beginning."""
    query = f"{_SELECT} AND at_us < ? ORDER BY at_us DESC"
    return _first(database, query, key, at_us) or Journal(Progress())


def after(database: Database, key: str, at_us: int) -> Journal | None:
    query = f"{_SELECT} AND at_us > ? ORDER BY at_us"
    return _first(database, query, key, at_us)


def origin(database: Database, key: str) -> Journal:
    """What the conversation's kept signals start from."""
    query = f"{_SELECT} AND is_origin = ?"
    return _first(database, query, key, 1) or Journal(Progress())


def save(database: Database, key: str, journal: Journal, *, is_origin: bool = False) -> None:
    row = (key, journal.latest_us, msgspec.json.encode(journal.progress), is_origin)
    database.execute("INSERT OR REPLACE INTO snapshots VALUES (?, ?, ?, ?)", row)


def delete_from(database: Database, key: str, at_us: int) -> bool:
    query = "DELETE FROM snapshots WHERE conversation = ? AND at_us >= ?"
    return database.execute(query, (key, at_us)).rowcount > 0


def _first(database: Database, query: str, key: str, value: int) -> Journal | None:
    """The first readable snapshot. One that cannot be read is only a shortcut lost, not damage."""
    with closing(database.execute(query, (key, value))) as rows:
        for at_us, stored, is_origin in rows:
            try:
                return Journal(msgspec.json.decode(stored, type=Progress), at_us)
            except (msgspec.DecodeError, UnicodeDecodeError):
                if is_origin:  # The signals before it have expired, so the fold can only begin here.
                    return Journal(Progress(), at_us)
    return None
